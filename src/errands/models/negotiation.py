"""Finding the form in which an endpoint takes a request: its API, its parameters, and the reasoning that it wants."""

from dataclasses import dataclass, field

import msgspec

from errands.core.codec import JsonObject, encode
from errands.models.apis import APIS, PATHS, WRONG_SHAPE, ApiCall, ApiName
from errands.models.apis.chat import UNTRANSLATED, merged, picked, without, without_layouts
from errands.models.endpoints import Endpoint
from errands.models.errors import RequestError
from errands.models.faults import Fault, says
from errands.models.memo import Memo
from errands.models.reasoning import ReasoningMemory
from errands.models.requests import Change, conform, find_change, named_in, with_portable_tools
from errands.models.truncation import is_ollama

_MAX_CHANGES = 8
_MAX_LEARNED = 32
_LIMITS = ("max_tokens", "max_completion_tokens")
_NO_SUCH_PATH = (404, 405, 501)


@dataclass
class Dialect:
    """What a client has learned of its endpoint. Its threads share it."""

    api: ApiName  # The one that requests are translated to.
    serves: dict[ApiName, bool] = field(default_factory=dict)  # An API that has not been tried is missing.
    changes: dict[ApiName, tuple[Change, ...]] = field(default_factory=dict)
    wants_reasoning: bool = False


