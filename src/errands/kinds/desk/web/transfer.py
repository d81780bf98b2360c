"""One HTTP exchange, bounded in time and size however the other side behaves."""

import os
import socket
import string
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2

from errands.core.connections import connection_options
from errands.core.errors import ToolError
from errands.core.text import defused
from errands.core.version import VERSION

MEGABYTE = 1024 * 1024
CONTACT_VARIABLE = "ERRANDS_CONTACT"
_SAFE_IN_COMMENT = " " + "".join(set(string.punctuation) - set("()\\"))
_CONNECT_SECONDS = 5.0
_MAX_SHOWN = 300


class Reply(NamedTuple):
    response: httpx2.Response  # Closed: only its status and headers are of use.
    data: bytes


def request_headers() -> dict[str, str]:
    """What every request says of itself. Some sites serve only a program that names someone to write to."""
    contact = quote(" ".join(os.environ.get(CONTACT_VARIABLE, "").split()), safe=_SAFE_IN_COMMENT, errors="replace")
    return {
        "User-Agent": f"Mozilla/5.0 (compatible; Errands/{VERSION}{f'; {contact}' if contact else ''})",
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        "Accept-Language": "en, *;q=0.5",  # SearXNG's limiter takes a request without it for a bot's.
    }


@contextmanager
def time_limit(seconds: float) -> Iterator[dict[str, Any]]:
    """Request extensions under which the exchange ends in time, or raises httpx2.ReadTimeout.

    A socket's own timeout starts again with every byte, so a server that drips its headers would never meet it.
    """
    deadline = time.monotonic() + seconds
    with ExitStack() as stack:

        def watch(event: str, details: Mapping[str, Any]) -> None:
            if event.endswith("connect_tcp.complete"):
                # TLS takes the socket itself over, so a second handle is kept on it.
                handle = stack.enter_context(details["return_value"].get_extra_info("socket").dup())
                timer = threading.Timer(deadline - time.monotonic(), _cut, [handle, late])
                timer.start()
                stack.callback(timer.cancel)

        late = threading.Event()
        try:
            yield {"trace": watch, "timeout": httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)).as_dict()}
        except httpx2.HTTPError:
            if not late.is_set():
                raise
        if late.is_set():  # Without a stated length, a body that was cut off looks whole.
            raise httpx2.ReadTimeout("the reply did not end in time")


def _cut(connection: socket.socket, late: threading.Event) -> None:
    late.set()
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def read_body(response: httpx2.Response, max_bytes: int) -> bytes:
    """The body, unless it is too large once decompressed. httpx2 decompresses a megabyte at a time."""
    if "," in response.headers.get("content-encoding", ""):  # Inner layers could be huge and still yield nothing.
        raise httpx2.DecodingError("it is compressed more than once")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise ToolError(f"The reply is larger than {max_bytes / MEGABYTE:g} MB. Look for a smaller source.")
    return bytes(body)


def ask_service(request: httpx2.Request, *, seconds: float, max_bytes: int) -> Reply:
    """Send a request to a service that the user chose, which may be private. It may hold a key, so goes no further."""
    request.headers.update(request_headers())
    with httpx2.Client(**connection_options(request.url)) as client, time_limit(seconds) as extensions:
        request.extensions = extensions
        with closing(client.send(request, stream=True, follow_redirects=False)) as response:
            return Reply(response, read_body(response, max_bytes))


def one_line(text: object, length: int = _MAX_SHOWN) -> str:
    """A stranger's words, short and with no escape code for a terminal to obey."""
    line = " ".join(defused(str(text or "")).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
