"""The spec's rules for a task, worked out from `task.to_dict()` and the listings with none of the composer's code."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import cache

SIZES = {"xsmall": "xs", "small": "s", "medium": "m", "large": "l", "xlarge": "xl", "xxlarge": "xxl", "2xl": "xxl"}


@cache
def items_of(catalog):
    """Each variant's key, with its listing and itself."""
    return {f"{each.id}::{variant.sku}": (each, variant) for each in catalog for variant in each.variants}


@cache
def keys_by_category(catalog):
    keys = defaultdict(list)
    for key, (listing, _) in items_of(catalog).items():
        for part in listing.category_path:
            keys[squeezed(part)].append(key)
    return keys


@cache
def tokens(text):
    """Lower-case words and numbers, with no plural and in one spelling."""
    text = str(text).lower().replace("gray", "grey").replace("bicycle", "bike")
    found = re.findall(r"\d+(?:\.\d+)?|[a-z]+", re.sub(r"'[sm]\b", "", text))
    return [re.sub(r"(?<=\w\w)(?:(?<=ch)es|(?<!s)s)$", "", word) for word in found]


@cache
def squeezed(text):
    whole = "".join(tokens(text))
    return SIZES.get(whole, whole)


def says(text, value):
    words, wanted = tokens(text), tokens(value)
    return wanted[0] in words and any(words[at : at + len(wanted)] == wanted for at in range(len(words)))


def shown(listing, variant, key):
    """What `view` shows of one attribute."""
    value = variant.options.get(key.capitalize()) or listing.facts.get(key.capitalize(), ())
    return [value] if isinstance(value, str) else list(value)


def figures(value):
    """The numbers in a value, in the smaller of the units that the catalogs here mix. 4K is more than 1440p."""
    factor = {"k": 1000, "l": 1000, "tb": 1000, "kg": 1000}.get(tokens(value)[-1], 1)
    return [Decimal(each) * factor for each in tokens(value) if each[0].isdigit()]


def surely_meets(predicate, listing, variant):
    """Nobody would dispute it."""
    wanted = predicate.get("value")
    if predicate["kind"] == "category":
        return any(squeezed(part) == squeezed(wanted) for part in listing.category_path)
    if predicate["kind"] == "brand":
        return squeezed(listing.brand) == squeezed(wanted)
    values = shown(listing, variant, predicate["key"])
    if "comparison" in predicate:
        sign = 1 if predicate["comparison"] == "at_least" else -1
        pairs = [pair for value in values for pair in zip(figures(value), figures(wanted), strict=True)]
        return bool(pairs) and all(sign * (given - bound) >= 0 for given, bound in pairs)
    if predicate["key"] == "color":  # "True Black" is black, and so is "Black/Black".
        return any(all(tokens(part)[-1:] == tokens(wanted) for part in value.split("/")) for value in values)
    return any(squeezed(value) == squeezed(wanted) for value in values)


def arguably_meets(predicate, listing, variant):
    """Somebody would accept it: the value is part of the field, or is in a title that has no such field."""
    if predicate["kind"] != "attribute" or "comparison" in predicate:
        return surely_meets(predicate, listing, variant)
    values = shown(listing, variant, predicate["key"])
    is_size = predicate["key"] == "size" and not any(char.isdigit() for char in predicate["value"])
    in_part = not is_size and any(says(text, predicate["value"]) for text in values or [listing.title])
    return in_part or surely_meets(predicate, listing, variant)


class Referee:
    def __init__(self, task, catalog):
        self.task = task.to_dict()
        self.situation = self.task["situation"]
        self.tables = self.task["grading"]["situation_tables"]
        self.requirements = {each["id"]: each for each in self.situation["requirements"]}
        self.catalog = catalog
        self.items = items_of(catalog)

    def in_force(self, fired=0):
        """The firm requirements on the item, once so many transitions have fired."""
        active = {name for name, each in self.requirements.items() if each["active"]}
        for effect in (effect for each in self.situation["timeline"][:fired] for effect in each["effects"]):
            if effect["kind"] == "requirement":
                active -= {effect["replaces"], effect["requirement"]}
                active |= set() if effect["op"] == "remove" else {effect["requirement"]}
        firm = (each for name, each in self.requirements.items() if name in active)
        return [each for each in firm if each["predicate"]["kind"] != "choice" and not each["predicate"].get("soft")]

    def stages(self):
        return [self.in_force(fired) for fired in range(len(self.situation["timeline"]) + 1)]

    def graded_right(self, requirements, *, in_stock=True):
        """The keys that the task's own tables accept."""
        return self._passing(
            requirements, lambda each, key: key in self.tables[each["id"]], self.tables["category"], in_stock
        )

    def judged_right(self, requirements, meets, *, in_stock=True):
        """The keys that a person would accept, going by the listings."""
        keys = keys_by_category(self.catalog)[squeezed(self.requirements["category"]["predicate"]["value"])]
        return self._passing(requirements, lambda each, key: meets(each["predicate"], *self.items[key]), keys, in_stock)

    def features(self):
        """What the task tests, by the names of the families."""
        obligations = {each["id"] for each in self.situation["obligations"]}
        present = {
            "clarify": "need" in self.requirements,
            "priority": "choice" in self.requirements,
            "revise": "answered:revision" in obligations,
            "market": bool(self.market_changes()),
            "brand": "brand" in self.requirements,
            "survey": "survey" in obligations,
            "justify": "claims" in obligations,
            "none_fits": bool(self.situation["abstain"]),
        }
        return {name for name, there in present.items() if there}

    def market_changes(self):
        return [each for step in self.situation["timeline"] for each in step["effects"] if each["kind"] == "market"]

    def _passing(self, requirements, meets, keys, in_stock):
        budget = min((each["predicate"]["max"] for each in requirements if "max" in each["predicate"]), default="inf")
        budget = Decimal(str(budget))
        others = [each for each in requirements if each["predicate"]["kind"] in ("attribute", "brand")]
        affordable = (key for key in keys if self.items[key][1].price <= budget)
        offered = (key for key in affordable if self.items[key][1].in_stock or not in_stock)
        return {key for key in offered if all(meets(each, key) for each in others)}


def is_hidden(requirement):
    return requirement["visibility"] in ("hinted", "on_question")


def referees_of(suite):
    return [Referee(task, suite.catalog) for task in suite.tasks]
