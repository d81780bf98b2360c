"""Every form that an agent can take, and every way in which one can go wrong."""

import os
import sys

import pytest

import errands
from tests.support.command import agent_file, knowing_agent

PUBLIC = ["call", "chat", "done", "request", "say", "step", "takes_replies", "tools"]


def outcomes(run):
    verdicts = run.verdicts()
    return [verdicts[task.id, 0].outcome for task in run.suite.tasks]


def first_attempt(run, index=0):
    return run.attempt(run.results_of(run.suite.tasks[index].id)[0])


@pytest.mark.parametrize("options", [{}, {"jobs": 2}], ids=["in this process", "in its own"])
def test_an_agent_gets_its_public_members_and_no_more(small_suite, tmp_path, options):
    def agent(episode):
        episode.call("message", content=" ".join(name for name in dir(episode) if not name.startswith("_")))

    run = errands.run(small_suite, agent, out=tmp_path / "run", **options)
    assert first_attempt(run).ledger[0].args["content"].split() == PUBLIC


def test_a_function_runs_in_this_process_unless_it_is_given_jobs_or_a_timeout(small_suite, tmp_path):
    def agent(episode):
        episode.call("search", query=str(os.getpid()))

    def pid(run):
        return int(first_attempt(run).ledger[0].args["query"])

    assert pid(errands.run(small_suite, agent, out=tmp_path / "a")) == os.getpid()
    assert pid(errands.run(small_suite, agent, out=tmp_path / "b", timeout=60)) != os.getpid()


def test_a_file_agent_earns_what_its_calls_earn(small_suite, tmp_path):
    run = errands.run(small_suite, knowing_agent(tmp_path, small_suite), out=tmp_path / "run")
    assert run.report()["reward"]["mean"] == 1


def test_an_import_path_is_found_from_the_working_folder(small_suite, tmp_path, monkeypatch):
    (tmp_path / "team").mkdir()
    agent_file(tmp_path / "team", "QUERY = 'kettle'", "__init__.py")
    agent_file(
        tmp_path / "team", "from . import QUERY\ndef shop(episode): episode.call('search', query=QUERY)", "bots.py"
    )
    monkeypatch.chdir(tmp_path)
    run = errands.run(small_suite, "team.bots:shop", out="run")
    assert first_attempt(run).ledger[0].args == {"query": "kettle"}


@pytest.mark.parametrize("options", [{}, {"jobs": 1}])
def test_an_async_agent_is_awaited(small_suite, tmp_path, options):
    async def agent(episode):
        import asyncio

        await asyncio.gather(*(asyncio.to_thread(episode.call, "search", query=f"mug {n}") for n in range(6)))

    run = errands.run(small_suite, agent, out=tmp_path / "run", **options)
    assert sorted(entry.args["query"] for entry in first_attempt(run).ledger) == [f"mug {n}" for n in range(6)]


def test_an_agent_in_its_own_process_sees_what_one_in_this_process_sees(small_suite, tmp_path):
    def agent(episode):
        seen = [episode.call("search", query="mug", k=2), episode.call("nothing"), episode.call("view", product_id=7)]
        seen.append(episode.step([{"id": "x", "function": {"name": "search", "arguments": "{broken"}}]))
        seen.append(episode.step([{"name": "filter", "args": {"k": 1}}, {"name": "inspect_cart"}]))
        seen.append("error" in episode.call("search", query=object()))
        episode.call("message", content=str([seen, len(episode.tools), episode.done])[:1990])

    here = errands.run(small_suite, agent, out=tmp_path / "a")
    there = errands.run(small_suite, agent, out=tmp_path / "b", jobs=1)
    assert first_attempt(here).ledger[-1].args == first_attempt(there).ledger[-1].args
    assert [entry.group for entry in first_attempt(there).ledger] == [1, 2, 3, 4, 5, 5, 6, 7]


MISBEHAVIOUR = {
    "raises": ("raise KeyError('lost')", "raised KeyError: 'lost'"),
    "hangs": ("time.sleep(1000)", "ran out of time"),
    "spins": ("while True: pass", "ran out of time"),
    "exits": ("sys.exit(3)", "exited with status 3"),
    "vanishes": ("os._exit(0)", "exited with status 0"),
    "is killed": ("os.kill(os.getpid(), 9)", "SIGKILL"),
    "floods": ("while True: print('x' * 100_000)", "of output"),
    "eats memory": ("hoard = bytearray(64 * 2**30)", "MemoryError"),
}


