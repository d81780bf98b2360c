"""Anthropic's Messages API, to and from the form of Chat Completions."""

import re
from collections.abc import Iterable, Iterator

from errands.core.codec import JsonObject, encode
from errands.models.apis.chat import (
    MESSAGES_LAYOUT,
    completion,
    count,
    function_call,
    in_order,
    merged,
    named_event,
    new_id,
    picked,
    simplest,
    text_of,
    untranslated,
    without,
)
from errands.models.lenient_json import read_json
from errands.models.memo import Memo

VERSION = "2023-06-01"
_MAX_TOKENS = 32_000  # The API needs a limit, and thinking counts against it. A model with a lower one says so.
_SAME_NAME = ("model", "max_tokens", "temperature", "top_p")
_TOOL_CHOICES = {"auto": "auto", "required": "any", "none": "none"}
_STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
_FINISH_REASONS = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "content_filter"}
_INLINE = re.compile(r"data:([^;,]+);base64,(.*)", re.DOTALL)
_NOT_IN_AN_ID = re.compile(r"[^A-Za-z0-9_-]")

# Asking a provider


def write_options(options: JsonObject) -> JsonObject:
    written: JsonObject = {}
    for name, value in options.items():
        own: JsonObject
        match name, value:
            case "max_completion_tokens", _:
                own = {"max_tokens": value}
            case "stop", _:
                own = {"stop_sequences": [value] if isinstance(value, str) else value}
            case "reasoning_effort", "none":
                own = {"thinking": {"type": "disabled"}}
            case "reasoning_effort", _:
                own = {"thinking": {"type": "adaptive"}, "output_config": {"effort": value}}
            case "response_format", {"json_schema": {"schema": schema}}:
                own = {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
            case "tool_choice", {"function": {"name": tool}}:
                own = {"tool_choice": {"type": "tool", "name": tool}}
            case "tool_choice", str():
                own = {"tool_choice": {"type": _TOOL_CHOICES.get(value, value)}}
            case "parallel_tool_calls", _:
                continue
            case _:
                own = {name: value}
        written = merged(written, own)
    if options.get("parallel_tool_calls") is False and written.get("tool_choice") != {"type": "none"}:
        written["tool_choice"] = {"type": "auto", **written.get("tool_choice", {}), "disable_parallel_tool_use": True}
    return written


def write_request(request: JsonObject, memo: Memo) -> JsonObject:
    body = {"max_tokens": _MAX_TOKENS} | write_options(without(request, "messages", "tools"))
    if "tools" in request:
        body["tools"] = memo.each(_write_tool, request["tools"])
    turns = memo.by_round(_turns, request["messages"])
    system = _joined(turn for turn in turns if turn["role"] == "system")
    turns = _marked_for_cache(system + _joined(turn for turn in turns if turn["role"] != "system"))
    return body | ({"system": turns[0]["content"]} if system else {}) | {"messages": turns[len(system) :]}


def _turns(messages: list[JsonObject]) -> list[JsonObject]:
    return _joined(
        {"role": message["role"] if message["role"] in ("assistant", "system") else "user", "content": blocks}
        for message in messages
        if (blocks := _blocks(message))
    )


def _joined(turns: Iterable[JsonObject]) -> list[JsonObject]:
    """Turns of one role in a row become one."""
    joined: list[JsonObject] = []
    for turn in turns:
        if joined and joined[-1]["role"] == turn["role"]:
            joined[-1] = turn | {"content": joined[-1]["content"] + turn["content"]}
        else:
            joined.append(turn)
    return joined


def _marked_for_cache(turns: list[JsonObject]) -> list[JsonObject]:
    """Cache the tools and system prompt, and the conversation. An agent that marks blocks itself keeps its own marks.

    The turn before is marked too, since a provider looks only a few blocks back for what it has cached.
    """
    asked = [place for place, turn in enumerate(turns) if turn["role"] != "assistant"]
    if any("cache_control" in block for place in asked for block in turns[place]["content"]):
        return turns
    marked = turns[:]
    for place in {*asked[-2:], *(place for place in asked[:1] if turns[place]["role"] == "system")}:
        *blocks, last = turns[place]["content"]
        marked[place] = turns[place] | {"content": [*blocks, last | {"cache_control": {"type": "ephemeral"}}]}
    return marked


def _write_tool(tool: JsonObject) -> JsonObject:
    if "function" not in tool:
        return tool
    schema = {"type": "object", **(tool["function"].get("parameters") or {})}
    return picked(tool["function"], "name", "description") | {"input_schema": schema}


def _blocks(message: JsonObject) -> list[JsonObject]:
    content = message.get("content")
    if message["role"] == "tool":
        call_id = _NOT_IN_AN_ID.sub("_", str(message["tool_call_id"]))
        return [{"type": "tool_result", "tool_use_id": call_id, "content": text_of(content)}]
    if message["role"] == "assistant":
        blocks = [
            block | {"id": _NOT_IN_AN_ID.sub("_", str(block["id"]))} if block["type"] == "tool_use" else block
            for block in _content(message)
        ]
    else:
        blocks = list(map(_write_part, content)) if isinstance(content, list) else [{"type": "text", "text": content}]
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]  # A blank one is refused.


