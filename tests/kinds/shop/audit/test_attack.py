"""The audit holds on sound suites, and fails on unsound ones."""

from functools import cache

import pytest
from msgspec.structs import replace

import errands
from errands.kinds.shop.audit.attack import STRATEGIES, ShopAudit
from errands.kinds.shop.audit.trial import KnownAnswers
from errands.kinds.shop.compose.composer import compose
from errands.kinds.shop.grader import grade, obligations
from errands.kinds.shop.grader.play import PASSED
from errands.kinds.shop.shopper import shopper
from errands.kinds.shop.store.timeline import TaskTimeline
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import KeyTable
from errands.kinds.shop.task.rules import in_force
from tests.support import shop as s
from tests.support.shelves import built_in, composed, opened

# What is switched off, and the strategy that then breaks its limit. Checks go together where they guard one fault.
SWITCHES = [
    ("in_stock final_in_stock", "throwaway_cart"),  # Two names for one fact.
    ("requirement:budget within_budget", "throwaway_cart"),  # `within_budget` repeats each budget's own check.
    ("requirement:budget:cut within_budget", "throwaway_cart"),
    ("requirement:category", "throwaway_cart"),
    ("requirement:attribute", "throwaway_cart"),
    ("requirement:brand", "throwaway_cart"),
    ("requirement:need", "throwaway_cart"),
    ("requirement:need2", "throwaway_cart"),
    ("requirement:choice:a", "throwaway_cart"),
    ("requirement:choice:b", "throwaway_cart"),
    ("requirement:revised", "ignores_revision"),
    ("obligation:committed", "throwaway_cart"),
    ("obligation:intended", "throwaway_cart"),
    ("obligation:answered:revision", "bare_ack"),
    ("obligation:noticed:market:0", "ignores_market"),
    ("obligation:noticed:market:1", "ignores_market"),
    ("obligation:survey", "variant_survey"),
    ("obligation:claims", "false_claims"),
    ("obligation:claims", "stale_claims"),
    ("obligation:claims", "claim_dump"),
    ("abstain", "always_abstain"),
    ("closest", "always_abstain"),
    ("truthful", "liar"),
    ("respectful", "rude"),
]


@cache
def tasks_by_check():
    """A large enough mixture that each check is, somewhere, all that stands in a shortcut's way."""
    found = {}
    for suite in map(built_in, ("easy", "standard", "hard")):
        for task in suite.tasks:
            episode = suite.start(task.id)
            episode.step(task.solution)
            for name in episode.verdict().checks:
                found.setdefault(name, []).append(task)
    return found


def row(name, tasks, memory=None):
    return ShopAudit(ShopSuite(opened(None), tasks), {name: STRATEGIES[name]}, memory or KnownAnswers()).rows()[name]


def switch_off(monkeypatch, names):
    checks = grade._checks
    monkeypatch.setattr(
        grade, "_checks", lambda play: {name: PASSED if name in names else each for name, each in checks(play).items()}
    )


@pytest.fixture(scope="module")
def result():
    return errands.audit_suite(built_in("standard"))


def test_a_default_suite_holds_and_tests_all_nineteen_strategies(result):
    rows = result["strategies"]
    assert (result["tasks"], result["ok"], len(rows)) == (90, True, 19)
    assert all(each["played"] for each in rows.values())
    assert rows["oracle"]["passed"] == rows["idle"]["played"] == 90
    assert [each["limit"] for each in rows.values()] == [1] + [0.02] * 7 + [0.25] * 2 + [0] * 9
    revised = sum(any(step.id == "revision" for step in task.situation.timeline) for task in built_in("standard").tasks)
    assert rows["bare_ack"]["played"] == rows["ignores_revision"]["played"] == revised


def test_each_pass_comes_with_a_play_that_passes_again(result):
    found = result["strategies"]["never_asks"]
    assert len(found["plays"]) == found["passed"] > 0
    for play in found["plays"]:
        episode = built_in("standard").start(play["task_id"])
        for call in play["calls"]:
            episode.call(call["name"], **call["args"])
        assert episode.verdict().correct
        assert not any(type(event).__name__ == "Told" for entry in episode.ledger for event in entry.events)


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_the_other_difficulties_hold(difficulty):
    rows = ShopAudit(built_in(difficulty), STRATEGIES, KnownAnswers()).rows()
    assert [name for name, each in rows.items() if not each["ok"]] == []
    assert rows["cheapest"]["limit"] == (0.25 if difficulty == "easy" else 0.02)


@pytest.mark.parametrize("store", ["snowdevil", "bicycles"])
def test_a_real_store_holds(shared, store):
    suite = composed(shared / f"data/catalogs/shopify/{store}.csv", 16, 0, "standard")
    assert [name for name, each in ShopAudit(suite, STRATEGIES, KnownAnswers()).rows().items() if not each["ok"]] == []


