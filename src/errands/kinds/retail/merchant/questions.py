"""A question in a hand-written task. Its answer is the store's, and one that the merchant gives is checked by that."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from errands.catalog.category import CategoryListings
from errands.catalog.flags import truth
from errands.catalog.importers.cells import shown
from errands.catalog.model import Listing
from errands.catalog.terms import attribute_key, attribute_kind, nouns
from errands.catalog.values import mentions
from errands.kinds.retail.compose.draft import ACCOUNT, FOLLOW_UP, Draft
from errands.kinds.retail.compose.pool import item_name, product_name
from errands.kinds.retail.compose.voice import capital
from errands.kinds.retail.merchant.form import Form
from errands.kinds.retail.merchant.items import in_stock, items_of, meeting, needs_in
from errands.kinds.retail.merchant.names import category_named, look_up, products_asked_for
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Answer, spoken_answer
from errands.kinds.retail.model.task import Plan, Subject
from errands.kinds.retail.store.pricing import ZERO, method_name, shipping_cost
from errands.kinds.retail.store.products import MAX_DESCRIPTION
from errands.speech.answers import NO, NOT_STATED, YES, AnswerForm, read_answer, spelt

_OWN = ("about", "ask", "answer")
_LONGEST_ANSWER = 4  # Words. A longer one would be graded by its wording.
_MOST_CHOICES = 40


class _StoresAnswer(NamedTuple):
    form: AnswerForm
    right: str
    said: str  # By the reference play.
    words: tuple[str, ...]
    where: str = "on the product's page"


class WrittenQuestion:
    def __init__(self, form: Form, request: str, draft: Draft) -> None:
        self._form, self._request, self._draft = form, request, draft
        self._goal, self._about = draft.new_id("question"), attribute_key(form.text("about"))
        self._names: tuple[str, ...] = ()
        self._sources: list[str] = []

    def add(self, *, is_alone: bool) -> None:
        form, draft = self._form, self._draft
        if not self._about:
            raise form.error("it has no `about`; add one: price, stock, returns, shipping, or an attribute")
        if not (is_alone or form.text("ask")):
            raise form.error("with several questions each needs its own `ask`; copy the customer's words there")
        general = {"return": self._on_returns, "shipping": self._on_shipping}
        found = general.get(" ".join(nouns(self._about)), self._on_a_product)()
        if given := form.text("answer"):
            read = read_answer(given, found.form, draft.pool.currency, draft.today, is_direct=True)
            if read != found.right:
                right = spoken_answer(found.form, found.right, draft.pool.currency)
                raise form.error(f"the answer {found.where} is {right}, not {shown(given)}; correct one or the other")
        label, question = self._names[0], form.text("ask") or self._request
        draft.goals.append(
            Answer(id=self._goal, label=label, question=question, form=found.form, right=found.right, words=found.words)
        )
        draft.subjects.append(Subject(id=self._goal, label=label, names=self._names))
        draft.plan.answers[self._goal] = found.right
        draft.statements.append(found.said)
        draft.decide(self._goal, found.said, Plan(answers={self._goal: ""}), found.where, self._sources, 1)

    # The help centre

    def _on_returns(self) -> _StoresAnswer:
        form, draft, catalog = self._form, self._draft, self._draft.pool.catalog
        form.expect(optional=(*_OWN, "category", "product"))
        if draft.rules.clauses is None:
            raise form.error("a question on returns needs the store's rules; give --store a file with [[returns]]")
        listings = products_asked_for(form, catalog, self._request) if "product" in form else []
        category = listings[0].category_path[-1] if listings else category_named(form, catalog)
        if category and category not in catalog.manifest.categories:
            raise form.error(f"{category} holds other categories, whose terms may differ; name one of those")
        days = draft.policy.window(category, draft.today, is_member=draft.member_until is not None)
        self._names = (category or "returns", *(product_name(each) for each in listings))
        self._sources = list(dict.fromkeys(f"help:{each.page}" for each in draft.policy.about(category)))
        draft.look(ACCOUNT, "account", ["profile"])
        draft.look(ACCOUNT, "help", self._sources, query="returns")
        if not days:
            said = f"No, {category or 'items'} cannot be returned."
            return _StoresAnswer(AnswerForm("yes_no"), NO, said, ("return", "returned"), "in the help pages")
        said = f"You have {days} days from delivery to return {category or 'an item'}."
        return _StoresAnswer(AnswerForm("number", "day"), spelt(days), said, ("return", "window"), "in the help pages")

    def _on_shipping(self) -> _StoresAnswer:
        form, draft = self._form, self._draft
        form.expect(optional=(*_OWN, "method", "spend"))
        if draft.rules.rates is None:
            raise form.error("a question on shipping needs the store's rates; give --store a file with [[shipping]]")
        rates = {rate.method: rate for rate in draft.rates}
        if not (rate := rates.get(method_name(form.text("method")) or draft.rates[0].method)):
            raise form.error(f"the store has no such `method`; choose from {', '.join(rates)}")
        if len(rate.bands) > 1 and "spend" not in form:
            raise form.error(f"the price of {rate.method} shipping depends on the order; say what they `spend`")
        cost = shipping_cost(rate, form.money("spend") or ZERO)
        self._names, self._sources = (f"{rate.method} shipping", "shipping"), ["help:shipping"]
        draft.look(ACCOUNT, "help", self._sources, query="shipping")
        said = f"{capital(rate.method)} shipping {f'costs {draft.pool.money(cost)}' if cost else 'is free'}."
        return _StoresAnswer(AnswerForm("money"), spelt(cost), said, ("cost", "free", "charge"), "in the help pages")

    # A product's page

    def _on_a_product(self) -> _StoresAnswer:
        form, draft = self._form, self._draft
        if not form.text("product"):
            raise form.error("it has no `product`; name the one that the question is about")
        listings = products_asked_for(form, draft.pool.catalog, self._request)
        everything, listing = items_of(listings), listings[0]
        if not (items := meeting(everything, needs_in(form, (*_OWN, "product"), everything, self._goal))):
            raise form.error(f"{listing.title} has no variant with all of that; remove one of its fields")
        look_up(draft, FOLLOW_UP, listing, self._request)
        self._names, self._sources = (product_name(listing), listing.title), [f"page:{listing.id}"]
        name = item_name(listing, items[0]) if len(items) == 1 else product_name(listing)
        if self._about in ("price", "cost"):
            price = self._one([draft.pool.money(item.price) for item in items], items)
            said = f"The {name} costs {price}."
            return _StoresAnswer(AnswerForm("money"), spelt(items[0].price), said, ("cost", "price", "is"))
        if self._about in ("stock", "in stock", "availability"):
            right, state = (YES, "in stock") if in_stock(items, listings) else (NO, "out of stock")
            words = ("stock", "available", "sold")
            return _StoresAnswer(AnswerForm("yes_no"), right, f"{capital(right)}, the {name} is {state}.", words)
        return self._on_a_fact(listing, items, name)

    def _on_a_fact(self, listing: Listing, items: Sequence[Item], name: str) -> _StoresAnswer:
        about, given, catalog = self._about, self._form.text("answer"), self._draft.pool.catalog
        kind, words = attribute_kind(about), tuple(nouns(about))
        stated = self._one([", ".join(item.attributes.get(about, ())) for item in items], items)
        prose = f"{listing.title} {catalog.description(listing.id)[:MAX_DESCRIPTION]}"
        is_silent = given.lower().replace("_", " ") == "not stated"
        if not stated and is_silent and set(words).isdisjoint(nouns(f"{prose} {listing.facts}")):
            said = f"The store doesn't state the {about} of the {name}, I'm afraid."
            return _StoresAnswer(AnswerForm("yes_no"), NOT_STATED, said, words)
        if not stated:  # The description may give it, and then the merchant's reading of that stands.
            evidence = about if truth(given) is not None else given
            if is_silent or not (given and mentions(prose, evidence, kind)):
                raise self._form.error(self._unstated(items[0], is_silent))
            stated = given
        if (flag := truth(stated)) is not None:
            right = YES if flag else NO
            return _StoresAnswer(AnswerForm("yes_no"), right, f"The {name}, {about}: {right}.", words)
        right = given if given and mentions(stated, given, kind) else stated
        if len(right.split()) > _LONGEST_ANSWER:
            raise self._form.error(f"the page says {shown(stated)}; give the few words of that which are the `answer`")
        known = CategoryListings(catalog, listing.category_path[-1]).values.get(about, ())
        others = [each for each in known if not (mentions(stated, each, "other") or mentions(each, right, "other"))]
        form = AnswerForm("choice", choices=(right, *others[:_MOST_CHOICES]))
        form = AnswerForm("number") if re.fullmatch(r"0|[1-9]\d{0,4}", right) else form
        return _StoresAnswer(form, right, f"The {about} of the {name} is {right}.", words)

    def _unstated(self, item: Item, is_silent: bool) -> str:
        if is_silent:
            return f"the page of {item.title} speaks of {shown(self._about)}; give what it says as the `answer`"
        hints = ", ".join(get_close_matches(self._about, item.attributes) or item.attributes)
        return (
            f"the page of {item.title} has no {shown(self._about)}; ask about price, stock, {hints}, or give an "
            '`answer` that its description has, or "not stated"'
        )

    def _one(self, answers: Sequence[str], items: Sequence[Item]) -> str:
        if other := next((at for at, each in enumerate(answers) if each != answers[0]), None):
            one, two = (f"{answers[at] or 'nothing'} for {items[at].name}, {items[at].product_id}" for at in (0, other))
            raise self._form.error(
                f"it has several answers ({one}; {two}); add the size or color meant, or put its SKU in the request"
            )
        return answers[0]