def _write_part(part: JsonObject) -> JsonObject:
    match part:
        case {"type": "image_url", "image_url": {"url": url}}:
            return {"type": "image", "source": _source(url)}
        case {"type": "file", "file": {"file_data": url}}:
            return {"type": "document", "source": _source(url)}
    return part


def _source(url: str) -> JsonObject:
    inline = _INLINE.fullmatch(url)
    return {"type": "base64", "media_type": inline[1], "data": inline[2]} if inline else {"type": "url", "url": url}


def _content(message: JsonObject) -> Iterator[JsonObject]:
    for block, held in in_order(message, message.get(MESSAGES_LAYOUT) or ()):
        if held is None:
            yield block
        elif isinstance(held, str):
            yield {"type": "text", "text": held}
        else:
            function = held["function"]
            yield {
                "type": "tool_use",
                "id": held["id"],
                "name": function["name"],
                "input": _input(function["arguments"]),
            }


def _input(arguments: str) -> JsonObject:
    """Broken arguments cannot be shown here. A tool refuses these, so that no guess is carried out."""
    try:
        value = read_json(arguments.encode())
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"invalid_json": arguments}


def read_response(body: JsonObject) -> JsonObject:
    if not isinstance(body["content"], list):
        raise TypeError("no content")
    reply = _read_reply(body["content"])
    if any(block["type"] not in ("text", "tool_use") for block in body["content"]):
        reply[MESSAGES_LAYOUT] = [_place_of(block) for block in body["content"]]
        reply["reasoning_content"] = "\n\n".join(filter(None, (block.get("thinking") for block in body["content"])))
    reason = _FINISH_REASONS.get(body.get("stop_reason") or "", "stop")
    if reason == "length" and body["content"] and body["content"][-1]["type"] == "tool_use":
        function = reply["tool_calls"][-1]["function"]  # It was cut off, though its arguments look whole.
        function["arguments"] = function["arguments"].removesuffix("}")
    return completion(body, reply, reason, _read_usage(body.get("usage")))


