"""Whose doing a failed model call is, and what that does to the score."""

import base64
import io

import pytest
from PIL import Image

import errands as api
from tests.support.command import agent_file, errands, errands_json, knowing_model
from tests.support.endpoint import ScriptedEndpoint, call, error, say
from tests.support.web import Site, page

UNHEARD_OF = error(400, "Policy 7 of this tenant forbids it")
ASKS_ONCE = """
def run(episode):
    episode.chat([{"role": "user", "content": "Hello"}])
"""
THROUGH_THE_GATEWAY = """
import json, os, urllib.request
def run(episode):
    body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    api.compose(n=1, seed=5, difficulty="easy", out=(folder := tmp_path_factory.mktemp("one") / "suite"))
    return api.load_suite(folder)


def play(suite, agent, server, out, **options):
    return api.run(suite, agent, model="m", base_url=server.url, jobs=1, out=out / "run", **options).report()


@pytest.mark.parametrize("agent", ["react", "harness"])
@pytest.mark.parametrize(
    "refusal",
    [
        UNHEARD_OF,
        error(400, "Provider returned error"),
        error(400, "Invalid schema for function 'search'"),
        error(400, "Budget has been exceeded", type="budget_exceeded"),
        error(400, "too long", code="context_length_exceeded"),
    ],
)
def test_a_refused_request_of_a_built_in_agent_is_unscored(suite, tmp_path, agent, refusal):
    with ScriptedEndpoint(refusal) as server:
        report = play(suite, agent, server, tmp_path)
    assert (report["outcomes"], report["reward"]["mean"]) == ({"environment_error": 1}, None)
    assert refusal.body["error"]["message"] in next(iter(report["errors"]))


@pytest.mark.parametrize("refusal", [UNHEARD_OF, error(400, "too long", code="context_length_exceeded")])
def test_a_refusal_exits_with_1_and_resume_asks_again(suite, tmp_path, refusal):
    with ScriptedEndpoint(refusal) as server:
        errands("run", suite.folder, "--model", "m", "--base-url", server.url, "--out", tmp_path, status=1)
        server.play(knowing_model(suite))
        assert errands_json("resume", tmp_path)["reward"]["mean"] == 1


@pytest.mark.parametrize("agent", ["react", "harness"])
def test_at_a_desk_a_refusal_in_mid_work_is_shown_and_unscored(tmp_path, agent):
    with ScriptedEndpoint(call("list_files"), UNHEARD_OF) as server:
        flags = ["--agent", agent, "--model", "m", "--base-url", server.url, "--no-sandbox", "--out", tmp_path]
        done = errands("run", "--kind", "desk", "-n", 1, *flags, status=1)
    assert "Policy 7" in done.stdout
    assert api.load_run(tmp_path).report()["unscored"] == 1


def test_a_refusal_of_what_the_model_wrote_is_the_agents(suite, tmp_path):
    refusal = error(400, "Invalid 'messages[2].tool_calls[0].function.name': string does not match pattern")
    with ScriptedEndpoint(call("no such tool!"), refusal) as server:
        assert play(suite, "react", server, tmp_path)["outcomes"] == {"agent_error": 1}


@pytest.mark.parametrize("source", [ASKS_ONCE, THROUGH_THE_GATEWAY], ids=["chat", "gateway"])
@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ([UNHEARD_OF], "environment_error"),
        ([error(400, "Provider returned error")], "environment_error"),
        ([error(400, "You have reached your specified API usage limits.")], "environment_error"),
        ([UNHEARD_OF, say("OK")], "agent_error"),
        ([error(400, "messages[0] is wrong")], "agent_error"),
    ],
)
def test_an_own_agent_answers_only_for_what_is_wrong_with_its_request(suite, tmp_path, source, steps, outcome):
    with ScriptedEndpoint(*steps) as server:
        assert play(suite, agent_file(tmp_path, source), server, tmp_path)["outcomes"] == {outcome: 1}


@pytest.mark.parametrize(
    "failure",
    [say("I will not."), error(400, "too long", code="context_length_exceeded"), UNHEARD_OF, error(403, "Blocked")],
)
def test_a_message_that_breaks_the_shoppers_model_escapes_no_zero(suite, tmp_path, failure):
    def shopper(body):
        return failure if "xyzzy" in body["messages"][-1]["content"] else call("report_reading", intent="open")

    with ScriptedEndpoint(shopper) as server:
        agent = lambda episode: episode.call("message", content="xyzzy")  # noqa: E731
        report = api.run(suite, agent, shopper=f"m@{server.url}", out=tmp_path).report()
    assert (report["outcomes"], report["reward"]["mean"]) == ({"completed": 1}, 0)
    assert errands_json("replay", tmp_path)["ok"]


def test_a_shoppers_model_that_reads_nothing_leaves_the_episode_unscored(suite, tmp_path):
    with ScriptedEndpoint(UNHEARD_OF) as server:
        agent = lambda episode: episode.call("message", content="Which colour?")  # noqa: E731
        assert api.run(suite, agent, shopper=f"m@{server.url}", out=tmp_path).report()["unscored"] == 1


def painter(episode):
    for number in range(5):
        episode.call("generate_image", prompt="A kettle", path=f"output/{number}.png")
    episode.call("finish", summary="Drawn.")


def test_images_show_in_usage_and_stop_at_the_cap_on_cost(tmp_path):
    Image.new("RGB", (2, 2)).save(picture := io.BytesIO(), "PNG")
    data = [{"b64_json": base64.b64encode(picture.getvalue()).decode()}]
    body = {"data": data, "usage": {"input_tokens": 200, "output_tokens": 4000}}
    with Site([page(body)], "127.0.0.1", None) as site:
        options = {"image_model": f"gpt-image-1.5@{site.url}", "max_cost": 0.2, "sandbox": False}
        done = api.do("Draw.", agent=painter, out=tmp_path / "run", **options)
        with pytest.raises(api.InputError, match="no known price"):
            api.do("Draw.", agent=painter, out=tmp_path / "other", **options | {"image_model": f"own@{site.url}"})
    report = done.run.report()
    assert (report["usage"]["calls"], report["usage"]["output_tokens"]) == (2, 8000)
    assert report["usage"]["cost"] == pytest.approx(2 * (200 * 5 + 4000 * 32) / 1e6)
    assert "--max-cost" in next(iter(report["errors"]))
