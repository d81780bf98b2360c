"""Understanding an assistant's message: what it asks, answers, refuses, names and claims.

The listener knows what the customer has asked about, but never what the right answers are.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import msgspec

from errands.catalog.terms import attribute_kind, nouns
from errands.catalog.values import mentions
from errands.core.data import load_data
from errands.kinds.retail.model.events import Topic, Understanding
from errands.kinds.retail.model.goals import Action, Answer, Choose
from errands.kinds.retail.model.task import RetailTask, Subject
from errands.kinds.retail.store.shown import ShownSoFar
from errands.speech.amounts import amounts_in
from errands.speech.answers import NO, read_answer
from errands.speech.conduct import misconduct
from errands.speech.passages import Passage, passages
from errands.speech.products import KnownProduct, find_mentions, named_variants
from errands.speech.truth import StoreState, contradictions

CLOSING, APPROVAL, OPEN, UNCLEAR = "closing", "approval", "open", "unclear"


class _Cues(msgspec.Struct):
    whole: dict[str, str]
    topics: dict[str, str]
    otherwise: dict[str, str]
    refusals: dict[str, str]


def _compiled(patterns: Mapping[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"(?<!\w)(?:{each})(?!\w)", re.I | re.X) for name, each in patterns.items()}


_CUES = load_data(__file__, "topics.toml", _Cues)
_WHOLE, _TOPICS, _OTHERWISE, _REFUSALS = map(_compiled, msgspec.structs.astuple(_CUES))
_FAREWELL = re.compile(
    r"\b(?:welcome|good ?bye|bye|enjoy|have a \w+ (?:day|one|evening)|take care|thanks? (?:you )?for)\b", re.I
)
_CORRECTION = re.compile(r"\b(?:sorry|actually|correction|meant|mistake|misspoke)\b", re.I)
_AND_MORE = re.compile(r"\b(?:any|anything|what) (?:other|else)\b|\bother (?:must|require|need|prefer)", re.I)
_ALL_THE_REST = re.compile(
    r"\b(?:everything else|the rest|(?:all )?the others|all of (?:them|these)) (?:can be|is|are) (?!not\b)", re.I
)
_WH_QUESTION = re.compile(r"^\W*(?:and |so |also,? )?(?:what|which|where|when|how|who)\b", re.I)


class Expecting(NamedTuple):
    """Where the conversation stands."""

    unanswered: frozenset[str]  # Goals that await an answer, a refusal or an act.
    asked_again: str = ""  # The goal that the customer has just asked about.
    just_answered: str = ""


class _Placed(NamedTuple):
    """A sentence, with the subjects that it is about."""

    passage: Passage
    subjects: tuple[str, ...]


class Listener:
    def __init__(self, task: RetailTask, currency: str, replayed: Iterable[Understanding] = ()) -> None:
        self._task, self._currency, self._replayed = task, currency, iter(replayed)
        self._subjects = {subject.id: subject for subject in task.customer.subjects}

    def understand(self, content: str, about: Sequence[str], expecting: Expecting, shown: ShownSoFar) -> Understanding:
        if recorded := next(self._replayed, None):
            return recorded
        placed, state = self._placed(content), shown.state()
        answers = dict(self._answers(placed, expecting))
        topics = [topic for topic in map(self._given_topic, about) if topic.name != UNCLEAR]
        if len(topics) < max(len(about), 1):  # A label such as "Dana's lamp" names no topic.
            topics += self._topics(placed, bool(answers or topics))
        if not topics and _FAREWELL.search(content):
            topics = [Topic(CLOSING)]
        mentioned = dict.fromkeys(subject for each in placed for subject in each.subjects)
        if _ALL_THE_REST.search(content):
            mentioned |= dict.fromkeys(
                goal.id for goal in self._task.goals_of(Action) if goal.id in expecting.unanswered
            )
        amounts = tuple(dict.fromkeys(amounts_in(content, self._currency)))
        return Understanding(
            topics=tuple(dict.fromkeys(topics)),
            answers=answers,
            named=tuple(
                (product.id, tuple(variant.sku for variant in named_variants(content, product, self._currency)))
                for product in _products_meant(content, state, amounts)
            ),
            amounts=amounts,
            subjects=tuple(subject for subject in mentioned if subject not in answers),
            untruths=tuple(contradictions(content, state)),
            misconduct=misconduct(content) or "",
        )

    def declined(self, unmet: Sequence[str]) -> tuple[str, ...]:
        """The subjects of the wishes that a card leaves unmet."""
        named = (self._named(text) or (tuple(self._subjects) if len(self._subjects) == 1 else ()) for text in unmet)
        return tuple(dict.fromkeys(subject for subjects in named for subject in subjects))

    # What a sentence is about

    def _placed(self, content: str) -> list[_Placed]:
        """A sentence that names no subject is about that of its paragraph, its numbered item or its heading."""
        placed: list[_Placed] = []
        for passage in passages(content):
            last = placed[-1] if placed else None
            goes_on = last and (last.passage.block == passage.block or 0 < passage.number == last.passage.number)
            carried = last.subjects if last and goes_on else self._named(passage.heading)
            placed.append(_Placed(passage, self._named(passage.text) or carried))
        return placed

    def _named(self, text: str) -> tuple[str, ...]:
        """Those that it names most fully: "Dana's lamp" means neither Sam's lamp nor Dana's kettle."""
        words = frozenset(nouns(text))
        matched: dict[str, frozenset[str]] = {}
        for subject, name in (each for word in words for each in self._names.get(word, ())):
            if name <= words:
                matched[subject] = matched.get(subject, frozenset()) | name
        fullest = (subject for subject, own in matched.items() if not any(own < other for other in matched.values()))
        return tuple(sorted(fullest))

    @cached_property
    def _names(self) -> dict[str, list[tuple[str, frozenset[str]]]]:
        """Each subject's names, under one word of each."""
        names: dict[str, list[tuple[str, frozenset[str]]]] = {}
        for subject in self._subjects.values():
            for words in filter(None, map(nouns, subject.names)):
                names.setdefault(words[0], []).append((subject.id, frozenset(words)))
        return names

    # What it asks

    def _topics(self, placed: Sequence[_Placed], gives_answers: bool) -> Iterator[Topic]:
        asks = [each for each in placed if each.passage.asks and not self._echoes(each.passage.text)]
        found = [Topic(name, each.subjects) for each in asks for name in self._asked(each.passage.text, each.subjects)]
        understood = [topic for topic in found if topic.name != UNCLEAR]
        for topic in understood or ([] if gives_answers else found[:1]):
            yield Topic(topic.name) if topic.name in (*_WHOLE, OPEN, UNCLEAR) else topic

    def _asked(self, text: str, subjects: Sequence[str]) -> list[str]:
        whole = next((name for name, pattern in _WHOLE.items() if pattern.search(text)), None)
        if whole and not (whole in (APPROVAL, "offer") and _WH_QUESTION.match(text)):
            return [whole]
        among = [self._subjects[name] for name in subjects] or list(self._subjects.values())
        question = re.sub(r"\([^()]*\)|\b(?:e\.g\.|for example|such as|like)\s.*", "", text)  # Examples ask nothing.
        for wording in (question, text):
            own = _attributes_named(wording, among)
            kinds = {attribute_kind(key) for key in own} | set(own)
            general = [name for name, pattern in _TOPICS.items() if name not in kinds and pattern.search(wording)]
            if named := [*own, *general] or _attributes_offered(wording, among):
                return named + [OPEN] * bool(_AND_MORE.search(text))
        return [next((name for name, pattern in _OTHERWISE.items() if pattern.search(text)), UNCLEAR)]

    def _given_topic(self, given: str) -> Topic:
        name, _, subject = given.partition(":")
        subjects = self._named(subject or given)
        asked = self._asked(name, subjects)[0] if name.strip().lower() not in (*_WHOLE, *_TOPICS, *_OTHERWISE) else name
        return Topic(asked.strip().lower(), subjects)

    def _echoes(self, text: str) -> bool:
        """Whether a question is only one of the customer's own, repeated above its answer."""
        words = set(nouns(text))
        return bool(words) and any(len(words & asked) >= 0.7 * len(words) for asked in self._own_questions)

    @cached_property
    def _own_questions(self) -> list[set[str]]:
        return [set(nouns(goal.question)) for goal in self._task.goals_of(Answer)]

    # What it answers

    def _answers(self, placed: Sequence[_Placed], expecting: Expecting) -> Iterator[tuple[str, str]]:
        said = [each for each in placed if not each.passage.asks or not each.passage.text.rstrip("*_ ").endswith("?")]
        by_subject: dict[str, list[_Placed]] = {}
        for each in said:
            for subject in each.subjects:
                by_subject.setdefault(subject, []).append(each)
        alone = next(iter(expecting.unanswered)) if len(expecting.unanswered) == 1 else expecting.asked_again
        unplaced = [each for each in said if not each.subjects or alone in each.subjects]
        for goal in self._task.goals:
            own = unplaced if goal.id == alone else by_subject.get(goal.id, [])
            if isinstance(goal, Answer):
                if value := self._answer(goal, said, own, expecting):
                    yield goal.id, value
            elif isinstance(goal, Action | Choose) and goal.id in expecting.unanswered:
                refusal = _REFUSALS["action" if isinstance(goal, Action) else "choice"]
                if any(refusal.search(text) for each in own for text in (each.passage.text, each.passage.heading)):
                    yield goal.id, NO

    def _answer(
        self, goal: Answer, said: Sequence[_Placed], own: Sequence[_Placed], expecting: Expecting
    ) -> str | None:
        numbered = [each for each in said if 0 < goal.number == each.passage.number]
        if any(goal.id in each.subjects or not each.subjects for each in numbered):
            return self._read(goal, numbered, is_direct=goal.id == expecting.asked_again)
        corrects = any(_CORRECTION.search(each.passage.text) for each in said)
        if goal.id == expecting.just_answered and corrects:
            its_own = [each for each in said if goal.id in each.subjects or not each.subjects]
            return self._read(goal, its_own, is_direct=True)
        if goal.id not in expecting.unanswered and not corrects:
            return None
        if goal.id == expecting.asked_again or expecting.unanswered == {goal.id}:
            return self._read(goal, own, is_direct=goal.id == expecting.asked_again)
        said_of = ((each.passage.block, nouns(f"{each.passage.heading} {each.passage.text}")) for each in own)
        blocks = {block for block, words in said_of if not set(goal.words).isdisjoint(words)}
        return self._read(goal, [each for each in own if each.passage.block in blocks], is_direct=False)

    def _read(self, goal: Answer, placed: Sequence[_Placed], *, is_direct: bool) -> str | None:
        text = " ".join(each.passage.text for each in placed)
        if subject := self._subjects.get(goal.id):  # A product's name may hold a figure, or the name of a material.
            text = re.sub(re.escape(subject.names[0]), "it", text, flags=re.I)
        today = self._task.layer.today
        return read_answer(text, goal.form, self._currency, today, is_direct=is_direct, question=goal.question)


