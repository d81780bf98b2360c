"""Runs that talk to a model, on a scripted endpoint. Its scores say nothing of any real model."""

import json
import os

import pytest

import errands as api
from tests.support.command import agent_file, errands, errands_json, knowing_model
from tests.support.endpoint import STALL, ScriptedEndpoint, dead_url, error, flaky, say

KEY = "sk-test-0123456789abcdefghij"


def on(server):
    return ["--model", "scripted", "--base-url", server.url]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_react_records_both_tracks_and_its_usage(small_suite, tmp_path, method):
    with ScriptedEndpoint(knowing_model(small_suite)) as server:
        report = errands_json("run", small_suite.folder, *on(server), "--out", tmp_path, ERRANDS_START_METHOD=method)
    calls = sum(len(task.solution) for task in small_suite.tasks)
    assert (report["agent"], report["reward"]["mean"]) == ("react", 1)
    assert (report["usage"]["calls"], report["usage"]["input_tokens"]) == (calls, 100 * calls)
    assert (report["usage"]["cost"], report["usage"]["unpriced_calls"]) == (None, calls)
    run = api.load_run(tmp_path)
    attempts = [run.attempt(result) for result in run.results().values()]
    assert all(len(attempt.inference) == len(attempt.ledger) > 0 for attempt in attempts)
    assert errands_json("replay", tmp_path)["ok"]


def test_ninety_tasks_are_all_scored_on_an_endpoint_that_fails_three_requests_in_ten(tmp_path):
    suite = api.compose(n=90, seed=5, difficulty="easy", out=tmp_path / "suite")
    with ScriptedEndpoint(flaky(knowing_model(suite))) as server:
        done = errands("run", tmp_path / "suite", *on(server), "--jobs", 90, "--out", tmp_path / "run", "--json")
    report = json.loads(done.stdout)
    assert (report["outcomes"], report["unscored"], report["reward"]["mean"]) == ({"completed": 90}, 0, 1)
    assert done.stderr.count("retry") > 100


def test_with_the_endpoint_down_episodes_are_unscored_and_resume_completes_them(small_suite, tmp_path):
    with dead_url() as url:
        flags = ["--model", "scripted", "--base-url", url, "--jobs", 8, "--min-pass-rate", 0]
        report = errands_json("run", small_suite.folder, *flags, "--out", tmp_path, status=1)
    assert (report["unscored"], report["outcomes"]) == (8, {"environment_error": 8})
    assert report["pass_rate"]["mean"] is None
    assert "errands resume" in errands("report", tmp_path).stdout
    with ScriptedEndpoint(knowing_model(small_suite)) as server:
        report = errands_json("resume", tmp_path, "--base-url", server.url)
    assert (report["unscored"], report["outcomes"], report["reward"]["mean"]) == (0, {"completed": 8}, 1)


def test_a_wrong_key_stops_the_run_at_once(small_suite, tmp_path):
    with ScriptedEndpoint(say("Hi"), key="the-right-key") as server:
        done = errands(
            "run", small_suite.folder, *on(server), "--jobs", 1, "--out", tmp_path, status=1, OPENAI_API_KEY=KEY
        )
    assert len(server.requests) == 1
    assert "OPENAI_API_KEY" in done.stderr
    assert KEY not in done.stdout + done.stderr


def test_a_spent_cap_stops_the_run_and_a_higher_one_lets_it_go_on(small_suite, tmp_path):
    with ScriptedEndpoint(knowing_model(small_suite)) as server:
        first = errands_json(
            "run", small_suite.folder, *on(server), "--jobs", 2, "--max-tokens", 3600, "--out", tmp_path, status=1
        )
        assert 3600 <= first["usage"]["input_tokens"] + first["usage"]["output_tokens"] <= 3600 + 120
        assert 0 < first["unscored"] < 8
        assert errands_json("resume", tmp_path, status=1)["usage"] == first["usage"]
        assert errands_json("resume", tmp_path, "--max-tokens", 10**6)["reward"]["mean"] == 1


