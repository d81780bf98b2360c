"""The model client: one call, with as many attempts as it takes."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from errands.core.codec import JsonObject, encode
from errands.core.errors import ErrandsError, FatalError, InfrastructureError
from errands.core.text import defused
from errands.models.apis import APIS, PATHS, WRONG_SHAPE, ApiCall, ApiName
from errands.models.endpoints import Endpoint
from errands.models.errors import ContextOverflow, EpisodeClosed, RequestError
from errands.models.faults import MAX_RETRY_AFTER, Fault, next_wait, wrong_shape
from errands.models.memo import Memo
from errands.models.meter import Meter
from errands.models.negotiation import Dialect, Negotiation
from errands.models.reasoning import ReasoningMemory
from errands.models.redaction import Redactor
from errands.models.replies import is_empty, read_response
from errands.models.request_reader import RequestReader
from errands.models.truncation import TruncationCheck
from errands.models.usage import Usage, bill

if TYPE_CHECKING:
    from errands.models.transport import Transport

DEFAULT_TIMEOUT = 600.0
_MAX_SHOWN = 400


@dataclass
class CallProgress:
    """How one call is going. The client writes it, and a recorder reads it, also when the call fails."""

    usage: Usage = field(default_factory=Usage)
    retries: list[str] = field(default_factory=list)
    delay: float = 0.0  # Seconds that went on failed attempts, on backing off and on waiting for `--rpm`.
    abandoned: bool = False  # Set by the caller: make no further attempt.


class ModelClient:
    """Talks to one endpoint, from any number of threads. Make one in each process, after it has started."""

    def __init__(
        self,
        endpoint: Endpoint,
        meter: Meter | None = None,
        *,
        on_retry: Callable[[str], None] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.endpoint = endpoint
        self._key = endpoint.key()
        self.redactor = Redactor([self._key])
        self._meter = meter or Meter()
        self._meter.require_price(endpoint)
        self._on_retry = on_retry
        self._timeout = timeout
        self._sleep = sleep
        self._lock = threading.Lock()
        self._transport: Transport | None = None
        self._dialect = Dialect(endpoint.api or "chat")
        self._was_up = False
        self._truncation = TruncationCheck(endpoint.base_url)

    def __call__(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        """The model's reply to a conversation. The call is metered, but not recorded."""
        response = self.complete(RequestReader().read({**options, "messages": messages}), CallProgress())
        reply: JsonObject = response["choices"][0]["message"]
        return reply

    def complete(
        self,
        request: JsonObject,
        progress: CallProgress,
        given: ApiCall | None = None,
        memory: ReasoningMemory | None = None,
        memo: Memo | None = None,
    ) -> JsonObject:
        """The whole response to a request that came from a `RequestReader`.

        `given` is the same request as an agent's SDK wrote it, which is passed on if the endpoint takes that API.
        `memo` is of the caller's earlier requests.
        """
        if request.get("model", self.endpoint.model) != self.endpoint.model:
            raise RequestError(f"this model is {self.endpoint.model}, and `model` cannot name another")
        sent = Negotiation(self.endpoint, self._dialect, request, given, memory, memo)
        faults: list[Fault] = []
        while True:
            response, fault = self._attempt(sent, request, given, progress)
            if fault is None:
                break
            if change := sent.revise(fault):
                self._report(progress, fault, f"trying again {change}")
                continue
            if sent.misses_a_resource(fault):
                raise RequestError(self._described(fault))
            if fault.kind == "request" and (option := sent.refused_option(fault)):
                raise FatalError(f"{self._described(fault)}; start a run that sets no `{option}`, or another value")
            faults.append(fault)
            wait = next_wait(faults, self._was_up)
            if wait is None and response:  # A model that keeps saying nothing has given its answer.
                break
            if wait is None or wait > MAX_RETRY_AFTER:
                raise self._give_up(fault, len(faults))
            self._report(progress, fault, f"retry {len(faults)} in {wait:.1f} s")
            self._wait(progress, wait)
        sent.accept()
        return response

    def is_serving(self, progress: CallProgress) -> bool:
        """Whether the endpoint accepts a request in which nothing can be wrong."""
        try:
            self.complete({"messages": [{"role": "user", "content": "Say OK."}]}, progress)
        except RequestError:
            return False
        return True

    def close(self) -> None:
        with self._lock:
            if self._transport:
                self._transport.close()
                self._transport = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _attempt(
        self, sent: Negotiation, asked: JsonObject, given: ApiCall | None, progress: CallProgress
    ) -> tuple[JsonObject, Fault | None]:
        self._meter.check()
        if wait := self._meter.take_turn():
            self._wait(progress, wait)
            self._meter.check()
        transport = self._connected()
        if progress.abandoned:
            raise EpisodeClosed("the episode is over, so the call was given up")
        started = time.monotonic()
        passed_on = given if sent.is_passed_on else None
        body = transport.post(sent.api, sent.encoded(), passed_on.headers if passed_on else None)
        if isinstance(body, Fault) and body.kind == "garbled":
            result: JsonObject | Fault = {"choices": [{"message": {"content": body.written}}]}
            passed_on = None
        else:
            result = _read(sent.api, body)
        if isinstance(result, Fault):
            progress.delay += time.monotonic() - started
            return {}, result
        self._was_up = True
        self._charge(sent.body, result, progress)
        if passed_on:
            passed_on.response = body
            return result, None
        probe = partial(self._probe, progress=progress)
        if sent.api == "chat" and (read := self._truncation.tokens_read(sent.body, result, probe)):
            return {}, Fault("truncated", f"the server read only {read:,} tokens of the request, and dropped the rest")
        response = read_response(result, asked)
        return response, Fault("empty", "the reply is empty") if is_empty(response) else None

    def _charge(self, sent: JsonObject, response: JsonObject, progress: CallProgress) -> None:
        usage = bill(self.endpoint, sent, response)
        self._meter.add(usage)
        progress.usage += usage

    def _probe(self, request: JsonObject, progress: CallProgress) -> JsonObject | Fault:
        """One attempt at a request of the client's own, whose time is not the agent's."""
        started = time.monotonic()
        result = _read("chat", self._connected().post("chat", encode(request)))
        progress.delay += time.monotonic() - started
        if not isinstance(result, Fault):
            self._charge(request, result, progress)
        return result

    def _connected(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                from errands.models.transport import Transport

                self._transport = Transport(self.endpoint, self._key, self._timeout)
            return self._transport

    def _wait(self, progress: CallProgress, seconds: float) -> None:
        if not progress.abandoned:
            progress.delay += seconds
            self._sleep(seconds)

    def _report(self, progress: CallProgress, fault: Fault, plan: str) -> None:
        line = f"{self._shown(fault)}; {plan}"
        progress.retries.append(line)
        if self._on_retry and not progress.abandoned:
            self._on_retry(f"{self.endpoint.model}: {line}")

    def _shown(self, fault: Fault) -> str:
        """One short line with no key, and no escape code for a terminal to obey."""
        text = defused(self.redactor.error(fault.text))
        return " ".join(text.split())[:_MAX_SHOWN].rstrip(".")

    def _described(self, fault: Fault) -> str:
        return f"model {self.endpoint.model} at {self.endpoint.base_url}: {self._shown(fault)}"

    def _give_up(self, fault: Fault, attempts: int) -> ErrandsError:
        variable = self.endpoint.key_variable
        what = self._described(fault)
        match fault.kind:
            case "overflow":
                return ContextOverflow(f"{what}; send a shorter conversation")
            case "request":
                return RequestError(what, f"{fault.text} {f'parameter {fault.parameter}' if fault.parameter else ''}")
            case "key" if self._key:
                return FatalError(f"{what}; check the key in {variable}")
            case "key":
                return FatalError(f"{what}; " + (f"set {variable}" if variable else "add #KEY_VARIABLE to the address"))
            case "credit":
                return FatalError(f"{what}; add credit to the account, or raise its limit")
            case "truncated":
                return FatalError(f"{what}; restart Ollama with a larger context, such as OLLAMA_CONTEXT_LENGTH=32768")
            case "model":
                return FatalError(f"{what}; check the model's name and the address")
        if fault.retry_after > MAX_RETRY_AFTER:
            return FatalError(
                f"{what}; it asks for a wait of {fault.retry_after / 60:.0f} minutes, so go on after that"
            )
        self._was_up = False
        return InfrastructureError(f"{what}; gave up after {attempts} attempts")


def _read(api: ApiName, body: Any) -> JsonObject | Fault:
    """A response in the form of Chat Completions. Embeddings are no reply, so theirs has only the usage."""
    if isinstance(body, Fault):
        return body
    try:
        if api != "embeddings":
            return APIS[api].read_response(body)
        if all("embedding" in each for each in body["data"]):
            return {"choices": [], "usage": body.get("usage")}
    except WRONG_SHAPE:
        pass
    return wrong_shape(body, PATHS[api])
