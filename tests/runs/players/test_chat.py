"""`--agent chat:URL` and `--chat`, against real sockets."""

import json
import socket
import threading
from pathlib import Path

import pytest

import errands
from errands.bridges.chat import CardPaths, ChatFormat, read_reply
from errands.core.errors import InputError
from errands.runs.replay import replay
from tests.support.chat import CARDS, KnowingAssistant, chat_endpoint, completion
from tests.support.command import errands_json

EXAMPLE = Path(__file__).parents[3] / "examples/chat.toml"
KEY = "staging-7f3a9c2e51d84b60"


@pytest.fixture(scope="module")
def suite():
    return errands.compose(10, kind="retail", chat_only=True)


def described(folder, text):
    (path := folder / "chat.toml").write_text(text)
    return path


def stored(run):
    return b"".join(path.read_bytes() for path in run.path.rglob("*") if path.is_file())


def test_one_command_composes_plays_and_records(suite, tmp_path):
    with chat_endpoint(KnowingAssistant(suite).openai) as (url, requests):
        flags = ["-n", 10, "--agent", f"chat:{url}", "--out", tmp_path / "run"]
        report = errands_json("run", *flags, ERRANDS_CHAT_KEY=KEY, OPENAI_API_KEY="sk-for-another-host")
    assert report["gate"] == {"passed": 10, "graded": 10}
    assert {(each["body"]["model"], each["headers"]["Authorization"]) for each in requests} == {
        ("default", f"Bearer {KEY}")
    }
    run = errands.load_run(tmp_path / "run")
    assert replay(run, run.standing())["ok"]
    assert KEY.encode() not in stored(run)


def test_a_model_is_only_a_name_in_the_request(suite, tmp_path):
    with chat_endpoint(KnowingAssistant(suite).openai) as (url, requests):
        errands.run(suite, f"chat:{url}", model="shopbot:v2", out=tmp_path / "run")
    assert {each["body"]["model"] for each in requests} == {"shopbot:v2"}
    assert not any("Authorization" in each["headers"] for each in requests)


def test_the_example_keeps_a_session_and_no_header_is_stored(suite, tmp_path, monkeypatch):
    assistant, sessions = KnowingAssistant(suite), {}

    def answer(body):
        messages = sessions.setdefault(name := body.get("conversation_id", f"c{len(sessions)}"), [])
        messages.append({"content": body["query"]})
        text, cards = assistant.reply(messages, cards=[])
        messages.append({"content": text})
        products = [card | {"name": card.pop("title"), "link": card.pop("url")} for card in cards]
        return {"data": {"text": f"{text}\n\n(debug: {KEY})", "conversation_id": name, "products": products}}

    with chat_endpoint(answer) as (url, requests):
        monkeypatch.setenv("ASSISTANT_URL", url)
        monkeypatch.setenv("ASSISTANT_TOKEN", KEY)
        run = errands.run(suite, chat=EXAMPLE, jobs=1, out=tmp_path / "run")
    assert (run.report()["gate"]["passed"], len(sessions)) == (10, 10)
    assert requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert KEY.encode() not in stored(run)


@pytest.mark.parametrize(
    ("stream", "fields"),
    [
        (
            'data: {"choices": [{"delta": {"content": "Try"}}]}\r\n\r\n: ping\r\n\r\n'
            'data: {"choices": [{"delta": {"content": " it"}}]}\n\ndata: [DONE]\n\n',
            {},
        ),
        (
            "event: status\ndata: thinking\n\nevent: token\ndata: Try\n\nevent: token\ndata:  it\n\n",
            {"reply": "", "only": {"event": "token"}},
        ),
        (
            'data: {"type": "tool", "delta": "x"}\n\ndata: {"type": "text", "delta": "Try it"}\n\n',
            {"reply": "delta", "only": {"type": "text"}},
        ),
    ],
)
def test_server_sent_events_are_joined(stream, fields):
    assert read_reply(stream, "text/event-stream", ChatFormat(**fields))[0] == "Try it"


