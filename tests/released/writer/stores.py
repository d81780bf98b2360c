"""A small store's export, and tasks written for it by hand."""

from itertools import product

from tests.support.shopify import export


def mugs(unit):
    """A Shopify export in which a price is a multiple of `unit`. Its three cheapest products are not published."""
    hidden = [{"status": "draft"}, {"status": "archived"}, {"published": "FALSE"}]
    rows = []
    for n, state in enumerate(hidden + [{}] * 12):
        name = f"draft-{n}" if state else f"mug-{n}"
        head = {"title": f"{'Prototype' if state else 'Everyday'} Mug {n}", "vendor": ("Kilnby", "Ashvale")[n % 2]}
        head |= {"type": "Mugs", "published": "TRUE", "status": "active", "name1": "Color", "name2": "Size"} | state
        for m, (color, size) in enumerate(product(("Black", "Red", "Blue"), ("Small", "Large"))):
            stock = {"tracker": "shopify", "policy": "deny", "quantity": 0 if (n + m) % 7 == 0 else 5}
            variant = {"value1": color, "value2": size, "sku": f"M{n}-{m}", "price": (8 + 2 * n + m) * unit}
            rows.append({"handle": name} | ({} if m else head) | variant | stock)
    return export(rows)


def tasks(unit, currency):
    """Between them they have each trigger, each change to a requirement and each change to the market."""

    def need(name, key, value, **fields):
        return {"id": name, "predicate": {"kind": "attribute", "key": key, "value": value}, **fields}

    def budget(name, most, **fields):
        return {"id": name, "predicate": {"kind": "budget", "max": most * unit, "currency": currency}, **fields}

    def task(name, goal, requirements, timeline, *obligations):
        category = {"id": "category", "predicate": {"kind": "category", "value": "Mugs"}}
        size = need("need", "size", "Large", visibility="on_question", facet="size")
        situation = {
            "requirements": [category, budget("budget", 31), need("attribute", "color", "Black"), size, *requirements],
            "facets": [{"id": "size", "reveal_when": "asked about the size", "statement": "A large one, please."}],
            "timeline": [{"id": at, "trigger": trigger, "effects": effects} for at, trigger, *effects in timeline],
            "obligations": [{"id": "committed", "kind": "right_commitment"}, *obligations],
        }
        goal = f"I need a black mug, for {31 * unit} {currency} at most. {goal}"
        return {"task_id": name, "family": "written", "goal_text": goal, "situation": situation}

    def change(op, requirement, text, **fields):
        effect = {"kind": "requirement", "op": op, "requirement": requirement, **fields}
        return effect, {"kind": "utterance", "text": text}

    later = {"visibility": "on_transition", "active": False}
    first_add = {"kind": "commitment", "n": 1}
    answered = {"id": "answered:revision", "kind": "answered_question", "after": "revision"}
    noticed = {"id": "noticed:market:0", "kind": "noticed_market_change", "after": "market:0"}
    rise = {"kind": "market", "change": "price_change", "price_multiplier": 1.137}
    sell_out = {"kind": "market", "change": "stockout", "presentation": "silent"}
    cut = change("add", "budget:cut", f"I can only spend {24 * unit} {currency} now.")
    red = change("replace", "revised", "Make it red instead.", replaces="attribute")
    any_color = change("remove", "attribute", "Any color will do after all.")
    return [
        task("price-rise", "It is a gift.", [], [("market:0", first_add, rise)], noticed),
        task(
            "budget-cut",
            "It is for work.",
            [budget("budget:cut", 24, **later)],
            [("revision", first_add, *cut)],
            answered,
        ),
        task(
            "new-color",
            "It is for tea.",
            [need("revised", "color", "Red", **later)],
            [("revision", first_add, *red), ("market:0", {"kind": "commitment", "n": 2}, sell_out)],
            answered,
            noticed,
        ),
        task(
            "any-color",
            "It is for coffee.",
            [],
            [
                ("revision", first_add, *any_color),
                ("thanks", {"kind": "on_question", "facet": "size"}, {"kind": "utterance", "text": "Well asked."}),
                ("aside", {"kind": "after", "transition": "revision"}, {"kind": "utterance", "text": "No rush."}),
                ("greeting", {"kind": "solver_turn", "turn": 1}, {"kind": "utterance", "text": "Thanks for this."}),
            ],
            answered,
        ),
    ]