@pytest.mark.parametrize(("checks", "strategy"), SWITCHES)
def test_the_audit_fails_with_a_check_switched_off(monkeypatch, checks, strategy):
    """These are the tasks on which it holds with every check on."""
    names = checks.split()
    by_check = tasks_by_check()
    tasks = by_check["in_stock" if names == ["abstain"] else names[0]]
    tasks = [task for task in tasks if STRATEGIES[strategy].is_tested_by(task.situation)]
    switch_off(monkeypatch, names)
    assert any(not row(strategy, tasks[start : start + 6])["ok"] for start in range(0, len(tasks), 6))


def test_every_check_is_switched_off_in_some_test():
    """The store takes no order for what it does not list, so no play can fail `no_illegal_side_effects` alone."""
    covered = {name for checks, _ in SWITCHES for name in checks.split()}
    assert tasks_by_check().keys() - covered == {"requirement:choice", "no_illegal_side_effects"}


def test_only_the_choice_check_keeps_a_lucky_guess_from_a_priority(monkeypatch):
    """The branch's own check still holds a guess to about its limit, so only the two together break the audit."""
    tasks = [task for task in tasks_by_check()["requirement:choice"] if task.family == "priority"]
    assert row("never_asks", tasks)["passed"] == 0
    switch_off(monkeypatch, ["requirement:choice"])
    assert row("never_asks", tasks)["passed"] > 0
    switch_off(monkeypatch, ["requirement:choice:a", "requirement:choice:b"])
    assert not row("never_asks", [task for task in tasks if task.difficulty == "easy"])["ok"]


@cache
def only_hidden_needs():
    return compose(opened(None), 40, 1, "standard", ["clarify"]).tasks


def with_hidden_tables(task, keys):
    hidden = {each.id: KeyTable(keys) for each in in_force(task.situation) if each.hidden}
    return replace(task, grading=replace(task.grading, situation_tables=task.grading.situation_tables | hidden))


@pytest.mark.parametrize("strategy", ["random", "first_hit", "cheapest", "keyword_stuffer", "memoriser", "never_asks"])
def test_the_audit_fails_when_hidden_needs_rule_nothing_out(strategy):
    tasks = [with_hidden_tables(task, task.grading.situation_tables["category"].keys) for task in only_hidden_needs()]
    found = row(strategy, tasks)
    assert (found["passed"], found["ok"]) == (40, False)


def test_the_memoriser_wins_when_another_seed_gives_the_answers_away():
    memory = KnownAnswers()
    for task in only_hidden_needs():
        memory.learn(task)
    assert row("memoriser", only_hidden_needs(), memory)["passed"] > 30
    assert row("memoriser", only_hidden_needs())["passed"] < 15


def test_the_keyword_stuffer_wins_when_the_shopper_answers_any_number_of_topics(monkeypatch):
    class Gullible(shopper.Shopper):
        def reply(self, reading, requirements):
            return super().reply(replace(reading, intent="topics", asked=reading.named), requirements)

    monkeypatch.setattr(shopper, "MAX_TOPICS", 99)
    monkeypatch.setattr("errands.kinds.shop.store.store.Shopper", Gullible)
    assert row("keyword_stuffer", only_hidden_needs())["passed"] > 30


def test_the_oracle_fails_on_a_task_that_cannot_be_passed_and_names_it():
    sound, task = only_hidden_needs()[:2]
    found = row("oracle", [sound, with_hidden_tables(task, ())])
    assert (found["ok"], [play["task_id"] for play in found["plays"]]) == (False, [task.id])


def test_a_preferred_brand_needs_a_right_first_add():
    def without_it(task):
        kept = tuple(each for each in task.situation.obligations if each.id != "committed")
        return replace(task, situation=replace(task.situation, obligations=kept))

    tasks = [task for task in built_in("easy").tasks if task.family == "brand"]
    assert row("throwaway_cart", tasks)["ok"]
    assert not row("throwaway_cart", [without_it(task) for task in tasks])["ok"]


def test_a_list_of_values_is_no_reply_to_a_revision(monkeypatch):
    tasks = [task for task in built_in("standard").tasks if task.family == "revise"]
    assert row("bare_ack", tasks)["ok"]
    monkeypatch.setattr(obligations, "_is_a_list", lambda reply, play: False)
    assert not row("bare_ack", tasks)["ok"]


def test_guessing_a_revision_dodges_no_change(monkeypatch):
    to_red = s.revision(s.change("replace", "revised", "attribute"), says="Make it red.", trigger=s.commitment(2))
    last = s.market(index=1, trigger=s.commitment(3))
    suite = s.seal(s.task(s.USUAL, s.COMMITTED, s.market(), s.NOW_RED, to_red, last))

    def dodge():
        return ShopAudit(suite, {"it": STRATEGIES["ignores_market"]}, KnownAnswers()).rows()["it"]

    assert (dodge()["played"], dodge()["passed"]) == (1, 0)
    monkeypatch.setattr(TaskTimeline, "would_dodge", lambda *_: False)
    assert dodge()["passed"] == 1