@pytest.mark.parametrize("sandbox", [False, True], ids=["trusted", "sandboxed"])
@pytest.mark.parametrize(("action", "told"), MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_an_agent_that_misbehaves_costs_one_episode(small_suite, tmp_path, request, action, told, sandbox):
    if sandbox:
        request.getfixturevalue("can_sandbox")
    if "hoard" in action and sys.platform != "linux":
        pytest.skip("only Linux refuses the allocation outright")
    agent = knowing_agent(tmp_path, small_suite, f"if index == 2:\n    episode.call('inspect_cart')\n    {action}")
    timeout = 2 if told == "ran out of time" else 120
    run = errands.run(small_suite, agent, out=tmp_path / "run", jobs=2, timeout=timeout, sandbox=sandbox)
    assert outcomes(run) == ["completed"] * 2 + ["agent_error"] + ["completed"] * 5
    assert run.report()["reward"]["mean"] == 7 / 8
    attempt = first_attempt(run, 2)
    assert told in attempt.error
    assert [entry.name for entry in attempt.ledger] == ["inspect_cart"]
    assert len(attempt.output) <= 8000


def test_a_crash_after_the_order_costs_nothing(small_suite, tmp_path):
    def agent(episode):
        task = next(task for task in small_suite.tasks if task.goal_text == episode.request)
        for call in task.solution:
            episode.call(call["name"], **call["args"])
        raise RuntimeError("while tidying up")

    assert errands.run(small_suite, agent, out=tmp_path / "run").report()["reward"]["mean"] == 1


def test_a_traceback_and_what_was_printed_are_kept_with_their_own_episode(small_suite, tmp_path):
    agent = knowing_agent(tmp_path, small_suite, "print('thinking about', index)\nif index == 1: 1 / 0")
    run = errands.run(small_suite, agent, out=tmp_path / "run")
    assert first_attempt(run, 0).output == "thinking about 0\n"
    assert first_attempt(run, 1).output.startswith("thinking about 1\nTraceback")
    assert first_attempt(run, 3).output == "thinking about 3\n"


def test_results_do_not_depend_on_jobs_even_for_an_agent_that_draws_lots(small_suite, tmp_path):
    agent = agent_file(
        tmp_path, "import random\ndef run(episode): episode.call('search', query=str([random.random(), {*'abcdef'}]))"
    )
    runs = [errands.run(small_suite, agent, out=tmp_path / str(jobs), jobs=jobs) for jobs in (1, 3)]
    one, three = ([first_attempt(run, index).ledger[0].args["query"] for index in range(8)] for run in runs)
    assert one == three
    assert len(set(one)) == 8


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def run(episode)\n", "SyntaxError.*line 1"),
        ("\nimport no_such_package", "ModuleNotFoundError.*agent.py, line 2"),
        ("def shop(episode): pass", "no function `run`"),
        ("import os; os._exit(4)", "status 4"),
    ],
)
def test_an_agent_that_cannot_be_loaded_is_one_error_and_no_run(small_suite, tmp_path, source, told):
    with pytest.raises(errands.InputError, match=told):
        errands.run(small_suite, agent_file(tmp_path, source), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_command_gets_the_request_on_standard_input(small_suite, tmp_path):
    run = errands.run(small_suite, "cmd:cat", out=tmp_path / "run")
    assert first_attempt(run).output == small_suite.tasks[0].goal_text
    assert run.report()["failures"] == {"did_not_finish": 8}


def test_a_command_that_does_not_exist_stops_the_run_and_scores_nothing(small_suite, tmp_path):
    report = errands.run(small_suite, "cmd:no-such-program", out=tmp_path / "run").report()
    assert report["unscored"] == 8
    assert "no-such-program" in next(iter(report["errors"]))


def test_a_fault_in_the_store_is_unscored_even_if_the_agent_swallows_it(small_suite, tmp_path, monkeypatch):
    def agent(episode):
        if episode.request == small_suite.tasks[0].goal_text:
            with pytest.raises(errands.ErrandsError):
                episode.call("search", query="mug")

    monkeypatch.setattr(small_suite.catalog, "search", lambda *_: 1 / 0)
    run = errands.run(small_suite, agent, out=tmp_path / "run")
    assert outcomes(run) == ["environment_error"] + ["completed"] * 7
    assert sum(not result.is_scored for result in run.history()) == 3
