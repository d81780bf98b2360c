"""Recording the model calls of one episode, and giving saved answers again when the episode is resumed."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from errands.core.codec import JsonObject, digest, plain
from errands.core.errors import ErrandsError, FatalError, InfrastructureError
from errands.models.apis import ApiCall
from errands.models.client import CallProgress, ModelClient
from errands.models.endpoints import Endpoint
from errands.models.errors import EpisodeClosed, Failure, RequestError
from errands.models.faults import RefusalRule
from errands.models.memo import Memo
from errands.models.meter import Meter
from errands.models.reasoning import ReasoningMemory
from errands.models.redaction import Redactor
from errands.models.request_reader import LISTS, RequestReader
from errands.models.track import Inference, Packer, Piece, Track, rebuild_requests, total_usage
from errands.models.usage import Usage, bill_image

_LASTING = ("overflow", "request")  # The same request would fail so again. Any other fault may have passed.


class SavedAnswers:
    """The answers in a saved track, so that a resumed episode pays for none twice. Each is given once."""

    def __init__(self) -> None:
        self._answers: defaultdict[str, deque[Inference]] = defaultdict(deque)

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(self, record: Inference, request: JsonObject) -> None:
        if record.failure.kind in _LASTING if record.failure else record.reply:
            self._answers[_key(record.role, record.model, request)].append(record)

    def answer(self, role: str, model: str, request: JsonObject) -> JsonObject | None:
        """The response that this request got, if it got one. Raises the error that it got instead."""
        key = _key(role, model, request)
        if key not in self._answers:
            return None
        record = self._answers[key].popleft()
        if not self._answers[key]:
            del self._answers[key]
        if record.failure:
            raise record.failure.error()
        replies = enumerate(plain([record.reply, *record.other_replies]))
        choices = [{"index": n, "message": reply, "finish_reason": record.finish_reason} for n, reply in replies]
        return {"model": model, "choices": choices}


def _key(role: str, model: str, request: JsonObject) -> str:
    return digest([role, model, sorted((name, value) for name, value in request.items() if name != "model")])


_CUT_OFF = "the episode ended before the model answered"


@dataclass(eq=False)
class _OpenCall:
    role: str
    model: str
    request: JsonObject
    progress: CallProgress = field(default_factory=CallProgress)
    started: float = field(default_factory=time.time)
    clock: float = field(default_factory=time.monotonic)
    given: ApiCall | None = None
    memo: Memo = field(default_factory=Memo)


class Recorder:
    """Writes one episode's inference track, whoever calls, on whichever model, from however many threads."""

    def __init__(
        self,
        on_record: Callable[[Inference], None] | None = None,
        *,
        saved: Track = (),
        redactor: Redactor | None = None,
    ) -> None:
        """The track goes on from `saved`, whose answers are given again and not recorded again."""
        # The first fault that was not the agent's, or a later fatal one. It stays even if the agent swallows it.
        self.failure: InfrastructureError | None = None
        self._on_record = on_record  # Told of each record, in order, before the caller sees the reply.
        self._records = list(saved)
        self._open: list[_OpenCall] = []
        self._closed = False
        self._delay = 0.0
        self._redactor = redactor or Redactor()
        self._messages, self._tools, self._options = Packer(), Packer(), Packer()
        self._lock = threading.RLock()
        self._saved = SavedAnswers()
        self._reasoning: defaultdict[str, ReasoningMemory] = defaultdict(ReasoningMemory)  # By model.
        # The failures that a track ends with are what stopped the episode, so those requests are made afresh.
        last_answered = max((place for place, record in enumerate(saved) if record.reply), default=-1)
        for place, (record, request) in enumerate(zip(saved, rebuild_requests(saved), strict=True)):
            self._pack(request, [record.reply] if record.reply else [])
            self._reasoning[record.model].add(record.reply or {})
            if place <= last_answered:
                self._saved.add(record, request)

    def chat(self, client: ModelClient, role: str = "agent", rule: RefusalRule | None = None) -> "RecordedChat":
        """A model whose calls go into this track under `role`. With no `rule`, every refusal is the caller's."""
        with self._lock:
            self._redactor |= client.redactor
        return RecordedChat(self, client, role, rule)

    @property
    def track(self) -> tuple[Inference, ...]:
        return tuple(self._records)

    @property
    def usage(self) -> Usage:
        return total_usage(self.track)

    @property
    def delay(self) -> float:
        """Seconds lost so far to retries and to `--rpm`, a wait that has begun included. They are not the agent's."""
        with self._lock:
            return self._delay + sum(call.progress.delay for call in self._open)

    def close(self) -> None:
        """Refuse further calls. One that is still waiting is recorded as `closed`, and then the track is final."""
        with self._lock:
            self._closed = True
            for call in self._open:
                call.progress.abandoned = True
            for call in self._open[:]:
                with suppress(InfrastructureError):  # It is kept in `failure`.
                    self._record(call, [], Failure("closed", _CUT_OFF))

    def complete(self, chat: "RecordedChat", request: JsonObject, given: ApiCall | None = None) -> JsonObject:
        """Make one call, record it however it ends, and return the whole response."""
        call = _OpenCall(chat.role, chat.model, chat.reader.read(request), given=given, memo=chat.memo)
        if recalled := self._begin(call):
            return recalled
        try:
            response = _send(chat, call, self._reasoning[chat.model])
        except Exception as error:
            raise self._fail(call, self._ours(error)) from None
        with self._lock:
            if call not in self._open:
                raise EpisodeClosed(_CUT_OFF)
            self._record(call, response["choices"], None)
            for choice in response["choices"]:
                self._reasoning[chat.model].add(choice["message"])
        return response

    def add(self, role: str, model: str, request: JsonObject, usage: Usage, seconds: float) -> None:
        """Record a call that has just been answered by something other than a chat model."""
        call = _OpenCall(role, model, request, CallProgress(usage), time.time() - seconds, time.monotonic() - seconds)
        with self._lock:
            if not self._closed:
                self._open.append(call)
                self._record(call, [], None)

    def _begin(self, call: _OpenCall) -> JsonObject | None:
        """The response, if the saved track has it."""
        with self._lock:
            if self._closed:
                raise EpisodeClosed("the episode is over, so the model cannot be called")
            if self.failure:  # The episode will not be scored, so another call would be money wasted.
                raise Failure.of(self.failure).error()
            if self._saved and (saved := self._saved.answer(call.role, call.model, self._redactor.value(call.request))):
                return saved
            self._open.append(call)
        return None

    def _pack(self, request: JsonObject, replies: list[JsonObject]) -> list[tuple[Piece, ...]]:
        options = {name: value for name, value in request.items() if name not in ("model", "messages", "tools")}
        return [
            self._messages.pack(request["messages"], replies[:1]),
            self._tools.pack(request.get("tools", ())),
            self._options.pack([options] if options else []),
        ]

    def _hidden(self, call: _OpenCall) -> JsonObject:
        """The request without keys."""
        hide, request = self._redactor.value, call.request
        lists = {name: call.memo.each(hide, request[name], name) for name in LISTS if name in request}
        hidden: JsonObject = hide(request | dict.fromkeys(lists))
        return hidden | lists

    def _ours(self, error: Exception) -> ErrandsError:
        """A defect on this side must not be scored as the agent's crash."""
        if isinstance(error, ErrandsError):
            return error
        return InfrastructureError(self._redactor.error(f"a model call could not be made or recorded: {error!r}"))

    def _fail(self, call: _OpenCall, error: ErrandsError) -> ErrandsError:
        with self._lock:
            if call in self._open:
                if call.role != "shopper":  # The shopper's parser may get past it, and else fails the episode itself.
                    self._remember(error)
                self._record(call, [], Failure.of(error))
        return error

    def _remember(self, error: Exception) -> None:
        if isinstance(error, FatalError if self.failure else InfrastructureError):
            self.failure = error

    def _record(self, call: _OpenCall, choices: list[JsonObject], failure: Failure | None) -> None:
        self._open.remove(call)
        self._delay += call.progress.delay
        hide = self._redactor.value
        request, replies = self._hidden(call), hide(plain([choice["message"] for choice in choices]))
        messages, tools, options = self._pack(request, replies)
        record = Inference(
            role=call.role,
            model=call.model,
            messages=messages,
            tools=tools,
            options=options,
            reply=replies[0] if replies else None,
            other_replies=tuple(replies[1:]),
            finish_reason=choices[0]["finish_reason"] if choices else None,
            usage=call.progress.usage,
            started=round(call.started, 3),
            seconds=round(time.monotonic() - call.clock, 3),
            retries=tuple(hide(call.progress.retries)),
            failure=failure and Failure(failure.kind, hide(failure.message)),
        )
        self._records.append(record)
        if self._on_record:
            try:
                self._on_record(record)
            except Exception as error:  # A full disk, say.
                fault = self._ours(error)
                self._remember(fault)
                raise fault from None


