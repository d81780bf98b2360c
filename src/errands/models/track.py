"""The inference track: an episode's append-only record, with one entry for each model call.

The requests of a conversation repeat one another, so each list in a request is stored as pieces. A piece is either
something new, or a pointer into an earlier list, which it names by position.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import msgspec

from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.models.errors import Failure
from errands.models.memo import Memo, shared_start
from errands.models.replies import reasoning_of
from errands.models.usage import Usage

_SPLICE_SOURCES = 8  # How many lists back to look for an earlier form of a message.
_LEAST_SHARED = 200  # Characters, below which a splice saves too little.


class New(msgspec.Struct, frozen=True, tag="new"):
    value: JsonObject


class Copy(msgspec.Struct, frozen=True, tag="copy"):
    """The items `[start:stop]` of an earlier list."""

    source: int
    start: int
    stop: int


class Splice(msgspec.Struct, frozen=True, tag="splice"):
    """A message whose content lacks the `head` first and `tail` last characters, which an earlier message has.

    Some agents keep their whole history inside one message, which then grows with every call.
    """

    source: int
    position: int
    head: int
    tail: int
    value: JsonObject


Piece: TypeAlias = New | Copy | Splice


def _number_of(numbers: dict[bytes, int], item: JsonObject) -> int:
    """Equal items get the very same object."""
    return numbers.setdefault(encode(item), len(numbers))


class Packer:
    """Turns each list into pieces, given all the lists before it."""

    def __init__(self) -> None:
        self._id = partial(_number_of, {})  # A method in the memo would keep the packer alive, in a cycle.
        self._memo = Memo()
        self._lists: list[list[int]] = []  # One that the next begins with is never pointed at again, and is emptied.
        # Of a repeated item the first place wins, since the longest run follows it.
        self._in_last: dict[int, int] = {}  # Each item's place in the last list.
        self._seen_before: dict[int, tuple[int, int]] = {}  # For the others, the last list that had it too.
        self._recent: list[Sequence[JsonObject]] = []

    def pack(self, items: Sequence[JsonObject], also: Sequence[JsonObject] = ()) -> tuple[Piece, ...]:
        """The pieces for `items`. Later lists can point at `also`, stored elsewhere, as if it came next."""
        ids = [*self._memo.each(self._id, items), *map(self._id, also)]
        pieces: list[Piece] = []
        position = 0
        while position < len(items):
            copy = self._copy(ids, position, len(items))
            pieces.append(copy or self._splice(items[position], position) or New(items[position]))
            position += copy.stop - copy.start if copy else 1
        self._add(ids)
        self._recent = [[*items, *also], *self._recent[: _SPLICE_SOURCES - 1]]
        return tuple(pieces)

    def _add(self, ids: list[int]) -> None:
        last = self._lists[-1] if self._lists else []
        if ids[: (known := len(last))] == last:
            last.clear()
        else:
            self._seen_before |= {each: (len(self._lists) - 1, place) for each, place in self._in_last.items()}
            self._in_last, known = {}, 0
        for place, each in enumerate(ids[known:], known):
            self._in_last.setdefault(each, place)
        self._lists.append(ids)

    def _copy(self, ids: list[int], position: int, end: int) -> Copy | None:
        if (first := ids[position]) in self._in_last:
            source, start = len(self._lists) - 1, self._in_last[first]
        elif first in self._seen_before:
            source, start = self._seen_before[first]
        else:
            return None
        return Copy(source, start, start + shared_start(ids[position:end], self._lists[source][start:]))

    def _splice(self, item: JsonObject, position: int) -> Splice | None:
        text = item.get("content")
        if not isinstance(text, str) or len(text) < _LEAST_SHARED:
            return None
        shared = {
            len(self._lists) - age: _shared_ends(text, earlier)
            for age, items in enumerate(self._recent, 1)
            if position < len(items) and isinstance(earlier := items[position].get("content"), str)
        }
        source = max(shared, key=lambda source: sum(shared[source]), default=None)
        if source is None or sum(shared[source]) < _LEAST_SHARED:
            return None
        head, tail = shared[source]
        return Splice(source, position, head, tail, {**item, "content": text[head : len(text) - tail]})


def unpack(pieces: Sequence[Piece], earlier: Sequence[Sequence[JsonObject]]) -> list[JsonObject]:
    """The list that the pieces stand for. Raises LookupError if one points at nothing."""
    items: list[JsonObject] = []
    for piece in pieces:
        if isinstance(piece, New):
            items.append(piece.value)
        elif isinstance(piece, Copy):
            items += (earlier[piece.source][place] for place in range(piece.start, piece.stop))
        else:
            old = str(earlier[piece.source][piece.position]["content"])
            text = f"{old[: piece.head]}{piece.value['content']}{old[len(old) - piece.tail :]}"
            items.append({**piece.value, "content": text})
    return items


def _shared_ends(text: str, other: str) -> tuple[int, int]:
    """How many characters two texts share at the start, and how many more at the end."""
    most = min(len(text), len(other))
    head = bisect_left(range(1, most + 1), True, key=lambda count: not text.startswith(other[:count]))
    tail = bisect_left(range(1, most - head + 1), True, key=lambda count: not text.endswith(other[-count:]))
    return head, tail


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
