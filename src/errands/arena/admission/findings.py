"""What admission has to say about a file, and the decision that follows from it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from errands.core.data import load_data
from errands.core.text import defused

Decision: TypeAlias = Literal["accept", "review", "reject"]

_SHOWN_PER_RULE = 10
_QUOTED_CHARACTERS = 100


class AdmissionRule(msgspec.Struct, frozen=True):
    decision: Literal["review", "reject"]
    message: str  # `{}` stands for what was found.


RULES = load_data(__file__, "rules.toml", dict[str, AdmissionRule])


class Hit(NamedTuple):
    """A broken rule, before it is put into words."""

    rule: str
    line: int
    what: str = ""


class AdmissionFinding(msgspec.Struct, frozen=True):
    rule: str
    line: int  # From 1. What concerns the whole file is put on its first line.
    message: str

    @property
    def rejects(self) -> bool:
        """If not, it only calls for a review."""
        return self.rule in RULES and RULES[self.rule].decision == "reject"


class Admission(msgspec.Struct, frozen=True):
    decision: Decision
    findings: tuple[AdmissionFinding, ...]


def decide(hits: Iterable[Hit]) -> Admission:
    """The gravest finding decides. A rule is reported once a line, and only on its first few lines."""
    first_on_line: dict[tuple[int, str], Hit] = {}
    for hit in hits:
        first_on_line.setdefault((hit.line, hit.rule), hit)
    findings = []
    counts: Counter[str] = Counter()
    for _, hit in sorted(first_on_line.items()):
        counts[hit.rule] += 1
        if counts[hit.rule] <= _SHOWN_PER_RULE:
            findings.append(
                AdmissionFinding(hit.rule, hit.line, RULES[hit.rule].message.replace("{}", _quoted(hit.what)))
            )
    decisions = {RULES[rule].decision for rule in counts}
    return Admission("reject" if "reject" in decisions else "review" if decisions else "accept", tuple(findings))


def _quoted(text: str) -> str:
    return defused(text[:_QUOTED_CHARACTERS]) + ("..." if len(text) > _QUOTED_CHARACTERS else "")
