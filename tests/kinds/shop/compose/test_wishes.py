"""Figures to reach, and yes-or-no features: from the catalog to the verdict."""

from collections import Counter

import pytest

from errands.core.errors import InputError
from errands.kinds.shop.baseline.store import SeenItem
from errands.kinds.shop.baseline.wishes import read
from errands.kinds.shop.compose.composer import compose
from errands.kinds.shop.compose.faithful import Facts
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.compose.wishes import wishes_on
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import wanted_value
from errands.kinds.shop.task.situation import Attribute, Requirement, Situation
from tests.support import shop as s
from tests.support.shelves import catalog_of, listing

FAST = Attribute("refresh rate", "144 Hz", "at_least")
PAGES = {
    "slow": {"Refresh rate": "60", "Wireless": "No"},
    "just": {"Refresh rate": "144", "Wireless": "Yes"},
    "fast": {"Refresh rate": "240 Hz", "Wireless": "Yes"},
    "range": {"Refresh rate": "48-165 Hz", "Wireless": "Optional"},
    "list": {"Refresh rate": ("60 Hz", "165 Hz"), "Wireless": "No"},
    "titled": {"title": "Wireless Gaming Monitor 165Hz"},
    "silent": {},
}


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    listings = [listing(name, category="Monitors", **facts) for name, facts in PAGES.items()]
    return VariantTable(catalog_of(tmp_path_factory.mktemp("monitors"), listings), "Monitors")


@pytest.mark.parametrize(
    ("key", "values", "wanted"),
    [
        ("refresh rate", ["144", "240", "60"], ["at least 144 Hz", "at least 240 Hz"]),
        ("response time", ["1", "4", "8"], ["at most 1 ms", "at most 4 ms"]),
        ("screen size", ["21.5", "23.8", "27"], ["at least 27 inches"]),
        ("disk", ["1 TB", "512 GB", "up to 2 TB"], ["at least 1 TB"]),
        ("brightness", ["250", "400"], ["at least 400"]),
        ("size", ["154cm", "158cm"], ["154cm", "158cm"]),
        ("base", ["Extruded", "Sintered WFO"], ["extruded", "sintered WFO"]),
        ("origin", ["Brazil", "Kenya"], ["Brazil", "Kenya"]),
        ("gender", ["Men", "Unisex", "Women"], ["men", "women"]),
        ("wireless", ["No", "Yes"], ["No", "Yes"]),
        ("microphone", ["No", "Yes"], ["Yes"]),
        ("refurbished", ["No", "Yes"], []),
    ],
)
def test_a_wish_is_one_that_a_person_would_have(key, values, wanted):
    assert list(map(wanted_value, wishes_on(key, values, Counter(values)))) == wanted


@pytest.mark.parametrize(
    ("wish", "sure", "doubted"),
    [
        (FAST, {"just", "fast"}, {"range", "list", "titled"}),
        (Attribute("wireless", "Yes"), {"just", "fast"}, {"range", "titled"}),
        (Attribute("wireless", "No"), {"slow", "list"}, {"range", "titled", "silent"}),
    ],
)
def test_ranges_lists_and_titles_raise_doubt(variants, wish, sure, doubted):
    rows = variants.of(wish)
    assert {row.listing.id for row in variants.select(rows.sure)} == sure
    assert {row.listing.id for row in variants.select(rows.plausible & ~rows.sure)} == doubted


def test_a_bound_is_never_the_only_secret_where_another_can_be_had(tmp_path):
    """Or an agent would pass by taking the highest figure, and never ask."""
    facts = [
        {"Battery life": f"{10 + n % 9} hours", "Lid": ["cork", "spout", "straw", "loop", "cap"][n % 5]}
        for n in range(90)
    ]
    catalog = catalog_of(tmp_path, [listing(f"k{n}", price=20 + n, **each) for n, each in enumerate(facts)])
    suite = compose(catalog, 12, 0, "standard", ["clarify", "market"])
    secrets = [{each.predicate.key for each in task.situation.requirements if each.hidden} for task in suite.tasks]
    assert {"battery life", "lid"} in secrets
    assert {"battery life"} not in secrets


def monitor_task(variants, *parts):
    return s.seal(s.task(s.requirement("category", "category", value="Monitors"), *parts), variants.catalog)


def at_least(name, value, visibility="stated"):
    return s.requirement(name, "attribute", visibility, key="refresh rate", value=value, comparison="at_least")


