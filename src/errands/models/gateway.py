"""The gateway: an OpenAI-compatible address for an agent that brings its own SDK."""

import secrets
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from errands.core.codec import JsonObject, encode
from errands.core.errors import ErrandsError
from errands.models.errors import Failure, FailureKind
from errands.models.lenient_json import read_json
from errands.models.listener import HttpReply, Listener, RequestHead, Routed
from errands.models.recorder import RecordedChat

_REFUSALS: dict[FailureKind, tuple[int, str]] = {
    "overflow": (400, "context_length_exceeded"),
    "request": (400, "invalid_request"),
    "closed": (403, "no_episode"),
    "fatal": (503, "run_stopped"),
    "infrastructure": (502, "endpoint_failed"),
}
# With these, routers such as OpenRouter and LiteLLM would call a model or an address that is not listed.
_REROUTING = ("models", "fallbacks", "preset", "api_base", "base_url")


def answer_request(request: JsonObject | None, chats: Sequence[RecordedChat]) -> HttpReply:
    """Answer a chat completion request (None if it could not be read). One that names no model gets the first."""
    if request is None:
        return HttpReply.refusing(400, "invalid_request", "the body must be one JSON object")
    if not chats:
        return HttpReply.refusing(403, "no_model", "the run has no model; name one with --model")
    if field := next((field for field in _REROUTING if request.get(field)), None):
        return HttpReply.refusing(
            400, "invalid_request", f"`{field}` is not allowed; name one of the run's models in `model`"
        )
    name = request.get("model") or chats[0].model
    chat = next((chat for chat in chats if chat.model == name), None)
    if chat is None:
        allowed = ", ".join(chat.model for chat in chats)
        return HttpReply.refusing(
            404, "model_not_found", f"this run does not allow the model {name!r:.100}; it allows {allowed}"
        )
    try:
        response = chat.complete({**request, "model": name})
    except ErrandsError as error:
        return HttpReply.refusing(*_REFUSALS[Failure.of(error).kind], str(error))
    required = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": name}
    response = required | response | {"object": "chat.completion"}
    if not request.get("stream"):
        return HttpReply.json(200, response)
    events = [*map(encode, _stream_chunks(response, request)), b"[DONE]"]
    return HttpReply(200, b"".join(b"data: %s\n\n" % event for event in events), "text/event-stream")


def parse_request(body: bytes) -> JsonObject | None:
    try:
        request = read_json(body)
    except ValueError:
        return None
    return request if isinstance(request, dict) else None


def _list_models(chats: Sequence[RecordedChat]) -> JsonObject:
    models = [{"id": chat.model, "object": "model", "created": 0, "owned_by": "errands"} for chat in chats]
    return {"object": "list", "data": models}


def _stream_chunks(response: JsonObject, request: JsonObject) -> Iterator[JsonObject]:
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


NO_EPISODE = HttpReply.refusing(403, "no_episode", "no episode is under way, so the model cannot be called")
_ROUTES = {"GET": "/models", "POST": "/chat/completions"}


class Gateway:
    """Listens on a free loopback port, or on a Unix socket, for as long as one agent process lives."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self.key = f"errands-{secrets.token_hex(16)}"
        self.chats: Sequence[RecordedChat] | None = None  # None between episodes.
        self._listener = Listener(self._route, socket_path)
        self.port = self._listener.port
        # On a Unix socket the host is never looked up: the client, or a forwarder, is given the path.
        self.url = "http://localhost/v1" if socket_path else f"http://127.0.0.1:{self.port}/v1"

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point an SDK here."""
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": self.key}

    @contextmanager
    def serving(self, *chats: RecordedChat) -> Iterator[None]:
        """Answer with these models, and no others, for the length of one episode."""
        self.chats = chats
        try:
            yield
        finally:
            self.chats = None

    def close(self) -> None:
        self.chats = None
        self._listener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _route(self, head: RequestHead) -> Routed:
        chats = self.chats
        given = head.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, f"Bearer {self.key}".encode()):
            return HttpReply.refusing(401, "invalid_api_key", "send the key that is in OPENAI_API_KEY")
        if head.path.removeprefix("/v1") != _ROUTES[head.method]:
            served = "the gateway serves only POST /v1/chat/completions and GET /v1/models"
            return HttpReply.refusing(404, "unknown_url", served)
        if chats is None:
            return NO_EPISODE
        return HttpReply.json(200, _list_models(chats)) if head.method == "GET" else partial(_complete, chats)


def _complete(chats: Sequence[RecordedChat], body: bytes) -> HttpReply:
    return answer_request(parse_request(body), chats)
