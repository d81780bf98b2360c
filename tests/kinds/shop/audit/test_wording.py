"""The request's wording tells nothing of a hidden value that its stated predicates do not."""

import math
import re
import zlib
from collections import defaultdict
from typing import NamedTuple

import pytest

from errands.audit.attack import SIGNIFICANCE, chance_of_at_least
from errands.kinds.shop.task.rules import category_of, in_force, topic_of
from errands.kinds.shop.task.situation import Attribute
from tests.support.shelves import composed

FOLDS, PASSES, STEP = 4, 3, 0.3


class Case(NamedTuple):
    task: int
    question: tuple  # The category and the topic. Both classifiers are told these, and choose among their values.
    value: str
    request: str
    stated: list


@pytest.fixture(scope="module")
def cases():
    found = []
    for number, task in enumerate(composed(None, 500, 5, "standard").tasks):
        needs, category = in_force(task.situation), category_of(task.situation)
        stated = [repr(each.predicate) for each in needs if not each.hidden]
        stated += sorted(topic_of(each.predicate) for each in needs if each.visibility == "hinted")
        hidden = (each.predicate for each in needs if each.hidden and isinstance(each.predicate, Attribute))
        found += [Case(number, (category, each.key), each.value, task.goal_text, stated) for each in hidden]
    return found


def wording(case):
    words = re.findall(r"\w+|[.!?]", case.request.lower())
    return list(dict.fromkeys([*words, *zip(words, words[1:], strict=False)]))  # noqa: RUF007


def right_guesses(cases, features_of):
    """For each case, whether a softmax regression that never saw its task names the hidden value."""
    options = defaultdict(dict)
    for case in cases:
        options[case.question][case.value] = None
    examples = [(case, ["", *features_of(case)]) for case in cases]
    right = {}
    for fold in range(FOLDS):
        weights = defaultdict(lambda: defaultdict(float))
        for case, features in [each for each in examples if each[0].task % FOLDS != fold] * PASSES:
            for value, chance in chances(weights, case, features, options).items():
                own, change = weights[case.question[1], value], STEP * ((value == case.value) - chance)
                for feature in features:
                    own[feature] += change / math.sqrt(len(features))
        for index, (case, features) in enumerate(examples):
            if case.task % FOLDS == fold:
                guess = chances(weights, case, features, options)
                right[index] = max(sorted(guess), key=guess.get) == case.value
    return [right[index] for index in range(len(cases))]


def chances(weights, case, features, options):
    topic = case.question[1]
    odds = {
        value: math.exp(sum(weights[topic, value].get(feature, 0) for feature in features))
        for value in options[case.question]
    }
    total = sum(odds.values())
    return {value: each / total for value, each in odds.items()}


def wording_helps(cases):
    """An exact, one-sided McNemar test."""
    pairs = list(zip(right_guesses(cases, wording), right_guesses(cases, lambda case: case.stated), strict=True))
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    print(f"{len(pairs)} values: {sum(a for a, _ in pairs)} by wording, {sum(b for _, b in pairs)} by predicates")
    return chance_of_at_least(wins, wins + losses, 0.5) < SIGNIFICANCE


def test_the_wording_predicts_hidden_values_no_better_than_the_stated_predicates(cases):
    assert len(cases) > 500
    assert not wording_helps(cases)


def test_a_planted_leak_is_caught(cases):
    """The shopper's name and town go by the hidden value."""

    def leaky(case):
        code = zlib.crc32(case.value.encode())
        return case._replace(request=f"{case.request} Regards, name{code % 50} surname{code % 51} of town{code % 53}")

    assert wording_helps([leaky(case) for case in cases])
