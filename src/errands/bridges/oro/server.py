"""The server that an ORO agent finds at `SANDBOX_PROXY_URL`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from errands.bridges.oro.session import Session, read_request, unknown_binding
from errands.bridges.shared_episode import HttpError, share_episode
from errands.core.codec import JsonObject
from errands.core.connections import why_foreign
from errands.core.episode import Episode
from errands.models.gateway import NO_EPISODE, answer_request, parse_request
from errands.models.listener import HttpReply, Listener, RequestHead, Routed
from errands.models.recorder import RecordedChat

_TOOLS = "/environment/call"
_MODELS = "/inference/chat/completions"


class OroServer:
    """Listens on a free loopback port, or on a Unix socket, and serves one episode after another."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self._serving: tuple[Session, Sequence[RecordedChat]] | None = None
        self._listener = Listener(self._route, socket_path)
        self.port = self._listener.port

    @contextmanager
    def serving(self, episode: Episode, chats: Sequence[RecordedChat]) -> Iterator[JsonObject]:
        """Serve the episode's tools and these models, and yield the argument of `agent_main`."""
        with share_episode(episode) as shared:
            session = Session(shared)
            self._serving = session, chats
            try:
                yield session.problem_data
            finally:
                self._serving = None

    def close(self) -> None:
        self._listener.close()

    def _route(self, head: RequestHead) -> Routed:
        session, chats = self._serving or (None, None)
        if reason := why_foreign(head.headers.get("Host", ""), head.headers.get("Origin")):
            return HttpReply.json(403, {"error": reason})
        if head.method != "POST" or head.path not in (_TOOLS, _MODELS):
            return HttpReply.json(404, {"error": f"only POST {_TOOLS} and POST {_MODELS} are served"})
        if head.path == _TOOLS:
            return partial(_call, session)
        return NO_EPISODE if chats is None else partial(_complete, chats)


def _call(session: Session | None, body: bytes) -> HttpReply:
    try:
        request = read_request(parse_request(body))
        if session is None:
            raise unknown_binding()
        return HttpReply.json(200, session.answer(request))
    except HttpError as error:
        return HttpReply.json(error.status, {"error": str(error)})


def _complete(chats: Sequence[RecordedChat], body: bytes) -> HttpReply:
    """ORO's agents have the names of ORO's models written into them, so the run's model answers to any name."""
    request = parse_request(body)
    if request and all(chat.model != request.get("model") for chat in chats):
        request["model"] = None
    return answer_request(request, chats)
