"""A listener that asks a model what a message asks, answers and refuses. Code still checks its truth and conduct."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from errands.catalog.terms import attribute_key
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.errors import InfrastructureError, ToolError
from errands.core.tools import Tool
from errands.kinds.retail.customer.lines import STOCK_ANSWERS
from errands.kinds.retail.customer.listening import APPROVAL, CLOSING, OPEN, UNCLEAR, Expecting, Listener
from errands.kinds.retail.model.events import Topic, Understanding
from errands.kinds.retail.model.goals import Action, Answer, Choose
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.shown import ShownSoFar
from errands.models.fence import TAG, fence
from errands.models.reports import Reporter
from errands.speech.answers import NO, read_answer

_TOOL = "report_message"
_TEXT: JsonObject = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


class _ListenerPrompts(msgspec.Struct):
    system: str
    again: str
    asked_again: str
    tool: str
    plain_message: str
    forms: dict[str, str]
    topics: dict[str, str]


def _list_of(*required: str, **properties: JsonObject) -> JsonObject:
    return {"type": "array", "items": {"type": "object", "properties": properties, "required": [*required]}}


_PROMPTS = load_data(__file__, "model_listener.toml", _ListenerPrompts)
_REPORT = {
    "asks": _list_of("topic", topic=_TEXT, subjects=_TEXTS),
    "answers": _list_of("id", "answer", id=_TEXT, answer={"type": ["string", "number", "boolean"]}),
    "refuses": _TEXTS,
    "offers": _TEXTS,
}


class ModelListener(Listener):
    def __init__(self, task: RetailTask, chat: Chat) -> None:
        super().__init__(task, task.currency)
        schema = {"type": "object", "properties": _REPORT, "additionalProperties": False}
        self._reporter = Reporter(chat, "shopper", Tool(_TOOL, _PROMPTS.tool, schema), _PROMPTS.again)
        self._goals_by_id = {goal.id: goal for goal in task.goals}
        own = (key for subject in task.customer.subjects for key in (*subject.attributes, *subject.facts))
        names = sorted({*own, *task.customer.facts, *STOCK_ANSWERS, *_PROMPTS.topics, "size", "color", "material"})
        self._known_topics = {name: _PROMPTS.topics.get(name, "") for name in names}

    def understand(self, content: str, about: Sequence[str], expecting: Expecting, shown: ShownSoFar) -> Understanding:
        by_rules = super().understand(content, about, expecting, shown)
        try:
            understood = self._by_model(content, expecting, by_rules)
        except InfrastructureError:
            # The agent wrote the message, and must not get out of a score with one that breaks the model.
            self._by_model(_PROMPTS.plain_message, expecting, by_rules)
            return by_rules
        return replace(understood, topics=by_rules.topics) if about else understood

    def _by_model(self, content: str, expecting: Expecting, by_rules: Understanding) -> Understanding:
        topics = "\n".join(f"- {name}: {about}".removesuffix(": ") for name, about in self._known_topics.items())
        subjects = "\n".join(map(self._described, self._subjects))
        system = _PROMPTS.system.format(tag=TAG, tool=_TOOL, subjects=subjects, topics=topics)
        parts = (expecting.asked_again and _PROMPTS.asked_again.format(id=expecting.asked_again), fence(content))
        user = "\n\n".join(filter(None, parts))
        return self._reporter.ask(system, user, lambda report: self._understood(report, expecting, by_rules))

    def _described(self, name: str) -> str:
        """A catalog's text is data too, so it is quoted."""
        goal, label = self._goals_by_id.get(name), encode(self._subjects[name].label).decode()
        if isinstance(goal, Answer):
            place = f"question {goal.number}" if goal.number else "a question"
            return f"- {name}: {place}, {encode(goal.question).decode()} It takes {_PROMPTS.forms[goal.form.sort]}."
        return f"- {name}: a request to {goal.action.replace('_', ' ') if isinstance(goal, Action) else 'get'} {label}"

    def _understood(self, report: JsonObject, expecting: Expecting, by_rules: Understanding) -> Understanding:
        asks, given, refused, offered = (report.get(name, []) for name in _REPORT)
        ids = [*(name for each in asks for name in each.get("subjects", ())), *(each["id"] for each in given)]
        if strange := next((name for name in (*ids, *refused, *offered) if name not in self._subjects), None):
            raise ToolError(f"there is no subject `{strange[:40]}`")
        declinable = (name for name in refused if isinstance(self._goals_by_id.get(name), Action | Choose))
        answers = {name: NO for name in declinable if name in expecting.unanswered}
        for each in given:
            if isinstance(goal := self._goals_by_id.get(each["id"]), Answer):
                text = {"True": "yes", "False": "no"}.get(str(each["answer"]), str(each["answer"]))
                value = read_answer(text, goal.form, self._currency, self._task.layer.today, is_direct=True)
                answers |= {goal.id: value} if value else {}
        topics = tuple(dict.fromkeys(map(self._topic_asked, asks)))
        subjects = tuple(name for name in dict.fromkeys(offered) if name not in answers)
        return replace(by_rules, topics=topics, answers=answers, subjects=subjects)

    def _topic_asked(self, asked: JsonObject) -> Topic:
        name = next(
            (each for each in (asked["topic"], attribute_key(asked["topic"])) if each in self._known_topics), ""
        )
        if name in (APPROVAL, CLOSING, OPEN, UNCLEAR):
            return Topic(name)
        return Topic(name or "preference", tuple(sorted(set(asked.get("subjects", ())))))
