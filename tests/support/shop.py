"""A tiny made-up store, and the parts of hand-written tasks for it.

The usual shopper wants a black rain jacket for $80 at most. In size M the right answers are NORRA, VELTO and QUILL.
"""

import atexit
import json
import shutil
import tempfile
from decimal import Decimal
from functools import cache
from pathlib import Path

from errands.catalog.catalog import Catalog
from errands.catalog.folder import Origin, write_catalog
from errands.catalog.model import Listing, Variant
from errands.kinds.shop.compose.handwritten import seal_tasks

# The catalog


def _variants(*rows):
    """A SKU such as black-M gives the options. A row that ends in "out" is out of stock."""
    return tuple(
        Variant(sku, {"Colour": sku.split("-")[0].title(), "Size": sku.split("-")[1]}, Decimal(price), not out)
        for sku, price, *out in map(str.split, rows)
    )


def _jacket(name, brand, material, rating, *rows, source_id=None):
    facts = {"Material": material, "Rating": rating, "Pocket Depth": "12 cm", "Packable": "Yes"}
    return Listing(
        id=name.lower(),
        title=f"{name} Rain Jacket",
        brand=brand,
        category_path=("Clothing", "Rain Jackets"),
        facts=facts | {"Features": ("Taped seams", "Vents")},
        variants=_variants(*rows),
        source_id=source_id,
    )


