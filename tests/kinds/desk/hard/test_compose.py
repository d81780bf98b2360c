import os
import subprocess
import sys
from functools import cache

import pytest

import errands
from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.kinds.desk.grading import task_score
from errands.kinds.desk.hard.compose import HARD_FAMILIES
from errands.kinds.desk.hard.webpage import key as page_key
from errands.kinds.desk.kind import DESK
from errands.kinds.desk.samples.checking import check_criteria
from errands.kinds.desk.settings import DeskSettings
from errands.runs.delivery import Mark
from tests.support.hard import draft_of, faults, needs_browser, play
from tests.support.sandbox import needs_sandbox

LEVELS = (1, 16, 64)
every_task = pytest.mark.parametrize(("family", "level"), [(each, level) for each in HARD_FAMILIES for level in LEVELS])


@cache
def suite_of(family, level):
    return errands.compose(1, 0, kind="desk", families=[family], level=level)


def verdict_of(suite, calls, folder):
    needs_sandbox()
    episode = suite.start(suite.tasks[0].id, RunContext(extras=DeskSettings(deliverables=folder)))
    for call in calls:
        assert "error" not in episode.call(call["name"], **call["args"])
    return episode.verdict()


@every_task
@pytest.mark.timeout(900)  # A page of level 64 is used over a hundred times.
def test_the_oracle_scores_1(family, level, tmp_path, request):
    if family == "webpage":
        needs_browser()
        if level == 64 and not os.environ.get("ERRANDS_TEST_SLOW"):
            request.applymarker(pytest.mark.opt_in)
            pytest.skip("takes over a minute; set ERRANDS_TEST_SLOW=1")
    (task,) = (suite := suite_of(family, level)).tasks
    verdict = verdict_of(suite, task.solution, tmp_path)
    assert (verdict.reasons, verdict.correct, verdict.reward) == ({}, True, 1)
    assert verdict.metrics == {"level": level, "progress": 1}
    decisions = task.to_dict()["decisions"]
    assert task.level == len(decisions) == level
    assert {f"decision:{each['id']}" for each in decisions} < set(verdict.checks)


@every_task
def test_handing_back_the_inputs_or_nothing_meets_no_decision(family, level):
    (task,) = (suite := suite_of(family, level)).tasks
    for files in ({file.path: suite.sources[file.sha256] for file in task.attachments}, {}):
        marks = [Mark(index, *found) for index, found in enumerate(check_criteria(task, files))]
        assert not any(mark.satisfied for mark in marks[:level])
        assert task_score(task.criteria, marks) == 0


@pytest.mark.parametrize("family", ["debug", "casework", "cascade", "restated"])
def test_the_files_of_a_play_that_ignores_one_decision_fail_it(family, tmp_path):
    draft = draft_of(family, 13)
    for decision in draft.decisions:
        assert decision.id in faults(draft, *play(tmp_path, draft, decision.id)), decision


def test_one_missed_decision_fails_the_task_and_the_reason_says_where_the_fact_lay(tmp_path):
    suite, draft = suite_of("debug", 16), draft_of("debug")
    missed = draft.decisions[5]
    verdict = verdict_of(suite, [draft.play(missed.id), suite.tasks[0].solution[-1]], tmp_path)
    assert (verdict.correct, verdict.reward, verdict.metrics["progress"]) == (False, 15 / 16, 15 / 16)
    assert list(verdict.reasons) == [f"decision:{missed.id}"]
    assert missed.where in verdict.reasons[f"decision:{missed.id}"]


def test_a_crash_counts_against_its_level():
    verdict = DESK.verdict_of_error(suite_of("casework", 16).tasks[0], "agent_error")
    assert verdict.metrics == {"level": 16, "progress": 0}


def test_a_run_reports_its_levels_and_replays(tmp_path):
    needs_sandbox()
    errands.compose(2, 0, kind="desk", families="casework", level="1,4").save(tmp_path / "suite")
    run = errands.run(errands.load_suite(tmp_path / "suite"), "oracle", out=tmp_path / "run")
    report = run.report()
    assert {level: each["pass_rate"]["mean"] for level, each in report["levels"].items()} == {"1": 1, "4": 1}
    assert (report["horizon"]["bound"], report["progress"]["mean"], report["score"]["mean"]) == ("above", 1, 1)


def test_with_no_browser_a_run_of_pages_is_refused_before_it_starts(tmp_path, monkeypatch):
    needs_sandbox()
    monkeypatch.setattr(page_key, "find_browser", lambda: None)
    with pytest.raises(InputError, match="install Chromium"):
        errands.run(suite_of("webpage", 1), "oracle", out=tmp_path / "run")


def test_every_family_meets_every_level_and_a_task_does_not_depend_on_its_suite():
    tasks = errands.compose(4, 0, kind="desk", families="debug,casework", level="1,2").tasks
    assert [task.id for task in tasks] == ["debug-L1-0-1", "casework-L2-0-1", "casework-L1-0-1", "debug-L2-0-1"]
    assert tasks[2] == suite_of("casework", 1).tasks[0]


def test_a_seed_gives_the_same_digest_in_another_process():
    code = "import errands; print(errands.compose(5, 3, kind='desk', level=12).digest)"
    env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    other = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip()
    assert other == errands.compose(5, 3, kind="desk", level=12).digest


def test_an_export_with_no_answers_keeps_the_level_but_not_the_key():
    public = DESK.public_fields(suite_of("debug", 1).tasks[0].to_dict())
    assert public["level"] == 1
    assert not {"key", "decisions", "solution"} & set(public)
    assert all(each["check"] == {} for each in public["criteria"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 0}, "from 1 to 64"),
        ({"level": "4,65"}, "from 1 to 64"),
        ({"level": "hard"}, "whole number"),
        ({"families": "debug"}, "needs a level"),
        ({"level": 4, "families": "rota"}, "choose from debug"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        errands.compose(1, 0, kind="desk", **options)
