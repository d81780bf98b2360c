"""The gateway: an OpenAI-compatible address for an agent that brings its own SDK."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from errands.core.codec import JsonObject, encode
from errands.models.completions import answer_request, list_models, parse_request, stream_chunks
from errands.models.listener import Head, Listener, Reply, Routed
from errands.models.recorder import RecordedChat

NO_EPISODE = Reply.refusing(403, "no_episode", "no episode is under way, so the model cannot be called")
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

    def _route(self, head: Head) -> Routed:
        chats = self.chats
        given = head.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, f"Bearer {self.key}".encode()):
            return Reply.refusing(401, "invalid_api_key", "send the key that is in OPENAI_API_KEY")
        if head.path.removeprefix("/v1") != _ROUTES[head.method]:
            served = "the gateway serves only POST /v1/chat/completions and GET /v1/models"
            return Reply.refusing(404, "unknown_url", served)
        if chats is None:
            return NO_EPISODE
        return Reply.json(200, list_models(chats)) if head.method == "GET" else partial(_complete, chats)


def _complete(chats: Sequence[RecordedChat], body: bytes) -> Reply:
    return completion_reply(parse_request(body), chats)


def completion_reply(request: JsonObject | None, chats: Sequence[RecordedChat]) -> Reply:
    """The answer to a chat completion request (None if it could not be read), as a stream if it asks for one."""
    status, response = answer_request(b"" if request is None else request, chats)
    if status == 200 and request and request.get("stream"):
        events = [*map(encode, stream_chunks(response, request)), b"[DONE]"]
        return Reply(200, b"".join(b"data: %s\n\n" % event for event in events), "text/event-stream")
    return Reply.json(status, response)
