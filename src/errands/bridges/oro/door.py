"""What an ORO agent finds at `SANDBOX_PROXY_URL`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from errands.bridges.line import open_line
from errands.bridges.oro.session import Session, unknown_binding
from errands.bridges.oro.wire import Refusal, read_request
from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.core.origins import why_foreign
from errands.models.completions import parse_request
from errands.models.gateway import NO_EPISODE, completion_reply
from errands.models.listener import Head, Listener, Reply, Routed
from errands.models.recorder import RecordedChat

_TOOLS = "/environment/call"
_MODELS = "/inference/chat/completions"


class OroDoor:
    """Listens on a free loopback port, or on a Unix socket, and serves one episode after another."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self._serving: tuple[Session, Sequence[RecordedChat]] | None = None
        self._listener = Listener(self._route, socket_path)
        self.port = self._listener.port

    @contextmanager
    def serving(self, episode: Episode, chats: Sequence[RecordedChat]) -> Iterator[JsonObject]:
        """Serve the episode's tools and these models, and yield the argument of `agent_main`."""
        with open_line(episode) as line:
            session = Session(line)
            self._serving = session, chats
            try:
                yield session.problem_data
            finally:
                self._serving = None

    def close(self) -> None:
        self._listener.close()

    def _route(self, head: Head) -> Routed:
        session, chats = self._serving or (None, None)
        if reason := why_foreign(head.headers.get("Host", ""), head.headers.get("Origin")):
            return Reply.json(403, {"error": reason})
        if head.method != "POST" or head.path not in (_TOOLS, _MODELS):
            return Reply.json(404, {"error": f"only POST {_TOOLS} and POST {_MODELS} are served"})
        if head.path == _TOOLS:
            return partial(_call, session)
        return NO_EPISODE if chats is None else partial(_complete, chats)


def _call(session: Session | None, body: bytes) -> Reply:
    try:
        request = read_request(parse_request(body))
        if session is None:
            raise unknown_binding()
        return Reply.json(200, session.answer(request))
    except Refusal as error:
        return Reply.json(error.status, {"error": str(error)})


def _complete(chats: Sequence[RecordedChat], body: bytes) -> Reply:
    """ORO's agents have the names of ORO's models written into them, so the run's model answers to any name."""
    request = parse_request(body)
    if request and all(chat.model != request.get("model") for chat in chats):
        request["model"] = None
    return completion_reply(request, chats)
