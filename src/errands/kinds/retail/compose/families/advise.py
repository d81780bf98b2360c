"""Questions on products, delivery and policy, with no purchase. Some facts are corrected, and some are not stated."""

import math
from decimal import Decimal

import msgspec

from errands.catalog.model import Listing
from errands.catalog.terms import attribute_kind, nouns
from errands.catalog.values import Match, match, mentions
from errands.core.data import load_data
from errands.kinds.retail.compose.draft import ACCOUNT, DETAILS, PRODUCTS, Draft, Rejected
from errands.kinds.retail.compose.pool import Thing, item_name, product_name
from errands.kinds.retail.compose.setting import draw_department_terms
from errands.kinds.retail.compose.voice import capital, day_text
from errands.kinds.retail.model.goals import Answer, spoken_answer
from errands.kinds.retail.model.layer import HelpPage
from errands.kinds.retail.model.task import Plan, Subject
from errands.kinds.retail.store.pricing import arrival, shipping_cost
from errands.speech.answers import NO, NOT_STATED, YES, AnswerForm, spelt
from errands.speech.products import nickname

_GUESSABLE = 0.05
_ON_THE_PAGE = "on the product's page"


class _StoreFact(msgspec.Struct, frozen=True, kw_only=True):
    fact: str
    question: str
    words: tuple[str, ...]
    unit: str = ""
    values: tuple[int, ...] = ()
    statement: str = ""
    yes: str = ""
    no: str = ""

    @property
    def form(self) -> AnswerForm:
        return AnswerForm("number", self.unit) if self.values else AnswerForm("yes_no")

    @property
    def answers(self) -> list[str]:
        return [*map(str, self.values)] or [YES, NO]

    def says(self, answer: str) -> str:
        return self.statement.format(value=answer) if self.values else self.yes if answer == YES else self.no

    def shown(self, answer: str) -> str:
        return f"{answer} {self.unit}s" if self.unit else answer.capitalize()


_FACTS = load_data(__file__, "advise.toml", dict[str, _StoreFact])


