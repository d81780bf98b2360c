"""Putting a request into a form that strict endpoints accept, and dropping the parameters that one rejects."""

import re
from collections.abc import Set
from functools import cache
from typing import NamedTuple

import msgspec

from errands.core.codec import JsonObject, decode, encode
from errands.core.data import load_data
from errands.core.tools import portable_schema
from errands.models.apis.chat import without
from errands.models.faults import Fault, says
from errands.models.lenient_json import json_copy
from errands.models.memo import Memo

_SYSTEM = ("system", "developer")
# An SDK's `model_dump` fills these with nulls, and several endpoints reject that.
_OPTIONAL = frozenset({"tool_calls", "function_call", "refusal", "audio", "annotations", "name"})
_MAX_REPAIRED = 20_000


class _Fillers(msgspec.Struct, frozen=True):
    no_user: str
    no_reply: str
    no_result: str
    image_moved: str
    stray_result: str


@cache
def _fillers() -> _Fillers:
    return load_data(__file__, "requests.toml", _Fillers)


def conform(request: JsonObject, memo: Memo) -> JsonObject:
    """The request as it is sent. Fields that are not known here stay as they are."""
    messages = memo.by_round(_conformed, request["messages"])
    if not any(message["role"] == "user" for message in messages):
        place = int(messages[0]["role"] == "system")
        messages = [*messages[:place], {"role": "user", "content": _fillers().no_user}, *messages[place:]]
    unsent = ("stream", "stream_options", *(() if "tools" in request else ("tool_choice", "parallel_tool_calls")))
    return {name: value for name, value in request.items() if name not in unsent} | {"messages": messages}


def _conformed(messages: list[JsonObject]) -> list[JsonObject]:
    return _images_to_user(_pair_results(_one_system([_tidy(message) for message in messages])))


def _tidy(message: JsonObject) -> JsonObject:
    tidy = {name: value for name, value in message.items() if value or name not in _OPTIONAL}
    content = tidy.get("content")
    if "tool_calls" in tidy:
        tidy["tool_calls"] = [_mend_call(call) for call in tidy["tool_calls"]]
    elif tidy["role"] == "assistant" and "function_call" not in tidy and _is_blank(content):
        tidy["content"] = _fillers().no_reply
    elif not isinstance(content, str) and not _are_parts(content):
        tidy["content"] = "" if content is None else encode(content).decode()
    return tidy


def _is_blank(content: object) -> bool:
    return not (content.strip() if isinstance(content, str) else content)


def _are_parts(content: object) -> bool:
    """A part's type names the field that holds it, which tells it from a tool's result that happens to be a list."""
    if not isinstance(content, list) or not content:
        return False
    return all(isinstance(part, dict) and str(part.get("type")) in part for part in content)


def _mend_call(call: JsonObject) -> JsonObject:
    """llama.cpp reads the arguments of every earlier call, and fails each request in which one is not JSON."""
    if "function" not in call:
        return call
    arguments = call["function"].get("arguments")
    if not isinstance(arguments, str):
        arguments = encode(arguments).decode()
    if not _is_object(arguments):
        arguments = _repaired(arguments)
    return {**call, "type": "function", "function": {**call["function"], "arguments": arguments}}


def _is_object(text: str) -> bool:
    try:
        return isinstance(decode(text), dict)
    except (msgspec.DecodeError, RecursionError):
        return False


def _repaired(text: str) -> str:
    import json_repair

    try:
        value = json_copy(json_repair.loads(text[:_MAX_REPAIRED]))
    except (ValueError, RecursionError):
        value = None
    return encode(value).decode() if isinstance(value, dict) else "{}"


def _one_system(messages: list[JsonObject]) -> list[JsonObject]:
    """Opening system messages become one. A later one keeps its place, as a user message."""
    count = next((index for index, message in enumerate(messages) if message["role"] not in _SYSTEM), len(messages))
    rest = [{**message, "role": "user"} if message["role"] in _SYSTEM else message for message in messages[count:]]
    if not count:
        return rest
    contents = [message["content"] for message in messages[:count]]
    if all(isinstance(content, str) for content in contents):
        return [{**messages[0], "role": "system", "content": "\n\n".join(contents)}, *rest]
    return [{**messages[0], "role": "system", "content": [p for content in contents for p in _parts(content)]}, *rest]


def _pair_results(messages: list[JsonObject]) -> list[JsonObject]:
    """Each call is followed at once by its result, and there is no result without a call."""
    paired: list[JsonObject] = []
    waiting: list[tuple[object, int]] = []  # The last assistant message's unanswered calls, and their places.
    for message in messages:
        if message["role"] == "tool":
            slot = next((slot for slot in waiting if slot[0] == message.get("tool_call_id")), None)
            if slot:
                waiting.remove(slot)
                paired[slot[1]] = message
            else:
                paired.append({"role": "user", "content": _parts(_fillers().stray_result) + _parts(message["content"])})
            continue
        paired.append(message)
        if message["role"] == "assistant":
            ids = [call.get("id") for call in message.get("tool_calls", ())]
            waiting = [(call_id, place) for place, call_id in enumerate(ids, len(paired))]
            paired += [{"role": "tool", "tool_call_id": call_id, "content": _fillers().no_result} for call_id in ids]
    return paired


def _images_to_user(messages: list[JsonObject]) -> list[JsonObject]:
    moved: list[JsonObject] = []
    images: list[JsonObject] = []
    for message in messages:
        if images and message["role"] != "tool":
            moved.append({"role": "user", "content": images})
            images = []
        content = message.get("content")
        if message["role"] != "user" and isinstance(content, list) and any(map(_is_image, content)):
            images += filter(_is_image, content)
            rest = [part for part in content if not _is_image(part)]
            message = {**message, "content": rest or _fillers().image_moved}
        moved.append(message)
    return [*moved, {"role": "user", "content": images}] if images else moved


