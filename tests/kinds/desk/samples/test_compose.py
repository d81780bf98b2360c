import itertools
import os
import subprocess
import sys

import pytest

import errands
from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.kinds.desk.samples.checking import check_criteria
from errands.kinds.desk.samples.compose import FAMILIES, compose_desk
from errands.kinds.desk.settings import DeskSettings
from tests.support.samples import lost, solve, suite_of, task_of
from tests.support.sandbox import needs_sandbox

SEEDS = (0, 1, 2)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_reference_play_scores_1_through_the_tools(family, tmp_path):
    needs_sandbox()
    task = task_of(family)
    episode = suite_of(0).start(task.id, RunContext(extras=DeskSettings(deliverables=tmp_path)))
    for call in task.solution:
        assert "error" not in episode.call(call["name"], **call["args"])
    assert episode.verdict().reward == 1


@pytest.mark.parametrize(("family", "seed"), list(itertools.product(FAMILIES, SEEDS[1:])))
def test_the_reference_solution_loses_nothing_on_other_seeds(family, seed, tmp_path):
    assert lost(task_of(family, seed), solve(tmp_path, family, seed)) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_doing_nothing_satisfies_nothing(seed):
    assert not any(met for task in suite_of(seed).tasks for met, _ in check_criteria(task, {}))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_input_earns_nothing_even_under_the_deliverables_name(seed):
    suite = suite_of(seed)
    for task in suite.tasks:
        inputs = {file.path: suite.sources[file.sha256] for file in task.attachments}
        for files in (inputs, *({task.criteria[0].check["file"]: path} for path in inputs.values())):
            findings = zip(task.criteria, check_criteria(task, files), strict=True)
            assert [why for criterion, (met, why) in findings if met and criterion.weight > 0] == [], task.id


def test_every_pattern_meets_every_domain():
    tasks = suite_of(0).tasks
    assert len({(task.tags["task_tag"], task.tags["domain_tag"]) for task in tasks}) == 9
    assert {task.criteria[0].check["file"].split(".")[1] for task in tasks} == {"xlsx", "docx", "pptx", "csv", "md"}


def test_a_seed_gives_the_same_digest_in_another_process():
    code = f"import errands; print(errands.compose({len(FAMILIES)}, 0, kind='desk').digest)"
    env = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == suite_of(0).digest


def test_another_seed_changes_every_tasks_attachments_and_answers():
    for one, other in zip(suite_of(0).tasks, suite_of(1).tasks, strict=True):
        assert one.attachments != other.attachments
        assert one.criteria != other.criteria


def test_a_task_does_not_depend_on_the_others_in_its_suite():
    tasks = compose_desk(3, 0, ["trip", "members"]).tasks
    assert tasks[:2] == (task_of("trip"), task_of("members"))
    assert tasks[2].id == "trip-0-2"
    assert tasks[2].attachments != tasks[0].attachments


def test_checks_survive_saving_and_loading(tmp_path):
    suite_of(0).save(tmp_path / "suite")
    assert lost(errands.load_suite(tmp_path / "suite").task("rota-0-1"), solve(tmp_path, "rota")) == {}


@pytest.mark.parametrize(
    ("n", "families", "message"), [(0, None, "at least 1"), (1, ["rote"], "choose from reconcile")]
)
def test_bad_options_are_refused(n, families, message):
    with pytest.raises(InputError, match=message):
        compose_desk(n, 0, families)
