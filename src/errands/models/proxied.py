"""A connection to a model's endpoint by way of the environment's proxy variables, which httpx2 knows in all forms."""

import time
from collections.abc import Mapping
from typing import Any

import httpx2

from errands.models.direct import CONNECT_SECONDS, Response
from errands.models.faults import Fault


class ProxiedConnection:
    """Posts one request at a time. A shared client would go through all its connections twice for every request."""

    def __init__(self, base_url: str, timeout: float, options: Mapping[str, Any]) -> None:
        self._base_url, self._timeout = base_url, timeout
        self._client = httpx2.Client(
            timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS), follow_redirects=False, **options
        )

    def post(self, path: str, headers: Mapping[str, str], content: bytes) -> Response | Fault:
        deadline = time.monotonic() + self._timeout
        chunks = []
        try:
            with self._client.stream("POST", self._base_url + path, content=content, headers=headers) as response:
                for chunk in response.iter_bytes():
                    chunks.append(chunk)
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("the reply never ended")
        except httpx2.HTTPError as error:
            return connection_fault(error, self._timeout)
        return Response(response.status_code, response.headers, b"".join(chunks))

    def close(self) -> None:
        self._client.close()


def connection_fault(cause: httpx2.HTTPError, timeout: float) -> Fault:
    """Why a request to a model, which was given `timeout` seconds, got no response."""
    if isinstance(cause, httpx2.ConnectTimeout):
        return Fault("stalled", "no connection in time")
    if isinstance(cause, httpx2.TimeoutException):
        return Fault("stalled", f"no reply within {timeout:g} s")
    if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
        return Fault("unreachable", f"cannot connect: {cause}")
    return Fault("server", f"the connection was cut: {cause}")
