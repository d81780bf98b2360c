"""A failed attempt at a model call: what went wrong, when to try again, and whether it counts against the agent."""

import math
import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Literal, TypeAlias

import msgspec

from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.errors import ErrandsError, InfrastructureError
from errands.models.errors import RequestError

FaultKind: TypeAlias = Literal[
    # These may pass.
    "unreachable",
    "stalled",
    "server",
    "busy",
    "empty",
    "upstream",  # A router passes on its provider's failure as a 4xx that finds no fault with the request.
    # The server could not parse what its own model wrote. That is a reply, if a poor one.
    "garbled",
    # The request must change.
    "request",
    "overflow",
    # The run's settings must change.
    "key",
    "credit",
    "model",
    "truncated",  # The server answered a part of the request.
]

_BY_STATUS: dict[int, FaultKind] = {
    **dict.fromkeys((301, 302, 303, 307, 308, 404, 405, 410, 501), "model"),
    **dict.fromkeys((401, 403, 407), "key"),
    **dict.fromkeys((408, 409, 424, 425, 499), "server"),
    402: "credit",
    413: "overflow",
    429: "busy",
    529: "busy",
}
_FATAL = ("key", "credit", "model")
_BY_WORDS: tuple[FaultKind, ...] = ("request", "garbled", "overflow", "busy", "key", "credit", "model")  # First wins.
_CODE_FIELDS = ("code", "type", "error_code", "reason", "limit_source")
_RETRY_DELAY = re.compile(r'(?:"retryDelay":\s*"|retry in )(\d{1,9}(?:\.\d+)?)s\b')
_MAX_TEXT = 2000


class Fault(msgspec.Struct, frozen=True):
    """Why one attempt gave no reply."""

    kind: FaultKind
    text: str
    parameter: str | None = None  # The one that the endpoint blames, if it has a field for that.
    retry_after: float = 0.0
    written: str = ""  # What the model wrote, if the error quotes it.
    status: int = 0  # Of the HTTP response, if there was one.


def wrong_shape(body: object, path: str) -> Fault:
    return Fault("server", f"the response holds no reply in the form of {path}: {_text(body)[:100]!r}", status=200)


def find_fault(status: int, body: object, headers: Mapping[str, str], sent: bytes) -> Fault | None:
    """The error in a response, if it has one. `body` is decoded JSON, or text if it was not JSON."""
    if isinstance(body, list) and body:
        body = body[0]
    error = _error_in(body)
    if status < 300 and not error:
        return None
    fields = error if isinstance(error, dict) else body if isinstance(body, dict) else {}
    text = _text(error or body)[:_MAX_TEXT]
    meant = status if status >= 300 else _status_in(fields)
    kind = _kind(meant, " ".join([text, *_codes(fields)]), sent)
    parameter = fields.get("param")
    return Fault(
        kind,
        f"HTTP {status}: {text}" if text else f"HTTP {status}",
        parameter if isinstance(parameter, str) else None,
        _retry_after(headers) or _retry_delay(_text(error or body), fields),
        str(fields.get("failed_generation") or _text(error or body).partition(": ")[2]) if kind == "garbled" else "",
        status,
    )


def says(wording: str, text: str) -> bool:
    """Whether an error's text holds one of the wordings that faults.toml lists under this name."""
    return bool(_wordings()[wording].search(text))


def _codes(fields: Mapping[str, object]) -> list[str]:
    """An error's codes. Anthropic has one more in `details`, and OpenRouter in `metadata`."""
    places = (place for place in (fields, fields.get("details"), fields.get("metadata")) if isinstance(place, dict))
    return [str(place[name]) for place in places for name in _CODE_FIELDS if place.get(name)]


def _kind(status: int, text: str, sent: bytes) -> FaultKind:
    by_status = _BY_STATUS.get(status, "request" if 400 <= status < 500 else "server")
    matches = ((kind, found[0]) for kind in _BY_WORDS if (found := _wordings()[kind].search(text)))
    # Errors quote the request, and words that come from a conversation must not stop a run.
    by_words = next((kind for kind, words in matches if kind not in _FATAL or words.encode() not in sent), None)
    if status in (401, 429) and by_words != "credit":  # A rate limit speaks of tokens and limits too.
        return by_status
    if not by_words and by_status == "request" and says("upstream", text) and not says("names_request", text):
        return "upstream"
    return by_words or by_status


@cache
def _wordings() -> dict[str, re.Pattern[str]]:
    listed = load_data(__file__, "faults.toml", dict[str, list[str]])
    return {kind: re.compile("|".join(patterns), re.IGNORECASE) for kind, patterns in listed.items()}


