"""One HTTP request to a model's endpoint.

Retries, errors and message shapes are all handled here in `models`, so the `openai` SDK would add only its cost: a
second to import, and a millisecond for each request.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2

from errands.core.connections import connection_options
from errands.core.version import VERSION
from errands.models.apis import PATHS, ApiName, messages
from errands.models.endpoints import DEFAULT_KEY, PROVIDERS, Endpoint
from errands.models.faults import Fault, find_fault
from errands.models.lenient_json import read_json
from errands.models.redaction import Redactor

_CONNECT_SECONDS = 4.0
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Transport:
    """Posts to one endpoint, from any number of threads."""

    def __init__(self, endpoint: Endpoint, key: str | None, timeout: float) -> None:
        self._urls = {api: httpx2.URL(endpoint.base_url + path) for api, path in PATHS.items()}
        self._messages_headers = {"anthropic-version": messages.VERSION} | ({"x-api-key": key} if key else {})
        self._timeout = timeout
        self._redactor = Redactor([key])
        self._new_client = partial(
            httpx2.Client,
            headers=_headers(endpoint, key),
            timeout=httpx2.Timeout(timeout, connect=_CONNECT_SECONDS),
            follow_redirects=False,  # Nothing goes to an address that the user did not name.
            **connection_options(self._urls["chat"]),
        )
        self._clients: list[httpx2.Client] = []
        self._idle: list[httpx2.Client] = []

    def post(self, api: ApiName, content: bytes, headers: Mapping[str, str] | None = None) -> Any:
        """The body of a response that reports no error, or else a Fault."""
        sent = _in_utf8({**self._messages_headers, **(headers or {})}) if api == "messages" else None
        try:
            response, data = self._exchange(self._urls[api], content, sent)
        except httpx2.HTTPError as error:
            return connection_fault(error, self._timeout)
        body = self._redactor.value(read_response_body(data))
        if fault := find_fault(response.status_code, body, response.headers, content):
            return fault
        return body[0] if isinstance(body, list) and body else body

    def close(self) -> None:
        for client in self._clients:
            client.close()

    def _exchange(
        self, url: httpx2.URL, content: bytes, headers: Mapping[str, str] | None
    ) -> tuple[httpx2.Response, bytes]:
        deadline = time.monotonic() + self._timeout
        chunks = []
        with (
            self._borrowed_client() as client,
            client.stream("POST", url, content=content, headers=headers) as response,
        ):
            # Some providers send spaces for as long as they are stuck, so the socket's own timeout never comes.
            for chunk in response.iter_bytes():
                chunks.append(chunk)
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the reply never ended")
        return response, b"".join(chunks)

    @contextmanager
    def _borrowed_client(self) -> Iterator[httpx2.Client]:
        """One for each request under way. A shared one would go through all its connections twice for every request."""
        try:
            client = self._idle.pop()
        except IndexError:
            self._clients.append(client := self._new_client())
        try:
            yield client
        finally:
            self._idle.append(client)


def connection_fault(cause: httpx2.HTTPError, timeout: float) -> Fault:
    """Why a request to a model, which was given `timeout` seconds, got no response."""
    if isinstance(cause, httpx2.ConnectTimeout):
        return Fault("stalled", "no connection in time")
    if isinstance(cause, httpx2.TimeoutException):
        return Fault("stalled", f"no reply within {timeout:g} s")
    if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
        return Fault("unreachable", f"cannot connect: {cause}")
    return Fault("server", f"the connection was cut: {cause}")


def read_response_body(data: bytes) -> Any:
    """Decoded JSON, or else the text, as of a proxy's error page."""
    try:
        return read_json(data)
    except ValueError:
        return data.decode(errors="replace")


def _in_utf8(headers: Mapping[str, str]) -> httpx2.Headers:
    """By default httpx2 takes only ASCII, and its error quotes the value."""
    return httpx2.Headers(headers, encoding="utf-8")


def _headers(endpoint: Endpoint, key: str | None) -> httpx2.Headers:
    """The variables that OpenAI's SDK reads go only where OpenAI's key goes."""
    headers = _in_utf8({"Accept": "application/json", "Content-Type": "application/json"})
    headers["User-Agent"] = f"errands/{VERSION}"
    if endpoint.key_variable == DEFAULT_KEY:
        account = {name: value for name, each in _ACCOUNT_HEADERS.items() if (value := os.environ.get(each))}
        custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        headers.update(_in_utf8(account))
        headers.update(_in_utf8({name.strip(): value.strip() for name, colon, value in custom if colon}))
    # Anthropic takes its key in a header of its own. A proxy that serves its API may want either.
    if key and not (endpoint.api == "messages" and endpoint.base_url == PROVIDERS["anthropic"].base_url):
        headers["Authorization"] = f"Bearer {key}"
    return headers
