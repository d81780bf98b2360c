"""Runs that have all that an export must carry. Their models are scripted: the scores say nothing of any model."""

import pytest

import errands
from tests.support.command import knowing_model
from tests.support.desk import harness_model
from tests.support.endpoint import ScriptedEndpoint, call, calls, error, reply, tool_call
from tests.support.judge import oneday_folder, row, scores, task_in


@pytest.fixture(scope="session")
def model_run(small_suite, tmp_path_factory):
    """`react`, twice a task. One task is failed, in one the model's arguments are broken, and one is never answered."""
    knowing = knowing_model(small_suite)
    failed, broken, down = (task.goal_text for task in small_suite.tasks[:3])

    def answer(body):
        request = next(message["content"] for message in body["messages"] if message["role"] == "user")
        if request == down and len(body["messages"]) > 2:
            return error(400, "This model's maximum context length is 8192 tokens.")
        if request == broken:
            return calls(tool_call("search", '{"query": '), tool_call("search", {"query": "mug"}))
        if request == failed:
            return call("search", query="mug")
        made = knowing(body).body["choices"][0]["message"]["tool_calls"]
        return reply({"content": "Next.", "reasoning_content": "Hm.", "tool_calls": made}, "tool_calls")

    with ScriptedEndpoint(answer) as server:
        out = tmp_path_factory.mktemp("runs") / "modelled"
        return errands.run(small_suite, "react", model=f"scripted@{server.url}", repeats=2, out=out)


@pytest.fixture(scope="session")
def oracle_run(small_suite, tmp_path_factory):
    return errands.run(small_suite, "oracle", out=tmp_path_factory.mktemp("runs") / "oracle")


@pytest.fixture(scope="session")
def desk_run(private_cache, tmp_path_factory):
    """The harness, twice a task, with two votes of a judge. The judge gives no answer on one task."""
    folder = tmp_path_factory.mktemp("desk")
    tags = {"task_tag": "Iterative Refinement", "domain_tag": "Work", "rubrics_tag": "Content, Form", "time": "1-4h"}
    rows = [row("t1", (2, 1, -1), attachment_filenames=["a.txt"], **tags), row("t2"), row("t3")]
    work = (
        call("write_file", path="output/notes/sum.md", content="The sum is 42."),
        call("finish", summary="Done.", files=["output/notes/sum.md"]),
    )
    findings = {"t1": scores(True, False, True), "t2": scores(True, True, False), "t3": error(400, "No.")}
    with (
        ScriptedEndpoint(harness_model(work, work)) as model,
        ScriptedEndpoint(lambda b: findings[task_in(b)]) as judge,
    ):
        return errands.run(
            oneday_folder(folder / "tasks", rows),
            "harness",
            model=f"scripted@{model.url}",
            judge=f"judge@{judge.url}",
            votes=2,
            repeats=2,
            sandbox=False,
            out=folder / "desk",
        )