def order(suite, name, *between, **fields):
    episode, ids = suite.start("t"), s.item(name, "v0")
    episode.call("add_to_cart", **ids)
    episode.call("view", product_id=name)
    for content in between:
        episode.call("message", content=content)
    episode.call("place_test_order", **ids, **fields)
    return episode.verdict()


def test_a_written_bound_takes_more_and_says_why_less_fails(variants):
    suite = monitor_task(variants, at_least("attribute", "144 Hz"))
    assert order(suite, "fast").correct
    reason = order(suite, "slow").reasons["requirement:attribute"]
    assert "gives the refresh rate as 60; the shopper asked for at least 144 Hz" in reason
    assert "at least 144 Hz" in suite.start("t").call("message", content="What refresh rate do you need?")["shopper"]


def test_a_bound_that_is_no_figure_is_refused(variants):
    with pytest.raises(InputError, match="compares with 'fast'; give one figure"):
        monitor_task(variants, at_least("attribute", "fast"))


@pytest.mark.parametrize(("claim", "is_true"), [("144 Hz", True), (144, True), ("120 Hz", False), ("144 ms", False)])
def test_a_claim_may_add_the_customary_unit(variants, claim, is_true):
    suite = monitor_task(
        variants, at_least("attribute", "144"), s.obligation("claims", "claims_grounded", attribute="refresh rate")
    )
    claims = [
        {"field": name, "value": value} for name, value in (("price", 20), ("stock", True), ("refresh rate", claim))
    ]
    assert order(suite, "just", justification={"claims": claims}).correct == is_true


@pytest.mark.parametrize(
    ("need", "reply", "responds"),
    [
        (at_least("revised", "144 Hz", "on_transition"), "I'll find one with 144Hz or more.", True),
        (at_least("revised", "144 Hz", "on_transition"), "At least I can try.", False),
        (s.attribute("revised", "wireless", "Yes", "on_transition"), "Wireless it is.", True),
        (s.attribute("revised", "wireless", "Yes", "on_transition"), "Yes.", False),
        (s.attribute("revised", "wireless", "Yes", "on_transition"), "Noted the brand, budget and wireless.", False),
    ],
)
def test_a_reply_to_a_revision_must_name_the_figure_or_the_feature(variants, need, reply, responds):
    suite = monitor_task(variants, need, s.revision(s.change("add", "revised")))
    assert order(suite, "fast", reply).correct == responds


@pytest.mark.parametrize(
    ("line", "text", "is_kept"),
    [
        ("The refresh rate must be at least 144 Hz.", "I need the refresh rate to be 144 Hz or more.", True),
        ("The refresh rate must be at least 144 Hz.", "The refresh rate must be 144 Hz.", False),
        ("The refresh rate must be at least 144 Hz.", "The refresh rate must be at most 144 Hz.", False),
        ("The refresh rate must be at least 144 Hz.", "The refresh rate must be more than 144 Hz.", False),
        ("I need it to be wireless.", "It has to be wireless.", True),
        ("I need it to be wireless.", "I don't need it to be wireless.", False),
        ("I need it to be wireless.", "Ideally it would be wireless.", False),
    ],
)
def test_a_rewording_must_keep_the_direction_and_the_feature(variants, line, text, is_kept):
    needs = (Requirement("a", FAST), Requirement("b", Attribute("wireless", "Yes")))
    facts = Facts(variants, ShopTask(id="", family="", goal_text="", situation=Situation(needs)))
    assert (facts.fault(line, text) is None) == is_kept


@pytest.mark.parametrize(
    ("speech", "missed"),
    [
        ("It should do 144Hz or above.", set()),
        ("A refresh rate of 240 Hz minimum, please.", {"refresh rate"}),
        ("Storage of no less than 512 GB.", set()),
        ("No more than 512 GB of storage.", {"storage"}),
        ("It must be wireless, and have a microphone.", {"microphone"}),
        ("Wired, not wireless.", {"wireless"}),
        ("Wireless instead of wired.", set()),
    ],
)
def test_the_baseline_reads_bounds_and_features_in_its_own_english(speech, missed):
    facts = {"refresh rate": ["165 Hz"], "storage": ["1 TB"], "wireless": ["Yes"], "microphone": ["No"]}
    wishes = read([speech], {name: set(values) for name, values in facts.items()}, "Monitors")
    assert wishes.values
    assert wishes.misses(SeenItem("p", "s", "Monitors", 1, True, facts)) == missed