def _is_image(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") == "image_url"


def _parts(content: str | list[JsonObject]) -> list[JsonObject]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def with_portable_tools(body: JsonObject, memo: Memo) -> JsonObject:
    """A request in any API, with no list of types in its tools' schemas."""
    return body | {"tools": memo.each(_portable, body["tools"])} if isinstance(body.get("tools"), list) else body


def _portable(tool: JsonObject) -> JsonObject:
    if b'"type":[' not in encode(tool):
        return tool
    if isinstance(function := tool.get("function"), dict):
        return tool | {"function": _portable(function)}
    if isinstance(inner := tool.get("tools"), list):
        return tool | {"tools": [_portable(each) for each in inner]}
    return tool | {name: portable_schema(tool[name]) for name in ("parameters", "input_schema") if name in tool}


_ESSENTIAL = {"model", "messages", "input", "system", "instructions", "tools"}
_ESSENTIAL |= {"role", "content", "tool_calls", "tool_call_id"}
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_LIMITS = (*_OTHER_NAME, "max_output_tokens")
_COUNTS_THE_REPLY = re.compile(
    r"max_?(completion|output|new)?_?tokens|\d+ (in|for) the (completion|output)|(completion|output) tokens",
    re.IGNORECASE,
)
# Anthropic's "max_tokens: 32000 > 8192" and "context limit: 190000 + 32000 > 200000".
_OVER_THE_LIMIT = re.compile(r"max_tokens.{0,30}?: (?:(\d{1,9}) \+ )?\d+ > (\d{1,9})")
_LEAST_LIMIT = 1024
_IN_THE_CONVERSATION = re.compile(r"\binput\[\d|\bmessages\.\d+\.content\.")


class Change(NamedTuple):
    """Drop, rename or lower a parameter, or drop a field from every message."""

    name: str
    value: bytes | None  # Tied to one value, so that one agent's `temperature=99` does not take another's 0.2 away.
    new_name: str | None = None
    new_value: int | None = None

    def apply(self, request: JsonObject, memo: Memo) -> JsonObject:
        if self.value is None:
            return {**request, "messages": memo.each(self._dropped, request["messages"])}
        if self.name not in request or encode(request[self.name]) != self.value:
            return request
        if self.new_value:
            return request | {self.name: self.new_value}
        return without(request, self.name) | ({self.new_name: request[self.name]} if self.new_name else {})

    def _dropped(self, message: JsonObject) -> JsonObject:
        return without(message, self.name)

    def __str__(self) -> str:
        if self.new_value:
            return f"with {self.new_value} for {self.name}"
        return f"with {self.new_name} for {self.name}" if self.new_name else f"without {self.name}"


def find_change(request: JsonObject, fault: Fault, made: list[Change], kept: Set[str] = frozenset()) -> Change | None:
    """The change that the fault asks for, after those already `made`. The parameters in `kept` are never dropped."""
    if "max_tokens" in kept and "max_tokens" in request and (over := _OVER_THE_LIMIT.search(fault.text)):
        room = int(over[2]) - int(over[1] or 0)
        return Change("max_tokens", encode(request["max_tokens"]), None, room) if room >= _LEAST_LIMIT else None
    if fault.kind == "overflow" and _COUNTS_THE_REPLY.search(fault.text):
        # The room kept for the reply counts against the context, and may be all that does not fit.
        return _without_limit(request, kept)
    if fault.kind != "request":
        return None
    in_messages = {field for message in request.get("messages", ()) for field in message}
    is_of_a_turn = fault.parameter == "input" or _IN_THE_CONVERSATION.search(f"{fault.parameter} {fault.text}")
    renamable = set() if any(change.new_name for change in made) else _OTHER_NAME.keys() & request.keys()
    if says("other_name", fault.text) and (name := named_in(fault, renamable & kept)):
        return Change(name, encode(request[name]), _OTHER_NAME[name])
    name = named_in(fault, (in_messages if is_of_a_turn else {*request, *in_messages}) - _ESSENTIAL - _with_twins(kept))
    if name is None:
        # The limit may be called too large under another name than the one that it was sent by.
        return _without_limit(request, kept) if _COUNTS_THE_REPLY.search(f"{fault.parameter} {fault.text}") else None
    if name not in request:
        return Change(name, None)
    return Change(name, encode(request[name]), _OTHER_NAME[name] if name in renamable else None)


def named_in(fault: Fault, names: Set[str]) -> str | None:
    """Which of these parameters the fault blames."""
    blamed = (fault.parameter or "").partition(".")[0]
    return blamed if blamed in names else _first_named(names, fault.text)


def _with_twins(names: Set[str]) -> Set[str]:
    return names | {_OTHER_NAME.get(name, name) for name in names}


def _without_limit(request: JsonObject, kept: Set[str]) -> Change | None:
    limits = (name for name in _LIMITS if name in request and name not in _with_twins(kept))
    return next((Change(name, encode(request[name])) for name in limits), None)


def _first_named(names: Set[str], text: str) -> str | None:
    places = {name: found.start() for name in names if (found := re.search(_mention(name), text))}
    return min(places, key=places.__getitem__, default=None)


def _mention(name: str) -> str:
    """`user`, `stop` and `name` are also plain words, so a short name counts only where it is marked as one."""
    if len(name) > 4:
        return rf"\b{re.escape(name)}\b"
    return rf"""(?:['"`]|(?:parameter|argument|supplied):? ){re.escape(name)}\b|\b{re.escape(name)}: Extra"""
