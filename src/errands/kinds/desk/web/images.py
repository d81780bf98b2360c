"""Making a picture through OpenAI's images API, which other providers and local servers offer too."""

import base64
import time
from collections.abc import Callable

import httpx2

from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError, ToolError
from errands.kinds.desk.web.download import PUBLIC_WEB, Policy, download
from errands.kinds.desk.web.transfer import MEGABYTE, ask_service, one_line
from errands.models.endpoints import Endpoint
from errands.models.faults import Fault, find_fault, next_wait
from errands.models.recorder import ImageAccount
from errands.models.redaction import Redactor
from errands.models.transport import connection_fault, read_response_body

_SECONDS = 180.0
_LONGEST_WAIT = 60.0  # The episode's own clock runs meanwhile.
_MAX_BYTES = 50 * MEGABYTE
_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF8")


def generate_image(
    endpoint: Endpoint,
    prompt: str,
    *,
    account: ImageAccount | None = None,
    policy: Policy = PUBLIC_WEB,
    sleep: Callable[[float], None] = time.sleep,
) -> bytes:
    """A PNG, JPEG, GIF or WebP file, as the model chooses. `policy` holds if the reply only links to the picture."""
    if not prompt.strip():
        raise ToolError("`prompt` is empty. Describe the picture.")
    try:
        key = endpoint.key()
        picture = _picture_at(_ask(endpoint, key, prompt, account, sleep), policy)
    except InputError as error:
        raise ToolError(f"The image model cannot be used: {error}. Go on without it.") from None
    except ToolError as error:
        raise ToolError(Redactor([key]).error(str(error))) from None
    if not picture.startswith(_SIGNATURES) and picture[8:12] != b"WEBP":
        raise ToolError("What the image model sent is not a picture. Try again, or draw it with code.")
    return picture


def _ask(
    endpoint: Endpoint, key: str | None, prompt: str, account: ImageAccount | None, sleep: Callable[[float], None]
) -> str:
    request = {"model": endpoint.model, "prompt": prompt, "n": 1, "response_format": "b64_json"}
    faults: list[Fault] = []
    while isinstance(result := _attempt(endpoint, key, request, account), Fault):
        # Some models send a link unless they get this parameter. OpenAI's GPT image models never do, and reject it.
        if "response_format" in f"{result.parameter} {result.text}" and request.pop("response_format", None):
            continue
        faults.append(result)
        wait = next_wait(faults, was_up=False)
        if wait is None or wait > _LONGEST_WAIT:
            said = one_line(Redactor([key]).error(result.text)).rstrip(".")
            raise ToolError(f"The image model {endpoint.model} failed: {said}. {_advice(result)}")
        sleep(wait)
    return result


def _attempt(endpoint: Endpoint, key: str | None, request: JsonObject, account: ImageAccount | None) -> str | Fault:
    """The picture in base64 or a link to it, or why there is none."""
    if account:
        account.meter.check()
    sent, started = encode(request), time.monotonic()
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    post = httpx2.Request("POST", f"{endpoint.base_url}/images/generations", headers=headers, content=sent)
    try:
        response, data = ask_service(post, seconds=_SECONDS, max_bytes=_MAX_BYTES)
    except httpx2.HTTPError as error:
        return connection_fault(error, _SECONDS)
    body = read_response_body(data)
    is_error = not response.is_success or (isinstance(body, dict) and body.get("error"))
    if account and not is_error:
        account.charge(endpoint, request["prompt"], body, time.monotonic() - started)
    match body:
        case {"data": [{"b64_json": str(found)}, *_]} if found:
            return found
        case {"data": [{"url": str(found)}, *_]} if found:
            return found
    # A reply with no picture and no error may have been paid for, so it gets the few attempts of an empty one.
    fault = find_fault(response.status_code, Redactor([key]).value(body), response.headers, sent) if is_error else None
    return fault or Fault("empty", "the reply holds no picture")


def _picture_at(source: str, policy: Policy) -> bytes:
    if source.startswith(("http://", "https://")):
        return download(source, policy).data
    try:
        return base64.b64decode(source.rpartition(",")[2])  # Some servers send a whole data: address.
    except ValueError:
        return b""


def _advice(fault: Fault) -> str:
    if fault.kind in ("request", "overflow", "empty"):
        return "Reword or shorten the prompt."
    if fault.kind in ("key", "credit", "model"):
        return f"Another try will not help: go on without it, and tell the user to check the {fault.kind}."
    return "Try again later, or draw the picture with code."
