"""Answering an agent's own OpenAI request, with no HTTP involved."""

import time
import uuid
from collections.abc import Iterator, Sequence

from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError
from errands.models.errors import Failure, FailureKind
from errands.models.recorder import RecordedChat
from errands.models.wire import read_json

MAX_BODY_BYTES = 32 * 1024 * 1024

_REFUSALS: dict[FailureKind, tuple[int, str]] = {
    "overflow": (400, "context_length_exceeded"),
    "request": (400, "invalid_request"),
    "closed": (403, "no_episode"),
    "fatal": (503, "run_stopped"),
    "infrastructure": (502, "endpoint_failed"),
}
# With these, routers such as OpenRouter and LiteLLM would call a model or an address that is not listed.
_REROUTING = ("models", "fallbacks", "preset", "api_base", "base_url")


def answer_request(body: bytes | JsonObject, chats: Sequence[RecordedChat]) -> tuple[int, JsonObject]:
    """The status and body that answer a chat completion request. A request that names no model gets the first."""
    request = parse_request(body) if isinstance(body, bytes) else body
    if not isinstance(request, dict):
        return refusal(400, "invalid_request", "the body must be one JSON object")
    if not chats:
        return refusal(403, "no_model", "the run has no model; name one with --model")
    if field := next((field for field in _REROUTING if request.get(field)), None):
        return refusal(400, "invalid_request", f"`{field}` is not allowed; name one of the run's models in `model`")
    name = request.get("model") or chats[0].model
    chat = next((chat for chat in chats if chat.model == name), None)
    if chat is None:
        allowed = ", ".join(chat.model for chat in chats)
        return refusal(404, "model_not_found", f"this run does not allow the model {name!r:.100}; it allows {allowed}")
    try:
        response = chat.complete({**request, "model": name})
    except ErrandsError as error:
        return refusal(*_REFUSALS[Failure.of(error).kind], str(error))
    required = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": name}
    return 200, required | response | {"object": "chat.completion"}


def parse_request(body: bytes) -> JsonObject | None:
    try:
        request = read_json(body)
    except ValueError:
        return None
    return request if isinstance(request, dict) else None


def list_models(chats: Sequence[RecordedChat]) -> JsonObject:
    models = [{"id": chat.model, "object": "model", "created": 0, "owned_by": "errands"} for chat in chats]
    return {"object": "list", "data": models}


def refusal(status: int, code: str, message: str) -> tuple[int, JsonObject]:
    """An error as OpenAI shapes it."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}


def stream_chunks(response: JsonObject, request: JsonObject) -> Iterator[JsonObject]:
    """A finished response as the chunks of a stream."""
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
