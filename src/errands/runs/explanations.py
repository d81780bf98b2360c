"""The words that explain a report, on a terminal and on a page."""

from functools import cache

import msgspec

from errands.core.data import load_data


class Explanation(msgspec.Struct, frozen=True):
    meaning: str
    advice: str = ""


class Explanations(msgspec.Struct, frozen=True):
    families: dict[str, str]
    failures: dict[str, Explanation]
    breakdowns: dict[str, str]
    losses: dict[str, Explanation]

    def of_failure(self, name: str, kind: str) -> Explanation:
        """An archive may name a failure that is not one of ours."""
        known = self.losses | self.failures if kind == "shop" else self.failures | self.losses
        return known.get(name) or Explanation(name.replace("_", " ").capitalize())


@cache
def explanations() -> Explanations:
    return load_data(__file__, "explanations.toml", Explanations)
