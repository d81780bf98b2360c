"""OpenAI's Responses API, to and from the form of Chat Completions."""

import time
from collections.abc import Iterator

from errands.core.codec import JsonObject, encode
from errands.models.apis.chat import (
    RESPONSES_LAYOUT,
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

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_SAME_NAME = ("model", "temperature", "top_p", "parallel_tool_calls")
_TEXT_ARGUMENT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}

# Asking a provider


def write_options(options: JsonObject) -> JsonObject:
    written: JsonObject = {}
    for name, value in options.items():
        match name, value:
            case "max_tokens" | "max_completion_tokens", _:
                own = {"max_output_tokens": value}
            case "reasoning_effort", _:
                own = {"reasoning": {"effort": value}}
            case "verbosity", _:
                own = {"text": {"verbosity": value}}
            case "response_format", dict():
                own = {"text": {"format": without(value, "json_schema") | value.get("json_schema", {})}}
            case "tool_choice", {"function": dict(function)}:
                own = {"tool_choice": {"type": "function", **function}}
            case _:
                own = {name: value}
        written = merged(written, own)
    return written


def write_request(request: JsonObject, memo: Memo) -> JsonObject:
    """Nothing is stored at the provider, so reasoning comes back encrypted, and is sent again with each turn."""
    body = {"store": False, "include": ["reasoning.encrypted_content"]}
    body |= write_options(without(request, "messages", "tools"))
    body["input"] = memo.by_round(_input, request["messages"])
    if "tools" in request:
        body["tools"] = memo.each(_write_tool, request["tools"])
    return body


def _write_tool(tool: JsonObject) -> JsonObject:
    """Here a function is strict unless it says otherwise, and must then require every argument."""
    return {"type": "function", "strict": False, "parameters": None, **tool["function"]} if "function" in tool else tool


def _input(messages: list[JsonObject]) -> list[JsonObject]:
    return [item for message in messages for item in _items(message)]


def _items(message: JsonObject) -> list[JsonObject]:
    role, content = message["role"], message.get("content")
    if role == "assistant":
        # A provider that stored nothing cannot look reasoning up by its id.
        return [each for each in _output(message) if each["type"] != "reasoning" or _holds_reasoning(each)]
    if role == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": text_of(content)}]
    return [{"role": role, "content": list(map(_input_part, content)) if isinstance(content, list) else content}]


def _holds_reasoning(item: JsonObject) -> bool:
    return bool(item.get("encrypted_content") or item.get("content"))


def _input_part(part: JsonObject) -> JsonObject:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": image}:
            return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
        case {"type": "file", "file": file}:
            return {"type": "input_file", **file}
    return part


def _output(message: JsonObject) -> Iterator[JsonObject]:
    for item, held in in_order(message, message.get(RESPONSES_LAYOUT) or ()):
        if held is None:
            yield item
        elif isinstance(held, str):
            parts = [{"type": "output_text", "text": held, "annotations": []}]
            yield item | {"type": "message", "role": "assistant", "content": parts if item else held}
        else:
            call = picked(held["function"], "name", "arguments")
            yield item | {"type": "function_call", "call_id": held["id"], **call}


def read_response(body: JsonObject) -> JsonObject:
    if not isinstance(body["output"], list) or body.get("status") in ("failed", "queued", "in_progress"):
        raise ValueError("no output")
    text, refusal, thoughts, calls, layout = "", "", list[str](), [], []
    for item in body["output"]:
        if item["type"] == "message":
            said = text_of(item["content"])
            text, refusal = text + said, refusal + "".join(part.get("refusal") or "" for part in item["content"])
            layout.append(picked(item, "id", "status", "phase") | {"characters": len(said)})
        elif item["type"] in _CALLS:
            calls.append(_read_call(item))
            layout.append(picked(item, "id") | {"tool_call": item["call_id"]})
        else:
            layout.append({name: value for name, value in item.items() if value is not None and name != "status"})
            if item["type"] == "reasoning":
                thoughts += (part["text"] for part in item.get("content") or item.get("summary") or ())
    reply = {"content": text, "refusal": refusal, "reasoning_content": "\n\n".join(thoughts), "tool_calls": calls}
    if any("type" in item or "phase" in item for item in layout):
        reply[RESPONSES_LAYOUT] = layout
    cause = (body.get("incomplete_details") or {}).get("reason")
    reason = "stop" if body.get("status") != "incomplete" else cause if cause == "content_filter" else "length"
    return completion(body, reply, reason, _read_usage(body.get("usage")))


def _read_call(item: JsonObject) -> JsonObject:
    arguments = item["arguments"] if item["type"] == "function_call" else encode({"input": item["input"]}).decode()
    return function_call(item["call_id"], _flat_name(item.get("namespace"), item["name"]), arguments)


def _read_usage(usage: JsonObject | None) -> JsonObject | None:
    if not isinstance(usage, dict):
        return None
    given, written = count(usage, "input_tokens"), count(usage, "output_tokens")
    return picked(usage, "cost", "is_byok", "cost_details") | {
        "prompt_tokens": given,
        "completion_tokens": written,
        "total_tokens": given + written,
        "prompt_tokens_details": usage.get("input_tokens_details"),
        "completion_tokens_details": usage.get("output_tokens_details"),
    }


# Answering an agent


def input_items(body: JsonObject) -> list[JsonObject]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def read_request(body: JsonObject) -> JsonObject:
    """Reasoning is left out: the recorder remembers it, in the form that its provider gave."""
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in input_items(body):
        _add_item(messages, item)
    request = picked(body, *_SAME_NAME) | {"messages": messages}
    request["tools"] = [_read_tool(name, tool) for name, (_, tool) in _offered(body).items()]
    request["max_tokens"] = body.get("max_output_tokens")
    request["reasoning_effort"] = (body.get("reasoning") or {}).get("effort")
    match body.get("tool_choice"):
        case {"name": name}:
            request["tool_choice"] = {"type": "function", "function": {"name": name}}
        case str(choice) | {"mode": str(choice)}:
            request["tool_choice"] = choice
    match body.get("text"):
        case {"format": {"type": "json_schema", **schema}}:
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        case {"format": {"type": "json_object"}}:
            request["response_format"] = {"type": "json_object"}
    return request | untranslated(body, *_SAME_NAME, "input", "instructions", "tools", "max_output_tokens")


def _add_item(messages: list[JsonObject], item: JsonObject) -> None:
    kind = item.get("type") or "message"
    if kind in _CALLS or (kind == "message" and item["role"] == "assistant"):
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        if kind in _CALLS:
            messages[-1].setdefault("tool_calls", []).append(_read_call(item))
        else:
            messages[-1]["content"] = text_of(messages[-1]["content"]) + text_of(item["content"])
    elif kind == "message":
        messages.append({"role": item["role"], "content": _read_content(item["content"])})
    elif kind in _RESULTS:
        messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": _read_content(item["output"])})
    elif kind != "reasoning" and "tools" not in item:
        messages.append({"role": "user", "content": encode(item).decode()})


def _read_content(content: str | list[JsonObject]) -> str | list[JsonObject]:
    return content if isinstance(content, str) else simplest([_read_part(part) for part in content])


def _read_part(part: JsonObject) -> JsonObject:
    match part:
        case {"text": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url)}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "input_file"}:
            return {"type": "file", "file": without(part, "type")}
    return {"type": "text", "text": encode(part).decode()}


def _offered(body: JsonObject) -> dict[str, tuple[str | None, JsonObject]]:
    """The agent's tools, each with its namespace, by a name that includes that. An input item may add tools."""
    tools = [*(body.get("tools") or ()), *(tool for item in input_items(body) for tool in item.get("tools") or ())]
    offered = {}
    for outer in tools:
        namespace = outer["name"] if outer["type"] == "namespace" else None
        for tool in outer["tools"] if namespace else [outer]:
            if tool["type"] in ("function", "custom"):
                offered[_flat_name(namespace, tool["name"])] = namespace, tool
    return offered


def _flat_name(namespace: str | None, name: str) -> str:
    return f"{namespace.removesuffix('__')}__{name}" if namespace else name


def _read_tool(name: str, tool: JsonObject) -> JsonObject:
    """A custom tool takes free text, so it becomes a function of one string."""
    function = (
        {"name": name} | picked(tool, "description", "parameters") | ({"strict": True} if tool.get("strict") else {})
    )
    if tool["type"] == "custom":
        grammar = (tool.get("format") or {}).get("definition") or ""
        function |= {"description": f"{tool.get('description') or ''}\n{grammar}".strip(), "parameters": _TEXT_ARGUMENT}
    return {"type": "function", "function": function}


def write_response(response: JsonObject, asked: JsonObject) -> JsonObject:
    choice, usage, offered = response["choices"][0], response.get("usage"), _offered(asked)
    message, cause = choice["message"], _CUT_SHORT.get(choice["finish_reason"])
    output = [_finished(item, offered) for item in _output(message)]
    if message.get("refusal"):
        refusal = [{"type": "refusal", "refusal": message["refusal"]}]
        output.append(_finished({"type": "message", "role": "assistant", "content": refusal}, offered))
    given, written = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    cached = {name: count(usage, "prompt_tokens_details", name) for name in ("cached_tokens", "cache_write_tokens")}
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": asked["model"],
        "status": "incomplete" if cause else "completed",
        "error": None,
        "incomplete_details": cause and {"reason": cause},
        "output": output,
        "parallel_tool_calls": asked.get("parallel_tool_calls") is not False,
        "tool_choice": asked.get("tool_choice") or "auto",
        "tools": asked.get("tools") or [],
        "usage": {
            "input_tokens": given,
            "input_tokens_details": cached,
            "output_tokens": written,
            "output_tokens_details": {
                "reasoning_tokens": count(usage, "completion_tokens_details", "reasoning_tokens")
            },
            "total_tokens": given + written,
        },
    }


def _finished(item: JsonObject, offered: dict[str, tuple[str | None, JsonObject]]) -> JsonObject:
    """An output item with all that a provider's has."""
    if item["type"] == "message":
        content = item["content"]
        parts = [{"type": "output_text", "text": content, "annotations": []}] if isinstance(content, str) else content
        return {"id": new_id("msg_"), "status": "completed", **item, "content": parts}
    if item["type"] != "function_call":
        return item
    namespace, tool = offered.get(item["name"], (None, item))
    item = item | {"name": tool["name"], "status": "completed"} | ({"namespace": namespace} if namespace else {})
    if tool["type"] != "custom":
        return {"id": new_id("fc_"), **item}
    try:
        text = str(read_json(item["arguments"].encode())["input"])
    except (ValueError, LookupError, TypeError):
        text = item["arguments"]
    return {"id": new_id("ctc_"), **without(item, "arguments"), "type": "custom_tool_call", "input": text}


def stream(body: JsonObject, asked: JsonObject) -> Iterator[bytes]:
    begun: JsonObject = body | {"status": "in_progress", "output": [], "usage": None}
    events: list[JsonObject] = [{"type": f"response.{name}", "response": begun} for name in ("created", "in_progress")]
    for index, item in enumerate(body["output"]):
        events += ({"type": f"response.{name}", "output_index": index, **rest} for name, rest in _item_events(item))
    ending = "incomplete" if body.get("status") == "incomplete" else "completed"
    events.append({"type": f"response.{ending}", "response": body})
    return (named_event(event | {"sequence_number": number}) for number, event in enumerate(events))


def _item_events(item: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    at, kind = {"item_id": item.get("id")}, item["type"]
    field = {"message": "content", "reasoning": "summary", "function_call": "arguments", "custom_tool_call": "input"}
    whole = item.get(field.get(kind, ""))
    yield "output_item.added", {"item": item if whole is None else item | {field[kind]: whole[:0]}}
    if kind in _CALLS:
        yield f"{kind}_{field[kind]}.delta", at | {"delta": whole}
        yield f"{kind}_{field[kind]}.done", at | {"name": item["name"], field[kind]: whole}
    for index, part in enumerate(whole if isinstance(whole, list) else ()):
        is_message, key = kind == "message", "refusal" if "refusal" in part else "text"
        frame, text = (
            ("content_part", part["type"]) if is_message else ("reasoning_summary_part", "reasoning_summary_text")
        )
        here = at | {f"{field[kind]}_index": index}
        yield f"{frame}.added", here | {"part": part | {key: ""}}
        yield f"{text}.delta", here | {"delta": part[key], "logprobs": []}
        yield f"{text}.done", here | {key: part[key], "logprobs": []}
        yield f"{frame}.done", here | {"part": part}
    yield "output_item.done", {"item": item}
