"""One HTTP request through the `openai` SDK. Importing this module imports the SDK, which is slow."""

import time
from contextlib import closing

import httpx2
import openai

from errands.core.codec import JsonObject, encode
from errands.models.endpoints import DEFAULT_KEY, Endpoint
from errands.models.faults import Fault, find_fault
from errands.models.redaction import Redactor
from errands.models.wire import read_json

_CONNECT_SECONDS = 4.0
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Transport:
    """Posts to one endpoint, from any number of threads."""

    def __init__(self, endpoint: Endpoint, key: str | None, timeout: float) -> None:
        self._timeout = timeout
        self._redactor = Redactor([key])
        self._headers: dict[str, str | openai.Omit] = {"Authorization": f"Bearer {key}" if key else openai.Omit()}
        if endpoint.key_variable != DEFAULT_KEY:  # The SDK fills these from the environment, whoever is called.
            self._headers |= {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}
        self._sdk = openai.OpenAI(
            api_key="unused",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=_CONNECT_SECONDS),
            http_client=httpx2.Client(
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
                follow_redirects=False,  # Nothing goes to an address that the user did not name.
                trust_env=endpoint.host not in _LOOPBACK,  # A proxy cannot reach this machine's own server.
            ),
        )

    def post(self, request: JsonObject) -> JsonObject | Fault:
        """A response that holds a reply, or why there is none."""
        content = encode(request)
        try:
            response, data = self._exchange(content)
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            return self._connection_fault(error.__cause__ if isinstance(error, openai.OpenAIError) else error)
        try:
            body = read_json(data)
        except ValueError:
            body = data.decode(errors="replace")
        body = self._redactor.value(body)
        if fault := find_fault(response.status_code, body, response.headers, content):
            return fault
        completion: JsonObject = body[0] if isinstance(body, list) else body
        return completion

    def close(self) -> None:
        self._sdk.close()

    def _exchange(self, content: bytes) -> tuple[httpx2.Response, bytes]:
        deadline = time.monotonic() + self._timeout
        try:
            response = self._sdk.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                content=content,
                options={"headers": self._headers},
                stream=True,
                stream_cls=openai.Stream[object],
            )
        except openai.APIStatusError as error:
            return error.response, error.response.content
        assert isinstance(response, httpx2.Response)
        chunks = []
        with closing(response):
            # Some providers send spaces for as long as they are stuck, so the socket's own timeout never comes.
            for chunk in response.iter_bytes():
                chunks.append(chunk)
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the reply never ended")
        return response, b"".join(chunks)

    def _connection_fault(self, cause: BaseException | None) -> Fault:
        if isinstance(cause, httpx2.ConnectTimeout):
            return Fault("stalled", f"no connection within {_CONNECT_SECONDS:g} s")
        if isinstance(cause, httpx2.TimeoutException):
            return Fault("stalled", f"no reply within {self._timeout:g} s")
        if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
            return Fault("unreachable", f"cannot connect: {cause}")
        return Fault("server", f"the connection was cut: {cause}")
