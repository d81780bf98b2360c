"""A task as `oro-env-runtime` 3.3.0 writes it, turned into a shop task that carries ORO's rules as options."""

from errands.catalog.money import decimal_places
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.formats.foreign import fields_of, unquoted
from errands.kinds.shop.task.model import CLOSEST

TURNS, CALLS_A_TURN = 30, 16  # What ORO's validator allows.
_RULES = {
    "noticing": "own_look",
    "claims": "one_fact",
    "abstaining": "as_order",
    "commitments": "every_add",
    "last_turn_looks": True,
    "speech_checks": False,
}
_FOR_CLAIMS = ("claim_fields", "category_terms")
_LINES = ("acknowledge", "one_at_a_time")  # Its other lines are for a shopper that a model plays.


def is_oros(row: object) -> bool:
    """Each of ORO's situations names a preset. A pack has the task under `task`."""
    task = _task_in(fields_of(row))
    return "preset" in fields_of(task.get("situation")) or "hard" in task


def shop_task(row: JsonObject, task_id: str, place: str) -> JsonObject:
    """The task in the shop's own JSON. `task_id` stands in if the row has none."""
    task = _task_in(row)
    if not task.get("situation"):
        raise InputError(f"{place}: the task has no `situation`; only those of oro-env-runtime 3 can be read")
    try:
        return _translated(task) | {"task_id": row.get("task_id") or task_id}
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "a value is of the wrong type"
        raise InputError(
            f"{place}: the task is not as oro-env-runtime 3.3.0 writes one ({cause}); correct it"
        ) from error


def _task_in(row: JsonObject) -> JsonObject:
    return fields_of(unquoted(row.get("task"))) or row


def _translated(task: JsonObject) -> JsonObject:
    situation, grading = task["situation"], task.get("grading") or {}
    tables, requirements = dict(grading.get("situation_tables") or {}), []
    for each in situation["requirements"]:
        if each["predicate"].get("kind") == "shortlist":
            tables[each["id"]] = dict.fromkeys(each["predicate"]["keys"], True)
            each = each | {"predicate": {"kind": "attribute", "key": "shortlist", "value": "one of those named"}}
        requirements.append(each)
    if situation.get("abstain") in tables:  # There it names the table of the closest items.
        tables[CLOSEST] = tables[situation["abstain"]]
    budgets = (each["predicate"] for each in requirements if each["predicate"].get("kind") == "budget")
    hard = task.get("hard") or next(({"budget": each["max"], "currency": each["currency"]} for each in budgets), {})
    asked = {name for each in requirements for name in (each.get("facet"), each["predicate"].get("resolved_by"))}
    turns = task.get("max_steps") or TURNS
    return {
        "family": task["family"],
        "difficulty": task.get("difficulty_band"),
        "goal_text": task["goal_text"],
        "max_calls": turns * CALLS_A_TURN,
        "situation": {
            "requirements": requirements,
            "facets": [_facet(each, each["id"] in asked) for each in situation.get("facets", ())],
            "timeline": [_transition(each, hard) for each in situation.get("timeline", ())],
            "obligations": [_obligation(each) for each in situation.get("obligations", ())],
            "metrics": [
                _metric(each, len(asked - {None}))
                for each in situation.get("metrics") or [{"id": "correct", "kind": "correct"}]
            ],
            "lines": {name: line for name, line in situation.get("lines", {}).items() if name in _LINES},
            "abstain": situation.get("abstain"),
        },
        "grading": {"situation_tables": tables, "situation_values": grading.get("situation_values") or {}},
        "options": _RULES | {"max_turns": turns, **{name: grading[name] for name in _FOR_CLAIMS if grading.get(name)}},
        "solution": task.get("solution", []),
    }


def _without(part: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in part.items() if name not in names and value is not None}


def _facet(facet: JsonObject, is_asked_for: bool) -> JsonObject:
    return _without(facet, "context") | ({} if is_asked_for else {"topics": [facet["id"]]})


def _transition(transition: JsonObject, hard: JsonObject) -> JsonObject:
    effects = [_market(each, hard) if "change" in each else each for each in transition["effects"]]
    return transition | {"trigger": _without(transition["trigger"]), "effects": effects}


def _market(change: JsonObject, hard: JsonObject) -> JsonObject:
    """There the multiplier is how far over the opening budget the price goes: 0.1 is a tenth over."""
    own = _without(change, "target", "keys", "price_multiplier")
    if change.get("target") == "keys":
        own["keys"] = change["keys"]
    if change["change"] == "price_change":
        price = hard["budget"] * (1 + change["price_multiplier"])  # In floating point, which rounds halves as ORO does.
        own["new_price"] = round(price, decimal_places(hard["currency"]))
    return own


def _obligation(obligation: JsonObject) -> JsonObject:
    return _without(obligation, "diagnostic") | ({"advisory": True} if obligation.get("diagnostic") else {})


def _metric(metric: JsonObject, to_learn: int) -> JsonObject:
    """There no more questions are free than there are facets `to_learn`."""
    if metric["kind"] == "question_efficiency":
        return {"cost": 0.0, "floor": 0.0} | metric | {"free": min(metric.get("free", 0), to_learn)}
    best = {"measure": metric["id"], "best": "highest"} if metric["kind"] == "objective" else {}
    return _without(metric, "free", "cost", "floor") | best
