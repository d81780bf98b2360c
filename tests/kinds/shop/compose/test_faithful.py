from decimal import Decimal

import pytest

from errands.kinds.shop.compose.faithful import Facts
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.compose.voice import phrasings
from errands.kinds.shop.task import situation as s
from errands.kinds.shop.task.model import ShopTask
from tests.support.shelves import catalog_of, kettles

REQUEST = "I need a red kettle. My budget is $80. The lid must be cork. I'm particular about the fit."
CHEAPEST = "Of the ones that fit, I want the cheapest."
SURVEY = "Please look at three or more different products in my price range before you decide."
CLAIMS = "When you order, confirm the price, the stock and the fit for me."
PREFER = "Acme is my favorite brand, so try them first."
ONLY = "The brand has to be Acme."
EXACT = "The capacity must be exactly 1.5 L."
TORN = "I care about the lid and the brand, though one is more important to me than the other."
PRIORITY = "What matters more is the color. I want it in red. Never mind the lid."
REPLACE = "Sorry, one change: the lid should be straw, not cork."
CUT = "Wait, I need to cut my budget to $50. I'll give up on the lid to get there."


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    listings = kettles(Fit=("great", "slim"), Capacity="1.5 L", Size="M", Material="steel")
    variants = VariantTable(catalog_of(tmp_path_factory.mktemp("facts"), listings), "Kettles")
    values = {"color": "red", "lid": "cork", "fit": "slim", "capacity": "1.5 L", "size": "M", "material": "steel"}
    predicates = [
        *(s.Category("Kettles"), s.Brand("Acme"), s.Budget(Decimal(80), "USD"), s.Budget(Decimal(50), "USD")),
        *(s.Attribute(*pair) for pair in [*values.items(), ("lid", "straw"), ("size", "L")]),
    ]
    situation = s.Situation(tuple(s.Requirement(str(n), each) for n, each in enumerate(predicates)))
    return Facts(variants, ShopTask(id="", family="", goal_text="", situation=situation))


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (
            REQUEST,
            "Hi! I'm after a red kettle, and I can't spend more than $80. The lid has to be cork. The fit matters.",
        ),
        (
            REQUEST,
            "Could you find me a kettle? It has to be red, with a cork lid. $80 is my limit. Ask about the fit.",
        ),
        (CHEAPEST, "Please pick the least expensive one that works."),
        (SURVEY, "Before choosing, compare at least three options within my budget."),
        (CLAIMS, "With the order, let me know the price, availability and fit."),
        (PREFER, "I'd prefer Acme, but any other brand is fine."),
        (ONLY, "It needs to be made by Acme."),
        (EXACT, "I'm after a capacity of exactly 1.5 L."),
        (TORN, "I'm torn between the lid and the brand."),
        (PRIORITY, "The color is my priority, and I'd like red. The lid doesn't matter."),
        (REPLACE, "Oh, I've changed my mind. I'd like a straw lid instead of cork."),
        (CUT, "Sorry, my limit is now $50. I no longer care about the lid."),
    ],
)
def test_a_rewording_that_says_the_same_is_kept(facts, line, text):
    assert facts.fault(line, text) is None


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        # A fact is lost.
        (REQUEST, "red ", ""),
        (REQUEST, "kettle", "one"),
        (REQUEST, " My budget is $80.", ""),
        (REQUEST, " I'm particular about the fit.", ""),
        (f"{REQUEST} {CHEAPEST}", " I'm particular about the fit.", ""),
        (f"{REQUEST} {CLAIMS}", " I'm particular about the fit.", ""),
        (f"{REQUEST} {CHEAPEST}", CHEAPEST, ""),
        (REQUEST, "The lid must be cork", "It must be cork"),
        (SURVEY, " in my price range", ""),
        (CLAIMS, ", the stock", ""),
        (CLAIMS, " and the fit", ""),
        (EXACT, "exactly ", ""),
        (TORN, ", though one is more important to me than the other", ""),
        (PRIORITY, " Never mind the lid.", ""),
        (CUT, " I'll give up on the lid to get there.", ""),
        # A fact is changed.
        (REQUEST, "$80", "$800"),
        (REQUEST, "$80", "$80.50"),
        (REQUEST, "$80", "\u20ac80"),
        (REQUEST, "is $80", "is about $80"),
        (REQUEST, "is $80", "is at least $80"),
        (REQUEST, "$80", "$80 or more"),
        (REQUEST, "My budget is", "I want to spend"),
        (REQUEST, "My budget is", "Keep it below"),
        (REQUEST, "lid must be cork. I'm particular about the fit", "fit must be cork. I'm particular about the lid"),
        (REQUEST, "must be cork", "should ideally be cork"),
        (REQUEST, "must be cork", "must be cork or so"),
        (REQUEST, "I'm particular about the fit", "Let me know what fit you're thinking of"),
        (EXACT, "1.5 L", "1.5 L at most"),
        (CHEAPEST, "cheapest", "most expensive"),
        (CHEAPEST, "cheapest", "highest rated"),
        (SURVEY, "three or more", "at most three"),
        (PREFER, PREFER, ONLY),
        (ONLY, ONLY, PREFER),
        (ONLY, "Acme.", "Acme. Any brand is fine."),
        (TORN, "other.", "other. Any brand is fine."),
        (REPLACE, "straw, not cork", "cork, not straw"),
        (REPLACE, ", not", " or"),
        # A negation slips in, or out.
        (REQUEST, "I need", "I don't need"),
        (REQUEST, "must be", "must not be"),
        (REQUEST, "must be", "can be anything but"),
        (REQUEST, "I'm particular", "I'm not particular"),
        (REQUEST, "cork.", "cork. Actually, no."),
        (REQUEST, "cork.", "cork. Forget the lid."),
        (CHEAPEST, "I want", "I never want"),
        (CLAIMS, "confirm", "don't confirm"),
        (PRIORITY, "Never mind", "Mind"),
        (CUT, "I'll give up", "I won't give up"),
        # Something is added.
        (REQUEST, "the fit.", "the fit. It should be slim."),
        (REQUEST, "the fit.", "the fit. It should be great."),
        (REQUEST, "red kettle", "red or blue kettle"),
        (REQUEST, "red kettle", "red Borel kettle"),
        (REQUEST, "red kettle", "red cordless kettle"),
        (REQUEST, "red kettle", "red matching kettle"),
        (REQUEST, "a red kettle", "2 red kettle"),
        (REQUEST, "a red kettle", "a red stick kettle"),
        (REQUEST, "kettle.", "kettle by Friday."),
        (REQUEST, "kettle.", "kettle for my daughter."),
        (REQUEST, "kettle.", "kettle for work."),
        (REQUEST, "the fit.", "the fit and the size."),
        (REQUEST, "the fit.", f"the fit. {CHEAPEST}"),
        (f"{REQUEST} {SURVEY}", "the fit.", "the fit. Get three."),
        (REQUEST, "the fit.", "the fit. <limit>"),
        (REQUEST, "the fit.", "the fit. " + "Thanks. " * 30),
    ],
)
def test_a_rewording_that_loses_changes_negates_or_adds_is_refused(facts, line, old, new):
    assert old in line
    assert facts.fault(line, f"Hello. {line}") is None
    assert facts.fault(line, line.replace(old, new, 1).strip()) is not None


VALUES = {
    "budget": "$80",
    "cut": "$50",
    "need-brand": "Acme",
    "preference": "Acme",
    "figure": "1.5 L",
    "need-color": "red",
}
VALUES |= {"need-size": "M", "replace-size": "M", "need-material": "steel"}
NOT_REWORDED = [
    "category",
    "bend",
    "acknowledge",
    "no_preference",
    "one_at_a_time",
    "next_topic",
    "last_topic",
    "nothing_else",
]


@pytest.mark.parametrize("name", sorted(phrasings().keys() - NOT_REWORDED))
def test_all_the_composers_phrasings_of_a_line_have_one_gist(facts, name):
    """Or the checks would misread a line, and hold a rewording to the wrong meaning."""
    slots = {
        "item": "a kettle",
        "it": "it",
        "first": "lid",
        "second": "brand",
        "wins": "color",
        "loses": "lid",
        "need": "Make it red.",
    }
    slots |= {
        "topic": "capacity" if name == "figure" else "lid",
        "value": VALUES.get(name, "cork"),
        "old": "L" if "size" in name else "straw",
    }
    lines = [template.format(**slots) for template in dict.fromkeys(phrasings()[name]) if template]
    assert len({facts.gist(line) for line in lines}) == 1