def test_a_reply_may_be_a_list_of_parts_and_cards():
    body = json.dumps([{"text": "Hi"}, {"text": "Look:", "items": [{"title": "Mug", "price": 12.5}, 7001]}])
    said, _ = read_reply(body, "application/json", ChatFormat(reply="*.text", cards=CardPaths(path="*.items")))
    assert said == "Hi\n\nLook:\n\nMug, price: 12.5\n\nid: 7001"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"response": "Hello"}, "gave no text at `choices.0.message.content` (its reply has: response)"),
        ((200, "text/html", "<html>" + "x" * 5000), "not JSON"),
        ((401, "text/plain", f"bad key {KEY}"), "answered 401 (bad key [key]); set ERRANDS_CHAT_KEY"),
        ((500, "text/plain", "oops\nline"), "answered 500 (oops line)"),
        ((307, "text/plain", ""), "check its address"),
        ((200, "text/event-stream", 'data: {"error": "overloaded"}\n\n'), "overloaded"),
        (None, "took over 0.05 s"),
    ],
)
def test_a_broken_endpoint_gives_one_error_and_no_score(suite, tmp_path, given, words):
    file, over = described(tmp_path, f"timeout = {60 if given else 0.05}\nheaders.X-Key = '{KEY}'"), threading.Event()
    with chat_endpoint(lambda body: given or over.wait(30)) as (url, requests):
        run = errands.run(suite, f"chat:{url}", chat=file, jobs=1, out=tmp_path / "run")
        over.set()
    (error,) = (report := run.report())["errors"]
    assert words in error
    assert (report["unscored"], len(error) < 500, len(requests) <= 2) == (10, True, True)
    assert KEY.encode() not in stored(run)


def test_an_endpoint_that_is_down_stops_the_run(suite, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        report = errands.run(suite, f"chat:http://127.0.0.1:{closed.getsockname()[1]}", out=tmp_path / "run").report()
    (error,) = report["errors"]
    assert (report["unscored"], "cannot be reached" in error) == (10, True)


def test_a_stopped_run_is_resumed_unless_its_file_has_changed(suite, tmp_path):
    answers = [lambda body: (403, "text/plain", "no")]
    with chat_endpoint(lambda body: answers[-1](body)) as (url, requests):
        file = described(tmp_path, f"url = '{url}?token={KEY}'{CARDS}")
        run = errands.run(suite, chat=file, out=tmp_path / "run")
        answers.append(KnowingAssistant(suite).with_cards)
        file.write_text((text := file.read_text()).replace('"answer"', '"text"'))
        with pytest.raises(InputError, match="has changed since the run began"):
            errands.resume(run)
        file.write_text(text)
        assert errands.resume(run).report()["gate"]["passed"] == 10
    assert requests[-1]["path"] == f"/chat?token={KEY}"
    assert KEY.encode() not in stored(run)


def test_a_stale_catalog_is_named_and_its_episodes_are_not_played_again(tmp_path):
    suite = errands.compose(9, kind="retail", chat_only=True, families="consult", level=1)
    with chat_endpoint(lambda body: completion("Try https://shop.example/products/zyx-qwop")) as (url, requests):
        report = errands.run(suite, f"chat:{url}", out=tmp_path / "run").report()
    (error,) = report["errors"]
    assert ("stale" in error, report["unscored"], len(requests)) == (True, 9, 18)


def test_what_it_cannot_play_is_refused_before_any_request(suite, small_suite, tmp_path):
    with chat_endpoint(completion) as (url, requests):
        for words, options in [
            ("shop tasks need tools", {"suite": small_suite}),
            ("compose one with --chat-only", {"suite": errands.compose(1, kind="retail", level=1)}),
            ("basket tasks need the store's tools", {"families": "basket"}),
            ("holds a key", {"suite": suite, "agent": f"chat:{url}?api_key={KEY}"}),
            ("http or https address", {"suite": suite, "agent": "chat:"}),
            ("needs the variable NO_SUCH_TOKEN", {"suite": suite, "agent": f"chat:{url}?key=${{NO_SUCH_TOKEN}}"}),
            ("unknown field `replies`", {"suite": suite, "chat": described(tmp_path, "replies = 'a'")}),
        ]:
            with pytest.raises(InputError, match=words) as refusal:
                errands.run(**{"agent": f"chat:{url}", "out": tmp_path / "run"} | options)
            assert KEY not in str(refusal.value)
    assert not requests
    assert not (tmp_path / "run").exists()
