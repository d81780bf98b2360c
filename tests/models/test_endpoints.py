import subprocess
import sys

import pytest

from errands.core.codec import encode
from errands.core.errors import InputError
from errands.models.client import ModelClient
from errands.models.endpoints import Endpoint, resolve_endpoint

LOCAL = "http://127.0.0.1:8080/v1"


@pytest.mark.parametrize(
    ("model", "name", "host", "variable"),
    [
        ("gpt-4o", "gpt-4o", "api.openai.com", "OPENAI_API_KEY"),
        ("openrouter:z-ai/glm:free", "z-ai/glm:free", "openrouter.ai", "OPENROUTER_API_KEY"),
        ("anthropic:claude", "claude", "api.anthropic.com", "ANTHROPIC_API_KEY"),
        ("gemini:flash", "flash", "generativelanguage.googleapis.com", "GEMINI_API_KEY"),
        ("m@https://openrouter.ai/api/v1", "m", "openrouter.ai", "OPENROUTER_API_KEY"),
    ],
)
def test_a_hosted_provider_needs_its_key_and_the_endpoint_never_holds_it(monkeypatch, model, name, host, variable):
    with pytest.raises(InputError, match=f"set {variable}"):
        resolve_endpoint(model)
    monkeypatch.setenv(variable, "sk-secret-123\n")
    endpoint = resolve_endpoint(model)
    assert (endpoint.model, endpoint.host, endpoint.key()) == (name, host, "sk-secret-123")
    assert b"secret" not in encode(endpoint)


def test_a_stored_endpoint_whose_key_is_gone_is_refused_before_any_request():
    with pytest.raises(InputError, match="set MY_KEY"):
        ModelClient(Endpoint("m", LOCAL, "MY_KEY"))


def test_the_most_specific_address_wins(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1/")
    assert resolve_endpoint("m").base_url == "http://127.0.0.1:1/v1"
    assert resolve_endpoint("m", f"{LOCAL}/chat/completions").base_url == LOCAL
    assert resolve_endpoint("ollama:qwen3:8b", LOCAL) == Endpoint("qwen3:8b", "http://127.0.0.1:11434/v1")
    assert resolve_endpoint("ollama:qwen3:8b@http://[::1]:2/v1", LOCAL) == Endpoint("qwen3:8b", "http://[::1]:2/v1")


@pytest.mark.parametrize("name", ["llama3:8b", "claude@20240620", "@cf/meta/llama", "ft:gpt-4o:org:x", "ollama"])
def test_colons_and_at_signs_can_be_part_of_a_name(name):
    assert resolve_endpoint(name, LOCAL).model == name
    assert resolve_endpoint(f"{name}@{LOCAL}").model == name


def test_a_model_with_its_own_address_gets_only_the_key_named_for_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("OTHER", "for-other")
    assert resolve_endpoint(f"m@{LOCAL}").key() is None
    assert resolve_endpoint(f"m@{LOCAL}#OTHER").key() == "for-other"
    assert resolve_endpoint(f"openai:m@{LOCAL}").key() == "for-openai"


@pytest.mark.parametrize(
    ("model", "base_url"),
    [
        ("", LOCAL),
        ("ollama:", None),
        ("http://u:hunter2@127.0.0.1/v1", LOCAL),
        ("m@127.0.0.1:8080/v1", LOCAL),
        ("m@http://user:hunter2@127.0.0.1:8080/v1", None),
        (f"m@{LOCAL}#hunter2", None),
        ("m", "http://user:hunter2@127.0.0.1/v1"),
        ("m", f"{LOCAL}?key=hunter2"),
        ("m", "127.0.0.1:8080"),
        ("m", "ftp://127.0.0.1"),
        ("m", "http://127.0.0.1:hunter2/v1"),
        ("m", "http://[::1/v1"),
        ("m", "http://a..b/v1"),
    ],
)
def test_a_bad_name_or_address_is_refused_without_showing_a_secret(model, base_url):
    with pytest.raises(InputError) as caught:
        resolve_endpoint(model, base_url)
    assert "hunter2" not in str(caught.value)


def test_a_key_that_cannot_go_in_a_header_is_refused(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-one\nsk-two")
    with pytest.raises(InputError, match="line break"):
        resolve_endpoint("m", LOCAL)


def test_nothing_heavy_is_imported_before_the_first_call():
    code = (
        "import sys, errands.agents.react, errands.models.gateway, errands.models.track\n"
        "print([name for name in ('openai', 'httpx2', 'genai_prices', 'json_repair') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
