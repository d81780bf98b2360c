"""One HTTP request to a model's endpoint.

Retries, errors and message shapes are all handled here in `models`, so the `openai` SDK would add only its cost: a
second to import, and a millisecond for each request.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Protocol
from urllib.request import getproxies

import httpx2

from errands.core.connections import connection_options
from errands.core.version import VERSION
from errands.models.apis import PATHS, ApiName, messages
from errands.models.direct import DirectConnection, Response
from errands.models.endpoints import DEFAULT_KEY, PROVIDERS, Endpoint
from errands.models.faults import Fault, find_fault
from errands.models.lenient_json import read_json
from errands.models.proxied import ProxiedConnection
from errands.models.redaction import Redactor

_ACCOUNT_HEADERS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class Connection(Protocol):
    """It follows no redirect, so nothing goes to an address that the user did not name."""

    def post(self, path: str, headers: Mapping[str, str], content: bytes) -> Response | Fault: ...

    def close(self) -> None: ...


class Transport:
    """Posts to one endpoint, from any number of threads, with a connection for each request under way."""

    def __init__(self, endpoint: Endpoint, key: str | None, timeout: float) -> None:
        self._headers = _headers(endpoint, key)
        self._messages_headers = {"anthropic-version": messages.VERSION} | ({"x-api-key": key} if key else {})
        self._redactor = Redactor([key])
        self._new_connection = _connector(endpoint.base_url, timeout)
        self._idle: list[Connection] = []
        self._is_closed = False

    def post(self, api: ApiName, content: bytes, headers: Mapping[str, str] | None = None) -> Any:
        """The body of a response that reports no error, or else a Fault."""
        sent = self._headers
        if api == "messages":
            sent = sent | self._messages_headers | {name.lower(): value for name, value in (headers or {}).items()}
        response = self._exchange(PATHS[api], sent, content)
        if isinstance(response, Fault):
            return response
        body = self._redactor.value(read_response_body(response.data))
        if fault := find_fault(response.status, body, response.headers, content):
            return fault
        return body[0] if isinstance(body, list) and body else body

    def close(self) -> None:
        """A connection that is in use is closed when its request ends."""
        self._is_closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _exchange(self, path: str, headers: Mapping[str, str], content: bytes) -> Response | Fault:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._new_connection()
        try:
            response = connection.post(path, headers, content)
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if self._is_closed:
            self.close()
        return response


def _connector(base_url: str, timeout: float) -> Callable[[], Connection]:
    url = httpx2.URL(base_url)
    options = connection_options(url)
    if options["trust_env"] and getproxies().keys() & {url.scheme, "all"}:
        return partial(ProxiedConnection, base_url, timeout, options)
    return partial(DirectConnection, base_url, timeout, options["verify"] if url.scheme == "https" else None)


def read_response_body(data: bytes) -> Any:
    """Decoded JSON, or else the text, as of a proxy's error page."""
    try:
        return read_json(data)
    except ValueError:
        return data.decode(errors="replace")


def _headers(endpoint: Endpoint, key: str | None) -> dict[str, str]:
    """The variables that OpenAI's SDK reads go only where OpenAI's key goes."""
    headers = {"accept": "application/json", "content-type": "application/json", "user-agent": f"errands/{VERSION}"}
    if endpoint.key_variable == DEFAULT_KEY:
        headers.update({name: value for name, each in _ACCOUNT_HEADERS.items() if (value := os.environ.get(each))})
        custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        headers.update({name.strip().lower(): value.strip() for name, colon, value in custom if colon})
    # Anthropic takes its key in a header of its own. A proxy that serves its API may want either.
    if key and not (endpoint.api == "messages" and endpoint.base_url == PROVIDERS["anthropic"].base_url):
        headers["authorization"] = f"Bearer {key}"
    return headers