class Negotiation:
    """One call's request, as it is to be sent next."""

    api: ApiName
    body: JsonObject
    is_passed_on: bool  # It is as an agent's SDK wrote it, and no translation.

    def __init__(
        self,
        endpoint: Endpoint,
        dialect: Dialect,
        request: JsonObject,
        given: ApiCall | None,
        memory: ReasoningMemory | None,
        memo: Memo | None,
    ) -> None:
        self._endpoint, self._dialect, self._request, self._given = endpoint, dialect, request, given
        self._memory, self._memo = memory or ReasoningMemory(), memo or Memo()
        self._restores, self._forgets = dialect.wants_reasoning, False
        self._home = dialect.api
        self._unserved: list[ApiName] = []
        self._tried: set[tuple[ApiName, bool]] = set()
        if given and self._may_take(given.api):
            self._write(given.api, is_passed_on=given.api != "chat")
        else:
            self._write(dialect.api)

    def encoded(self) -> bytes:
        if self.is_passed_on:
            return encode(self.body)
        lists = (name for name in ("messages", "input", "tools") if isinstance(self.body.get(name), list))
        return encode(self.body | {name: self._memo.each(_encoded, self.body[name], name) for name in lists})

    def revise(self, fault: Fault) -> str | None:
        """Change the request as the fault asks, and say how. None if it asks for nothing that can be done."""
        words = f"{fault.text} {fault.parameter or ''}"
        is_refusal = fault.kind in ("request", "model")
        if self.api == "chat" and is_refusal and says("wants_responses", words):
            return self._move("responses", for_good=True)
        if is_refusal and not self.is_passed_on and says("wants_reasoning", words):
            if self._restores:
                return None
            self._restores = True
            self._write(self.api)
            return "with the model's earlier reasoning"
        if is_refusal and not self.is_passed_on and not self._forgets and says("stale_reasoning", words):
            self._forgets = True
            self._write(self.api)
            return "without the model's earlier reasoning"
        if len(self._changes) < _MAX_CHANGES and (change := find_change(self.body, fault, self._changes, self._kept)):
            self._changes.append(change)
            self._is_lasting &= fault.kind != "overflow"  # A shorter conversation may fit as it is.
            self.body = change.apply(self.body, self._memo)
            return str(change)
        return self._leave(fault)

    def accept(self) -> None:
        """The endpoint has answered, so later requests start in this form."""
        dialect = self._dialect
        dialect.serves |= {**dict.fromkeys(self._unserved, False), self.api: True}
        dialect.api = self._home if dialect.api in self._unserved else dialect.api
        dialect.wants_reasoning |= self._restores
        if self._changes and self._is_lasting:
            learned = dict.fromkeys([*dialect.changes.get(self.api, ()), *self._changes])
            dialect.changes[self.api] = tuple(learned)[-_MAX_LEARNED:]

    def refused_option(self, fault: Fault) -> str | None:
        """The user's own option that a refusal names, unless the endpoint has been seen to take them all."""
        return None if self._dialect.serves.get(self.api) else named_in(fault, set(self._options))

    def misses_a_resource(self, fault: Fault) -> bool:
        """Whether a 404 is for a file or the like that the agent named, since the path has answered before."""
        is_proven = self.is_passed_on and self._dialect.serves.get(self.api, False)
        return is_proven and fault.kind == "model" and fault.status == 404 and not says("model", fault.text)

    def _may_take(self, api: ApiName) -> bool:
        """Anthropic caches only on its own API, and Ollama's silent cuts can be seen only on Chat Completions."""
        has_one_api = self._endpoint.api == "messages" or is_ollama(self._endpoint.base_url)
        return api in ("embeddings", self._dialect.api) or (self._dialect.serves.get(api, True) and not has_one_api)

    def _leave(self, fault: Fault) -> str | None:
        """Go to another API, if this one is not there, or takes only a part of what an SDK sends."""
        is_proven = self._dialect.serves.get(self.api)
        is_absent = fault.kind == "model" and fault.status in _NO_SUCH_PATH and not says("model", fault.text)
        if self.api == "embeddings":
            return None
        if self.api == self._home:
            return self._move("chat", for_good=True) if is_absent and not is_proven else None
        is_foreign = fault.kind in ("model", "key") or (fault.kind == "server" and fault.status == 200)
        if not is_proven and (is_absent or (self.is_passed_on and is_foreign)):
            return self._move(self._home, for_good=True)
        is_partial = fault.kind == "request" or (not is_proven and fault.kind in ("server", "upstream"))
        return self._move(self._home, for_good=False) if self.is_passed_on and is_partial else None

    def _move(self, api: ApiName, *, for_good: bool) -> str | None:
        if (api, False) in self._tried:
            return None
        self._unserved += [self.api] * for_good
        self._home = api
        self._write(api)
        return f"at {PATHS[api]}"

    def _write(self, api: ApiName, *, is_passed_on: bool = False) -> None:
        self.api, self.is_passed_on = api, is_passed_on
        self._tried.add((api, is_passed_on))
        self._changes: list[Change] = []
        self._is_lasting = True
        chosen = self._endpoint.options or {}
        try:
            self._options = APIS[api].write_options(chosen) if api in APIS else {}
            if self._given and is_passed_on:
                body = without(self._given.body, "stream", "stream_options")
            else:
                body = APIS[api].write_request(self._conformed(chosen), self._memo)
        except WRONG_SHAPE as error:
            raise RequestError(f"the request cannot be put into the form of {PATHS[api]}: {error!r}") from None
        self._kept = {*self._options, *(["max_tokens"] if api == "messages" else [])}
        # The fields of one type of `thinking` are refused with another.
        self.body = with_portable_tools(merged(body, self._options) | picked(self._options, "thinking"), self._memo)
        for learned in self._dialect.changes.get(api, ()):
            self.body = learned.apply(self.body, self._memo)

    def _conformed(self, chosen: JsonObject) -> JsonObject:
        """A translation always gets the reasoning back, since the agent cannot have known to keep it."""
        replaced = (*chosen, *(_LIMITS if chosen.keys() & set(_LIMITS) else ()))
        request = {"model": self._endpoint.model, **without(self._request, UNTRANSLATED, *replaced)}
        messages = request["messages"]
        if self._forgets:
            return conform(request | {"messages": list(map(without_layouts, messages))}, self._memo)
        if self._restores or self.api != "chat" or (self._given and self._given.api != "chat"):
            messages = self._memory.restored(messages)
        if self._restores:  # A turn that this model did not write needs the field too.
            messages = self._memo.each(_with_reasoning, messages)
        return conform(request | {"messages": messages}, self._memo)


def _encoded(item: object) -> msgspec.Raw:
    return msgspec.Raw(encode(item))


def _with_reasoning(message: JsonObject) -> JsonObject:
    lacks_it = message["role"] == "assistant" and not message.get("reasoning_content")
    return message | {"reasoning_content": " "} if lacks_it else message
