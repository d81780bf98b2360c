"""Having a model reword the shopper's lines. A rewording is kept only if it says the same."""

from collections.abc import Callable
from functools import cache, partial

import msgspec
from msgspec.structs import replace

from errands.core.agent import Chat
from errands.core.data import load_data
from errands.kinds.shop.compose.certify import certify
from errands.kinds.shop.compose.draft import DraftRejected
from errands.kinds.shop.compose.faithful import Facts
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.situation import Utterance
from errands.speech.rewording import RewordingFault, Rewriter

_Put = Callable[[ShopTask, str], ShopTask]


class _RewordingPrompts(msgspec.Struct):
    system: str
    again: str


@cache
def _prompts() -> _RewordingPrompts:
    return load_data(__file__, "writer.toml", _RewordingPrompts)


class Reworder:
    def __init__(self, chat: Chat, parsers: IntentParsers, requests: set[str]) -> None:
        """`requests` are those of the whole suite, which must stay distinct."""
        self.rewriter = Rewriter(chat, _prompts().system, _prompts().again)
        self._parsers = parsers
        self._requests = requests

    def reword(self, variants: VariantTable, task: ShopTask) -> ShopTask:
        """The task, certified again, with each line that could be reworded faithfully."""
        facts = Facts(variants, task)
        for line, put in _lines(task):
            task = self.rewriter.reword(line, partial(self._accept, variants, task, facts, line, put)) or task
        self._requests.add(task.goal_text)
        return task

    def _accept(
        self, variants: VariantTable, task: ShopTask, facts: Facts, line: str, put: _Put, wording: str
    ) -> ShopTask | RewordingFault:
        text = " ".join(wording.split())
        return facts.fault(line, text) or self._certified(variants, task, put(task, text))

    def _certified(self, variants: VariantTable, before: ShopTask, after: ShopTask) -> ShopTask | RewordingFault:
        if after.goal_text != before.goal_text and after.goal_text in self._requests:
            return RewordingFault("repeated a request", "another customer has said just that")
        try:
            return certify(variants, after, self._parsers)
        except DraftRejected:  # The reason may be a hidden value, so the model is not told it.
            return RewordingFault("failed a certificate", "some of its words could mislead")


def _lines(task: ShopTask) -> list[tuple[str, _Put]]:
    """What the shopper says, each line with the way to put another in its place.

    What can bend is left alone. Every shopper has such a line, and one that stood out would show that nothing fits.
    """
    situation = task.situation
    facets = (facet for facet in situation.facets if facet.id != situation.abstain)
    utterances = (effect for each in situation.timeline for effect in each.effects if isinstance(effect, Utterance))
    return [
        (task.goal_text, lambda task, text: replace(task, goal_text=text)),
        *((facet.statement, partial(_with_statement, facet.id)) for facet in facets),
        *((utterance.text, partial(_with_utterance, utterance)) for utterance in utterances),
    ]


def _with_statement(facet_id: str, task: ShopTask, text: str) -> ShopTask:
    facets = tuple(replace(each, statement=text) if each.id == facet_id else each for each in task.situation.facets)
    return replace(task, situation=replace(task.situation, facets=facets))


def _with_utterance(old: Utterance, task: ShopTask, text: str) -> ShopTask:
    timeline = tuple(
        replace(each, effects=tuple(Utterance(text) if effect == old else effect for effect in each.effects))
        for each in task.situation.timeline
    )
    return replace(task, situation=replace(task.situation, timeline=timeline))
