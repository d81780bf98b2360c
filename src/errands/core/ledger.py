"""The ledger: an episode's append-only record, one entry for each tool call."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Generic, TypeAlias, TypeVar

import msgspec

from errands.core.calls import Call
from errands.core.codec import JsonObject, decode

E = TypeVar("E")
CLOSING = "closing"  # The name of a last entry that is no call of the agent's: it says what was left behind.


class Entry(msgspec.Struct, Generic[E], frozen=True, omit_defaults=True):
    """One call, what the agent saw, and what happened behind the scenes."""

    step: int  # Counts calls from 1.
    group: int  # Calls sent together share a group: the agent saw none of their results before sending the rest.
    name: str
    args: JsonObject
    observation: msgspec.Raw  # Kept as JSON text, so nothing that an agent does to its copy changes the record.
    events: tuple[E, ...] = ()  # Typed by the kind of errand, and never shown to the agent.
    fault: str | None = None  # Why the arguments could not be read, if they could not.

    def observed(self) -> JsonObject:
        """A fresh copy of the observation."""
        observation: JsonObject = decode(self.observation)
        return observation


Ledger: TypeAlias = Sequence[Entry[Any]]


def call_groups(ledger: Ledger) -> Iterator[list[Call]]:
    """The calls of a ledger, grouped as they were sent."""
    for _, entries in groupby(ledger, key=lambda entry: entry.group):
        yield [Call(entry.name, entry.args, entry.fault) for entry in entries]
