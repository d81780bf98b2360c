"""A connection straight to a model's endpoint. `http.client` takes far less CPU time than httpx2."""

import gzip
import select
import ssl
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from errands.models.faults import Fault

CONNECT_SECONDS = 4.0
_IDLE_SECONDS = 5.0  # After that, a server may be closing the connection, or a router may have forgotten it.
_CHUNK = 65_536


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]  # Names are in lower case.
    data: bytes


class DirectConnection:
    """Posts one request at a time, and stays open between them."""

    def __init__(self, base_url: str, timeout: float, tls: ssl.SSLContext | None) -> None:
        url = urlsplit(base_url)
        self._base, self._timeout = quote(url.path, safe="%/:@!$&'()*+,;="), timeout
        self._http = (
            HTTPSConnection(url.netloc, timeout=CONNECT_SECONDS, context=tls)
            if tls
            else HTTPConnection(url.netloc, timeout=CONNECT_SECONDS)
        )
        self._used = 0.0

    def post(self, path: str, headers: Mapping[str, str], content: bytes) -> Response | Fault:
        deadline = time.monotonic() + self._timeout
        try:
            self._connect()
        except OSError as error:
            self.close()
            if isinstance(error, TimeoutError):
                return Fault("stalled", "no connection in time")
            return Fault("unreachable", f"cannot connect: {error}")
        try:
            with suppress(ConnectionError, ssl.SSLEOFError):  # A server may refuse a request before it has read it all.
                self._http.request("POST", self._base + path, content, {"accept-encoding": "gzip", **headers})
            return self._receive(deadline)
        except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
            self.close()
            if isinstance(error, TimeoutError):
                return Fault("stalled", f"no reply within {self._timeout:g} s")
            return Fault("server", f"the connection was cut: {error}")

    def close(self) -> None:
        self._http.close()

    def _connect(self) -> None:
        if self._http.sock and time.monotonic() - self._used < _IDLE_SECONDS:
            closing = select.poll()
            closing.register(self._http.sock, select.POLLIN)
            if not closing.poll(0):
                return
        self._http.close()
        self._http.connect()
        self._http.sock.settimeout(self._timeout)

    def _receive(self, deadline: float) -> Response:
        chunks = []
        with self._http.getresponse() as response:
            while response.status < 200:  # Of the interim responses, `http.client` itself reads past only one kind.
                response.headers = None  # type: ignore[assignment]
                response.begin()
            # Some providers send spaces for as long as they are stuck, so the socket's own timeout never comes.
            while chunk := response.read1(_CHUNK):
                chunks.append(chunk)
                if time.monotonic() > deadline:
                    raise TimeoutError
        if response.length:
            raise EOFError("the reply is not complete")
        self._used = 0.0 if response.will_close else time.monotonic()
        headers, data = {name.lower(): value for name, value in response.headers.raw_items()}, b"".join(chunks)
        is_compressed = headers.get("content-encoding", "").lower() == "gzip"
        return Response(response.status, headers, gzip.decompress(data) if is_compressed else data)
