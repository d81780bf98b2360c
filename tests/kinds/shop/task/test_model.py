from decimal import Decimal

import pytest

from errands.kinds.shop.task.model import KeyTable
from errands.kinds.shop.task.rules import budget_of, in_force, money
from tests.support import shop as s


@pytest.fixture
def task():
    return s.seal(s.task(s.USUAL, s.NEED, s.CUT, s.metric("objective", measure="price", best="lowest"))).tasks[0]


def test_a_task_is_given_out_under_the_published_names(task):
    fields = task.to_dict()
    assert (fields["task_id"], fields["family"], fields["goal_text"]) == ("t", "test", task.goal_text)
    situation = fields["situation"]
    assert situation["requirements"][2]["predicate"] == {"kind": "budget", "max": 80, "currency": "USD"}
    assert situation["requirements"][3].keys() >= {"id", "predicate", "visibility", "facet", "active"}
    assert situation["facets"][0].keys() >= {"id", "reveal_when", "statement", "selects"}
    assert situation["timeline"][0]["trigger"] == {"kind": "commitment", "n": 1}
    assert situation["obligations"][0].keys() >= {"id", "kind", "after", "count", "table"}
    assert fields["grading"]["situation_tables"]["need"]["fjord::black-M"] is True
    assert fields["grading"]["situation_values"]["price"]["squall::black-M"] == 59.9


def test_changing_what_a_task_gives_out_changes_nothing(task):
    before = task.to_json()
    task.solution[0]["args"].clear()
    task.to_dict()["grading"]["situation_values"]["price"].clear()
    assert task.to_json() == before


def test_printing_a_task_does_not_give_its_answers_away(task):
    assert "size" not in repr(task) and "fjord" not in repr(task)


def test_a_tables_id_depends_on_its_keys_alone():
    assert KeyTable(["a", "b"]).id == KeyTable(["b", "a", "b"]).id != KeyTable(["a"]).id


def test_the_requirements_in_force_follow_the_transitions(task):
    before, after = in_force(task.situation), in_force(task.situation, ["revision"])
    assert [each.id for each in before] == ["category", "attribute", "budget", "need"]
    assert [each.id for each in after] == ["category", "budget", "need", "budget:cut"]
    assert (budget_of(before), budget_of(after), budget_of([])) == (80, 40, None)


@pytest.mark.parametrize(
    ("amount", "currency", "written"),
    [
        ("80.00", "USD", "$80"),
        ("59.9", "EUR", "\u20ac59.90"),
        ("1E+2", "GBP", "\u00a3100"),
        ("900", "NOK", "900 NOK"),
        ("1.125", "KWD", "1.125 KWD"),
    ],
)
def test_money_is_written_exactly_and_as_a_person_would(amount, currency, written):
    assert money(Decimal(amount), currency) == written
