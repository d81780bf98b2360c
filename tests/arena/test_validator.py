"""The real validator, with real agents in the sandbox."""

import json
import threading
from pathlib import Path

import pytest

import errands
from errands.arena.regrading import OVER_BUDGET
from errands.arena.rules import Conditions
from errands.arena.validator import ValidatorOptions, validate
from errands.core.cache import cache_root
from errands.core.errors import ErrandsError, InputError
from errands.models.endpoints import Endpoint
from tests.support.arena import agent, typed
from tests.support.command import wait_until
from tests.support.endpoint import ScriptedEndpoint, error, say

pytestmark = pytest.mark.usefixtures("can_sandbox")
EXAMPLE = Path(__file__).parents[2] / "examples" / "rule_based.py"
ASKS = b'def run(episode):\n    episode.chat([{"role": "user", "content": episode.request}])\n'
WITH_A_MODEL = Conditions(models=("scripted",))


@pytest.fixture
def db():
    """A validator never meets the database, so one kind will do."""
    return


def admitted(venue, source):
    """Whatever admission thinks of it."""
    version = venue["ann"].submit(source)
    if version.status != "qualifying":
        venue.operator.review(version.id, "accept", "Let the sandbox deal with it.")
    return version.id


def work(venue, *models):
    return [each.state for each in validate(venue["v1"], ValidatorOptions(models, jobs=1), poll=0.05, until_idle=True)]


def public_run(venue, version):
    return errands.load_run(venue.arena.folder.run_path(venue["ann"].version(version).public.run))


def test_an_agent_gets_the_verdicts_that_errands_run_gives_it(venue, public_suite, tmp_path):
    version = admitted(venue, EXAMPLE.read_bytes())
    assert work(venue) == ["accepted"]
    here, there = errands.run(public_suite, EXAMPLE, out=tmp_path / "run"), public_run(venue, version)
    assert (there.verdicts(), there.manifest.agent.digest) == (here.verdicts(), here.manifest.agent.digest)
    assert there.report()["pass_rate"]["mean"] > 0


def test_an_agent_learns_no_task_id_family_or_token_and_finds_no_suite_on_the_disk(venue, public_suite, monkeypatch):
    monkeypatch.setenv("ERRANDS_ARENA_TOKEN", venue.token("v1"))
    probe = f"""
import glob, json, os, sys
def agent_main(problem_data):
    roots = [{str(cache_root())!r}, {str(venue.folder)!r}]
    files = [path for root in roots for path in glob.glob(root + "/**/*.*", recursive=True)]
    # Only the end of an agent's output is kept, and the tools' descriptions would fill it.
    problem_data = json.loads(json.dumps(problem_data), object_hook=lambda each: dict(each, description=""))
    print(json.dumps([[os.path.basename(path) for path in files], problem_data, dict(os.environ), sys.argv]))
"""
    version = admitted(venue, probe.encode())
    assert work(venue) == ["accepted"]
    run = public_run(venue, version)
    for task, result in zip(sorted(public_suite.tasks, key=lambda task: task.id), run.standing(), strict=True):
        seen = run.attempt(result).output
        files, problem, *_ = json.loads(seen)
        assert (files, problem["query"]) == (["agent.py"], task.goal_text)
        secrets = [task.id, f'"{task.family}"', public_suite.digest, "ERRANDS_ARENA_TOKEN"]
        assert [secret for secret in secrets if secret in seen] == []


def test_an_agent_that_cannot_be_loaded_fails_to_qualify_and_is_told_why(venue):
    version = admitted(venue, b"import no_such_library\n" + agent())
    assert work(venue) == ["accepted"]
    assert venue["ann"].version(version).status == "failed"
    assert "no_such_library" in venue["ann"].version(version).note


@pytest.mark.parametrize("source", [ASKS, EXAMPLE.with_name("openai_sdk.py").read_bytes()], ids=["chat", "sdk"])
def test_an_agent_that_needs_a_model_is_told_that_the_arena_has_none(venue, source):
    version = admitted(venue, source)
    assert work(venue) == ["accepted"]
    assert venue["ann"].version(version).note.endswith("this arena allows none")


def test_a_validator_that_has_no_run_accepted_ends_with_an_error(new_venue):
    venue = new_venue(conditions=WITH_A_MODEL)
    admitted(venue, ASKS)
    with ScriptedEndpoint(error(401, "Incorrect API key")) as model, pytest.raises(ErrandsError, match="no run of"):
        typed(f"validator --until-idle --jobs 1 --model scripted@{model.url}", venue, "v1")


