"""The words that explain a kind's results to somebody who has read nothing else."""

import msgspec


class Explanation(msgspec.Struct, frozen=True):
    """What a failure means, and what to do about it."""

    meaning: str
    advice: str = ""
    is_mild: bool = False  # The episode passed, and lost only part of its reward.


_COMMON = {
    "did_not_finish": Explanation("It did not finish", "End every episode within the budget of calls."),
    "failed_check": Explanation("It failed a check", "The reason beside each failed check says what went wrong."),
    "infrastructure": Explanation("A fault outside the agent left it unscored"),
}


class Wording(msgspec.Struct, frozen=True, kw_only=True):
    """All of it may be left out."""

    families: dict[str, str] = {}  # What each is mainly about.
    failures: dict[str, Explanation] = {}
    checks: dict[str, str] = {}  # What holds when each passes.
    twins: dict[str, str] = {}  # Checks that are only another name for the one given.
    passed: str = ""  # The heading of an episode that passed.
    reward: str = "A reward of 1 counts as a pass."
    score_label: str = "Reward"
    unchecked: str = "nothing to check"  # Why a check that is false may not count as failed.

    def failure(self, name: str) -> Explanation:
        """An archive may name a failure that is not one of ours."""
        return self.failures.get(name) or _COMMON.get(name) or Explanation(name.replace("_", " ").capitalize())

    def check(self, name: str) -> str:
        """`obligation:noticed:market:0` means what `obligation:noticed` does. It is empty for an unknown check."""
        parts = name.split(":")
        stems = (":".join(parts[:length]) for length in range(len(parts), 0, -1))
        return next((self.checks[stem] for stem in stems if stem in self.checks), "")