def _error_in(body: object) -> object:
    if not isinstance(body, dict):
        return None
    if body.get("object") == "error":
        return body
    choice = _first_choice(body)
    broke_off = "the provider failed while writing the reply" if choice.get("finish_reason") == "error" else None
    return body.get("error") or choice.get("error") or broke_off


def _first_choice(body: Mapping[str, object]) -> Mapping[str, object]:
    choices = body.get("choices")
    return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}


def _status_in(error: Mapping[str, object]) -> int:
    """The status that an error inside a 200 stands for."""
    codes = (str(error.get(name)) for name in ("code", "status", "status_code"))
    otherwise = 400 if error.get("type") == "invalid_request_error" else 500
    return next((int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)), otherwise)


def _text(error: object) -> str:
    if isinstance(error, dict) and isinstance(message := error.get("message") or error.get("detail"), str):
        # OpenRouter keeps the words of the provider behind it apart from its own.
        behind = metadata.get("raw") if isinstance(metadata := error.get("metadata"), dict) else None
        return f"{message}: {_text(behind)}" if behind else message
    return error if isinstance(error, str) else encode(error).decode()


def _retry_delay(text: str, fields: Mapping[str, object]) -> float:
    """Gemini sends no Retry-After. It gives the wait in the error's details, and again in its message."""
    found = _RETRY_DELAY.search(f"{encode(fields.get('details')).decode()} {text}")
    return float(found[1]) if found else 0.0


def _retry_after(headers: Mapping[str, str]) -> float:
    milliseconds = headers.get("retry-after-ms")
    value = milliseconds or headers.get("retry-after") or "0"
    try:
        seconds = float(value) / (1000 if milliseconds else 1)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return seconds if 0 < seconds < math.inf else 0.0


# If 30% of requests fail, one call in two million uses up twelve attempts.
MAX_ATTEMPTS = 12
MAX_RETRY_AFTER = 300.0

# A stall takes long, an empty reply is paid for, and a provider behind a router may refuse for good, so
# these get fewer attempts.
_ATTEMPTS: dict[FaultKind, int] = {
    "unreachable": MAX_ATTEMPTS,
    "server": MAX_ATTEMPTS,
    "busy": MAX_ATTEMPTS,
    "stalled": 3,
    "upstream": 3,
    "empty": 3,
}
_FIRST_WAIT = 0.1
_LONGEST_WAIT = 20.0
_jitter = random.SystemRandom()  # Neither an agent's seed nor a fork makes workers retry in step.


def next_wait(faults: Sequence[Fault], was_up: bool) -> float | None:
    """The seconds to wait after the last of a call's faults, or None to give up."""
    last = faults[-1]
    if len(faults) >= MAX_ATTEMPTS or sum(fault.kind == last.kind for fault in faults) >= _ATTEMPTS.get(last.kind, 0):
        return None
    backoff = min(_FIRST_WAIT * _growth(last.kind, was_up) ** (len(faults) - 1), _LONGEST_WAIT)
    return max(last.retry_after, backoff * _jitter.uniform(0.8, 1.2))


def _growth(kind: FaultKind, was_up: bool) -> float:
    if kind == "busy":
        return 2.0  # About 85 s in all, which outlasts a limit that is counted by the minute.
    if was_up and kind != "unreachable":
        return 1.6  # About 30 s: an endpoint that has just been answering is likely to come back.
    return 1.2  # About 3 s: it is down.


# A rule returns the error to raise when a provider refuses a request: the refusal itself, for the agent to handle, or
# an InfrastructureError, which leaves the episode unscored.
# The last argument asks the endpoint for a reply to a plain greeting, and tells whether it gave one.
RefusalRule: TypeAlias = Callable[[RequestError, JsonObject, Callable[[], bool]], ErrandsError]


def for_built_in_agent(refusal: RequestError, request: JsonObject, _is_serving: Callable[[], bool]) -> ErrandsError:
    """Errands wrote the request, so only what the model itself put into it can be the agent's doing.

    A request with pictures is the agent's to send again without them.
    """
    if says("model_wrote", refusal.said) or _has_pictures(request):
        return refusal
    return InfrastructureError(f"{refusal}; check the model, its account and its support for tools")


def for_own_agent(refusal: RequestError, _request: JsonObject, is_serving: Callable[[], bool]) -> ErrandsError:
    """The user's agent wrote the request, and answers for it unless the endpoint refuses a plain one too."""
    if says("names_request", refusal.said) or is_serving():
        return refusal
    return InfrastructureError(f"{refusal}; it refuses a plain greeting too, so check the model and its account")


def _has_pictures(request: JsonObject) -> bool:
    contents = (message["content"] for message in request["messages"] if isinstance(message.get("content"), list))
    return any(part.get("type") == "image_url" for content in contents for part in content)