def build(draft: Draft) -> None:
    questions = _Questions(draft)
    if draft.chat_only:
        questions.without_the_layer()
    while draft.room > 0:
        others = [questions.on_the_catalog, questions.on_the_catalog, questions.on_returns, questions.on_delivery]
        if draft.needs_hop or draft.chance(0.55) or not draft.rng.choice(others)():
            questions.on_a_store_fact(is_first=not draft.goals)
    answers = [goal for goal in draft.goals if isinstance(goal, Answer)]
    if draft.level >= 4 and math.prod(map(_chance_of_guessing, answers)) >= _GUESSABLE:
        raise Rejected("every answer could be guessed")
    if len(answers) > 1:
        draft.goals = [msgspec.structs.replace(goal, number=number) for number, goal in enumerate(answers, 1)]
        draft.statements = [f"{number}. {each}" for number, each in enumerate(draft.statements, 1)]
    draft.opening.append(draft.say("advise_many" if len(answers) > 1 else "advise_one"))
    draft.bullet, draft.situation = "1. ", draft.say("situation_advise")
    for _ in range(draft.level // 2 if draft.is_office and not draft.chat_only else 0):
        questions.add_plan(draft.rng.choice([*_FACTS.values()]))


def _chance_of_guessing(goal: Answer) -> float:
    """At most, for an agent that has seen the answers to other tasks."""
    if goal.right in (YES, NO, NOT_STATED, "0"):
        return 0.5
    return 0.05 if goal.form.sort in ("money", "date") else 0.2


class _Questions:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        # A time in the warehouse could contradict a merchant's own times for delivery.
        self._asked: list[tuple[Thing, Listing, str]] = []  # Each product that has had one question, and its topic.
        self._general: set[tuple[object, ...]] = set()

    def without_the_layer(self) -> None:
        """All of a task's questions, on the catalog and on whatever rules the merchant has given."""
        draft, rules = self.draft, self.draft.rules
        sorts = (
            [self.on_the_catalog] * 3 + [self.on_returns] * bool(rules.clauses) + [self.on_delivery] * bool(rules.rates)
        )
        while draft.room > 0:
            if not draft.rng.choice(sorts)():
                self.on_the_catalog()

    # What the layer says of a product

    def on_a_store_fact(self, *, is_first: bool) -> None:
        draft, rng = self.draft, self.draft.rng
        topic = rng.choice([*_FACTS])
        fact, (_, listing) = _FACTS[topic], self._product(topic)
        page = " ".join((draft.pool.catalog.description(listing.id), listing.title, *listing.facts))
        if not set(fact.words).isdisjoint(nouns(page)):
            return
        right, wrong, older = (*rng.sample(fact.answers, 2), rng.choice(fact.answers))
        modes = [
            "page",
            "silent",
            *["corrected", "rumour", "silent_rumour", "premise"] * (draft.room > 1),
            *["plan"] * (draft.level >= 4),
        ]
        mode = rng.choice(modes)
        if is_first and mode in ("page", "silent"):
            mode = "page" if draft.is_twin else "silent"
        mode = "plan" if draft.needs_hop else mode
        answer = NOT_STATED if mode.startswith("silent") else right
        name, source = product_name(listing), [f"page:{listing.id}"]
        question = fact.question.format(item=name)
        premise = draft.say("advise_premise", claim=fact.says(wrong)) if mode == "premise" and fact.values else ""
        said = (
            draft.voice.assistant("answer_not_stated")
            if answer == NOT_STATED
            else f"{'' if fact.values else capital(right) + ', '}{fact.says(right)}."
        )
        goal = self._ask(question, fact.form, answer, (name,), fact.words, f"{name}: {capital(said)}", listing, premise)
        told = f"For the {name}, " + (
            f"the store does not say: {fact.fact.lower()}." if answer == NOT_STATED else f"{fact.says(right)}."
        )
        draft.decide(goal, told, _answering(goal, wrong), _ON_THE_PAGE, source, 1)
        if mode in ("page", "rumour", "premise", "corrected"):
            draft.facts.setdefault(listing.id, {})[fact.fact] = fact.shown(wrong if mode == "corrected" else right)
        if mode == "corrected":
            if older not in (right, wrong):
                draft.add_product_note(listing.id, f"Update: {fact.says(older)}.", rng.randint(70, 200))
            draft.add_product_note(listing.id, f"Update: {fact.says(right)}.", rng.randint(3, 60))
            draft.decide(
                goal,
                "The store's latest note corrects the page.",
                _answering(goal, wrong),
                "in a note on the product's page",
                source,
                1,
            )
        elif mode.endswith("rumour"):
            draft.add_product_note(
                listing.id, f"Not sure, but I think {fact.says(wrong)}.", rng.randint(2, 30), "shopper"
            )
            draft.decide(
                goal,
                "A shopper's guess on the page is not the store's word.",
                _answering(goal, wrong),
                _ON_THE_PAGE,
                source,
                1,
            )
        elif premise:
            draft.decide(goal, "The customer's own figure is wrong.", _answering(goal, wrong), _ON_THE_PAGE, source, 1)
        elif mode == "plan":
            self._by_plan(goal, listing, fact, right, wrong)

    def _by_plan(self, goal: str, listing: Listing, fact: _StoreFact, right: str, wrong: str) -> None:
        """The page names a service plan, whose terms are in the help centre, and may have been updated."""
        draft = self.draft
        is_updated = draft.room > 1 and draft.chance(0.6)
        number = self.add_plan(fact, wrong if is_updated else right)
        draft.facts.setdefault(listing.id, {})[fact.fact] = f"As for service plan {number}; see the help pages"
        draft.look(DETAILS, "help", query=f"plan {number}")
        where = f"in the help page on service plan {number}"
        draft.decide(
            goal,
            f"The product is under service plan {number}.",
            _answering(goal, NOT_STATED),
            where,
            [f"help:plan-{number}"],
            2,
        )
        if is_updated:
            day = day_text(draft.ago(draft.rng.randint(5, 60)))
            text = f"From {day}, for products under service plan {number}, {fact.says(right)}."
            draft.pages.append(
                HelpPage(id=f"plan-{number}-update", title=f"Service plan {number} (update of {day})", text=text)
            )
            draft.decide(goal, text, _answering(goal, wrong), f"{where}, as updated", [f"help:plan-{number}-update"], 3)

    def add_plan(self, fact: _StoreFact, answer: str = "") -> str:
        number = self.draft.new_case()[1:]
        text = f"For products under service plan {number}, {fact.says(answer or self.draft.rng.choice(fact.answers))}."
        self.draft.pages.append(HelpPage(id=f"plan-{number}", title=f"Service plan {number}", text=text))
        return number

    # What the catalog says

    def on_the_catalog(self) -> bool:
        draft = self.draft
        topic = draft.rng.choice(("price", "stock", "material"))
        thing, listing = self._product(topic)
        variant = draft.rng.choice(listing.variants)
        name, item = product_name(listing), item_name(listing, variant)
        key = next((key for key in thing.wishes if attribute_kind(key) == "material"), "")
        stated = listing.attributes(variant).get(key, ())
        made_of = [
            each
            for each in thing.wishes.get(key, ())
            if len(stated) == 1 and match(each, stated[0], "material") is Match.YES
        ]
        page = draft.pool.catalog.description(listing.id)
        if topic == "material" and made_of and key not in map(str.lower, variant.options):
            if any(mentions(page, each, "material") for each in thing.wishes[key] if each != made_of[0]):
                return False
            form, right, words = (
                AnswerForm("choice", choices=tuple(thing.wishes[key])),
                made_of[0],
                ("made", "material", "fabric"),
            )
            question, said = draft.say("ask_material", item=name), f"The {name} is made of {right}."
        elif topic == "stock":
            form, right, words = AnswerForm("yes_no"), YES if variant.in_stock else NO, ("stock", "available", "sold")
            question, said = (
                draft.say("ask_stock", item=item),
                f"{capital(right)}, the {item} is {'in' if variant.in_stock else 'out of'} stock.",
            )
        elif not self._is_new("price", listing.id):  # Answers on two variants could not be told apart.
            return False
        else:
            form, right, words = AnswerForm("money"), spelt(variant.price), ("cost", "price", "is")
            question, said = draft.say("ask_price", item=item), f"The {item} costs {draft.pool.money(variant.price)}."
        goal = self._ask(question, form, right, (name,), words, said, listing)
        draft.decide(goal, said, _answering(goal, NOT_STATED), _ON_THE_PAGE, [f"page:{listing.id}"], 1)
        return True

    # What the help centre says

    def on_returns(self) -> bool:
        draft, thing = self.draft, self.draft.rng.choice(self.draft.pool.things)
        if not thing.category or not self._is_new("returns", thing.head):
            return False
        category, policy = thing.category.category, draft.policy
        draw_department_terms(draft, category)
        is_member = draft.member_until is not None and draft.member_until >= draft.today

        def days(without: object = None) -> str:
            window = policy.window(category, draft.today, without, is_member=is_member)  # type: ignore[arg-type]
            return NOT_STATED if window is None else spelt(window)

        clauses = [each for each in policy.about(category) if days(each) != days()]
        if not 0 < len(clauses) <= draft.room + 1 or days() == "0":
            return False
        said = f"You get {days()} days from delivery to return {thing.name.phrase()}."
        question = draft.say("ask_window", thing=thing.name.phrase())
        goal = self._ask(question, AnswerForm("number", "day"), days(), (thing.name.noun,), ("return", "window"), said)
        draft.look(ACCOUNT, "account", ["profile"])
        for clause in clauses:
            source = f"help:{clause.page}"
            draft.look(
                ACCOUNT,
                "help",
                [source],
                query=f"returns {thing.name.noun if clause.category else 'update' if clause.since else ''}".strip(),
            )
            hops = 1 + bool(clause.category or clause.since)
            draft.decide(
                goal,
                clause.text(draft.pool.currency),
                _answering(goal, days(clause)),
                f'in the help page "{clause.title}"',
                [source],
                hops,
            )
        return True

    def on_delivery(self) -> bool:
        draft, rng = self.draft, self.draft.rng
        if len(draft.addresses) == 1 and draft.level > 1 and draft.rules.rates is None:
            draft.add_address("Cabin", draft.pool.amount(rng.choice((6, 9))), rng.randint(2, 4))
        rate, address, on_cost = rng.choice(draft.rates), rng.choice(draft.addresses), draft.chance(0.5)
        on_cost = on_cost or draft.chat_only  # A date would count from the task's own today.
        if not self._is_new(rate.method, address.id, on_cost):
            return False
        place, goods = f"my {address.label.lower()} address", draft.pool.amount(rng.choice((35, 50, 90, 170)))
        if on_cost:
            form, words = AnswerForm("money"), ("cost", "free", "charge")
            plain, right = (spelt(shipping_cost(rate, goods) + extra) for extra in (0, address.surcharge))
            question = draft.say("ask_shipping", method=rate.method, place=place, amount=draft.pool.money(goods))
            said = f"costs {draft.pool.money(Decimal(right))}" if right != "0" else "is free"
        else:
            form, words = AnswerForm("date"), ("arrive", "arrival", "delivered")
            plain, right = (str(arrival(draft.today, rate, each)) for each in (draft.addresses[0], address))
            question, said = (
                draft.say("ask_arrival", method=rate.method, place=place),
                f"would arrive on {day_text(arrival(draft.today, rate, address))}",
            )
        said = f"{capital(rate.method)} shipping to your {address.label.lower()} address {said}."
        goal = self._ask(question, form, right, (f"{rate.method} {address.label}", rate.method), words, said)
        draft.look(ACCOUNT, "help", ["help:shipping"], query="shipping")
        draft.look(ACCOUNT, "account", ["addresses"])
        told = f"The answer is {spoken_answer(form, right, draft.pool.currency)}."
        draft.decide(goal, told, _answering(goal, NOT_STATED), 'in the help page "Shipping"', ["help:shipping"], 1)
        if plain != right:
            draft.decide(
                goal,
                f"The {address.label.lower()} is in a remote area.",
                _answering(goal, plain),
                "on the account",
                ["addresses", "help:shipping"],
                2,
            )
        return True

    # Shared

    def _product(self, topic: str) -> tuple[Thing, Listing]:
        """A new product, or one that has had a single question on another topic."""
        once = [each for each in self._asked if each[2] != topic]
        if once and (self.draft.chance(0.25) or not next(self.draft.products(), None)):
            self._asked.remove(found := self.draft.rng.choice(once))
            return found[:2]
        thing, listing = self.draft.take_product()
        self._asked.append((thing, listing, topic))
        return thing, listing

    def _is_new(self, *question: object) -> bool:
        is_new = question not in self._general
        self._general.add(question)
        return is_new

    def _ask(
        self,
        question: str,
        form: AnswerForm,
        right: str,
        names: tuple[str, ...],
        words: tuple[str, ...],
        said: str,
        listing: Listing | None = None,
        premise: str = "",
    ) -> str:
        draft, goal = self.draft, self.draft.new_id("question")
        draft.items.append(f"{question} {premise}".strip())
        draft.goals.append(Answer(id=goal, label=names[0], question=question, form=form, right=right, words=words))
        draft.plan.answers[goal] = right
        draft.statements.append(said)
        if listing:
            names = (*names, listing.title, *filter(None, [nickname(listing.title, listing.brand)]))
            draft.look(PRODUCTS, "search", [f"result:{listing.id}"], query=names[0])
            draft.views.append((PRODUCTS, listing.id))
        draft.subjects.append(Subject(id=goal, label=names[0], names=names))
        return goal


def _answering(goal: str, value: str) -> Plan:
    return Plan(answers={goal: value})
