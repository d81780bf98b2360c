"""Every kept task has the four certificates, as a referee that shares no code with the composer finds them."""

import random
import re
from decimal import Decimal

import pytest

from tests.support.referee import arguably_meets, is_hidden, referees_of, says, shown, surely_meets, tokens
from tests.support.shelves import built_in, composed

CASES = [(name, level) for name in ("built-in", "snowdevil", "bicycles") for level in ("easy", "standard", "hard")]


def some(cases):
    """The cases that a test applies to. With none, it would pass without checking anything."""
    cases = list(cases)
    assert cases
    return cases


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def suite(request):
    name, level = request.param
    if name == "built-in":
        return built_in(level)
    return composed(request.getfixturevalue("shared") / f"data/catalogs/shopify/{name}.csv", 24, 0, level)


@pytest.fixture(scope="module")
def referees(suite):
    return referees_of(suite)


@pytest.fixture(scope="module")
def plays(suite):
    """For each task: each call of its solution with what it showed, and the verdict."""
    episodes = [(suite.start(task.id), task.solution) for task in suite.tasks]
    return [
        ([(call, episode.call(call["name"], **call["args"])) for call in calls], episode.verdict())
        for episode, calls in episodes
    ]


def key_of(args):
    return f"{args['product_id']}::{args['sku']}"


def is_exhaustive(referee):
    return referee.situation["abstain"] or referee.situation["metrics"][0]["kind"] == "objective"


# Solvable


def test_the_solution_earns_the_full_reward_with_calls_to_spare(referees, plays):
    for referee, (steps, verdict) in zip(referees, plays, strict=True):
        assert verdict.reward == 1, verdict.reasons
        assert not any("error" in seen for _, seen in steps)
        assert len(steps) <= referee.task["max_calls"] - 5


def test_the_solution_looks_only_with_words_that_the_shopper_has_said(referees, plays):
    for referee, (steps, _) in zip(referees, plays, strict=True):
        said = set(tokens(referee.task["goal_text"]))
        secrets = [each["predicate"].get("value") for each in referee.requirements.values()]
        for call, seen in steps:
            for name in ("query", "category", "brand", "max_price"):
                assert set(tokens(call["args"].get(name, ""))) <= said, (call, referee.task["goal_text"])
            for value in filter(None, secrets):
                assert set(tokens(value)) <= said or not says(call["args"].get("content", ""), value), call
            said.update(tokens(seen.get("shopper", "")))


def test_the_solution_uses_only_ids_that_the_store_has_shown(plays):
    for steps, _ in plays:
        products, variants = set(), set()
        for call, seen in steps:
            args = call["args"]
            assert {*args.get("product_ids", ()), *filter(None, [args.get("product_id")])} <= products
            assert "sku" not in args or key_of(args) in variants
            products.update(row["product_id"] for row in seen.get("results", ()))
            for page in seen.get("compared", ()):
                variants.update(f"{page['product_id']}::{each['sku']}" for each in page["variants"])


def test_the_solution_opens_all_of_at_most_forty_listings_where_luck_must_not_count(referees, plays):
    cases = [(referee, steps) for referee, (steps, _) in zip(referees, plays, strict=True) if is_exhaustive(referee)]
    assert cases
    for referee, steps in cases:
        filtered = [each for each in referee.in_force() if each["id"] in ("category", "budget", "brand")]
        left = {referee.items[key][0].id for key in referee.judged_right(filtered, surely_meets)}
        first_act = next(at for at, (call, _) in enumerate(steps) if "sku" in call["args"])
        opened = {page["product_id"] for _, seen in steps[:first_act] for page in seen.get("compared", ())}
        assert len(left) <= 40
        assert left <= opened


def test_the_solution_orders_the_best_item_where_one_is_asked_for(referees, plays):
    cases = [(each, each.situation["metrics"][0], steps) for each, (steps, _) in zip(referees, plays, strict=True)]
    for referee, metric, steps in some(case for case in cases if case[1]["kind"] == "objective"):
        added = [key_of(call["args"]) for call, _ in steps if call["name"] == "add_to_cart"]
        timeline = zip(added, referee.situation["timeline"], strict=False)
        gone = {key for key, step in timeline if step["id"].startswith("market")}
        left = referee.judged_right(referee.stages()[-1], surely_meets) - gone
        scores = {key: measure(referee, metric["measure"], key) for key in left}
        best = (max if metric["measure"] == "rating" else min)(scores.values())
        assert scores[key_of(steps[-1][0]["args"])] == best
        assert len(set(scores.values())) > 1


def measure(referee, name, key):
    listing, variant = referee.items[key]
    if name == "price":
        return variant.price
    number, _, unit = shown(listing, variant, name)[0].partition(" ")
    return Decimal(number) * (1000 if unit == "kg" else 1)


# Fair


def test_a_hidden_topic_is_hinted_at_or_an_open_question_leads_to_it(suite, referees):
    for task, referee in zip(suite.tasks, referees, strict=True):
        episode, heard = suite.start(task.id), []
        for _ in referee.situation["facets"]:
            heard.append(episode.call("message", content="Is there anything else I should know?")["shopper"])
            topics = [facet["topics"][0] for facet in referee.situation["facets"]]
            topic = next((each for each in topics if says(heard[-1], f"the {each}")), None)
            question = f"What {topic} would you like?" if topic else "Which of the two matters more to you?"
            heard.append(episode.call("message", content=question)["shopper"])
        for each in filter(is_hidden, referee.in_force()):
            predicate = each["predicate"]
            assert each["visibility"] != "hinted" or says(task.goal_text, predicate.get("key", "brand"))
            assert says(" ".join(heard), predicate["value"]), (heard, predicate)


