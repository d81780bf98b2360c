"""The gateway: the model APIs at a local address, for an agent that brings its own SDK."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError
from errands.models.apis import APIS, PATHS, WRONG_SHAPE, ApiCall, ApiName
from errands.models.apis.chat import without
from errands.models.apis.responses import input_items
from errands.models.errors import Failure, FailureKind, RequestError
from errands.models.lenient_json import read_json
from errands.models.listener import HttpReply, Listener, RequestHead, Routed
from errands.models.recorder import RecordedChat
from errands.models.usage import estimated_tokens

NO_EPISODE = HttpReply.refusing(403, "no_episode", "no episode is under way, so the model cannot be called")
_NOT_JSON = HttpReply.refusing(400, "invalid_request", "the body must be one JSON object")
_REFUSALS: dict[FailureKind, tuple[int, str]] = {
    "overflow": (400, "context_length_exceeded"),
    "request": (400, "invalid_request"),
    "closed": (403, "no_episode"),
    "fatal": (503, "run_stopped"),
    "infrastructure": (502, "endpoint_failed"),
}
# With these, routers such as OpenRouter and LiteLLM would call a model or an address that is not listed.
_REROUTING = ("models", "fallbacks", "preset", "api_base", "base_url")
# With these, the provider would keep or fetch what the track does not show.
_OFF_THE_RECORD = ("conversation", "background", "prompt", "mcp_servers", "container")
# The types of tool that an agent runs itself. The provider runs the others, outside the sandbox and the caps.
_AGENTS_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(tool_search|bash_|text_editor_|memory_).*"
)
_APIS_BY_PATH = {path: api for api, path in PATHS.items()}
_COUNT_TOKENS = "/messages/count_tokens"


@dataclass
class EpisodeModels:
    """Answers one episode's requests."""

    chats: Sequence[RecordedChat]
    _conversations: dict[str, list[JsonObject]] = field(default_factory=dict)  # By the id of their last response.

    def answer(self, api: ApiName, body: JsonObject | None, headers: Mapping[str, str] | None = None) -> HttpReply:
        """`body` is None if it could not be read. One that names no model gets the first."""
        if body is None:
            return _NOT_JSON
        if not self.chats:
            return HttpReply.refusing(403, "no_model", "the run has no model; name one with --model")
        if name := next((name for name in _REROUTING if body.get(name)), None):
            fix = "name one of the run's models in `model`"
            return HttpReply.refusing(400, "invalid_request", f"`{name}` is not allowed; {fix}")
        name = body.get("model") or self.chats[0].model
        chat = next((chat for chat in self.chats if chat.model == name), None)
        if chat is None:
            allowed = ", ".join(chat.model for chat in self.chats)
            return HttpReply.refusing(
                404, "model_not_found", f"this run does not allow the model {name!r:.100}; it allows {allowed}"
            )
        try:
            call = ApiCall(api, {**body, "model": name}, headers or {})
            return HttpReply.json(200, chat.embed(call)) if api == "embeddings" else self._converse(chat, call)
        except ErrandsError as error:
            return HttpReply.refusing(*_REFUSALS[Failure.of(error).kind], str(error))

    def _converse(self, chat: RecordedChat, call: ApiCall) -> HttpReply:
        api = APIS[call.api]
        try:
            call.body = call.body if call.api == "chat" else self._self_contained(call)
            request = api.read_request(call.body)
        except WRONG_SHAPE as error:
            raise RequestError(f"the body is not a request for /v1{PATHS[call.api]}: {error!r:.200}") from None
        response = chat.complete(request, call)
        body = call.response or api.write_response(response, call.body)
        if call.api == "responses":
            self._conversations[str(body.get("id"))] = [*input_items(call.body), *body["output"]]
        if call.body.get("stream"):
            return HttpReply(200, b"".join(api.stream(body, call.body)), "text/event-stream")
        return HttpReply.json(200, body)

    def _self_contained(self, call: ApiCall) -> JsonObject:
        """The request with its whole conversation in it, and with only the tools that the agent runs itself."""
        body = without(call.body, "previous_response_id")
        if name := next((name for name in _OFF_THE_RECORD if body.get(name)), None):
            raise RequestError(f"`{name}` is not allowed, as the run could not record it; leave it out")
        if call.api == "responses":
            previous = call.body.get("previous_response_id")
            if previous and previous not in self._conversations:
                raise RequestError("`previous_response_id` names no response of this episode")
            items = [*self._conversations.get(previous or "", ()), *map(self._in_full, input_items(body))]
            body["input"] = [_with_agents_tools(item) for item in items]
        return _with_agents_tools(body)

    def _in_full(self, item: JsonObject) -> JsonObject:
        if item.get("type") != "item_reference" and item.keys() != {"id"}:
            return item
        known = (each for items in [*self._conversations.values()] for each in items if each.get("id") == item["id"])
        if (found := next(known, None)) is None:
            raise RequestError("an `item_reference` names no item of this episode")
        return found


