"""Chat Completions, which needs no translation, and the parts that the other translations are built from."""

import time
import uuid
from collections.abc import Iterable, Iterator

from errands.core.codec import JsonObject, encode
from errands.models.memo import Memo

# A reply from another API has the order of its parts in one of these fields. Reasoning is there whole, with its
# signature. Text and calls are only marked, since the reply holds them, and an agent may shorten them there.
RESPONSES_LAYOUT, MESSAGES_LAYOUT = LAYOUTS = ("responses_output", "messages_content")
# In a request that was read from another API: the parameters that have no name here. They are only recorded.
UNTRANSLATED = "api_options"
_OF_THE_SESSION = ("stream", "stream_options", "metadata", "client_metadata", "prompt_cache_key")


def write_options(options: JsonObject) -> JsonObject:
    return options


def write_request(request: JsonObject, memo: Memo) -> JsonObject:
    return {**request, "messages": memo.each(without_layouts, request["messages"])}


def read_response(body: JsonObject) -> JsonObject:
    if not isinstance(body["choices"][0]["message"], dict):
        raise TypeError("no message")
    return body


def read_request(body: JsonObject) -> JsonObject:
    return body


def write_response(response: JsonObject, asked: JsonObject) -> JsonObject:
    required = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": asked["model"]}
    return required | response | {"object": "chat.completion"}


def stream(body: JsonObject, asked: JsonObject) -> Iterator[bytes]:
    yield from (b"data: %s\n\n" % encode(chunk) for chunk in _chunks(body, asked))
    yield b"data: [DONE]\n\n"


def _chunks(response: JsonObject, request: JsonObject) -> Iterator[JsonObject]:
    frame = {name: response[name] for name in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    for choice in response["choices"]:
        delta = dict(choice["message"])
        if "tool_calls" in delta:
            delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(delta["tool_calls"])]
        # Clients take the first chunk as the message's frame, and some would count what else it held twice.
        steps = [
            {"delta": {"role": delta.pop("role")}, "finish_reason": None},
            {"delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None},
            {"delta": {}, "finish_reason": choice["finish_reason"]},
        ]
        yield from ({**frame, "choices": [{"index": choice["index"], **step}]} for step in steps)
    options = request.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield {**frame, "choices": [], "usage": response.get("usage")}


def without_layouts(message: JsonObject) -> JsonObject:
    return message if message.keys().isdisjoint(LAYOUTS) else without(message, *LAYOUTS)


def in_order(message: JsonObject, layout: Iterable[JsonObject]) -> Iterator[tuple[JsonObject, str | JsonObject | None]]:
    """An assistant message's parts, each with its text or tool call. A part that the layout lacks is empty."""
    text, calls = text_of(message.get("content")), list(message.get("tool_calls") or ())
    parts = [part for part in layout if isinstance(part, dict)]
    texts_left = sum("characters" in part for part in parts)
    for part in parts:
        if "characters" in part:
            texts_left -= 1
            length = part["characters"] if texts_left else len(text)
            if text[:length]:
                yield without(part, "characters"), text[:length]
            text = text[length:]
        elif "tool_call" not in part:
            yield part, None
        elif call := next((call for call in calls if call.get("id") == part["tool_call"]), None):
            calls.remove(call)
            yield without(part, "tool_call"), call
    if text:
        yield {}, text
    yield from (({}, call) for call in calls)


def completion(body: JsonObject, reply: JsonObject, finish_reason: str, usage: JsonObject | None) -> JsonObject:
    """A response with one reply, whose empty fields are left out."""
    message = {"role": "assistant", "content": None} | {name: value for name, value in reply.items() if value}
    reason = "tool_calls" if finish_reason == "stop" and "tool_calls" in message else finish_reason
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return picked(body, "id", "model") | {"choices": [choice], "usage": usage}


def function_call(call_id: str, name: str, arguments: str) -> JsonObject:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


def simplest(parts: list[JsonObject]) -> str | list[JsonObject]:
    """Content that is all text is one string, which every server takes."""
    return "\n\n".join(part["text"] for part in parts) if all(part["type"] == "text" for part in parts) else parts


def untranslated(body: JsonObject, *translated: str) -> JsonObject:
    rest = {name: value for name, value in without(body, *translated, *_OF_THE_SESSION).items() if value is not None}
    return {UNTRANSLATED: rest} if rest else {}


def count(usage: object, *path: str) -> int:
    """A number of tokens, or 0 if there is none at this path."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else 0


def merged(fields: JsonObject, more: JsonObject) -> JsonObject:
    """`more` wins. Two objects of one name are joined, such as two parts of `reasoning`."""
    both = (name for name in more if isinstance(more[name], dict) and isinstance(fields.get(name), dict))
    return fields | more | {name: fields[name] | more[name] for name in both}


def picked(fields: JsonObject, *names: str) -> JsonObject:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def without(fields: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in fields.items() if name not in names}


def named_event(event: JsonObject) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (event["type"].encode(), encode(event))


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex
