"""Putting a response into the one form that agents rely on."""

import secrets

from errands.core.codec import JsonObject, encode
from errands.models.written_calls import Tools, find_written_calls, offered_tools, without_markup


def read_response(response: JsonObject, request: JsonObject) -> JsonObject:
    """The response with every reply in standard form. Fields that are not known here stay as they are."""
    choices = [c for c in response["choices"] if isinstance(c, dict) and isinstance(c.get("message"), dict)]
    return {**response, "choices": [_choice(choice, index, request) for index, choice in enumerate(choices)]}


def is_empty(response: JsonObject) -> bool:
    """Whether the model said nothing, and for no stated reason such as a token limit or a filter."""
    choice = response["choices"][0]
    message = choice["message"]
    content = message["content"]
    said = content.strip() if isinstance(content, str) else content
    other = any(message.get(field) for field in ("tool_calls", "function_call", "refusal", "audio", "images"))
    return not said and not other and choice["finish_reason"] not in ("length", "content_filter")


def reasoning_of(reply: JsonObject) -> str | None:
    """The reasoning that came with an assistant message, wherever its provider puts it."""
    for field in ("reasoning_content", "reasoning"):
        if isinstance(text := reply.get(field), str) and text:
            return text
    thought, closed, _ = str(reply.get("content")).partition("</think>")
    return thought.strip().removeprefix("<think>").strip() or None if closed else None


def _choice(choice: JsonObject, index: int, request: JsonObject) -> JsonObject:
    message = {**choice["message"], "role": "assistant", "content": _content(choice["message"].get("content"))}
    given = message.pop("tool_calls", None)
    calls = [call for call in (given if isinstance(given, list) else [given]) if isinstance(call, dict)]
    if not calls and isinstance(message["content"], str):
        written, rest = find_written_calls(message["content"], request)
        if written:
            calls = [{"function": {"name": call.name, "arguments": call.arguments}} for call in written]
            message["content"] = rest or None
    reason = choice.get("finish_reason")
    reason = reason if isinstance(reason, str) and reason else "stop"
    if calls:
        taken: set[str] = set()
        message["tool_calls"] = [_call(call, taken, offered_tools(request)) for call in calls]
        reason = "tool_calls" if reason == "stop" else reason
    return {**choice, "index": index, "message": message, "finish_reason": reason}


def _content(content: object) -> object:
    """Text that came in parts is joined, unless other parts came with it."""
    if isinstance(content, list) and all(isinstance(p, dict) and isinstance(p.get("text"), str) for p in content):
        return "".join(part["text"] for part in content)
    return content if content is None or isinstance(content, str | list) else encode(content).decode()


def _call(call: JsonObject, taken: set[str], tools: Tools) -> JsonObject:
    """Broken arguments stay broken: a guess at what a cut-off call meant must not be carried out."""
    call_id = call.get("id")
    if not isinstance(call_id, str) or not call_id or call_id in taken:
        call_id = secrets.token_hex(5)[:9]  # Mistral accepts only nine letters and digits.
    taken.add(call_id)
    if call.get("type") == "custom" and "function" not in call:
        return {**call, "id": call_id}
    function = call["function"] if isinstance(call.get("function"), dict) else {}
    arguments = function.get("arguments") or "{}"
    name, arguments = without_markup(str(function.get("name") or "unnamed"), _as_text(arguments), tools)
    return {
        **call,
        "id": call_id,
        "type": "function",
        "function": {**function, "name": name, "arguments": _as_text(arguments)},
    }


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else encode(arguments).decode()
