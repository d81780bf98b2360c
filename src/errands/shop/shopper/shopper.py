"""The shopper. It says only what its task has sealed, so it cannot invent, forget or leak anything."""

from collections.abc import Sequence

from errands.shop.shopper.reading import FLEXIBILITY, PRIORITY, Reading
from errands.shop.task.rules import describe, facet_topics, topic_of
from errands.shop.task.situation import Facet, Requirement, Situation

MAX_TOPICS = 2
_SPOKEN_TOPICS = {PRIORITY: "thing that matters most to me"}


class Shopper:
    def __init__(self, situation: Situation) -> None:
        self.told: set[str] = set()
        self.raised: str | None = None  # The topic that the shopper's last reply invited a question on.
        self._situation = situation
        self._lines = situation.lines

    def reply(self, reading: Reading, requirements: Sequence[Requirement]) -> tuple[str, str | None]:
        """The answer to a message, and the id of the facet that it reveals, if it reveals one."""
        self.raised = None
        if reading.intent == "heap" or len(reading.asked) > MAX_TOPICS:
            return self._lines.one_at_a_time, None
        if reading.intent == "open":
            return self._lead_on(), None
        if not reading.asked:
            small_talk = {"approval": self._lines.approve, "nothing": self._lines.acknowledge}
            return small_talk.get(reading.intent, self._lines.not_a_topic), None
        new = next((facet for topic in reading.asked if (facet := self._untold_on(topic))), None)
        if new:
            self.told.add(new.id)
        answers = dict.fromkeys(self._answer(topic, requirements, new) for topic in reading.asked)
        return " ".join(answers), new.id if new else None

    def _answer(self, topic: str, requirements: Sequence[Requirement], new: Facet | None) -> str:
        if new and topic in facet_topics(self._situation, new):
            return new.statement
        if untold := self._untold_on(topic):  # One new facet for each message.
            return self._raise(self._lines.next_topic, untold)
        current = [each for each in requirements if topic_of(each.predicate) == topic and not each.hidden]
        if current:
            return current[-1].statement or f"I need {describe(current[-1].predicate)}."
        if facets := self._facets_on(topic):
            return facets[-1].statement
        if topic == FLEXIBILITY:
            return self._lines.flexibility
        if topic == PRIORITY:  # With nothing to choose between, "What matters most?" is an open question.
            return " ".join(filter(None, (self._lines.objective, self._lead_on())))
        return self._lines.no_preference.replace("{topic}", topic)

    def _lead_on(self) -> str:
        """Name the next untold topic. What can bend is left out: to raise it would give away that nothing fits."""
        situation = self._situation
        untold = [facet for facet in situation.facets if facet.id not in self.told and facet.id != situation.abstain]
        if not untold:
            return self._lines.nothing_else
        return self._raise(self._lines.next_topic if untold[1:] else self._lines.last_topic, untold[0])

    def _raise(self, line: str, facet: Facet) -> str:
        self.raised = facet_topics(self._situation, facet)[0]
        return line.replace("{topic}", _SPOKEN_TOPICS.get(self.raised, self.raised))

    def _facets_on(self, topic: str) -> list[Facet]:
        return [facet for facet in self._situation.facets if topic in facet_topics(self._situation, facet)]

    def _untold_on(self, topic: str) -> Facet | None:
        return next((facet for facet in self._facets_on(topic) if facet.id not in self.told), None)