def test_a_cap_on_cost_is_refused_for_a_model_with_no_price(small_suite, tmp_path):
    with ScriptedEndpoint(say("Hi")) as server, pytest.raises(api.InputError, match="no known price"):
        api.run(small_suite, model="scripted", base_url=server.url, max_cost=1, out=tmp_path / "run")
    assert not server.requests
    assert not (tmp_path / "run").exists()


def test_a_stalled_request_is_sent_again_and_is_not_held_against_the_agent(small_suite, tmp_path):
    with ScriptedEndpoint(STALL, knowing_model(small_suite)) as server:
        run = api.run(small_suite, model="scripted", base_url=server.url, jobs=1, timeout=6, out=tmp_path)
    assert run.report()["reward"]["mean"] == 1


def test_a_providers_fault_is_unscored_even_if_the_agent_swallows_it(small_suite, tmp_path):
    source = """
    def run(episode):
        try:
            episode.chat([{"role": "user", "content": "Hello"}])
        except Exception:
            episode.call("place_test_order", abstain=True)
    """
    with ScriptedEndpoint(error(402, "insufficient credits")) as server:
        run = api.run(small_suite, agent_file(tmp_path, source), model="m", base_url=server.url, out=tmp_path / "run")
    assert run.report()["outcomes"] == {"environment_error": 8}


def test_an_overflow_reaches_an_agent_in_another_process_as_its_own_error(small_suite, tmp_path):
    source = """
    import errands
    def run(episode):
        try:
            episode.chat([{"role": "user", "content": "Hello"}])
        except errands.ContextOverflow:
            episode.call("inspect_cart")
    """
    with ScriptedEndpoint(error(400, "too long", code="context_length_exceeded")) as server:
        run = api.run(small_suite, agent_file(tmp_path, source), model="m", base_url=server.url, out=tmp_path / "run")
    assert [(result.verdict.outcome, result.calls) for result in run.results().values()] == [("completed", 1)] * 8


def test_chat_with_no_model_says_which_flag_is_missing(small_suite, tmp_path):
    run = api.run(small_suite, lambda episode: episode.chat([]), out=tmp_path)
    assert "--model" in next(iter(run.report()["errors"]))


def test_no_key_is_anywhere_in_a_run_folder_whoever_repeats_it(small_suite, tmp_path):
    other = "other-provider-9876543210"
    source = f"""
    import os
    def run(episode):
        assert {KEY!r} not in str(os.environ)
        print(os.environ["OTHER_API_KEY"])
        reply = episode.chat([{{"role": "user", "content": "Is it {KEY}?"}}])
        episode.call("message", content=reply["content"] + os.environ["OTHER_API_KEY"])
        raise ValueError({KEY!r})
    """
    out = tmp_path / "run"
    with ScriptedEndpoint(error(500, f"bad {KEY}"), say(f"It is {KEY}."), key=KEY) as server:
        flags = ["--agent", agent_file(tmp_path, source), *on(server), "--out", out]
        done = errands("run", small_suite.folder, *flags, OPENAI_API_KEY=KEY, OTHER_API_KEY=other)
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file()).decode()
    assert stored.count("ValueError: [key]") >= 8
    assert KEY not in stored + done.stdout + done.stderr
    assert other not in stored


def test_a_key_in_a_command_is_refused(small_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(api.InputError, match=r"\$VARIABLE"):
        api.run(small_suite, f"cmd:agent --key {KEY}", out=tmp_path / "run")


@pytest.mark.opt_in
@pytest.mark.timeout(3000)
def test_react_completes_episodes_against_a_real_llama_cpp_server(tmp_path):
    url = os.environ.get("ERRANDS_TEST_LLAMA_URL") or pytest.skip("set ERRANDS_TEST_LLAMA_URL to a llama.cpp server")
    run = api.run(n=2, difficulty="easy", model="local", base_url=url, jobs=1, timeout=1500, out=tmp_path)
    assert run.report()["outcomes"] == {"completed": 2}
    attempts = [run.attempt(result) for result in run.results().values()]
    assert all(attempt.inference for attempt in attempts)
    assert any(attempt.ledger for attempt in attempts)
