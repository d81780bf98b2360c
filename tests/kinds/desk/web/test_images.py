import base64
import traceback

import pytest

from errands.core.errors import ToolError
from errands.kinds.desk.web import generate_image
from errands.models.endpoints import Endpoint
from tests.support.web import page, policy

KEY = "sk-made-up-0123456789"
PNG = b"\x89PNG\r\n\x1a\n and the rest"
PICTURE = page({"data": [{"b64_json": base64.b64encode(PNG).decode()}]})


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PAINTER_KEY", KEY)


def paint(site, sleep=lambda seconds: None, **options):
    return generate_image(Endpoint("painter", f"{site.url}/v1", "PAINTER_KEY"), "a heron", sleep=sleep, **options)


def error(status, message, param=None, **headers):
    return page({"error": {"message": message, "param": param}}, status, **headers)


def test_a_picture_is_asked_for_in_base64(serve):
    site = serve(PICTURE)
    assert paint(site) == PNG
    (seen,) = site.seen
    assert (seen.path, seen.headers["authorization"]) == ("/v1/images/generations", f"Bearer {KEY}")
    assert seen.body == {"model": "painter", "prompt": "a heron", "n": 1, "response_format": "b64_json"}


def test_a_model_that_rejects_response_format_is_asked_without_it(serve):
    site = serve(error(400, "Unknown parameter.", "response_format"), PICTURE)
    assert paint(site) == PNG
    assert ["response_format" in seen.body for seen in site.seen] == [True, False]


def test_passing_faults_are_retried_after_the_wait_that_was_asked_for(serve):
    site, waits = serve(error(429, "slow down", retry_after=7), error(500, "oops"), lambda handler: None, PICTURE), []
    assert paint(site, waits.append) == PNG
    assert (len(waits), waits[0]) == (3, 7)


@pytest.mark.parametrize(
    ("answer", "attempts", "words"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), 1, "check the key"),
        (error(400, f"{'.' * 280} {KEY} was flagged"), 1, "Reword"),
        (error(429, KEY, retry_after=3600), 1, "later"),
        (page(KEY.encode(), 502), 12, "HTTP 502"),
        (page({"data": []}), 3, "holds no picture"),
        (page({"data": [{"b64_json": "bm90IGEgcGljdHVyZQ=="}]}), 1, "not a picture"),
        (page({"data": [{"url": f"http://{KEY}.test/a.png"}]}), 1, "No site"),
    ],
)
def test_a_failure_is_told_without_the_key(serve, answer, attempts, words):
    site = serve(answer)
    with pytest.raises(ToolError, match=words) as raised:
        paint(site, policy=policy())
    assert len(site.seen) == attempts
    assert KEY[:8] not in "".join(traceback.format_exception(raised.value))


def test_a_link_is_followed_under_the_address_rule_and_without_the_key(serve):
    store = serve(page(PNG))
    site = serve(page({"data": [{"b64_json": None, "url": f"{store.url}/a.png"}]}))
    with pytest.raises(ToolError, match="not on the public internet"):
        paint(site)
    assert paint(site, policy=policy()) == PNG
    assert ["authorization" in seen.headers for seen in store.seen] == [False]


def test_a_missing_key_is_named(serve, monkeypatch):
    monkeypatch.delenv("PAINTER_KEY")
    with pytest.raises(ToolError, match="set PAINTER_KEY"):
        paint(serve(PICTURE))
