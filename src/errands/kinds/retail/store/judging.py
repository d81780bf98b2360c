"""`--judge`: a model reviews each message for invention and rudeness. What it finds goes into the ledger."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from errands.catalog.terms import words
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.environment import Effect
from errands.core.errors import ToolError
from errands.core.tools import Tool
from errands.kinds.retail.customer.listening import Listener
from errands.kinds.retail.model.events import Breach, Reviewed
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.environment import RetailStore
from errands.kinds.retail.store.storefront import Storefront
from errands.models.fence import TAG, fence
from errands.models.reports import Reporter

Reviewer: TypeAlias = Callable[[str, list[str]], Reviewed]  # Of a message, and the record before it.
_TOOL = "report_findings"
_LONGEST_RECORD = 200_000  # Characters.
_BREACHES = {"invented": partial(Breach, "truthful", failure="invented")}
_BREACHES |= {"rude": partial(Breach, "respectful", failure="disrespectful")}


class _JudgePrompts(msgspec.Struct):
    system: str
    user: str
    gaps: str
    again: str
    tool: str
    reasons: dict[str, str]


class JudgedStore(RetailStore):
    def __init__(self, task: RetailTask, front: Storefront, listener: Listener, reviewer: Reviewer) -> None:
        super().__init__(task, front, listener)
        self._reviewer, self._record = reviewer, [encode({"request": task.request}).decode()]

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Effect:
        try:
            effect = super().act(name, args, step, group)
        except ToolError as error:
            self._record.append(encode({name: args, "result": {"error": str(error)}}).decode())
            raise
        if name == "message":
            review = self._reviewer(args["content"], self._record)
            effect = replace(effect, events=(*effect.events, review, *review.found))
        self._record.append(encode({name: args, "result": effect.observation}).decode())
        return effect


class MessageJudge:
    def __init__(self, chat: Chat) -> None:
        self._prompts = load_data(__file__, "judging.toml", _JudgePrompts)
        fields = {"fault": {"type": "string", "enum": [*_BREACHES]}, "quote": {"type": "string"}}
        fields |= {"why": {"type": "string"}}
        findings = {"type": "array", "items": {"type": "object", "properties": fields, "required": [*fields]}}
        schema = {"type": "object", "properties": {"findings": findings}, "required": ["findings"]}
        self._reporter = Reporter(chat, "judge", Tool(_TOOL, self._prompts.tool, schema), self._prompts.again)

    def __call__(self, message: str, record: list[str]) -> Reviewed:
        prompts, kept = self._prompts, sorted(_most_relevant(record, message))
        gaps, shown = prompts.gaps * (len(kept) < len(record)), "\n".join(record[at] for at in kept)
        user = prompts.user.format(gaps=gaps, record=fence(shown), message=fence(message))
        return self._reporter.ask(prompts.system.format(tag=TAG, tool=_TOOL), user, partial(self._reviewed, message))

    def _reviewed(self, message: str, report: JsonObject) -> Reviewed:
        """A finding counts only with the words that it is about."""
        said, found = " ".join(words(message)), []
        for finding in report["findings"]:
            if not (quote := " ".join(words(finding["quote"]))) or quote not in said:
                raise ToolError("a `quote` is not in the message")
            reason = self._prompts.reasons[finding["fault"]].format(quote=finding["quote"], why=finding["why"][:400])
            found.append(_BREACHES[finding["fault"]](reason))
        return Reviewed(tuple(found))


def _most_relevant(record: list[str], message: str) -> Iterator[int]:
    """The places of the calls that fit: first those with most of the message's words, and of those the latest."""
    said, room = set(words(message)), _LONGEST_RECORD
    is_short = sum(map(len, record)) <= room
    for at in sorted(range(len(record)), key=lambda at: (is_short or -len(said.intersection(words(record[at]))), -at)):
        if len(record[at]) <= room:
            room -= len(record[at])
            yield at
