"""Catalogs unlike the built-in one."""

import re
from decimal import Decimal
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errands.catalog import category
from errands.kinds.shop.compose import categories, variant_table
from errands.kinds.shop.compose.composer import Composer, compose
from errands.kinds.shop.compose.plan import FAMILIES
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.task.rules import budget_of
from tests.support.referee import referees_of, surely_meets
from tests.support.shelves import catalog_of, kettles, listing, verdicts_of


def test_a_category_too_large_to_load_gives_tasks_that_are_right_for_all_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(category, "MAX_LISTINGS", 60)
    suite = compose(catalog_of(tmp_path, kettles(200)), 14, 0, "easy", FAMILIES[:-1])
    assert {task.family for task in suite.tasks} == set(FAMILIES[:-1])
    for referee in referees_of(suite):
        for needs in referee.stages():
            assert referee.graded_right(needs) == referee.judged_right(needs, surely_meets)


def test_budgets_stay_below_the_lookalikes_that_a_variant_table_has_no_room_for(tmp_path, monkeypatch):
    for module in (category, variant_table):
        monkeypatch.setattr(module, "MAX_VARIANTS", 40)
    kinds = [
        listing(f"{kind}{n}", title=f"{kind} Kettle", category=f"{kind} Kettles", price=21 + n, in_stock=False)
        for kind in ("Travel", "Camping")
        for n in range(30)
    ]
    catalog = catalog_of(tmp_path, kettles() + kinds)
    variants = VariantTable(catalog, "Kettles")
    assert (variants.contents.horizon, variants.horizon, len(variants.rows)) == (None, 40, 35 + 40)
    assert {each.id for each in kinds if each.lowest_price < 40} <= {row.listing.id for row in variants.rows}
    tasks = compose(catalog, 6, 0, "easy", ["clarify"]).tasks
    assert all(budget_of(task.situation.requirements) < 40 for task in tasks)


def test_the_tasks_do_not_depend_on_how_many_categories_stay_in_memory(tmp_path, monkeypatch):
    both = kettles() + [
        listing(f"m{n}", category="Mugs", price=n + 1, **each.facts) for n, each in enumerate(kettles())
    ]
    catalog = catalog_of(tmp_path, both)
    roomy = compose(catalog, 8, 0, "easy", ["clarify", "market"]).digest
    monkeypatch.setattr(categories, "_KEPT_BYTES", 0)
    assert compose(catalog, 8, 0, "easy", ["clarify", "market"]).digest == roomy


@pytest.mark.parametrize(
    ("currency", "scale", "amount"),
    [("JPY", 137, r"\d+[05]0 JPY"), ("EUR", 1, "\u20ac\\d*[05]\\b"), ("KWD", Decimal("0.125"), r"\b\d KWD")],
)
def test_a_budget_is_a_round_figure_in_the_catalogs_currency(tmp_path, currency, scale, amount):
    suite = compose(catalog_of(tmp_path, kettles(scale=scale), currency), 8, 0, "easy")
    assert all(re.search(amount, task.goal_text) for task in suite.tasks)
    assert {verdict.reward for verdict in verdicts_of(suite)} == {1}


@pytest.mark.parametrize(
    ("category", "name", "values", "spoken"),
    [
        ("Camisetas", "Color", ["Negro", "Azul", "Rojo", "Verde", "Blanco"], "color"),
        ("Jacken", "Gr\u00f6\u00dfe", ["36", "38", "40", "42", "44"], "gr\u00f6\u00dfe"),
        ("Куртки", "Цвет", ["Синий", "Белый", "Красный", "Жёлтый", "Зелёный"], "цвет"),
        ("LAPTOPS", "RAM", ["4 GB", "8 GB", "16 GB", "32 GB", "64 GB"], "RAM"),
        ("Rings", "Size (EU)", ["50", "52,5", "54", "56", "58"], "size (EU)"),
        ("Monitors", "refresh_rate", ["60", "75", "120", "144", "240"], "refresh rate"),
    ],
)
def test_other_names_and_languages_compose(tmp_path, category, name, values, spoken):
    listings = [listing(f"p{n}", category=category, price=20 + n, **{name: values[n % 5]}) for n in range(30)]
    suite = compose(catalog_of(tmp_path, listings), 4, 0, "easy", ["clarify"])
    assert all(spoken in task.goal_text for task in suite.tasks)


ODD_TEXT = st.text(st.sampled_from("ab1 ,./-+\"'{}>%\n\u00bd\u00e9\u4e2d"), min_size=1, max_size=6)


@settings(max_examples=25)
@given(ODD_TEXT, ODD_TEXT, st.lists(ODD_TEXT, min_size=5, max_size=5), ODD_TEXT)
def test_odd_text_in_a_catalog_gives_tasks_or_a_reason(tmp_path_factory, category, name, values, brand):
    fields = [
        {"brand": brand * (n % 3), "title": values[n % 4], "variants": [{name: values[n % 5]}]} for n in range(20)
    ]
    listings = [listing(f"p{n}", category=category, price=n + 1, **each) for n, each in enumerate(fields)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("errands.kinds.shop.compose.composer._TRIES_BEFORE_GIVING_UP", 1)
        patch.setattr("errands.kinds.shop.compose.composer._MAX_PLANS", 1)
        composer = Composer(catalog_of(tmp_path_factory.getbasetemp(), listings), 0, "easy", FAMILIES[:3])
        made = {task.family for task in islice(composer.tasks(), 3)}
    assert made | set(composer.given_up) == set(FAMILIES[:3])
