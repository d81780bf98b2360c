"""A task carries the version of its rules, and amounts follow the currency under the newest."""

import json
import re
from decimal import Decimal

import pytest
from msgspec.structs import replace

import errands
from errands.catalog.catalog import Catalog
from errands.catalog.folder import Origin, write_catalog
from errands.core.codec import encode
from errands.core.errors import InputError
from errands.kinds.shop.suite import ShopSuite
from tests.support import shop


def under_rules_1(suite):
    return ShopSuite(suite.catalog, [replace(task, rules=1) for task in suite.tasks])


def test_new_tasks_have_rules_3_and_the_rules_are_in_the_digest(small_suite, tmp_path):
    sealed = shop.seal(shop.task(shop.USUAL))
    assert {task.to_dict()["rules"] for task in (*small_suite.tasks, *sealed.tasks)} == {3}
    under_rules_1(sealed).save(tmp_path / "old")
    old = errands.load_suite(tmp_path / "old")
    assert (old.tasks[0].rules, "rules" in old.tasks[0].to_dict()) == (1, False)
    assert old.digest != sealed.digest
    assert errands.compose(tasks=tmp_path / "old/tasks.jsonl").tasks[0].rules == 3


def test_a_task_of_later_rules_is_refused_whatever_else_it_has(tmp_path):
    shop.seal(shop.task(shop.USUAL)).save(tmp_path / "suite")
    tasks = tmp_path / "suite/tasks.jsonl"
    tasks.write_text(json.dumps({"novelty": 1} | json.loads(tasks.read_text()) | {"rules": 4}))
    for read in (lambda: errands.load_suite(tasks.parent), lambda: errands.compose(tasks=tasks)):
        with pytest.raises(InputError, match=r"line 1: the task has rules 4.*upgrade Errands"):
            read()


def priced(folder, currency, price, limit):
    """Every item has one price, and the first that is added rises to a tenth above the budget."""
    listings = [
        replace(each, variants=tuple(replace(variant, price=Decimal(price)) for variant in each.variants))
        for each in shop.LISTINGS
    ]
    folder.mkdir()
    write_catalog(folder, listings, lambda: Origin("table", currency))
    budget = shop.requirement("budget", "budget", max=limit, currency=currency)
    return shop.seal(shop.task(shop.JACKET, budget, shop.market("price_change")), Catalog(folder))


@pytest.mark.parametrize(
    ("currency", "price", "limit", "shown", "raised", "raised_in_cents"),
    [
        ("JPY", "1200.00", 1234, "1200", "1358", "1357.40"),
        ("KWD", "7.25", 7.51, "7.250", "8.261", "8.27"),
        ("USD", "7.25", 7.51, "7.25", "8.27", "8.27"),
    ],
)
def test_prices_are_in_the_minor_unit(tmp_path, currency, price, limit, shown, raised, raised_in_cents):
    def change(suite):
        episode = suite.start("t")
        shop.send(episode, shop.add(shop.NORRA))
        return re.search(r'"old_price":(.+?),"new_price":(.+?),', encode(episode.ledger[0].observation).decode())

    suite = priced(tmp_path / "catalog", currency, price, limit)
    assert change(suite).groups() == (shown, raised)
    assert change(under_rules_1(suite))[2] == raised_in_cents


def test_the_shopper_and_the_verdict_write_dinars_to_three_places(tmp_path):
    def words(suite):
        episode = suite.start("t")
        said = shop.send(episode, shop.say("What is your budget?"))["shopper"]
        shop.send(episode, *shop.buy(shop.NORRA))
        return said, episode.verdict().reasons["within_budget"]

    suite = priced(tmp_path / "catalog", "KWD", "7.25", 7.5)
    assert all("7.500 KWD" in text for text in words(suite))
    assert all("7.50 KWD" in text for text in words(under_rules_1(suite)))
