import json
import subprocess

import pytest

import errands
from errands.models.track import rebuild_requests
from errands.runs.records import FILES
from tests.support.archives import read_lines, subset, without_path, write_lines, write_subset
from tests.support.command import errands as command
from tests.support.command import errands_json
from tests.support.endpoint import ScriptedEndpoint, call, error

CASES = [
    *((run, form) for run in ("model_run", "oracle_run", "desk_run") for form in ("harbor", "parquet")),
    ("desk_run", "oneday"),
]


def attempts(run):
    return [run.attempt(result) for result in run.standing()]


@pytest.mark.parametrize(("name", "form"), CASES)
def test_export_and_then_import_gives_the_same_report_and_calls(name, form, request, tmp_path):
    run = request.getfixturevalue(name)
    errands.export_runs(run, tmp_path / "out", format=form, with_attachment_content=True)
    (imported,) = errands.import_runs(tmp_path / "out", tmp_path / "back")
    assert without_path(imported.report()) == without_path(run.report())
    assert without_path(errands.report(tmp_path / "out")) == without_path(run.report())
    assert [each.ledger for each in attempts(imported)] == [each.ledger for each in attempts(run)]
    assert errands.compare(run, imported)["pairs"][0]["difference"]["mean"] == 0
    subprocess.run(["sha256sum", "--quiet", "--strict", "-c", "checksums.sha256"], cwd=tmp_path / "out", check=True)


def test_the_runs_have_every_kind_of_ending(model_run, desk_run):
    shop, desk = model_run.report(), desk_run.report()
    assert (shop["outcomes"], shop["gate"]) == ({"completed": 14, "agent_error": 2}, {"passed": 10, "graded": 14})
    assert (desk["unjudged"], desk["score"]["mean"]) == (2, pytest.approx((1 / 3 + 1) / 2))


@pytest.mark.parametrize("name", ["model_run", "desk_run"])
@pytest.mark.parametrize("form", ["harbor", "parquet"])
def test_every_request_to_a_model_comes_back(name, form, request, tmp_path):
    def requests(run):
        return [
            [
                (each.get("tools"), [gist(message) for message in each["messages"]])
                for each in rebuild_requests(a.inference)
            ]
            for a in attempts(run)
        ]

    def gist(message):
        made = [(each["id"], each["function"]["name"]) for each in message.get("tool_calls", ())]
        return message["role"], message["content"] or "", made

    run = request.getfixturevalue(name)
    errands.export_runs(run, tmp_path / "out", format=form, with_attachment_content=True)
    assert requests(errands.load_run(tmp_path / "out")) == requests(run)


@pytest.mark.parametrize("form", ["harbor", "parquet", "oneday"])
def test_deliverables_come_back(desk_run, form, tmp_path):
    errands.export_runs(desk_run, tmp_path / "out", format=form, with_attachment_content=True)
    imported = errands.load_run(tmp_path / "out")
    (file,) = next(iter(imported.standing())).delivery.files
    assert (imported.path / FILES / file.sha256).read_text() == "The sum is 42."


def test_an_import_exports_again_under_the_same_ids(model_run, tmp_path):
    errands.export_runs(model_run, tmp_path / "first", format="parquet")
    errands.export_runs(tmp_path / "first", tmp_path / "jobs", format="harbor")
    errands.export_runs(tmp_path / "jobs", tmp_path / "again", format="parquet")
    for name in ("episodes", "tasks", "trajectories", "inference_trajectories", "agents"):
        assert subset(tmp_path / "again", name) == subset(tmp_path / "first", name)


@pytest.mark.parametrize("form", ["harbor", "parquet", "chat"])
def test_the_same_runs_give_the_same_bytes(model_run, form, tmp_path):
    for out in "ab":
        errands.export_runs(model_run, tmp_path / out, format=form, with_harbor=form == "parquet")
    assert (tmp_path / "a/checksums.sha256").read_text() == (tmp_path / "b/checksums.sha256").read_text()


@pytest.mark.parametrize("form", ["harbor", "parquet"])
def test_what_was_paid_for_an_attempt_that_was_tried_again_still_counts(small_suite, form, tmp_path, monkeypatch):
    def agent(episode):
        episode.chat([{"role": "user", "content": "One."}])
        episode.chat([{"role": "user", "content": "Two."}])

    with ScriptedEndpoint(call("search", query="mug"), error(401)) as server:
        run = errands.run(small_suite, agent, model=f"m@{server.url}", jobs=1, out=tmp_path / "run")
        server.play(call("search", query="mug"))
        run = errands.resume(run.path, agent=agent)
    assert run.report()["usage"]["calls"] == 17
    errands.export_runs(run, tmp_path / "out", format=form, with_attachment_content=True)
    assert without_path(errands.report(tmp_path / "out")) == without_path(run.report())


def test_the_published_fields_overrule_our_own_record(oracle_run, desk_run, tmp_path):
    for run, form in ((oracle_run, "parquet"), (oracle_run, "harbor"), (desk_run, "oneday")):
        errands.export_runs(run, tmp_path / form, format=form)
        (tmp_path / form / "checksums.sha256").unlink()
    first, *rest = subset(tmp_path / "parquet", "episodes")
    write_subset(
        tmp_path / "parquet", "episodes", [first | {"verdict_correct": False, "aggregate_reward": None}, *rest]
    )
    result = next((tmp_path / "harbor").glob("*/*/result.json"))
    result.write_text(json.dumps(json.loads(result.read_text()) | {"verifier_result": {"rewards": {"reward": 0}}}))
    (scores,) = (tmp_path / "oneday").glob("auto_score_*.jsonl")
    write_lines(scores, [line | {"satisfied": False} for line in read_lines(scores)])
    assert [errands.report(tmp_path / form)["gate"] for form in ("parquet", "harbor")] == [
        {"passed": 7, "graded": 8}
    ] * 2
    assert errands.report(tmp_path / "oneday")["score"]["mean"] == 0


def test_the_commands_take_several_runs_there_and_back(model_run, oracle_run, tmp_path):
    exported = errands_json("export", model_run.path, oracle_run.path, "--format", "harbor", "--out", tmp_path / "jobs")
    assert exported["written"] == {"jobs": 2, "trials": 24}
    imported = errands_json("import", tmp_path / "jobs", "--out", tmp_path / "runs")
    assert [(run["agent"], run["episodes"]) for run in imported["runs"]] == [("react", 16), ("oracle", 8)]
    shown = command("report", tmp_path / "runs").stdout
    assert "2 agents passed 18 of 24 episodes" in shown
    assert f"errands view {tmp_path}/runs/modelled" in shown
    assert "errands resume" not in shown
    assert errands_json("compare", tmp_path / "jobs")["pairs"][0]["difference"]["mean"] == pytest.approx(3 / 8)
    (pair,) = errands.compare(tmp_path / "jobs", oracle_run)["pairs"]
    assert (pair["a"], pair["tasks"], pair["difference"]["mean"]) == (str(tmp_path / "jobs"), 8, pytest.approx(1 / 4))
    assert (
        "Regraded 8 episodes from tasks and traces: none differs" in command("replay", tmp_path / "runs/oracle").stdout
    )