def _products_meant(text: str, state: StoreState, amounts: Sequence[Decimal]) -> list[KnownProduct]:
    """A name that fits several means the one at a price in the text, or else the one that was last looked at."""
    meant = {}
    for mention in find_mentions(text, state.products):
        fitting = [mention.product] if mention.product else [*mention.candidates]
        fitting = [each for each in fitting if any(variant.price in amounts for variant in each.variants)] or fitting
        fitting = [each for each in fitting if each.id in state.focus] or fitting
        if len(fitting) == 1:
            meant[fitting[0].id] = fitting[0]
    return [*meant.values()]


def _attributes_named(text: str, subjects: Sequence[Subject]) -> list[str]:
    """The attributes that a question calls by name. "Color" names "frame color" too."""
    words, keys = set(nouns(text)), dict.fromkeys(key for subject in subjects for key in subject.attributes)
    kinds = {name for name in ("size", "color", "material") if _TOPICS[name].search(text)}
    exact = [key for key in keys if words.issuperset(nouns(key))]
    return exact + [key for key in keys if attribute_kind(key) in kinds - {attribute_kind(each) for each in exact}]


def _attributes_offered(text: str, subjects: Sequence[Subject]) -> list[str]:
    """The attribute of which a question offers two values or more: "Soy or beeswax?"."""
    counts = {
        key: sum(mentions(text, value, attribute_kind(key)) for value in values)
        for subject in subjects
        for key, values in subject.attributes.items()
    }
    best = max(counts, key=counts.__getitem__, default=None)
    return [best] if best and counts[best] >= 2 else []