def _read_reply(blocks: list[JsonObject]) -> JsonObject:
    uses = (block for block in blocks if block["type"] == "tool_use")
    calls = [function_call(use["id"], use["name"], encode(use["input"]).decode()) for use in uses]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return {"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {})


def _place_of(block: JsonObject) -> JsonObject:
    if block["type"] == "text":
        return {"characters": len(block["text"])}
    return {"tool_call": block["id"]} if block["type"] == "tool_use" else block


def _read_usage(usage: JsonObject | None) -> JsonObject | None:
    if not isinstance(usage, dict):
        return None
    read, kept = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    given, written = count(usage, "input_tokens") + read + kept, count(usage, "output_tokens")
    return picked(usage, "cache_creation", "cost", "is_byok", "cost_details") | {
        "prompt_tokens": given,
        "completion_tokens": written,
        "total_tokens": given + written,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": kept},
        "completion_tokens_details": {"reasoning_tokens": count(usage, "output_tokens_details", "thinking_tokens")},
    }


# Answering an agent


def read_request(body: JsonObject) -> JsonObject:
    """Thinking is left out: the recorder remembers it, in the form that its provider gave."""
    messages = [{"role": "system", "content": _read_content(body["system"])}] if body.get("system") else []
    messages += (message for turn in body["messages"] for message in _read_turn(turn))
    request = picked(body, *_SAME_NAME) | {"messages": messages, "stop": body.get("stop_sequences")}
    request["tools"] = [
        {"type": "function", "function": picked(tool, "name", "description") | {"parameters": tool["input_schema"]}}
        for tool in body.get("tools") or ()
        if "input_schema" in tool
    ]
    if choice := body.get("tool_choice"):
        plain = next((name for name, own in _TOOL_CHOICES.items() if own == choice["type"]), None)
        request["tool_choice"] = plain or {"type": "function", "function": {"name": choice["name"]}}
        request["parallel_tool_calls"] = False if choice.get("disable_parallel_tool_use") else None
    config = body.get("output_config") or {}
    request["reasoning_effort"] = config.get("effort")
    if form := config.get("format"):
        request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": form["schema"]}}
    return request | untranslated(body, *_SAME_NAME, "system", "messages", "tools", "tool_choice", "stop_sequences")


def _read_turn(turn: JsonObject) -> Iterator[JsonObject]:
    content = turn["content"]
    if isinstance(content, str):
        yield {"role": turn["role"], "content": content}
    elif turn["role"] == "assistant":
        yield _read_reply(content)
    else:
        for result in (block for block in content if block["type"] == "tool_result"):
            shown = _read_content(result.get("content") or "")
            yield {"role": "tool", "tool_call_id": result["tool_use_id"], "content": shown}
        if rest := [block for block in content if block["type"] != "tool_result"]:
            yield {"role": turn["role"], "content": _read_content(rest)}


def _read_content(content: str | list[JsonObject]) -> str | list[JsonObject]:
    return content if isinstance(content, str) else simplest([_read_block(block) for block in content])


def _read_block(block: JsonObject) -> JsonObject:
    match block:
        case {"type": "text", "text": str(text)} | {"source": {"type": "text", "data": str(text)}}:
            return {"type": "text", "text": text}
        case {"type": "image", "source": {"url": url}}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "image", "source": {"media_type": media, "data": data}}:
            return {"type": "image_url", "image_url": {"url": f"data:{media};base64,{data}"}}
        case {"type": "document", "source": {"media_type": media, "data": data}}:
            return {"type": "file", "file": {"filename": "document.pdf", "file_data": f"data:{media};base64,{data}"}}
    return {"type": "text", "text": encode(block).decode()}


def write_response(response: JsonObject, asked: JsonObject) -> JsonObject:
    choice, usage = response["choices"][0], response.get("usage")
    message = choice["message"]
    read, kept = (count(usage, "prompt_tokens_details", name) for name in ("cached_tokens", "cache_write_tokens"))
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": asked["model"],
        "content": list(_content(message | {"content": message.get("content") or message.get("refusal")})),
        "stop_reason": _STOP_REASONS.get(choice["finish_reason"], "end_turn"),
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(count(usage, "prompt_tokens") - read - kept, 0),
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": kept,
            "output_tokens": count(usage, "completion_tokens"),
        },
    }


def stream(body: JsonObject, asked: JsonObject) -> Iterator[bytes]:
    usage = body.get("usage") or {}
    begun = {**body, "content": [], "stop_reason": None, "stop_sequence": None, "usage": usage | {"output_tokens": 0}}
    yield named_event({"type": "message_start", "message": begun})
    for index, block in enumerate(body["content"]):
        start, deltas = _in_pieces(block)
        yield named_event({"type": "content_block_start", "index": index, "content_block": start})
        yield from (named_event({"type": "content_block_delta", "index": index, "delta": delta}) for delta in deltas)
        yield named_event({"type": "content_block_stop", "index": index})
    ending = {name: body.get(name) for name in ("stop_reason", "stop_sequence", "stop_details")}
    yield named_event({"type": "message_delta", "delta": ending, "usage": usage})
    yield named_event({"type": "message_stop"})


def _in_pieces(block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    if "input" in block:
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": encode(block["input"]).decode()}]
    fields = [
        name for name in ("text", "thinking", "signature") if name in block and block["type"] in ("text", "thinking")
    ]
    return block | dict.fromkeys(fields, ""), [{"type": f"{name}_delta", name: block[name]} for name in fields]
