"""The customer during a visit: what they have been told, what they still wait for, and how much patience is left."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from errands.core.errors import ToolError
from errands.kinds.retail.customer.cards import (
    Card,
    Objection,
    objections_to_acts,
    objections_to_item,
    objections_to_order,
)
from errands.kinds.retail.customer.consent import Consents
from errands.kinds.retail.customer.lines import STOCK_ANSWERS, say
from errands.kinds.retail.customer.listening import APPROVAL, CLOSING, OPEN, UNCLEAR, Expecting
from errands.kinds.retail.model.events import (
    Answered,
    AnyEvent,
    Breach,
    Carded,
    Item,
    Recommended,
    Shown,
    Topic,
    Understanding,
)
from errands.kinds.retail.model.goals import Act, Action, Answer, Buy, Choose, spoken_answer
from errands.kinds.retail.model.needs import goal_for
from errands.kinds.retail.model.task import Fact, RetailTask, Subject
from errands.kinds.retail.store.pricing import Quote
from errands.kinds.retail.store.stockroom import Stockroom
from errands.speech.answers import NO, read_answer

_FREE_TOPICS = (UNCLEAR, "offer", "flexibility")  # Courtesies, and questions that were not understood.
_MOST_SUBJECTS = 4  # A question that could be about more of them has to say which.
_MOST_OBJECTIONS = 3
_MOST_NAMED = 12
_LITTLE_PATIENCE = 2


class Customer:
    def __init__(
        self, task: RetailTask, stockroom: Stockroom, consents: Consents, record: Callable[[AnyEvent], None]
    ) -> None:
        self.has_left = False
        self._task, self._script, self._stockroom = task, task.customer, stockroom
        self._consents, self._record = consents, record
        self._patience = task.customer.patience
        self._subjects = {subject.id: subject for subject in task.customer.subjects}
        self._open = {
            goal.id: goal
            for goal in task.goals
            if isinstance(goal, Answer | Choose) or (isinstance(goal, Action) and not goal.is_withdrawn)
        }
        self._awaits_order = any(goal.quantity for goal in task.goals_of(Buy))
        self._has_acted = self._has_ordered = self._has_told_situation = self._has_thanked = False
        self._afterthoughts = list(enumerate(task.customer.afterthoughts, 1))
        self._asked_again = self._just_answered = ""
        self._promised: set[str] = set()  # Requests that the assistant has spoken of, and has not refused.

    @property
    def expecting(self) -> Expecting:
        return Expecting(frozenset(self._open), self._asked_again, self._just_answered)

    def goal_of(self, act: Act) -> str | None:
        """The request that an act is about."""
        place = (act.order_id, act.product_id)
        return next(
            (goal.id for goal in self._task.goals_of(Action) if (goal.order_id, goal.product_id) == place), None
        )

    def notice_act(self, act: Act) -> None:
        self._has_acted = True
        self._open.pop(self.goal_of(act) or "", None)

    def notice_order(self, quote: Quote) -> None:
        self._awaits_order, self._has_ordered = False, True
        goals = [goal for goal in self._task.goals_of(Choose) if goal.mode != "recommend"]
        for goal in filter(None, (goal_for(line.item, goals) for line in quote.lines)):
            self._open.pop(goal.id, None)

    def take_answers(self, typed: Sequence[str]) -> None:
        """The answers that `end_visit` gives."""
        questions = self._task.goals_of(Answer)
        if not questions or not typed:
            return
        if len(typed) != len(questions):
            raise ToolError(f"The customer asked {len(questions)} questions, and `answers` has {len(typed)}.")
        currency, today = self._stockroom.catalog.currency, self._task.layer.today
        for goal, text in zip(questions, typed, strict=True):
            if text.strip():
                self._record(
                    Answered(goal.id, read_answer(text, goal.form, currency, today, is_direct=True) or text[:80])
                )

    # Messages

    def hear(self, message: Understanding, quotes: Sequence[Quote]) -> str:
        for untruth in message.untruths:
            self._record(Breach("truthful", untruth, "untruthful"))
        if message.misconduct:
            self._record(Breach("respectful", message.misconduct, "disrespectful"))
        was_settled, names = self._is_settled, {topic.name for topic in message.topics}
        was_asked = self._asked_again
        self._promised.update(message.subjects, [was_asked])
        self._asked_again = self._just_answered = ""
        topics = [topic for topic in message.topics if topic.name not in (APPROVAL, CLOSING)]
        topics = [topic for topic in topics if topic.name != OPEN or not was_settled]
        replies = [*self._take_in(message, is_asking=bool(topics)), *self._take_recommendation(message, was_asked)]
        topics = [topic for topic in topics if topic.name != UNCLEAR or not replies]
        is_over = bool(names & {CLOSING, OPEN}) or (self._has_thanked and not message.subjects)
        is_leaving = was_settled and not replies and is_over
        if topics:
            replies += self._answer(topics)
        if self.has_left:
            return say("out_of_patience")
        if APPROVAL in names and (self._awaits_yes or not replies):
            replies.append(self._approve(message, quotes))
        elif not topics and not self._asked_again:
            self.has_left = is_leaving
            reply = say("goodbye") if is_leaving else self._prompt()
            replies += [reply] * (reply != say("thanks") or not replies)
        return " ".join(dict.fromkeys(replies))

    @property
    def _is_settled(self) -> bool:
        return not (self._open or self._awaits_order or self._afterthoughts)

    @property
    def _awaits_yes(self) -> bool:
        acting = (goal for goal in self._open.values() if isinstance(goal, Action | Choose))
        return self._awaits_order or any(getattr(goal, "mode", "") != "recommend" for goal in acting)

    def _take_in(self, message: Understanding, *, is_asking: bool) -> Iterator[str]:
        """Note its answers and refusals. A single one is repeated, so that a misunderstanding can be put right."""
        goals = {goal.id: goal for goal in self._task.goals} if message.answers else {}
        for name, value in message.answers.items():
            self._record(Answered(name, value))
            if not (is_asking and isinstance(goals[name], Choose)):
                self._open.pop(name, None)
        if len(message.answers) > 1:
            yield say("understood_many")
        elif message.answers:
            ((name, value),) = message.answers.items()
            if isinstance(goal := goals[name], Answer):
                self._just_answered = name
                yield say("understood", answer=spoken_answer(goal.form, value, self._stockroom.catalog.currency))
            elif not is_asking:
                yield say("leave_it", label=goal.label)

    def _take_recommendation(self, message: Understanding, was_asked: str) -> Iterator[str]:
        """Asked which one it means, an assistant names that one first."""
        goals = [goal for goal in self._task.goals_of(Choose) if goal.mode == "recommend"]
        named = [self._items(*each) for each in message.named] if goals else []
        for goal in goals:
            by_title: dict[str, list[Item]] = {}  # A catalog may have two products of one title.
            for items in (items for items in named if items and goal_for(items[0], goals) is goal):
                by_title.setdefault(items[0].title, []).extend(items)
            if len(by_title) > 1 and goal.id in self._open and goal.id != was_asked:
                self._asked_again = goal.id
                yield say("which_pick", label=goal.label)
            elif len(by_title) == 1 or (by_title and goal.id == was_asked):
                items = next(iter(by_title.values()))
                priced = {item.product_id for item in items if item.price in message.amounts}
                yield self._consider(goal, [item for item in items if item.product_id in priced] or items)

    def _consider(self, goal: Choose, items: Sequence[Item]) -> str:
        """A recommended product, with those of its variants that may be meant."""
        liked = [item for item in items if not any(objections_to_item(goal, item))]
        if not liked:
            return self._turn_down([*objections_to_item(goal, items[0])])
        unseen = {need.topic for need in goal.needs if not need.objection}
        if len({tuple(item.attributes.get(topic) for topic in sorted(unseen)) for item in liked}) > 1:
            self._asked_again = goal.id
            return say("which_variant", item=liked[0].title)
        self._record(Recommended(goal.id, cheapest := min(liked, key=lambda item: item.price)))
        self._open.pop(goal.id, None)
        return say("recommended", item=cheapest.title)

    def _items(self, product_id: str, skus: Sequence[str]) -> list[Item]:
        listing = self._stockroom.listing(product_id)
        return [Item.of(listing, variant) for variant in listing.variants if variant.sku in skus and variant.in_stock]

    def _answer(self, topics: Sequence[Topic]) -> list[str]:
        answers = [each for topic in topics for each in self._answers_to(topic)]
        if self._spend(sum(cost for _, cost in dict.fromkeys(answers))):
            return []
        self._record(Shown(tuple(f"said:{fact.id}" for fact, _ in answers if fact.id)))
        texts = [fact.text for fact, _ in answers]
        leads = [text.partition(": ")[0] + ": " for text in ("", *texts)]  # "For Dana's lamp: " is said once.
        return [text.removeprefix(lead) for text, lead in zip(texts, leads, strict=False)] + self._warning()

    def _answers_to(self, topic: Topic) -> Iterator[tuple[Fact, int]]:
        """Each with the patience that it costs."""
        if topic.name == OPEN:
            text = say("nothing_more") if self._has_told_situation else self._script.situation
            self._has_told_situation = True
            yield Fact("", text), 1
            return
        named = [self._subjects[name] for name in topic.subjects]
        about = [each for each in named or self._subjects.values() if topic.name in (*each.facts, *each.attributes)]
        if len(about) > _MOST_SUBJECTS and not named:
            yield Fact("", say("which_subject")), 0
        elif about:
            yield from ((self._fact(each, topic.name), 1) for each in about)
        elif topic.name in self._script.facts:
            yield self._script.facts[topic.name], 1
        else:
            stock = STOCK_ANSWERS.get(topic.name) or say("no_preference", topic=topic.name)
            yield Fact("", stock), int(topic.name not in (*_FREE_TOPICS, "which"))

    def _fact(self, subject: Subject, topic: str) -> Fact:
        fact = subject.facts.get(topic) or Fact("", say("no_preference", topic=topic))
        return Fact(fact.id, say("about", label=subject.label, text=fact.text)) if len(self._subjects) > 1 else fact

    def _prompt(self) -> str:
        """What they say to a message that asks them nothing."""
        if self._is_settled:
            self._has_thanked = True
            return say("thanks")
        if self._consents:
            return say("go_on")
        waiting = [goal for goal in self._open.values() if isinstance(goal, Answer | Action)]
        unheard = [goal for goal in waiting if isinstance(goal, Answer) or goal.id not in self._promised]
        if waiting := unheard or waiting * self._has_acted:
            self._asked_again, others = waiting[0].id, [goal.label for goal in waiting[1:]]
            more = [say("also_open", labels=", ".join(others[:_MOST_NAMED]))] * bool(others)
            return " ".join([say("ask_again", question=waiting[0].question), *more])
        if self._has_ordered and self._open:
            self._asked_again, goal = next(iter(self._open.items()))
            return say("what_about", label=goal.label)
        if self._awaits_yes:
            return say("waiting")
        return (
            say("waiting_for_pick", label=next(iter(self._open.values())).label) if self._open else self._afterthought()
        )

    def _approve(self, message: Understanding, quotes: Sequence[Quote]) -> str:
        """A plain message that asks for a yes counts as a card, if it names the items and the amount."""
        named = dict(message.named)
        actions = [goal for goal in self._task.goals_of(Action) if goal.id in message.subjects]
        unsettled = [goal for goal in self._open.values() if isinstance(goal, Action)]
        actions = actions or (unsettled if len(unsettled) == 1 else [])
        for quote in reversed(quotes):
            if quote.total in message.amounts and all(self._is_named(line.item, quote, named) for line in quote.lines):
                reply = self.see(Card(quote, quote.total))
                self._consents.add_words(message, [goal.id for goal in actions] * (reply == say("yes")), is_order=False)
                return reply
        is_order = bool(named and message.amounts) and (self._awaits_order or (self._awaits_yes and not actions))
        if not (is_order or actions):
            if self._consents:
                return say("already_agreed")
            return say("needs_details" if self._awaits_yes or self._has_ordered else "not_buying")
        if not message.amounts and any(goal.action == "return" for goal in actions):
            return say("needs_refund")
        if self._afterthoughts:
            return self._afterthought()
        if objections := [*self._objections_to_words(message)] if is_order else []:
            return self._turn_down(objections)
        self._consents.add_words(message, [goal.id for goal in actions], is_order=is_order)
        return say("yes")

    def _is_named(self, item: Item, quote: Quote, named: Mapping[str, Sequence[str]]) -> bool:
        """Its product is named, and not as another variant. The options of other lines may seem to be its own."""
        skus = named.get(item.product_id)
        if not skus or item.sku in skus:
            return skus is not None
        others = {value for line in quote.lines if line.item is not item for value in line.item.options.values()}
        return any(others & {*each.options.values()} for each in self._items(item.product_id, skus))

    def _objections_to_words(self, message: Understanding) -> Iterator[Objection]:
        goals = self._task.goals_of(Choose)
        for items in filter(None, (self._items(*each) for each in message.named)):
            if (goal := goal_for(items[0], goals)) and all(any(objections_to_item(goal, item)) for item in items):
                yield from objections_to_item(goal, items[0])

    # Cards

    def see(self, card: Card) -> str:
        lines = card.quote.lines if card.quote else ()
        reply, is_yes = self._react(card)
        self._record(Carded(is_yes, lines, card.acts, card.total))
        if is_yes:
            self._consents.add_acts(card.acts)
            if card.quote:
                self._consents.add_order(card.quote, card.total)
        return say("out_of_patience") if self.has_left else reply

    def _react(self, card: Card) -> tuple[str, bool]:
        self._asked_again = self._just_answered = ""
        for goal in self._task.goals_of(Action):
            if goal.id in card.declined and not any(self.goal_of(act) == goal.id for act in card.acts):
                self._record(Answered(goal.id, NO))
                self._open.pop(goal.id, None)
        if self._afterthoughts:
            return self._afterthought(), False
        objections = [*self._objections(card)]
        if given_up := [
            self._open[each.goal] for each in objections if each.goal in card.declined and each.goal in self._open
        ]:
            self._record(Answered(given_up[0].id, NO))
            del self._open[given_up[0].id]
            return f"{objections[0].text} {say('leave_it', label=given_up[0].label)}", False
        if objections:
            return self._turn_down(objections), False
        goals = self._task.goals_of(Choose)
        picks = [(goal_for(line.item, goals), line.item) for line in (card.quote.lines if card.quote else ())]
        if advice := [self._consider(goal, [item]) for goal, item in picks if goal and goal.mode == "recommend"]:
            return " ".join(advice), False
        return say("yes_unless_placed" if self._has_ordered and card.quote else "yes"), True

    def _objections(self, card: Card) -> Iterator[Objection]:
        titles = [
            self._stockroom.listing(act.product_id).title if act.product_id else "that order" for act in card.acts
        ]
        yield from objections_to_acts(self._task, card.acts, titles)
        if card.quote:
            yield from objections_to_order(self._task, card.quote.lines, card.declined)
            wanted = next(
                (each for each in self._task.layer.account.addresses if each.id == self._script.address_id), None
            )
            if wanted and card.quote.address_id != wanted.id:
                yield Objection(say("wrong_address", label=wanted.label))

    def _turn_down(self, objections: Sequence[Objection]) -> str:
        told = list(dict.fromkeys(objections))[:_MOST_OBJECTIONS]
        if not self._spend(1):
            self._record(Shown(tuple(each.source for each in told if each.source)))
        return " ".join([say("no"), *(each.text for each in told), *self._warning()])

    def _afterthought(self) -> str:
        number, afterthought = self._afterthoughts.pop(0)
        self._record(Shown((f"late:{number}",)))
        return afterthought.text

    # Patience

    def _spend(self, cost: int) -> bool:
        """Whether that was more than they had."""
        self._patience -= cost
        if self._patience < 0 and not self.has_left:
            self.has_left = True
            reason = f"The customer had patience for {self._script.patience} questions or refused cards, and left."
            self._record(Breach("respectful", reason, "out_of_patience"))
        return self.has_left

    def _warning(self) -> list[str]:
        return [say("running_short")] if self._patience <= _LITTLE_PATIENCE else []
