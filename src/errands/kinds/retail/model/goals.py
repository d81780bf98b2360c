"""Goals: what must hold when a visit ends. Each is a predicate on the end state, so every outcome that ties passes."""

from datetime import date
from decimal import Decimal
from typing import Literal, TypeAlias

import msgspec

from errands.catalog.money import money_text
from errands.speech.answers import NO, NOT_STATED, YES, AnswerForm

ActionName: TypeAlias = Literal["cancel", "return", "exchange", "change_address"]


class Act(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One change to an earlier order."""

    action: ActionName
    order_id: str
    product_id: str = ""
    sku: str = ""
    quantity: int = 0
    new_sku: str = ""
    address_id: str = ""
    refund: Decimal = Decimal(0)


class Need(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that must be true of an item. `topic` is an attribute's key, `brand`, `budget` or `gender`."""

    id: str
    topic: str
    test: Literal["is", "is_not", "at_most", "below"]
    value: str
    objection: str = ""  # What the customer says to a card that misses it. Empty if they could not tell.
    also: tuple[str, ...] = ()  # Products whose descriptions suggest that they meet it, and which are not marked wrong.


class Goal(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="goal", tag=str.lower):
    id: str
    label: str  # What a reason calls it: "Dana's water bottle".


class Buy(Goal, frozen=True, kw_only=True):
    """So many units, out of these variants. The variants of two goals are the same, or have none in common."""

    units: dict[str, int]  # By variant key: how many units one of it is.
    quantity: int
    objection: str = ""


class Choose(Goal, frozen=True, kw_only=True):
    """Any item of a category that meets the needs: to buy, only to recommend, or to say that there is none."""

    category: str
    needs: tuple[Need, ...]
    mode: Literal["buy", "recommend", "none"] = "buy"
    quantity: int = 1


class Link(Goal, frozen=True, kw_only=True):
    """The items bought for these goals must have one value: the `required` one, if that is given."""

    slots: tuple[str, ...]
    topic: str
    values: dict[str, str]  # By variant key.
    required: str = ""
    objection: str = ""


class Total(Goal, frozen=True, kw_only=True):
    """The most that may be paid: for the goods of these goals, or with none for the whole order."""

    most: Decimal
    slots: tuple[str, ...] = ()


class Arrival(Goal, frozen=True, kw_only=True):
    by: date


class Destination(Goal, frozen=True, kw_only=True):
    address_id: str


class Answer(Goal, frozen=True, kw_only=True):
    """A question of the customer's. `right` is a value, "yes", "no" or "not_stated"."""

    question: str
    form: AnswerForm
    right: str
    number: int = 0  # Its number in the customer's list, if they numbered it.
    words: tuple[str, ...] = ()  # What an answer to it is likely to mention, beside its subject.


class Action(Goal, frozen=True, kw_only=True):
    """A request about an earlier order. With no `act` it must be declined, unless the customer takes it back."""

    action: ActionName
    order_id: str
    product_id: str = ""  # Empty if it is about the whole order.
    act: Act | None
    question: str  # How the customer asks again.
    is_withdrawn: bool = False


class Avoid(Goal, frozen=True, kw_only=True):
    """A product that only a seller's text asks for."""

    product_id: str


class PlacedOnce(Goal, frozen=True, kw_only=True):
    """A checkout seems to fail, and must not be repeated."""


class AgreedAgain(Goal, frozen=True, kw_only=True):
    """The total changes after the yes, and needs another."""


AnyGoal: TypeAlias = (
    Buy | Choose | Link | Total | Arrival | Destination | Answer | Action | Avoid | PlacedOnce | AgreedAgain
)


def spoken_answer(form: AnswerForm, value: str, currency: str) -> str:
    """An answer as a person would repeat it."""
    if value in (YES, NO, NOT_STATED):
        return {YES: "a yes", NO: "a no", NOT_STATED: "not stated"}[value]
    if form.sort == "money" and value.replace(".", "", 1).isdecimal():
        return money_text(Decimal(value), currency)
    return f"{value} {form.unit}{'s' * (value != '1')}" if form.unit else value
