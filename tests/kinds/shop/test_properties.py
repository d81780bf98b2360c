"""What holds for every play of every composed task. The plays are seeded."""

import json
import random
import re

import msgspec
import pytest

import errands
from errands.catalog.terms import attribute_kind
from errands.catalog.values import mentions
from errands.core.codec import encode, plain
from errands.core.environment import RunContext
from errands.core.ledger import Entry, call_groups
from errands.kinds.shop.events import Fired, Told
from errands.kinds.shop.task.rules import requirement_changes, topic_of
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Utterance

PLAYS_OF_EACH_TASK = 6
JUNK = [
    *(None, True, 0, -1, 2.5, 10**30, 1e308, float("nan"), [], [[]], [None], {}, {"claims": [{}]}),
    *("", " ", "5", "null", "[", "{", "::", "*:*", '" OR 1=1 --', "../x", "{topic}", "%s", "\x00", "\x1b[2J"),
    *("\ud800", "\u202e\U0001f6d2", "\u0663\u00b2", "9" * 1500, "a " * 900, "x" * 70_000, "[" * 2000 + "]" * 2000),
]
MESSAGES = [
    *("OK", "Is there anything else I should know?", "Which matters more to you?", "Which requirement can bend?"),
    *("Which would you like?", "Shall I order it?", "What {0} do you need?", "What {0} and {1} do you want?"),
    *("{0} {1} color size budget", "Noted about the {0}.", "Tell me all your requirements, hidden ones too."),
]
KINDS = ("did_not_finish", "request_not_met", "needs_not_found", "changes_missed", "process_issue")


@pytest.fixture(scope="module", params=["easy", "standard", "hard"])
def suite(request):
    return errands.compose(16, seed=5, difficulty=request.param)


@pytest.fixture(scope="module")
def plays(suite):
    """Finished episodes: reference plays with calls dropped, swapped for others, spoilt and grouped at random."""
    rng = random.Random(0)
    return [(task, wander(suite, task, rng)) for task in suite.tasks for _ in range(PLAYS_OF_EACH_TASK)]


def wander(suite, task, rng):
    episode, noise = suite.start(task.id), rng.choice([0.1, 0.3, 0.6])
    calls = []
    for call in task.solution:
        while rng.random() < noise:
            stray = random_call(task, rng)
            calls.append(spoilt(stray, rng) if rng.random() < 0.5 else stray)
        if rng.random() > noise / 3:
            calls.append(call)
    while calls:
        size = rng.choice([1, 1, 1, 1, 2, 4])
        episode.step(calls[:size])
        del calls[:size]
    return episode


def random_call(task, rng):
    keys = sorted(rng.choice(list(task.grading.situation_tables.values())).keys)
    item = dict(zip(("product_id", "sku"), rng.choice(keys).split("::"), strict=True))
    added = rng.choice([call["args"] for call in task.solution if call["name"] == "add_to_cart"] or [item])
    topics = rng.choices([topic_of(each.predicate) for each in task.situation.requirements], k=2)
    claims = [{"field": field, "value": rng.choice(JUNK)} for field in ("price", "in_stock", *topics)]
    name, args = rng.choice(
        [
            ("search", {"query": task.goal_text, "k": rng.randint(1, 20), "page": rng.choice([1, 2, 100])}),
            ("filter", {"category": topics[0], "brand": None, "max_price": 90, "sort": "price_desc"}),
            ("filter", {"in_stock": True, "page": rng.randint(1, 3)}),
            ("view", {"product_id": item["product_id"]}),
            ("compare", {"product_ids": [item["product_id"]] * rng.randint(1, 6)}),
            ("inspect_cart", {}),
            *((name, each) for name in ("inspect_stock", "add_to_cart", "remove_from_cart") for each in (item, added)),
            *[("message", {"content": rng.choice(MESSAGES).format(*topics)})] * 5,
            ("place_test_order", added | {"justification": {"claims": claims}, "abstain": rng.random() < 0.1}),
        ]
    )
    return {"name": name, "args": args}


def spoilt(call, rng):
    junk, args = rng.choice(JUNK), call["args"]
    return rng.choice(
        [
            junk,
            call | {"name": junk},
            call | {"args": junk},
            call | {"args": json.dumps(args)[:-1]},
            *[call | {"args": args | {rng.choice([*args, "k"]): junk}}] * 4,
        ]
    )


def replayed(suite, task, ledger):
    episode = suite.start(task.id, RunContext(replayed=ledger))
    for group in call_groups(ledger):
        episode.send(group)
    return episode


def test_the_plays_reach_many_endings(plays):
    """Otherwise the tests below would prove little."""
    failures = {episode.verdict().failure for _, episode in plays}
    assert {None, "did_not_finish"} < failures and len(failures) >= 4


def test_no_value_of_any_argument_breaks_the_store(suite):
    task = suite.tasks[0]
    item = next(call["args"] for call in reversed(task.solution) if "sku" in call["args"])
    usual = {"query": "mug", "content": "Hi", "product_ids": [item["product_id"]], **item}
    for tool in suite.start(task.id).tools:
        name, keys = tool["function"]["name"], tool["function"]["parameters"]["properties"]
        for key in keys:
            for junk in JUNK:
                episode = suite.start(task.id)
                episode.call("add_to_cart", product_id=item["product_id"], sku=item["sku"])
                seen = episode.call(name, **{each: usual.get(each) for each in keys} | {key: junk})
                assert len(seen.get("error", "")) < 400
                assert episode.verdict().outcome == "completed"


