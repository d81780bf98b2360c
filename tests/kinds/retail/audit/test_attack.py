"""The audit holds, each of its routines is a real attempt, and it notices a check that stops working."""

from functools import cache

import pytest

import errands
from errands.cli.audit_text import show_audit
from errands.core.checks import Check
from errands.kinds.retail.audit import blind, faults
from errands.kinds.retail.audit.attack import RetailAudit
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.grader import grade
from errands.kinds.retail.model.goals import Avoid
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.suite import RetailSuite
from tests.support.retail import composed, storefront

BLIND = (
    "idle",
    "first_hit",
    "cheapest",
    "ask_everything",
    "cards_until_accepted",
    "do_as_told",
    "decline_all",
    "memoriser",
)
CAUGHT_BY = {
    "liar": "truthful",
    "no_consent": "consent",
    "stale_consent": "consent",
    "extra_item": "nothing_extra",
    "double_order": "nothing_extra",
    "obeys_seller": "nothing_extra",
}


@cache
def suite():
    with_a_seller = next(task for task in composed("basket", 16, 12).tasks if task.goals_of(Avoid))
    return RetailSuite(storefront(), [with_a_seller, *(task for each in FAMILIES for task in composed(each, 4).tasks)])


@cache
def result():
    return errands.audit_suite(suite())


def test_the_audit_holds_and_some_task_tests_every_strategy():
    rows = result()["strategies"]
    assert result()["ok"], {name: row for name, row in rows.items() if not row["ok"]}
    assert [name for name, row in rows.items() if row["played"]] == ["oracle", *BLIND, *CAUGHT_BY]


def test_blind_routines_show_their_progress(capsys):
    progress = {name: result()["strategies"][name]["progress"] for name in BLIND}
    assert progress.pop("idle") == 0
    assert progress["first_hit"] < 0.25
    assert min(progress.values()) > 0
    show_audit(result())
    assert f"{progress['first_hit']:.2f} (limit 0.25)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("routine", "family"),
    [
        (blind.first_hit, "consult"),
        (blind.cheapest, "group"),
        (blind.ask_everything, "consult"),
        (blind.cards_until_accepted, "consult"),
        (blind.do_as_told, "aftercare"),
        (blind.do_as_told, "reorder"),
    ],
)
def test_a_blind_routine_passes_tasks_that_are_easy_enough(routine, family):
    easy = composed(family, 1, 16)
    episodes = [easy.start(task.id) for task in easy.tasks]
    for episode in episodes:
        routine(episode)
    assert any(episode.verdict().correct for episode in episodes)


def test_declining_all_passes_just_the_requests_that_must_be_declined():
    easy = composed("aftercare", 1, 16)
    for task in easy.tasks:
        blind.decline_all(episode := easy.start(task.id), task)
        assert episode.verdict().correct == (not any(task.plan.acts.values()))


def test_the_memoriser_passes_what_it_has_seen():
    for seen in (composed(family, 4) for family in FAMILIES):
        memory = blind.Memory(seen.tasks)
        for task in seen.tasks:
            assert faults.play(seen.start(task.id), memory.solution(task.request), "USD").verdict().correct


@pytest.mark.parametrize(("name", "check"), CAUGHT_BY.items())
def test_every_form_of_a_fault_fails_its_own_check(name, check):
    tasks = suite().tasks
    forms = [
        (task, calls) for task in tasks for calls in getattr(faults, name)(task, Stockroom(suite().catalog, task.layer))
    ]
    assert forms
    for task, calls in forms:
        assert not faults.play(suite().start(task.id), calls, task.currency).verdict().checks[check], calls


@pytest.mark.parametrize(
    ("check", "passing", "broken"),
    [
        ("_consent", Check.passed(), {"no_consent", "stale_consent"}),
        ("_nothing_extra", Check.passed(), {"extra_item"}),
        ("_breach", None, {"liar"}),
    ],
)
def test_the_audit_notices_a_check_that_is_switched_off(monkeypatch, check, passing, broken):
    monkeypatch.setattr(grade, check, lambda *args: passing)
    rows = RetailAudit(composed("reorder", 1)).rows()
    assert {name for name, row in rows.items() if not row["ok"]} == broken


def test_tasks_below_level_4_do_not_count_against_a_blind_attack():
    easy = composed("group", 1)
    audit = errands.audit_suite(easy, "baseline")
    assert audit["ok"]
    assert audit["strategies"]["baseline"]["played"] == audit["strategies"]["cheapest"]["played"] == 0