def _with_agents_tools(holder: JsonObject) -> JsonObject:
    if not holder.get("tools"):
        return holder
    return holder | {
        "tools": [tool for tool in holder["tools"] if _AGENTS_TOOL.fullmatch(tool.get("type") or "custom")]
    }


def answer_request(request: JsonObject | None, chats: Sequence[RecordedChat]) -> HttpReply:
    """Answer a chat completion request (None if it could not be read)."""
    return EpisodeModels(chats).answer("chat", request)


def parse_request(body: bytes) -> JsonObject | None:
    try:
        request = read_json(body)
    except ValueError:
        return None
    return request if isinstance(request, dict) else None


class Gateway:
    """Listens on a free loopback port, or on a Unix socket, for as long as one agent process lives."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self.key = f"errands-{secrets.token_hex(16)}"
        self._models: EpisodeModels | None = None  # None between episodes.
        self._listener = Listener(self._route, socket_path)
        self.port = self._listener.port
        # On a Unix socket the host is never looked up: the client, or a forwarder, is given the path.
        self.url = "http://localhost" if socket_path else f"http://127.0.0.1:{self.port}"

    def environment(self, url: str | None = None) -> dict[str, str]:
        """The variables that point an SDK here. `url` is this address as the agent sees it, if that differs."""
        return {
            "OPENAI_BASE_URL": f"{url or self.url}/v1",
            "OPENAI_API_KEY": self.key,
            "ANTHROPIC_BASE_URL": url or self.url,
            "ANTHROPIC_API_KEY": self.key,
            "OPENAI_AGENTS_DISABLE_TRACING": "1",  # That SDK would send each conversation to OpenAI, with this key.
        }

    @contextmanager
    def serving(self, *chats: RecordedChat) -> Iterator[None]:
        """Answer with these models, and no others, for the length of one episode."""
        self._models = EpisodeModels(chats)
        try:
            yield
        finally:
            self._models = None

    def close(self) -> None:
        self._models = None
        self._listener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _route(self, head: RequestHead) -> Routed:
        models, path = self._models, head.path.removeprefix("/v1")
        keys = (head.headers.get("Authorization", "").removeprefix("Bearer "), head.headers.get("X-Api-Key", ""))
        if not any(secrets.compare_digest(key.encode(errors="replace"), self.key.encode()) for key in keys):
            return HttpReply.refusing(401, "invalid_api_key", "send the key that is in OPENAI_API_KEY")
        if path not in (("/models",) if head.method == "GET" else (*_APIS_BY_PATH, _COUNT_TOKENS)):
            served = ", ".join(f"/v1{each}" for each in _APIS_BY_PATH)
            return HttpReply.refusing(404, "unknown_url", f"the gateway serves only POST {served} and GET /v1/models")
        if models is None:
            return NO_EPISODE
        if head.method == "GET":
            listed = [
                {"id": each.model, "object": "model", "created": 0, "owned_by": "errands"} for each in models.chats
            ]
            return HttpReply.json(200, {"object": "list", "data": listed})
        if path == _COUNT_TOKENS:
            return _count_tokens
        betas = ",".join(re.findall(r"[\w.-]+", ",".join(head.headers.get_all("anthropic-beta", [])), re.ASCII))
        return partial(_answer, models, _APIS_BY_PATH[path], {"anthropic-beta": betas} if betas else {})


def _answer(models: EpisodeModels, api: ApiName, headers: Mapping[str, str], body: bytes) -> HttpReply:
    return models.answer(api, parse_request(body), headers)


def _count_tokens(body: bytes) -> HttpReply:
    """An estimate, which is enough for an agent to decide when to shorten its conversation."""
    request = parse_request(body)
    return _NOT_JSON if request is None else HttpReply.json(200, {"input_tokens": estimated_tokens(request)})