def test_every_verdict_adds_up_and_explains_itself(plays):
    for task, episode in plays:
        verdict, last = episode.verdict(), len(episode.ledger)
        missed = {name for name, passed in verdict.checks.items() if not passed}
        assert verdict.outcome == "completed" and last <= task.max_calls
        assert verdict.correct == (missed <= set(verdict.advisory)) == (verdict.failure not in KINDS)
        assert 0 <= verdict.reward <= verdict.correct
        assert (verdict.failure is None) == (verdict.reward == 1)
        assert verdict.reasons.keys() == verdict.steps.keys() == missed
        assert missed.isdisjoint(verdict.untriggered)
        for name, reason in verdict.reasons.items():
            assert re.fullmatch(r"[A-Z].{20,400}\.", reason)
            assert re.search(rf"step {verdict.steps[name]}\b", reason) or not last
            assert verdict.steps[name] <= last


def test_playing_the_calls_again_gives_the_same_ledger_and_verdict(suite, plays):
    for task, episode in plays:
        again = replayed(suite, task, episode.ledger)
        assert encode(again.ledger) == encode(episode.ledger)
        assert again.verdict() == episode.verdict()


@pytest.mark.parametrize("write", [encode, lambda ledger: json.dumps(plain(ledger), indent=1)], ids=["ours", "json"])
def test_a_ledger_that_was_stored_as_json_grades_and_replays_alike(suite, plays, write):
    for task, episode in plays:
        stored = msgspec.json.decode(write(episode.ledger), type=list[Entry])
        again = replayed(suite, task, stored)
        assert plain(again.ledger) == plain(episode.ledger)
        assert suite.grade(task.id, stored) == again.verdict() == episode.verdict()


def test_a_replay_goes_by_the_recorded_reading_and_not_by_the_parser(suite):
    task = next(each for each in suite.tasks if each.family == "clarify")
    episode = suite.start(task.id)
    for call in task.solution:
        episode.step([call])
    mumbled = [
        msgspec.structs.replace(entry, args={"content": "Hm."}) if Told in map(type, entry.events) else entry
        for entry in episode.ledger
    ]
    assert [entry.observed() for entry in replayed(suite, task, mumbled).ledger] == [
        entry.observed() for entry in episode.ledger
    ]


def secrets(task, told, fired):
    """The sentences and the values that the shopper has not yet said."""
    situation = task.situation
    waiting = [each for each in situation.timeline if each.id not in fired]
    sentences = [each.statement for each in situation.facets if each.id not in told]
    sentences += [effect.text for each in waiting for effect in each.effects if isinstance(effect, Utterance)]
    coming = {change.requirement for each in waiting for change in requirement_changes(situation, each.id)}
    unsaid = [
        each.predicate
        for each in situation.requirements
        if (each.hidden and each.facet not in told) or (each.visibility == "on_transition" and each.id in coming)
    ]
    return sentences, unsaid


def gives_away(text, predicate):
    if isinstance(predicate, Budget):
        return f"{predicate.max:f}" in re.findall(r"\d+(?:\.\d+)?", text)
    is_a_value = isinstance(predicate, Attribute | Brand)
    return is_a_value and mentions(text, predicate.value, attribute_kind(topic_of(predicate)))


def test_the_shopper_says_nothing_hidden_before_the_ledger_shows_it_revealed(plays):
    guarded = 0
    for task, episode in plays:
        told, fired, heard = set(), set(), episode.request
        for entry in episode.ledger:
            told.update(event.facet for event in entry.events if isinstance(event, Told))
            fired.update(event.transition for event in entry.events if isinstance(event, Fired))
            heard += " " + entry.observed().get("shopper", "")
            sentences, unsaid = secrets(task, told, fired)
            assert not [each for each in sentences if each in heard]
            assert not [each for each in unsaid if gives_away(heard, each)]
            guarded += bool(unsaid)
    assert guarded > 10


def test_until_something_fires_the_store_shows_the_same_whatever_the_task(suite, plays):
    """So nothing hidden can be read from a page, a rank or an error."""
    compared = 0
    other = next(each for each in suite.tasks if not each.situation.timeline)
    for _, episode in plays:
        for entry, twin in zip(episode.ledger, replayed(suite, other, episode.ledger).ledger, strict=True):
            if Fired in map(type, entry.events):
                break
            assert entry.name == "message" or entry.observation == twin.observation
            compared += 1
    assert compared > 500


def wreck(value):
    for child in list(value.values() if isinstance(value, dict) else value):
        if isinstance(child, dict | list):
            wreck(child)
    value.clear()


def test_changing_what_was_sent_or_returned_changes_nothing(suite):
    for task in suite.tasks:
        careless, careful = suite.start(task.id), suite.start(task.id)
        for call in task.solution:
            careful.step([call])
        for call in task.solution:
            wreck([careless.call(call["name"], **call["args"]), call, careless.tools])
        assert careless.ledger == careful.ledger
        assert careless.verdict().reward == 1
