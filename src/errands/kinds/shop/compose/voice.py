"""Putting a task's requirements into the shopper's words, with phrasings drawn from `phrasing.toml`."""

import random
from collections.abc import Mapping
from functools import cache

from errands.catalog.flags import flag_of
from errands.catalog.naming import Name, with_article
from errands.core.data import load_data
from errands.kinds.shop.compose.wishes import in_everyday_words, is_personal
from errands.kinds.shop.task.rules import money, topic_of
from errands.kinds.shop.task.situation import Attribute, Brand, Budget

_NEVER_AT_LEAST = ("size", "material")
_TOPIC_SLOTS = frozenset({"topic", "first", "second", "wins", "loses"})


@cache
def phrasings() -> dict[str, list[str]]:
    """Every way to put each line."""
    return load_data(__file__, "phrasing.toml", dict[str, list[str]])


class Voice:
    def __init__(self, name: Name, labels: Mapping[str, str], rng: random.Random) -> None:
        self._name = name
        self._labels = labels
        self._rng = rng

    def say(self, line: str, topic: str = "{topic}", **slots: str) -> str:
        """One phrasing of a line. A topic such as "size" may have phrasings of its own."""
        template = self._rng.choice(phrasings().get(f"{line}-{topic}") or phrasings()[line])
        slots["topic"] = topic
        spoken = {slot: self._labels.get(text, text) if slot in _TOPIC_SLOTS else text for slot, text in slots.items()}
        return template.format(it=self._name.pronoun, **spoken).replace("..", ".")  # "Dalman Supply Co."

    def need(self, predicate: Attribute | Brand | Budget) -> str:
        """A sentence that states a requirement."""
        if isinstance(predicate, Budget):
            return self.say("budget", value=money(predicate.max, predicate.currency))
        topic = topic_of(predicate)
        if isinstance(predicate, Brand):
            return self.say("need", topic, value=predicate.value)
        if predicate.comparison != "equals":
            return self.say(predicate.comparison, topic, value=predicate.value)
        if flag := flag_of(topic, predicate.value):
            words = self._labels.get(flag.words, flag.words)
            line = "feature" if flag.form == "thing" else flag.form
            return self.say(f"flag-{line}", value=with_article(words) if flag.form == "thing" else words)
        if is_personal(topic):
            return self.say("personal", value=predicate.value)
        # Whoever asks for a 4 mm mat might take 6 mm, unless they say otherwise.
        is_figure = predicate.value[0].isdigit() and ":" not in predicate.value and topic not in _NEVER_AT_LEAST
        return self.say("figure" if is_figure else "need", topic, value=in_everyday_words(predicate.value))
