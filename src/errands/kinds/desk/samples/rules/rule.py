"""What every rule has."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from errands.kinds.desk.samples.papers.model import Paper

_MAX_NAMED, _MAX_QUOTED = 4, 60


class Finding(NamedTuple):
    holds: bool
    reason: str


class Rule(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="rule", tag=str.lower
):
    """Something that is true of good work. Its fields are plain data, and are sealed in the task."""

    def test(self, paper: Paper) -> Finding:
        raise NotImplementedError


def unless(faults: Iterable[str], complaint: str, praise: str) -> Finding:
    """It holds unless there are faults, the first few of which follow the complaint."""
    found = list(dict.fromkeys(faults))
    more = f" and {len(found) - _MAX_NAMED} more" if len(found) > _MAX_NAMED else ""
    return Finding(False, f"{complaint}: {'; '.join(found[:_MAX_NAMED])}{more}") if found else Finding(True, praise)


def quoted(text: str) -> str:
    return repr(text[:_MAX_QUOTED])
