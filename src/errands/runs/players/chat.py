"""An assistant that only chats. Errands sends it the customer's turns, and passes its replies to the episode."""

import time
import uuid
from collections.abc import Sequence

import httpx2

from errands.bridges.chat import KEY_VARIABLE, ChatRequests, WrongShape, public_address, read_format, read_reply
from errands.core.codec import JsonObject, encode
from errands.core.connections import connection_options
from errands.core.errors import FatalError, InfrastructureError, InputError
from errands.core.text import defused
from errands.runs.options import ChatOptions
from errands.runs.players.player import AgentExit, EpisodeContext

_WAITS = (0.5, 1.5)  # Seconds before each further try.
_LONGEST_WAIT = 30.0
_MAX_REPLY_BYTES = 8 * 2**20
_LONGEST_QUOTE = 160


class _Unavailable(Exception):
    """The endpoint gave no reply. The message completes "the assistant ..."."""

    def __init__(self, message: str, *, may_pass: bool = False, wait: float | None = None) -> None:
        """A failure that `may_pass` could be this request's alone. One with a `wait` is worth another try."""
        super().__init__(message)
        self.may_pass, self.wait = may_pass, wait


class ChatPlayer:
    """One plays all the episodes of a run, on any number of threads."""

    def __init__(self, url: str, options: ChatOptions) -> None:
        self._format = read_format(options.file)
        if self._format.digest != options.digest:
            raise InputError(f"{options.file} has changed since the run began; restore it, or start a new run")
        url = self._format.url if url == public_address(self._format.url) else url
        self._name = f"the assistant at {public_address(url)}"
        self._requests = ChatRequests(self._format, url, options.model or "default")
        self._connection = connection_options(httpx2.URL(self._requests.address))
        self._has_answered = self._has_failed = False

    def play(self, context: EpisodeContext) -> AgentExit:
        episode = context.episode
        messages: list[JsonObject] = [{"role": "user", "content": episode.request}]
        session = "" if self._format.session else str(uuid.uuid4())
        # Each episode is a new visitor, with cookies of its own.
        with httpx2.Client(**self._connection) as client:
            while not episode.done:
                try:
                    said, given = self._ask(client, messages, session, context)
                except (_Unavailable, WrongShape) as error:
                    raise self._fault(error) from None
                self._has_answered, session = True, given or session
                answer = episode.say(self._requests.secrets.value(said))
                messages += [{"role": "assistant", "content": said}, {"role": "user", "content": answer}]
        return AgentExit()

    def close(self) -> None:
        """A reply that is under way finds its episode ended."""

    def _fault(self, error: Exception) -> InfrastructureError:
        """An endpoint that has never answered stops the run, so that it is one error and not one for each task."""
        may_pass = isinstance(error, _Unavailable) and error.may_pass and not self._has_failed
        self._has_failed = True
        cause, _, fix = defused(self._requests.private.error(str(error))).rpartition("; ")
        cause = cause if len(cause) <= 2 * _LONGEST_QUOTE else f"{cause[: 2 * _LONGEST_QUOTE]}...)"
        return (InfrastructureError if self._has_answered or may_pass else FatalError)(f"{self._name} {cause}; {fix}")

    def _ask(
        self, client: httpx2.Client, messages: Sequence[JsonObject], session: str, context: EpisodeContext
    ) -> tuple[str, str]:
        waits = iter(_WAITS)
        while True:
            try:
                body, content_type = self._post(client, messages, session, context.time_left())
                return read_reply(body, content_type, self._format)
            except _Unavailable as error:
                if error.wait is None or (wait := next(waits, None)) is None:
                    raise
                time.sleep(min(max(wait, error.wait), _LONGEST_WAIT))

    def _post(
        self, client: httpx2.Client, messages: Sequence[JsonObject], session: str, time_left: float
    ) -> tuple[str, str]:
        url, headers, body = self._requests.request(messages, session)
        sent = httpx2.Headers({"Content-Type": "application/json", "Accept": "application/json, text/event-stream"})
        sent.update(headers)
        limit = max(min(self._format.timeout, time_left), 0.001)
        deadline, received = time.monotonic() + limit, bytearray()
        try:
            with client.stream("POST", url, headers=sent, content=encode(body), timeout=limit) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("the reply never ended")
                    if len(received) > _MAX_REPLY_BYTES:
                        raise WrongShape(f"sent more than {_MAX_REPLY_BYTES >> 20} MB; check its address")
        except httpx2.TimeoutException:
            is_own = limit == self._format.timeout
            slow = f"took over {limit:g} s to reply" if is_own else "was still replying when the episode's time ran out"
            fix = "`timeout` in a --chat file allows more" if is_own else "--timeout allows more"
            raise _Unavailable(f"{slow}; {fix}", may_pass=True) from None
        except httpx2.ConnectError as error:
            raise _Unavailable(f"cannot be reached ({error}); check that it is running", wait=0) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _Unavailable(f"broke off its reply ({error}); see its logs", may_pass=True) from None
        text = received.decode("utf-8-sig", errors="replace")
        if not response.is_success:
            raise _refusal(response, text)
        return text, response.headers.get("content-type", "")


def _refusal(response: httpx2.Response, text: str) -> _Unavailable:
    status, said = response.status_code, f"answered {response.status_code} ({text.strip() or response.reason_phrase})"
    if status == 429 or status >= 500:
        after = response.headers.get("retry-after", "")
        fix = "lower --jobs" if status == 429 else "see its logs"
        # After any other error it may have taken the message in, and must not get it twice.
        wait = (float(after) if after.isdecimal() else 0.0) if status in (429, 503) else None
        return _Unavailable(f"{said}; {fix}", may_pass=True, wait=wait)
    if status in (401, 403):
        return _Unavailable(f"{said}; set {KEY_VARIABLE}, or give `headers` in a --chat file")
    is_lost = status in (404, 405) or status < 400  # A redirect is not followed, or the keys would go with it.
    return _Unavailable(f"{said}; {'check its address' if is_lost else 'check --model, or `body` in a --chat file'}")
