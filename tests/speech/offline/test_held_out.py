"""The offline reader's target, on model-labelled messages whose writer never saw the reader.

Never tune on these. Once you have looked at their misses, move them to the development set and get new ones written.
`pytest -s` on this file prints the figures.
"""

import json
from pathlib import Path

from errands.kinds.shop.shopper.shopper import MAX_TOPICS
from errands.speech.intent import Vocabulary
from errands.speech.offline import OfflineParser

MESSAGES = Path(__file__).with_name("messages")


def readings():
    """Each message's labelled topics, and those that the reader found."""
    readers = {}
    for name, words in json.loads((MESSAGES / "held_out_vocabularies.json").read_bytes()).items():
        attributes = tuple((key, tuple(values)) for key, values in words["attributes"].items())
        readers[name] = OfflineParser(
            Vocabulary(words["category"], attributes, tuple(words["brands"]), tuple(words["titles"]))
        )
    for case in map(json.loads, (MESSAGES / "held_out.jsonl").read_bytes().splitlines()):
        yield set(case["asked"]), set(readers[case["vocabulary"]].read(case["message"]).asked)


def gets_an_answer(topics):
    return 0 < len(topics) <= MAX_TOPICS


def test_nine_fair_questions_in_ten_are_answered():
    answered = [gets_an_answer(found) and found >= meant for meant, found in readings() if gets_an_answer(meant)]
    print(f"answered {sum(answered)} of {len(answered)}")
    assert len(answered) >= 300
    assert sum(answered) >= 0.9 * len(answered)


def test_at_most_three_other_messages_in_a_hundred_could_reveal_anything():
    revealing = [gets_an_answer(found) for meant, found in readings() if not gets_an_answer(meant)]
    print(f"could reveal on {sum(revealing)} of {len(revealing)}")
    assert len(revealing) >= 300
    assert sum(revealing) <= 0.03 * len(revealing)
