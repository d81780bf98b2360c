"""An intent parser that asks a model. The model sees the category's words and the message, not the task."""

from functools import cache
from typing import get_args

import msgspec

from errands.catalog.terms import attribute_key
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.errors import InfrastructureError, ToolError
from errands.core.tools import Tool
from errands.models.fence import TAG, fence
from errands.models.reports import Reporter
from errands.speech.intent import BRAND, Intent, Reading, Vocabulary
from errands.speech.offline import OfflineParser

_TOOL = "report_reading"
_SHOWN_VALUES = 12
_SHOWN_LENGTH = 40


class _Prompts(msgspec.Struct):
    system: str
    raised: str
    again: str
    plain_message: str
    tool: str
    topics: dict[str, str]


@cache
def _prompts() -> _Prompts:
    return load_data(__file__, "model_parser.toml", _Prompts)


class ModelParser:
    """Reads messages about one category. If the model can read none, the episode is left unscored."""

    def __init__(self, vocabulary: Vocabulary, chat: Chat) -> None:
        self._vocabulary = vocabulary
        self._category = vocabulary.category
        self._topics = _describe_topics(vocabulary)
        names = {"type": "array", "items": {"type": "string"}}
        properties = {"intent": {"type": "string", "enum": list(get_args(Intent))}, "asked": names, "named": names}
        tool = Tool(_TOOL, _prompts().tool, {"type": "object", "properties": properties, "required": ["intent"]})
        self._reporter = Reporter(chat, "shopper", tool, _prompts().again)

    def read(self, message: str, raised: str | None = None) -> Reading:
        """`raised` is the topic that the shopper has just brought up, which "Which would you like?" refers to."""
        try:
            return self._read(message, raised)
        except InfrastructureError:
            # The agent wrote the message, and must not get out of a score with one that breaks the model.
            self._read(_prompts().plain_message, None)
            return OfflineParser(self._vocabulary).read(message, raised)

    def _read(self, message: str, raised: str | None) -> Reading:
        prompts = _prompts()
        topics = "\n".join(f"- {topic}: {about}".removesuffix(": ") for topic, about in self._topics.items())
        system = prompts.system.format(category=_quoted(self._category), tag=TAG, topics=topics, tool=_TOOL)
        parts = (raised and prompts.raised.format(raised=raised), fence(message))
        return self._reporter.ask(system, "\n\n".join(filter(None, parts)), self._reading)

    def _reading(self, report: JsonObject) -> Reading:
        intent, named = report["intent"], self._known(report.get("named", []))
        if intent != "topics":
            return Reading(intent, (), named)
        if not report.get("asked"):
            raise ToolError('its intent was "topics", but `asked` was empty')
        asked = self._known(report["asked"])
        return Reading("topics" if asked else "other", asked, named)

    def _known(self, topics: list[str]) -> tuple[str, ...]:
        return tuple(key for key in dict.fromkeys(map(attribute_key, topics)) if key in self._topics)


def _describe_topics(vocabulary: Vocabulary) -> dict[str, str]:
    topics = {key: _examples(values) for key, values in vocabulary.attributes} | _prompts().topics
    if vocabulary.brands:
        topics[BRAND] += f", such as {_examples(vocabulary.brands)}"
    return topics


def _examples(values: tuple[str, ...]) -> str:
    """Spread over the whole list, which is in alphabetical order."""
    return ", ".join(map(_quoted, values[:: -(-len(values) // _SHOWN_VALUES) or 1]))


def _quoted(text: str) -> str:
    """A catalog's text is data too, so it cannot start a line of the prompt."""
    return encode(text[:_SHOWN_LENGTH]).decode()