def test_the_request_states_every_stated_requirement_and_no_other_value(referees):
    for referee in referees:
        request = referee.task["goal_text"]
        for each in referee.requirements.values():
            predicate, is_stated = each["predicate"], each["visibility"] == "stated"
            if predicate["kind"] == "budget":
                assert (str(predicate["max"]) in re.findall(r"\$(\d+(?:\.\d+)?)", request)) == is_stated
            elif predicate["kind"] != "choice":
                assert says(request, predicate["value"]) == is_stated, (request, each)


def test_a_revision_states_what_is_new(referees):
    effects = [(each, step, one) for each in referees for step in each.situation["timeline"] for one in step["effects"]]
    for referee, step, effect in some(case for case in effects if case[2].get("op") in ("add", "replace")):
        said = " ".join(each.get("text", "") for each in step["effects"])
        predicate = referee.requirements[effect["requirement"]]["predicate"]
        assert says(said, predicate.get("value", predicate.get("max")))


def test_no_item_that_a_person_would_accept_is_marked_wrong(referees):
    for referee in referees:
        for requirements in referee.stages():
            assert referee.judged_right(requirements, arguably_meets) <= referee.graded_right(requirements)


def test_every_right_answer_is_plainly_right_on_its_page(referees):
    for referee in referees:
        for requirements in referee.stages():
            assert referee.graded_right(requirements) <= referee.judged_right(requirements, surely_meets)


def test_where_nothing_fits_the_closest_items_break_only_what_can_bend(referees):
    cases = [referee for referee in referees if referee.situation["abstain"]]
    assert cases
    for referee in cases:
        offer, needs = referee.situation["facets"][-1]["statement"], referee.in_force()
        firm = [each for each in needs if not says(offer, f"the {each['predicate'].get('key', each['id'])}")]
        assert len(firm) == len(needs) - 1
        assert not referee.judged_right(needs, arguably_meets)
        assert set(referee.tables["closest"]) == referee.judged_right(firm, surely_meets) != set()


def test_the_two_wishes_of_a_priority_cannot_both_be_had(referees):
    for referee in some(each for each in referees if "choice" in each.requirements and not each.situation["abstain"]):
        both = [referee.requirements["choice:a"], referee.requirements["choice:b"]]
        rest = [each for each in referee.in_force() if each not in both]
        assert all(referee.judged_right([*rest, wish], surely_meets) for wish in both)
        assert not referee.judged_right(rest + both, arguably_meets)


def test_a_request_has_no_id_and_no_leftover_of_a_template(referees):
    for referee in referees:
        request = referee.task["goal_text"]
        assert not any(mark in request for mark in ("{", "}", "_", "::", "  ", "..", " ."))
        assert not any(referee.items[key][0].id in request.split() for key in referee.tables["category"])


# Not guessable


@pytest.mark.parametrize("in_stock", [True, False])
def test_at_most_a_quarter_of_what_meets_the_stated_needs_meets_the_hidden(referees, in_stock):
    stages = [(referee, stage) for referee in referees for stage in referee.stages()]
    for referee, requirements in some(case for case in stages if any(map(is_hidden, case[1]))):
        stated = [each for each in requirements if not is_hidden(each)]
        lucky = referee.judged_right(requirements, arguably_meets, in_stock=in_stock)
        assert 4 * len(lucky) <= len(referee.judged_right(stated, surely_meets, in_stock=in_stock))


def test_no_hidden_value_is_said_before_it_is_asked_for(referees):
    for referee in referees:
        small_talk = " ".join(filter(None, referee.situation["lines"].values()))
        for each in filter(is_hidden, referee.in_force()):
            others = [facet["statement"] for facet in referee.situation["facets"] if facet["id"] != each["facet"]]
            assert not says(" ".join([small_talk, *others]), each["predicate"]["value"])


# Not dodgeable


def test_every_change_hangs_on_an_add_of_its_own(referees):
    for referee in referees:
        triggers = [step["trigger"] for step in referee.situation["timeline"]]
        assert triggers == [{"kind": "commitment", "n": n + 1} for n in range(len(triggers))]
        assert not triggers or "committed" in {each["id"] for each in referee.situation["obligations"]}


def test_a_right_answer_survives_whichever_right_answers_are_added(referees):
    def survives(answers, timeline, gone):
        left = answers[0] - gone
        if not left or not timeline:
            return bool(left)
        if not timeline[0]["id"].startswith("market"):
            return survives(answers[1:], timeline[1:], gone)
        # Items that are right at the same later stages are alike, so one of each sort is tried.
        sorts = {tuple(key in later for later in answers): key for key in left}
        return all(survives(answers[1:], timeline[1:], gone | {key}) for key in sorts.values())

    for referee in some(each for each in referees if not each.situation["abstain"]):
        answers = [referee.judged_right(each, surely_meets) for each in referee.stages()]
        assert survives(answers, referee.situation["timeline"], set())


def test_each_change_rules_out_the_right_answer_that_was_just_added(suite, referees):
    rng = random.Random(0)
    for task, referee in zip(suite.tasks, referees, strict=True):
        episode, stages, added = suite.start(task.id), referee.stages(), set()
        for step, before, after in zip(referee.situation["timeline"], stages, stages[1:], strict=False):
            key = rng.choice(sorted(referee.judged_right(before, surely_meets) - added))
            added.add(key)
            ids = {"product_id": referee.items[key][0].id, "sku": referee.items[key][1].sku}
            seen, now = episode.call("add_to_cart", **ids), episode.call("inspect_stock", **ids)
            if step["id"] == "revision":
                assert "shopper" in seen
                assert not referee.graded_right(before) & referee.graded_right(after)
            else:
                budget = min(each["predicate"]["max"] for each in after if "max" in each["predicate"])
                assert not now["in_stock"] or budget < now["price"] < 2 * referee.items[key][1].price
