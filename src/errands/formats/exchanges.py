"""Model calls as conversations, in which each message is told once and whole.

A run stores its inference track as pieces of earlier requests. Other formats want messages, and so does the scrubber:
a key may lie across two pieces.
"""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject
from errands.formats.foreign import fields_of, items_of
from errands.models.track import Copy, Inference, New, Piece, Track, rebuild_requests
from errands.models.usage import Usage

AGENT = "agent"


class Exchange(msgspec.Struct, frozen=True, kw_only=True):
    """One model call. With no reply and no failure, it only holds the messages that ended a conversation."""

    call: Inference  # With no messages and no tools.
    follows: int | None = None  # The earlier exchange whose request and reply this request begins with.
    sent: list[JsonObject]  # The rest of the request's messages.
    tools: list[JsonObject] | None = None  # None if they are those of the exchange before.


def exchanges_of(track: Track, only: str | None = None) -> Iterator[Exchange]:
    """`only` keeps the calls of one role."""
    answered: dict[str, tuple[int, list[JsonObject]]] = {}  # By reply: its exchange, and the request that it answered.
    offered: list[JsonObject] = []
    calls = (each for each in zip(track, rebuild_requests(track), strict=True) if only in (None, each[0].role))
    for number, (record, request) in enumerate(calls):
        messages, tools = request.pop("messages"), request.pop("tools", [])
        del request["model"]
        last = next((at for at in reversed(range(len(messages))) if messages[at].get("role") == "assistant"), None)
        earlier = answered.get(_gist(messages[last])) if last is not None else None
        goes_on = earlier is not None and earlier[1] == messages[:last]
        yield Exchange(
            call=replace(record, messages=(), tools=(), options=(New(request),) if request else ()),
            follows=earlier[0] if earlier and goes_on else None,
            sent=messages[len(earlier[1]) + 1 :] if earlier and goes_on else messages,
            tools=None if tools == offered else tools,
        )
        offered = tools
        if record.reply:
            answered[_gist(record.reply)] = number, messages


def track_of(exchanges: Iterable[Exchange]) -> tuple[Inference, ...]:
    track: list[Inference] = []
    lengths: list[int] = []
    offered = 0
    for each in exchanges:
        before = 0 if each.follows is None else lengths[each.follows]
        start: list[Piece] = [] if each.follows is None else [Copy(each.follows, 0, before)]
        tools: Sequence[Piece] = [Copy(len(track) - 1, 0, offered)] if offered else []
        if each.tools is not None:
            tools, offered = [New(tool) for tool in each.tools], len(each.tools)
        track.append(replace(each.call, messages=(*start, *map(New, each.sent)), tools=tuple(tools)))
        lengths.append(before + len(each.sent) + bool(each.call.reply))
    return tuple(track)


def exchanges_in(conversations: Iterable[Iterable[JsonObject]], model: str, started: float) -> list[Exchange]:
    """Those of bare conversations, which say nothing of tokens or time."""
    exchanges: list[Exchange] = []
    for messages in conversations:
        follows, sent = None, list[JsonObject]()
        for message in messages:
            if message.get("role") != "assistant":
                sent.append(message)
                continue
            exchanges.append(Exchange(call=bare_call(model, started, message), follows=follows, sent=sent))
            follows, sent = len(exchanges) - 1, []
        if sent:
            exchanges.append(Exchange(call=bare_call(model, started), follows=follows, sent=sent))
    return exchanges


def bare_call(model: str, started: float, reply: JsonObject | None = None) -> Inference:
    return Inference(role=AGENT, model=model, messages=(), reply=reply, usage=Usage(), started=started, seconds=0.0)


def calls_in(message: JsonObject) -> list[JsonObject]:
    return [call for call in items_of(message.get("tool_calls")) if isinstance(call, dict)]


def _gist(reply: JsonObject) -> str:
    """What stays of a reply when an agent sends it back in a form of its own."""
    calls = [(call.get("id"), fields_of(call.get("function")).get("name")) for call in calls_in(reply)]
    return repr((reply.get("content") or "", calls))
