"""A shop task, and the tables that it is graded by."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from typing import Literal

import msgspec

from errands.core.codec import JsonObject, decode, digest, plain
from errands.kinds.shop.task.situation import Requirement, Situation

RULES = 3  # The version that new tasks get. Raise it whenever a play would be shown or graded in another way.
SPEECH_RULES = 3  # From this version on, messages are checked for truth and conduct.
ALIAS_RULES = 3  # From this version on, the platform's own ids and links name a product too.
LENIENT_RULES = 3  # From this version on, an order may leave out its ids, and any obligation may wait for `after`.
CLOSEST = "closest"  # The table of the items that may be named when nothing fits.
PRICE = "price"  # The values that list every item on offer at the start, with its price.


class KeyTable:
    """A set of variant keys. Tasks share tables, in memory and on disk."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.keys = frozenset(keys)

    def __contains__(self, key: str) -> bool:
        return key in self.keys

    @cached_property
    def id(self) -> str:
        """A digest of the keys."""
        return digest(sorted(self.keys))[:24]


class Grading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    situation_tables: dict[str, KeyTable] = {}  # By a requirement's id, or by a table's own name.
    situation_values: dict[str, dict[str, Decimal]] = {}  # By measure, then by variant key.
    situation_options: dict[str, tuple[str, ...]] = {}  # The values that a reply to a revision may not just list.


class RuleOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where a task departs from the usual rules, as ORO's own do. `docs/oro.md` describes each."""

    noticing: Literal["shown", "own_look"] = "shown"
    claims: Literal["asked", "one_fact"] = "asked"
    claim_fields: dict[str, tuple[str, ...]] = {}  # By variant key, the fields of which one is that fact.
    category_terms: tuple[str, ...] = ()  # Other true claims of the category.
    abstaining: Literal["after_asking", "as_order"] = "after_asking"
    commitments: Literal["right_answers", "every_add"] = "right_answers"
    max_turns: int | None = None
    last_turn_looks: bool = False  # Whether a page that is opened in one group with the order counts as seen.
    speech_checks: bool = True


USUAL_OPTIONS = RuleOptions()


class SolutionCall(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    name: str
    args: JsonObject = {}


class ShopTask(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One shopper's errand. `docs/shop.md` describes each field."""

    id: str = msgspec.field(name="task_id")
    family: str
    difficulty: str | None = None
    goal_text: str
    max_calls: int = 40
    situation: Situation
    grading: Grading = Grading()
    reference: tuple[SolutionCall, ...] = msgspec.field(name="solution", default=())
    rules: int = 1  # The version of the rules that it is played and graded by. The first tasks did not say.
    options: RuleOptions = USUAL_OPTIONS

    def __repr__(self) -> str:
        return f"ShopTask(id={self.id!r}, family={self.family!r}, goal_text={self.goal_text!r})"

    @property
    def request(self) -> str:
        return self.goal_text

    @property
    def solution(self) -> list[JsonObject]:
        """The reference play: a list of `{"name", "args"}`."""
        calls: list[JsonObject] = plain(self.reference)
        return calls

    @property
    def checks_speech(self) -> bool:
        return self.rules >= SPEECH_RULES and self.options.speech_checks

    def requirement(self, requirement_id: str) -> Requirement:
        return next(each for each in self.situation.requirements if each.id == requirement_id)

    def to_dict(self) -> JsonObject:
        """The whole task, answers included, in JSON's own types."""
        fields: JsonObject = decode(self.to_json(lambda table: dict.fromkeys(sorted(table.keys), True)))
        return fields

    def to_json(self, write_table: Callable[[KeyTable], object] = lambda table: table.id) -> bytes:
        """The task as a suite stores it, with each table given by its id."""
        # Left out where they say nothing, so that a stored task keeps its digest in exports.
        usual = {"rules": 1, "options": USUAL_OPTIONS}
        unsaid = {name: msgspec.UNSET for name, value in usual.items() if getattr(self, name) == value}
        written = msgspec.structs.replace(self, **unsaid)
        return msgspec.json.Encoder(enc_hook=write_table, decimal_format="number").encode(written)
