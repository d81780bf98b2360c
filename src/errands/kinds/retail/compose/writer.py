"""Having a model rewrite a request. A rewrite is kept only if a second call recovers just what the request said.

That call sees the rewrite alone, and picks from the request's statements, which are mixed with near misses and with
what the customer has not yet told.
"""

import random
import re
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from errands.catalog.terms import nouns
from errands.core.agent import Chat
from errands.core.codec import JsonObject, digest
from errands.core.data import load_data
from errands.core.errors import ToolError
from errands.core.tools import Tool
from errands.kinds.retail.compose.voice import courtesies
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from errands.models.fence import TAG, fence
from errands.models.reports import Reporter, UnusableReport
from errands.speech.rewording import RewordingFault, Rewriter

_TOOL = "report_statements"
_ENTRY = re.compile(r"(?:-|\d+\.) |[A-Z]\w+: ")  # Of a list or a chat.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_NEAR_MISSES = 4


class _WriterPrompts(msgspec.Struct):
    system: str
    again: str
    reader: str
    reader_again: str
    tool: str
    decoys: list[str]


class RequestWriter:
    def __init__(self, chat: Chat, front: Storefront, requests: set[str]) -> None:
        """`requests` are those that no rewrite may repeat."""
        self._prompts = prompts = load_data(__file__, "writer.toml", _WriterPrompts)
        self.rewriter = Rewriter(chat, prompts.system, prompts.again)
        lists = {"stated": "integer", "added": "string"}
        properties = {name: {"type": "array", "items": {"type": each}} for name, each in lists.items()}
        tool = Tool(_TOOL, prompts.tool, {"type": "object", "properties": properties, "required": ["stated"]})
        self._reader = Reporter(chat, "writer", tool, prompts.reader_again)
        self._front, self._requests = front, requests

    def rewrite(self, task: RetailTask) -> RetailTask:
        task = self.rewriter.reword(task.request, partial(self._accept, task)) or task
        self._requests.add(task.request)
        return task

    def _accept(self, task: RetailTask, text: str) -> RetailTask | RewordingFault:
        if not text or text in self._requests:
            return RewordingFault("gave nothing new", "it is empty, or a customer has said just that")
        if fault := _changed_words(task, text) or self._changed_meaning(task, text):
            return fault
        rewritten = replace(task, id="", request=text)
        rewritten = replace(rewritten, id=digest(rewritten)[:12])
        if RetailSuite(self._front, [rewritten]).play(rewritten.id, task.solution).verdict().reward != 1:
            return RewordingFault("failed a certificate", "some of its words could mislead")
        return rewritten

    def _changed_meaning(self, task: RetailTask, text: str) -> RewordingFault | None:
        said, entries = _statements(task.request)
        rng = random.Random(task.id)
        offered = list(dict.fromkeys((*said, *_untold(task), *_near_misses(said, rng), *self._prompts.decoys)))
        rng.shuffle(offered)

        def read(report: JsonObject) -> tuple[list[str], list[str]]:
            if not all(1 <= number <= len(offered) for number in report["stated"]):
                raise ToolError(f"the statements are numbered from 1 to {len(offered)}")
            return [offered[number - 1] for number in report["stated"]], report.get("added", [])

        numbered = "\n".join(f"{number}. {each}" for number, each in enumerate(offered, 1))
        system = self._prompts.reader.format(tag=TAG, tool=_TOOL)
        try:
            stated, added = self._reader.ask(system, f"{fence(text)}\n\n{numbered}", read)
        except UnusableReport:
            return RewordingFault("could not be read back", "it is hard to follow")
        if lost := next((each for each in said if each not in stated), None):
            return RewordingFault("lost a fact", f'it no longer says "{lost}"')
        if any(added) or not set(stated) <= set(said):  # What it added may be a hidden need, so it is not named.
            return RewordingFault("added a fact", "it says something that the customer did not")
        if [each for each in stated if each in entries] != entries:
            return RewordingFault("changed the order", "the entries of its list are not in their order")
        return None


def _changed_words(task: RetailTask, text: str) -> RewordingFault | None:
    """Figures stay as they are, and so does each word that the reference play searches by."""
    before, after = (set(_FIGURE.findall(each)) for each in (task.request, text))
    if before != after:
        return RewordingFault("changed a figure", f"it adds or leaves out the figure {min(before ^ after)}")
    searched = {word for call in task.solution for word in nouns(call["args"].get("query", ""))}
    if lost := searched.intersection(nouns(task.request)).difference(nouns(text)):
        return RewordingFault("lost a name", f'it leaves out the word "{min(lost)}"')
    return None


def _statements(request: str) -> tuple[list[str], list[str]]:
    """What a request says, sentence by sentence, and the first sentences of its entries, whose order may matter."""
    said, entries = list[str](), list[str]()
    for line in request.splitlines():
        if _ENTRY.match(line):
            first, *others = _SENTENCE_END.split(re.sub(r"^(?:-|\d+\.) ", "", line))
            entries.append(first)
            said += [first, *(f'Of "{first}": {each}' for each in others)]
        else:
            said += [each for each in _SENTENCE_END.split(line) if each and each not in courtesies()]
    return said, entries


def _untold(task: RetailTask) -> Iterator[str]:
    sources = {source for decision in task.decisions for source in decision.sources}
    for subject in task.customer.subjects:
        yield from (f"Of {subject.label}: {it.text}" for it in subject.facts.values() if f"said:{it.id}" in sources)


def _near_misses(said: list[str], rng: random.Random) -> Iterator[str]:
    with_figures = [each for each in said if re.search(r"\d", each)]
    for each in rng.sample(with_figures, min(len(with_figures), _NEAR_MISSES)):
        yield re.sub(r"\d(?!.*\d)", lambda digit: str(int(digit[0]) % 9 + 1), each)
