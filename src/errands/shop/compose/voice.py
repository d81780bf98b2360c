"""The shopper's way with words, for one task."""

import random
from functools import cache

from errands.core.data import load_data
from errands.shop.compose.naming import Name
from errands.shop.task.rules import money, topic_of
from errands.shop.task.situation import Attribute, Brand, Budget


@cache
def _phrasings() -> dict[str, list[str]]:
    return load_data(__file__, "phrasing.toml", dict[str, list[str]])


class Voice:
    def __init__(self, name: Name, rng: random.Random) -> None:
        self._name = name
        self._rng = rng

    def say(self, line: str, topic: str = "{topic}", **slots: str) -> str:
        """One phrasing of a line. A topic such as "size" may have phrasings of its own."""
        phrasings = _phrasings()
        template = self._rng.choice(phrasings.get(f"{line}-{topic}") or phrasings[line])
        return template.format(topic=topic, it=self._name.pronoun, **slots)

    def need(self, predicate: Attribute | Brand | Budget) -> str:
        """A sentence that states a requirement."""
        if isinstance(predicate, Budget):
            return self.say("budget", value=money(predicate.max, predicate.currency))
        return self.say("need", topic_of(predicate), value=predicate.value)
