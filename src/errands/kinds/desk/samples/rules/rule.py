"""The base class of the rules, and their result."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from errands.kinds.desk.samples.content.model import FileContent

_MAX_NAMED, _MAX_QUOTED = 4, 60


class RuleResult(NamedTuple):
    holds: bool
    reason: str


class FileRule(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="rule", tag=str.lower
):
    """Something that is true of good work. Its fields are plain data, and are sealed in the task."""

    def test(self, content: FileContent) -> RuleResult:
        raise NotImplementedError


def unless(faults: Iterable[str], complaint: str, praise: str) -> RuleResult:
    """A result that holds if there is no fault. Otherwise its reason is the complaint and the first few faults."""
    found = list(dict.fromkeys(faults))
    more = f" and {len(found) - _MAX_NAMED} more" if len(found) > _MAX_NAMED else ""
    return (
        RuleResult(False, f"{complaint}: {'; '.join(found[:_MAX_NAMED])}{more}") if found else RuleResult(True, praise)
    )


def quoted(text: str) -> str:
    return repr(text[:_MAX_QUOTED])