def _mug(number):
    """Their prices tie in threes, and every fifth is out of stock."""
    variant = Variant(f"m{number}", {}, Decimal(10 + number // 3), number % 5 != 4)
    brand = ("Kiln", "Glaze")[number % 2]
    return Listing(id=str(100 + number), title="Mug", brand=brand, category_path=("Mugs",), variants=(variant,))


LISTINGS = [
    _jacket("Fjord", "Norra", "Nylon", "4.0", "black-M 50.00", "black-L 50.00", "red-M 55.00", "blue-M 45.00 out"),
    _jacket("Squall", "Velto", "Polyester", "4.8", "black-M 59.90", "red-M 65.00", "blue-M 35.00"),
    _jacket("Drizzle", "Quill", "Nylon", "4.2", "black-M 80.00", "green-L 70.00"),
    _jacket("Summit", "Norra", "Nylon", "5.0", "black-M 80.01", "green-M 1200.00"),
    _jacket("Mist", "Velto", "Nylon", "3.0", "black-M 42.00 out", source_id="mist"),
    _jacket("Mist2", "Velto", "Nylon", "3.0", "black-S 42.00", source_id="mist"),
    Listing(id="hat", title="Rain Hat", brand="Norra", category_path=("Hats",), variants=_variants("black-M 20.00")),
    Listing(id="caf\u00e9::1", title="Cup", category_path=("Cups",), variants=_variants("cr\u00e8me-M 5")),
    *map(_mug, range(25)),
]


def item(product_id, sku):
    return {"product_id": product_id, "sku": sku}


NORRA, VELTO, QUILL = item("fjord", "black-M"), item("squall", "black-M"), item("drizzle", "black-M")
LARGE = item("fjord", "black-L")
RED, RED_VELTO = item("fjord", "red-M"), item("squall", "red-M")
CHEAP_BLUE = item("squall", "blue-M")
GREEN_LARGE, DEAR_GREEN = item("drizzle", "green-L"), item("summit", "green-M")
A_CENT_OVER = item("summit", "black-M")
SOLD_OUT = item("mist", "black-M")
HAT = item("hat", "black-M")
CUP = item("caf\u00e9::1", "cr\u00e8me-M")


def write(folder, listings):
    write_catalog(folder, listings, lambda: Origin("test", "USD", synthetic=True))
    return Catalog(folder)


@cache
def catalog():
    folder = Path(tempfile.mkdtemp(prefix="errands-test-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return write(folder, LISTINGS)


# Parts of tasks. Each is a piece of a situation, and `task` joins them.


def requirement(name, kind, visibility="stated", facet=None, **predicate):
    fields = {"visibility": visibility, "facet": facet, "active": visibility != "on_transition"}
    return {"requirements": [{"id": name, "predicate": {"kind": kind, **predicate}, **fields}]}


def attribute(name, key, value, visibility="stated", facet=None):
    return requirement(name, "attribute", visibility, facet, key=key, value=value)


def budget(amount, name="budget", visibility="stated"):
    return requirement(name, "budget", visibility, max=amount, currency="USD")


def facet(name, statement, **fields):
    return {"facets": [{"id": name, "reveal_when": "asked", "statement": statement, **fields}]}


def transition(name, trigger, *effects):
    return {"timeline": [{"id": name, "trigger": trigger, "effects": list(effects)}]}


def obligation(name, kind, **fields):
    return {"obligations": [{"id": name, "kind": kind, **fields}]}


def metric(kind, **fields):
    return {"metrics": [{"id": kind, "kind": kind, **fields}]}


def join(*parts):
    joined = {}
    for part in parts:
        for key, value in part.items():
            joined[key] = joined.get(key, []) + value if isinstance(value, list) else value
    return joined


def commitment(n=1):
    return {"kind": "commitment", "n": n}


def utterance(text):
    return {"kind": "utterance", "text": text}


def change(op, name, replaces=None):
    return {"kind": "requirement", "op": op, "requirement": name, "replaces": replaces}


def market(kind="stockout", presentation="announced", index=0, trigger=None):
    name, multiplier = f"market:{index}", 1.1 if kind == "price_change" else None
    effect = {"kind": "market", "change": kind, "presentation": presentation, "price_multiplier": multiplier}
    return join(
        transition(name, trigger or commitment(index + 1), effect),
        obligation(f"noticed:{name}", "noticed_market_change", after=name),
    )


def revision(*changes, says="I've changed my mind.", trigger=None):
    return join(
        transition("revision", trigger or commitment(), *changes, utterance(says)),
        obligation("answered:revision", "answered_question", after="revision"),
    )


JACKET = requirement("category", "category", value="Rain Jackets")
BLACK = attribute("attribute", "color", "black")
USUAL = join(JACKET, BLACK, budget(80))
SIZE_M = attribute("size", "size", "M")
NEED = join(attribute("need", "size", "M", "hinted", "need"), facet("need", "I take size M."))
NEED2 = join(attribute("need2", "material", "nylon", "on_question", "need2"), facet("need2", "It must be nylon."))
CHOICE = join(
    requirement(
        "choice", "choice", "hinted", "wish", branches={"a": ["choice:a"], "b": ["choice:b"]}, resolved_by="wish"
    ),
    attribute("choice:a", "material", "polyester", "hinted", "wish"),
    requirement("choice:b", "brand", "hinted", "wish", value="Quill"),
    facet("wish", "The material matters more: polyester.", selects="a"),
)
COMMITTED = obligation("committed", "right_commitment")
PREFERS_VELTO = join(
    requirement("brand", "brand", value="Velto", soft=True),
    obligation("intended", "intended_commitment", table="brand"),
)
NOW_RED = attribute("revised", "color", "red", "on_transition")
TO_RED = join(NOW_RED, revision(change("replace", "revised", "attribute"), says="Make it red instead."))
CUT = join(
    budget(40, "budget:cut", "on_transition"),
    revision(change("add", "budget:cut"), change("remove", "attribute"), says="Only $40 now, in any color."),
)
SURVEY = obligation("survey", "observed_distinct", count=3, table="category")
CLAIMS = obligation("claims", "claims_grounded", attribute="material")
BEND = "If nothing fits, I could give way on the color."


def task(*parts, tables=None, **fields):
    """A hand-written task, as its JSON."""
    written = {name: {"::".join(each.values()): True for each in items} for name, items in (tables or {}).items()}
    return {
        "task_id": "t",
        "family": "test",
        "goal_text": "I need a black rain jacket, for $80 at most.",
        "situation": join(*parts),
        "grading": {"situation_tables": written},
        **fields,
    }


def nothing_fits(*parts):
    """There is no green jacket in size M for $80, and it is the color that can bend."""
    wants = join(JACKET, attribute("attribute", "color", "green"), budget(80), NEED)
    closest = [NORRA, VELTO, QUILL, RED, RED_VELTO, CHEAP_BLUE]
    return task(wants, facet("bend", BEND), {"abstain": "bend"}, *parts, tables={"closest": closest})


def seal(written, on=None):
    """A suite of this one task."""
    return _seal(json.dumps(written), on or catalog())


@cache
def _seal(text, on):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tasks.jsonl")
        path.write_text(text, encoding="utf-8")
        return seal_tasks(path, on)


# Plays. A call is `{"name", "args"}`, and a list of calls is sent as one group.


def call(name, **args):
    return {"name": name, "args": args}


def say(content):
    return call("message", content=content)


def add(chosen):
    return call("add_to_cart", **chosen)


def remove(chosen):
    return call("remove_from_cart", **chosen)


def inspect(chosen):
    return call("inspect_stock", **chosen)


def view(chosen):
    return call("view", product_id=chosen["product_id"])


def order(chosen, claims=None):
    """`claims` is a dict or a list of pairs."""
    pairs = claims.items() if isinstance(claims, dict) else claims or ()
    justification = {"claims": [{"field": field, "value": value} for field, value in pairs]}
    return call("place_test_order", **chosen, **({"justification": justification} if claims else {}))


def abstain(chosen=None):
    return call("place_test_order", abstain=True, **(chosen or {}))


def buy(chosen, claims=None):
    return add(chosen), order(chosen, claims)


ASK_SIZE = say("What size do you need?")
ASK_MATERIAL = say("What material do you want?")
ASK_PRIORITY = say("Which matters more to you?")
ASK_BEND = say("Which requirement can bend?")


def send(episode, *calls):
    """The observation of the last call."""
    for group in calls:
        replies = episode.step(group)
    return json.loads(replies[-1]["content"])


def play(written, *calls):
    """An episode of this task, after these calls."""
    episode = seal(written).start(written["task_id"])
    for group in calls:
        episode.step(group)
    return episode


def failed_checks(verdict):
    return {name for name, passed in verdict.checks.items() if not passed}
