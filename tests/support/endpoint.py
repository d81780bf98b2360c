"""A scripted OpenAI-compatible endpoint on a real loopback socket.

    with ScriptedEndpoint(error(500), call("search", query="kettle"), say("Done.")) as server:
        ...  # server.url, server.endpoint, server.requests

Each step answers one request, and the last answers all that follow. A step is an answer, or a function from the
request's body to a step.
"""

import itertools
import json
import random
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from errands.models.endpoints import Endpoint

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
_ids = itertools.count(1)


@dataclass(frozen=True)
class Answer:
    body: object = b""  # Bytes are sent as they are, and anything else as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)
    mishap: str | None = None


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # Names are in lower case.
    body: dict


def reply(message, finish_reason="stop", usage=USAGE):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    frame = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return Answer({**frame, "choices": [choice], "usage": usage})


def say(text, **fields):
    return reply({"content": text, **fields})


def tool_call(name, arguments):
    """One entry of `tool_calls`. Arguments given as text are left as they are, so they can be broken."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": f"call_{next(_ids)}", "type": "function", "function": {"name": name, "arguments": text}}


def calls(*tool_calls):
    return reply({"content": None, "tool_calls": list(tool_calls)}, "tool_calls")


def call(name, /, **args):
    return calls(tool_call(name, args))


def error(status, message="scripted failure", headers=None, **fields):
    return Answer({"error": {"message": message, **fields}}, status, headers or {})


HANG_UP = Answer(mishap="hang up")  # Closes the connection without a word.
CUT_SHORT = Answer(say("This reply never arrives whole.").body, mishap="cut short")
STALL = Answer(mishap="stall")  # Says nothing until the server is closed.
TRICKLE = Answer(mishap="trickle")  # Starts a 200, then sends only spaces.
FAULTS = (error(429, headers={"Retry-After": "0"}), error(500), HANG_UP, CUT_SHORT, error(200, code=502))


def flaky(step, rate=0.3, seed=0):
    """A step that fails a share of its requests with 429, 500, cut connections and errors inside a 200."""
    rng, lock = random.Random(seed), threading.Lock()

    def answer(_body):
        with lock:
            return rng.choice(FAULTS) if rng.random() < rate else step

    return answer


@contextmanager
def dead_url():
    """An address that refuses connections. Its port is held, so that nothing else can come to listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


class ScriptedEndpoint(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, *steps, key=None, tls=None):
        """With `key`, any other gets a 401 that echoes it, as careless providers do."""
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}/v1"
        self.endpoint = Endpoint("scripted", self.url, "OPENAI_API_KEY" if key else None)
        self.requests = []
        self.closed = threading.Event()
        self._key = key
        self._lock = threading.Lock()
        self.play(*steps)
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def play(self, *steps):
        """Replace what is left of the script: to bring an endpoint that was down back up, say."""
        with self._lock:
            self._steps = list(steps)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            given = request.headers.get("authorization", "").removeprefix("Bearer ")
            if self._key and given != self._key:
                return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
            if request.path != "/v1/chat/completions":
                return error(404, "File Not Found")
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        while callable(step):
            step = step(request.body)
        return step

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Tests kill clients.
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length or self.server.closed.is_set():
            self.close_connection = True
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer(Request(self.path, headers, json.loads(data)))
        self.close_connection |= answer.mishap is not None
        if answer.mishap == "stall":
            self.server.closed.wait()
        elif answer.mishap == "trickle":
            self._begin(answer, 10**9)
            while not self.server.closed.wait(0.01):
                self.wfile.write(b" ")
        elif answer.mishap != "hang up":
            body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
            self._begin(answer, len(body))
            self.wfile.write(body[: len(body) // 2] if answer.mishap == "cut short" else body)

    def _begin(self, answer, length):
        self.send_response_only(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *args):
        pass
