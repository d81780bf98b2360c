"""The simulated shopper. It says only lines stored in its task, so it cannot invent, forget or leak anything."""

from collections.abc import Sequence
from typing import NamedTuple

from errands.catalog.terms import attribute_key
from errands.kinds.shop.task.model import RULES
from errands.kinds.shop.task.rules import budget_of, facet_topics, money, revealed_by, topic_of, wanted_value
from errands.kinds.shop.task.situation import Brand, Budget, Category, Choice, Requirement, Situation
from errands.speech.intent import FLEXIBILITY, PRIORITY, Reading

MAX_TOPICS = 2
_LEADS = {  # These two topics are not things that a line can call "the ...".
    PRIORITY: "I may not be able to have everything, so ask me what matters most.",
    FLEXIBILITY: "If nothing fits, ask me what I could give way on.",
}


class _Secret(NamedTuple):
    """A facet, ready to be asked about."""

    id: str
    topics: tuple[str, ...]
    statement: str


class Shopper:
    def __init__(self, situation: Situation, rules: int = RULES) -> None:
        self.told: set[str] = set()
        self.raised: str | None = None  # The topic that the shopper's last reply invited a question on.
        self._situation = situation
        self._rules = rules
        self._lines = situation.lines
        self._needs: Sequence[Requirement] = ()
        self._secrets = [_Secret(each.id, facet_topics(situation, each), each.statement) for each in situation.facets]
        # Where something fits, what can bend is no facet. It is kept like one, or the replies would tell the two apart.
        if not self._secrets_on(FLEXIBILITY):
            self._secrets.append(_Secret("", (FLEXIBILITY,), self._lines.flexibility))
        self._sealed = self._secrets

    def reply(self, reading: Reading, requirements: Sequence[Requirement]) -> tuple[str, str | None]:
        """The answer to a message, and the id of the facet that it reveals, if it reveals one."""
        self.raised = None
        if requirements is not self._needs:
            self._revise(requirements)
        if reading.intent == "heap" or len(reading.asked) > MAX_TOPICS:
            return self._lines.one_at_a_time, None
        if reading.intent == "open":
            return self._lead_on(), None
        if not reading.asked:
            small_talk = {"approval": self._lines.approve, "nothing": self._lines.acknowledge}
            return small_talk.get(reading.intent, self._lines.not_a_topic), None
        new = next((secret for topic in reading.asked if (secret := self._untold_on(topic))), None)
        if new:
            self.told.add(new.id)
        answers = dict.fromkeys(self._answer(topic, new) for topic in reading.asked)
        return " ".join(answers), (new.id or None) if new else None

    def _revise(self, requirements: Sequence[Requirement]) -> None:
        """A facet is no longer true once all that it stood for has been given up."""
        situation, held = self._situation, {each.id for each in requirements}
        lapsed = {each.facet for each in situation.requirements if each.active and each.id not in held}
        given_up = {
            facet.id
            for facet in situation.facets
            if facet.id in lapsed and not any(each.id in held for each in revealed_by(situation, facet))
        }
        self._needs, self._secrets = requirements, [secret for secret in self._sealed if secret.id not in given_up]

    def _answer(self, topic: str, new: _Secret | None) -> str:
        if new and topic in new.topics:
            return new.statement
        if untold := self._untold_on(topic):  # One new facet for each message.
            return self._raise(self._lines.next_topic, untold)
        if known := self._stated_on(topic) or [secret.statement for secret in self._secrets_on(topic)]:
            return " ".join(known)
        objective = self._lines.objective
        if topic == PRIORITY:  # With nothing to choose between, "What matters most?" is an open question.
            return " ".join(filter(None, (objective, self._lead_on())))
        if objective and any(topic == attribute_key(each.measure or "") for each in self._situation.metrics):
            return objective
        return self._lines.no_preference.replace("{topic}", topic)

    def _stated_on(self, topic: str) -> list[str]:
        """What the shopper has said unasked, and still means. Of several budgets, that is the tightest."""
        said = [each for each in self._needs if not each.hidden and topic_of(each.predicate) == topic]
        tightest = budget_of(said)
        meant = (each for each in said if not isinstance(each.predicate, Budget) or each.predicate.max == tightest)
        return [line for each in meant if (line := each.statement or _plainly(each, self._rules))]

    def _lead_on(self) -> str:
        """Name the next untold topic. What can bend is left out: to raise it would give away that nothing fits."""
        left_out = (*self.told, "", self._situation.abstain)
        untold = [secret for secret in self._secrets if secret.id not in left_out]
        if not untold:
            return self._lines.nothing_else
        return self._raise(self._lines.next_topic if untold[1:] else self._lines.last_topic, untold[0])

    def _raise(self, line: str, secret: _Secret) -> str:
        self.raised = secret.topics[0]
        return _LEADS.get(self.raised) or line.replace("{topic}", self.raised)

    def _secrets_on(self, topic: str) -> list[_Secret]:
        return [secret for secret in self._secrets if topic in secret.topics]

    def _untold_on(self, topic: str) -> _Secret | None:
        return next((secret for secret in self._secrets_on(topic) if secret.id not in self.told), None)


def _plainly(requirement: Requirement, rules: int) -> str:
    """How a requirement with no statement of its own is repeated. A choice is left to its facet."""
    predicate = requirement.predicate
    if isinstance(predicate, Choice):
        return ""
    if isinstance(predicate, Budget):
        return f"My budget is {money(predicate.max, predicate.currency, rules)}."
    if isinstance(predicate, Category):
        return f"I'm looking for {predicate.value.lower()}."
    if isinstance(predicate, Brand) and predicate.soft:
        return f"I'd prefer {predicate.value}."
    return f"The {topic_of(predicate)} has to be {wanted_value(predicate)}."
