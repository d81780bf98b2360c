"""The inference track: an episode's append-only record, one entry for each model call."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.models.errors import Failure
from errands.models.pieces import Piece, unpack
from errands.models.replies import reasoning_of
from errands.models.usage import Usage


class Inference(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One call, with the request as its caller made it. Pieces point at earlier records by their place in the track."""

    role: str  # Who called: "agent", "shopper" and so on.
    model: str
    messages: tuple[Piece, ...]  # Later records see these followed by the reply.
    tools: tuple[Piece, ...] = ()
    options: tuple[Piece, ...] = ()  # The rest of the request, as one item.
    reply: JsonObject | None = None
    other_replies: tuple[JsonObject, ...] = ()  # If the request asked for several.
    finish_reason: str | None = None
    usage: Usage
    started: float  # Seconds since 1970.
    seconds: float
    retries: tuple[str, ...] = ()  # Why each further attempt was made, and what was changed for it.
    failure: Failure | None = None

    @property
    def reasoning(self) -> str | None:
        return reasoning_of(self.reply) if self.reply else None


Track: TypeAlias = Sequence[Inference]


def total_usage(track: Iterable[Inference]) -> Usage:
    return sum((record.usage for record in track), Usage())


def rebuild_requests(track: Iterable[Inference]) -> Iterator[JsonObject]:
    """The whole request of each record. They share their messages, so copy one before changing it."""
    conversations: list[list[JsonObject]] = []
    tools: list[list[JsonObject]] = []
    options: list[list[JsonObject]] = []
    for number, record in enumerate(track, 1):
        try:
            messages = unpack(record.messages, conversations)
            tools.append(unpack(record.tools, tools))
            options.append(unpack(record.options, options))
        except LookupError:
            raise InputError(
                f"call {number} of an inference track points at a call that is not there; restore the run from a copy"
            ) from None
        conversations.append([*messages, record.reply] if record.reply else messages[:])
        offered = {"tools": tools[-1]} if tools[-1] else {}
        yield {"model": record.model, "messages": messages, **offered, **(options[-1][0] if options[-1] else {})}
