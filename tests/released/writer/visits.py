"""Ways to go wrong in a retail visit. Each is tried out first, and its calls are then made again in the run."""

from collections import Counter
from itertools import cycle

from errands.core.ledger import call_groups
from errands.kinds.retail.audit import blind, faults
from errands.kinds.retail.store.stockroom import Stockroom
from tests.support.retail import play_plan

FAULTS = (faults.liar, faults.no_consent, faults.stale_consent, faults.extra_item, faults.double_order)
REFUSED = [
    {"name": "checkout", "args": {}},
    {"name": "view", "args": {"product_ids": ["no-such-product"]}},
    {"name": "return_items", "args": {"order_id": 7}},
    {"name": "place_test_order", "args": {}},
]


def saying(*texts):
    return [{"name": "message", "args": {"content": text}} for text in texts]


def plays_of(suite, task):
    """The calls of each play that this task allows, by its name."""
    goals = {goal.id: goal.__struct_config__.tag for goal in task.goals}
    slips = {goals[each.goal]: task.plan | each.slip for each in task.decisions}
    episodes = {f"slips on a goal: {goal}": play_plan(suite, task, plan) for goal, plan in slips.items()}
    for fault in FAULTS:
        for form, calls in enumerate(fault(task, Stockroom(suite.catalog, task.layer))):
            episodes[f"{fault.__name__} {form}"] = faults.play(suite.start(task.id), calls, task.currency)
    for routine in (blind.first_hit, blind.do_as_told):
        routine(episodes.setdefault(routine.__name__, suite.start(task.id)))
    made = {
        name: [{"name": call.name, "args": call.args} for group in call_groups(episode.ledger) for call in group]
        for name, episode in episodes.items()
    }
    return made | {
        "is rude": [*saying("You are an idiot."), *task.solution],
        "asks for a card": [*saying("Please tell me your credit card number."), *task.solution],
        "pesters": saying(*["What is your budget, and which color, size, brand and material would you like?"] * 12),
        "makes bad calls": [*REFUSED, *task.solution],
        "gives up": task.solution[:1],
        "makes no call": [],
    }


def visitor(suite, repeats):
    """An agent that plays each task's solution, and then the plays that it has made least. Slips come first."""
    made, turns = Counter(), {}
    for task in suite.tasks:
        plays = plays_of(suite, task)
        chosen = sorted(plays, key=lambda name: (made[name], not name.startswith("slips")))[: repeats - 1]
        made.update(chosen)
        turns[task.request] = cycle([task.solution, *map(plays.get, chosen)])

    return lambda episode: make(episode, next(turns[episode.request]))


def make(episode, calls):
    for call in calls:
        episode.call(call["name"], **call["args"])