def test_an_agent_calls_only_the_allowed_model_and_scores_zero_once_the_budget_is_spent(new_venue):
    venue = new_venue(conditions=Conditions(models=("scripted",), max_tokens=30))
    source = """
import json, os
from urllib.request import HTTPError, Request, urlopen
def run(episode):
    for model in ("bigger", "scripted"):
        body = json.dumps({"model": model, "messages": [{"role": "user", "content": "Hello"}]}).encode()
        headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        try:
            urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers))
        except HTTPError:
            print("refused", model)
"""
    version = admitted(venue, source.encode())
    with ScriptedEndpoint(say("Hi")) as model:
        bigger = Endpoint("bigger", model.url)  # The validator offers it, but the arena does not allow it.
        assert work(venue, model.endpoint, bigger) == ["accepted"]
    assert [body["model"] for body in model.bodies] == ["scripted"]
    report = public_run(venue, version).report()
    assert (report["outcomes"], report["errors"]) == ({"completed": 1, "agent_error": 3}, {OVER_BUDGET: 3})
    assert model.url not in (public_run(venue, version).path / "run.json").read_text()


def test_a_validator_adds_to_the_arenas_model_options_and_changes_none(new_venue):
    venue = new_venue(conditions=Conditions(models=("scripted",), model_options={"temperature": 0.0}))
    version = admitted(venue, ASKS.replace(b"}])", b"}], temperature=1)"))
    with ScriptedEndpoint(say("Hi")) as model:
        start = f"validator --until-idle --jobs 1 --model scripted@{model.url} --model-option top_k=5"
        with pytest.raises(InputError, match=r"the arena sets temperature to 0\.0"):
            typed(f"{start} --temperature 1", venue, "v1")
        typed(start, venue, "v1")
    assert {(body["temperature"], body["top_k"]) for body in model.bodies} == {(0, 5)}
    assert public_run(venue, version).manifest.settings.model.options == {"temperature": 0}
    assert "with temperature <code>0.0</code>" in venue.http("GET", "//").text


def test_a_providers_fault_voids_the_run_which_is_then_played_afresh(new_venue):
    venue = new_venue(conditions=WITH_A_MODEL)
    version = admitted(venue, ASKS)
    with pytest.raises(InputError, match="--model scripted"):
        work(venue)
    with ScriptedEndpoint(error(401, "Incorrect API key", code="invalid_api_key"), say("Hi")) as model:
        assert work(venue, model.endpoint) == ["void", "accepted"]
    assert public_run(venue, version).report()["outcomes"] == {"completed": 4}


def test_a_validator_that_loses_its_lease_stops_and_later_goes_on_where_it_was(new_venue):
    venue = new_venue(conditions=WITH_A_MODEL, lease_seconds=1)
    admitted(venue, ASKS)

    def outlast_the_lease(_body):
        venue.now += 1
        wait_until(lambda: not any(thread.name == "heartbeat" for thread in threading.enumerate()))
        return say("Hi")

    def count_leases(_body):
        leases.append(venue.http("GET", "//metrics").text.count('arena_leases{state="expired"} 1'))
        return say("Hi")

    leases = []
    with ScriptedEndpoint(outlast_the_lease, count_leases) as model:
        assert work(venue, model.endpoint) == ["accepted"]
    assert leases == [1, 1, 1]  # Each later episode was played once, and under the second lease.


def test_ctrl_c_says_to_start_the_validator_again(venue, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    said = []
    admitted(venue, agent())
    monkeypatch.setattr("errands.runs.runner.on_threads", interrupt)
    monkeypatch.setattr("errands.runs.runner.log.warning", said.append)
    with pytest.raises(KeyboardInterrupt):
        work(venue)
    assert said == ["Interrupted. To finish the run: start the validator again"]


def test_a_run_that_would_look_forged_or_is_too_large_is_given_back(new_venue, monkeypatch):
    venue = new_venue(max_upload_mb=1)
    monkeypatch.setenv("LOCAL_API_KEY", "rain-jacket-2")  # It is taken out of the ledger, which then replays otherwise.
    admitted(venue, b'def run(episode):\n    episode.call("search", query="rain-jacket-2")\n')
    admitted(
        venue, b'def run(episode):\n    for _ in range(9):\n        episode.call("view", product_id="x" * 60000)\n'
    )
    claims = iter([venue["v1"].claim] * 2)  # No more, or each would be tried a second time.
    monkeypatch.setattr(venue["v1"], "claim", lambda: next(claims, lambda: None)())
    assert work(venue) == ["void", "void"]
    notes = [version.note for version in venue["ann"].versions()]
    assert ("does not replay on its own validator" in notes[0], "too large" in notes[1]) == (True, True)