def _send(chat: "RecordedChat", call: _OpenCall, memory: ReasoningMemory) -> JsonObject:
    try:
        return chat.client.complete(call.request, call.progress, call.given, memory, call.memo)
    except RequestError as refusal:
        if chat.rule is None or not refusal.said:
            raise
        raise chat.rule(refusal, call.request, lambda: chat.client.is_serving(call.progress)) from None


@dataclass(frozen=True)
class RecordedChat:
    """A model that one caller uses in one episode. Each call goes into the episode's track."""

    recorder: Recorder
    client: ModelClient
    role: str
    rule: RefusalRule | None = None
    reader: RequestReader = field(default_factory=RequestReader)
    memo: Memo = field(default_factory=Memo)

    @property
    def model(self) -> str:
        return self.client.endpoint.model

    def __call__(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        reply: JsonObject = self.complete({**options, "messages": messages})["choices"][0]["message"]
        return reply

    def complete(self, request: JsonObject, given: ApiCall | None = None) -> JsonObject:
        """The whole response to a whole request, in the form of Chat Completions."""
        return self.recorder.complete(self, request, given)

    def embed(self, given: ApiCall) -> JsonObject:
        """The provider's response to a request for embeddings. The track gets the texts, but not the vectors."""
        texts = given.body.get("input")
        listed = texts if isinstance(texts, list) and all(isinstance(each, str) for each in texts) else [texts]
        if not texts:
            raise RequestError("`input` must be a text, or a list of texts")
        messages = [{"role": "user", "content": text} for text in listed]
        RecordedChat(self.recorder, self.client, "embedding").complete({"messages": messages}, given)
        assert given.response
        return given.response


@dataclass(frozen=True)
class ImageAccount:
    """Where one episode's calls to the image model are charged."""

    meter: Meter
    recorder: Recorder

    def charge(self, endpoint: Endpoint, prompt: str, response: object, seconds: float) -> None:
        """Count one reply of the images API. The track gets the prompt and the usage, but not the picture."""
        usage = bill_image(endpoint, response)
        self.meter.add(usage)
        request: JsonObject = {"messages": [{"role": "user", "content": prompt}]}
        self.recorder.add("image", endpoint.model, request, usage, seconds)
