import pytest
from msgspec.structs import replace

import errands
from errands.kinds.shop.compose.composer import compose
from errands.kinds.shop.suite import ShopSuite
from tests.support import shop as s
from tests.support.shelves import built_in, catalog_of, kettles


def test_a_share_is_of_the_second_suite_whatever_the_ids():
    whole = built_in("standard")
    part = ShopSuite(whole.catalog, [replace(task, id=f"new-{task.id}") for task in whole.tasks[:9]])
    assert errands.overlap(whole, part) == {"catalog": 1, "request": 1, "predicates": 1, "answers": 1}
    back = errands.overlap(part, whole)
    assert (back["catalog"], back["request"], back["predicates"]) == (1, 0.1, 0.1)


def test_other_words_hide_neither_predicates_nor_answers():
    first = s.seal(s.task(s.USUAL))
    reworded = s.seal(s.task(s.budget(80.0), s.BLACK, s.JACKET, goal_text="A jacket, please."))
    assert errands.overlap(first, reworded) == {"catalog": 1, "request": 0, "predicates": 1, "answers": 1}


@pytest.mark.parametrize(("budgets", "shared"), [((60, 70), 1), ((70, 80), 0)])
def test_another_budget_hides_the_answers_only_if_it_changes_them(budgets, shared):
    suites = [s.seal(s.task(s.JACKET, s.BLACK, s.budget(amount))) for amount in budgets]
    assert errands.overlap(*suites) == {"catalog": 1, "request": 1, "predicates": 0, "answers": shared}


def test_a_later_export_is_the_same_store_and_the_same_ids_are_not(tmp_path):
    first, later, other = (
        compose(catalog_of(tmp_path, listings), 4, 0, "easy", ["clarify"])
        for listings in (kettles(), kettles(scale=2), kettles(title="Another kettle"))
    )
    assert errands.overlap(first, later)["catalog"] == 1
    assert errands.overlap(first, other)["catalog"] == errands.overlap(first, other)["answers"] == 0


def test_a_disjoint_suite_shares_nothing_with_any_that_it_avoids(tmp_path):
    """A small catalog, where other seeds do collide."""
    catalog = catalog_of(tmp_path, kettles(70))
    first, second, careless = (compose(catalog, 16, seed, "easy") for seed in (0, 1, 2))
    assert all(errands.overlap(each, careless)["answers"] > 0 for each in (first, second))
    fresh = compose(catalog, 16, 2, "easy", disjoint_from=[first, second])
    for each in (first, second):
        assert errands.overlap(each, fresh) == {"catalog": 1, "request": 0, "predicates": 0, "answers": 0}


def test_tasks_where_nothing_fits_are_told_apart_by_what_comes_closest():
    first = errands.compose(4, 0, families="none_fits")
    fresh = errands.compose(4, 0, families="none_fits", disjoint_from=first)
    closest = [{task.grading.situation_tables["closest"].id for task in each.tasks} for each in (first, fresh)]
    assert closest[0].isdisjoint(closest[1])
    assert errands.overlap(first, fresh)["answers"] == 0
