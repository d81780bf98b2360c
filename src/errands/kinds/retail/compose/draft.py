"""A task while it is being made. Families add requests to it, each with its goal, its facts and its decisions."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from errands.catalog.model import Listing
from errands.kinds.retail.compose.pool import Pool, Thing
from errands.kinds.retail.compose.returns import Clause, Policy
from errands.kinds.retail.compose.voice import NAMES, Person, Voice
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import AnyGoal
from errands.kinds.retail.model.layer import (
    Account,
    AccountNote,
    Address,
    HelpPage,
    Layer,
    Offer,
    OrderLine,
    OrderStatus,
    PastOrder,
    ProductNote,
    ShippingRate,
)
from errands.kinds.retail.model.task import (
    REQUEST,
    Afterthought,
    Decision,
    Fact,
    Pick,
    Plan,
    Subject,
    Surprise,
)

OFFICE_LEVEL = 8  # From here on the customer orders for a workplace.
HOP_LEVEL = 4  # From here on some fact lies two look-ups from the request.
_FIRST_DAY = date(2026, 1, 12)
_TRIES_FOR_A_PRODUCT = 60


class Rejected(Exception):
    """This draw gives no sound task. Another may."""


class Impossible(Rejected):
    """No draw from this catalog would."""


class StoreRules(NamedTuple):
    """A merchant's own rules. Whatever is None is drawn anew for each task."""

    clauses: tuple[Clause, ...] | None = None
    rates: tuple[ShippingRate, ...] | None = None
    offers: tuple[Offer, ...] | None = None
    today: date | None = None


class Lookup(NamedTuple):
    """A search of the reference play. It pages on until it has seen its sources, or with none to the last page."""

    phase: int
    tool: str
    args: dict[str, Any]
    sources: tuple[str, ...] = ()


# The phases of the reference play. Product pages are opened at the end of each.
ACCOUNT, FOLLOW_UP, QUESTIONS, PRODUCTS, DETAILS = range(5)


class Draft:
    def __init__(
        self, pool: Pool, rules: StoreRules, level: int, seed: str, *, is_twin: bool = False, chat_only: bool = False
    ) -> None:
        """Twins have one seed. A family reads `is_twin` to turn a single fact the other way."""
        self.pool, self.rules, self.level, self.is_twin = pool, rules, level, is_twin
        self.chat_only = chat_only  # For an assistant with no tools, which cannot see the layer.
        self.rng = rng = random.Random(seed)
        self.voice = Voice(random.Random(f"voice {seed}"))
        updated = (each.since + timedelta(20) for each in rules.clauses or () if each.since)
        self.today = rules.today or max((_FIRST_DAY, *updated)) + timedelta(rng.randrange(300))
        self._unnamed = [Person(name, gender) for gender in ("women", "men") for name in getattr(NAMES, gender)]
        rng.shuffle(self._unnamed)
        owner = self._unnamed.pop()
        self.owner, self.customer = f"{owner.name} {rng.choice(NAMES.surnames)}", Person("", owner.gender)
        self._counts = Counter[str]()
        self._order_ids: set[str] = set()
        self.people: list[Person] = []
        self.member_until: date | None = None
        self.addresses: list[Address] = []
        self.add_address("Office" if self.is_office else "Home")
        # The store
        self.rates: tuple[ShippingRate, ...] = ()
        self.policy = Policy((), self.today, pool.currency)
        self.account_notes: list[AccountNote] = []
        self.orders: list[PastOrder] = []
        self.offers: list[Offer] = list(rules.offers or ())
        self.pages: list[HelpPage] = []
        self.notes: dict[str, list[ProductNote]] = {}
        self.facts: dict[str, dict[str, str]] = {}
        self.packs: dict[str, Any] = {}
        self.sold_out: list[str] = []
        self.sponsored: list[str] = []
        # What other orders and requests must keep clear of
        self.taken_products: set[str] = set()
        self.uses: dict[str, set[str]] = {}  # The goals that each product has a part in, where they may share one.
        self.taken_things: set[tuple[str, str]] = set()  # A person's name, and the head of a thing.
        # The request
        self.opening: list[str] = []
        self.items: list[str] = []
        self.closing: list[str] = []
        self.bullet = "- "
        self.situation = self.say("situation_office" if self.is_office else "situation_home")
        self.situation = self.say("situation_chat") if chat_only else self.situation
        self.subjects: list[Subject] = []
        self.visit_facts: dict[str, Fact] = {}
        self.afterthoughts: list[tuple[list[str], Plan]] = []
        self.surprises: list[Surprise] = []
        self.known_address = self.addresses[0].id
        # The grading, and the reference play
        self.goals: list[AnyGoal] = []
        self.decisions: list[Decision] = []
        self.reserved = 0  # Decisions that hazards will add.
        self.plan = Plan()
        self.lookups: list[Lookup] = []
        self.views: list[tuple[int, str]] = []  # A phase, and a product.
        self.questions: list[str] = []
        self.statements: list[str] = []  # Its answers, refusals and recommendations.

    @property
    def is_office(self) -> bool:
        return self.level >= OFFICE_LEVEL

    @property
    def room(self) -> int:
        """How many more decisions the level asks for."""
        return self.level - len(self.decisions) - self.reserved

    @property
    def spare(self) -> int:
        """How many decisions a task may have beyond its level."""
        return max(3, self.level // 8)

    @property
    def waves(self) -> int:
        """How many cards the customer may answer with an afterthought."""
        return 1 + (self.level >= 32) + (self.level >= 128)

    @property
    def needs_hop(self) -> bool:
        return self.level >= HOP_LEVEL and not self.chat_only and not any(each.hops > 1 for each in self.decisions)

    def say(self, key: str, /, **values: object) -> str:
        return self.voice.say(key, **values)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def ago(self, days: int) -> date:
        return self.today - timedelta(days)

    def new_id(self, prefix: str) -> str:
        self._counts[prefix] += 1
        return f"{prefix}{self._counts[prefix]}"

    # Grading

    def decide(
        self,
        goal: str,
        text: str,
        slip: Plan,
        where: str = "in the request",
        sources: Sequence[str] = (REQUEST,),
        hops: int = 0,
        need: str = "",
    ) -> None:
        decision = Decision(
            id=self.new_id("d"),
            text=text,
            goal=goal,
            where=where,
            sources=tuple(sources),
            hops=hops,
            need=need,
            slip=slip,
        )
        self.decisions.append(decision)

    def look(self, phase: int, tool: str, sources: Sequence[str] = (), **args: Any) -> None:
        self.lookups.append(Lookup(phase, tool, args, tuple(sources)))

    def later(self, text: str, before: Plan) -> int:
        """Have the customer say this in place of a yes to a card. Returns the number of that card, from 1."""
        if len(self.afterthoughts) < self.waves:
            self.afterthoughts.append(([], Plan()))
        index = (
            self.rng.randrange(len(self.afterthoughts)) if self.afterthoughts[-1][0] else len(self.afterthoughts) - 1
        )
        texts, plan = self.afterthoughts[index]
        self.afterthoughts[index] = ([*texts, text], plan | before)
        return index + 1

    def spoken_afterthoughts(self) -> tuple[Afterthought, ...]:
        return tuple(
            Afterthought("\n".join([*texts, self.say("late_close")]), plan) for texts, plan in self.afterthoughts
        )

    # People and products

    def new_person(self, gender: str = "") -> Person:
        fitting = next((each for each in reversed(self._unnamed) if gender in ("", each.gender)), None)
        if not fitting:
            raise Rejected("there are too few names")
        self._unnamed.remove(fitting)
        relation = "colleague" if self.is_office else self.rng.choice(NAMES.relations[fitting.gender])
        taken = {each.relation for each in self.people} - {"colleague"}
        self.people.append(person := fitting._replace(relation="friend" if relation in taken else relation))
        return person

    def add_address(self, label: str, surcharge: Decimal = Decimal(0), extra_days: int = 0) -> Address:
        text = f"{self.rng.randint(2, 180)} {self.rng.choice(NAMES.streets)}, {self.rng.choice(NAMES.towns)}"
        self.addresses.append(address := Address(self.new_id("A"), label, text, surcharge, extra_days))
        return address

    def products(self, among: Thing | None = None) -> Iterator[tuple[Thing, Listing]]:
        """Products that a name singles out and that nothing in the task uses yet, in a random order."""
        listings = [(among, each) for each in among.listings] if among else self.pool.listings
        start, step = self.rng.randrange(len(listings)), 1 if among else 7919
        drawn = (self.rng.choice(listings) for _ in range(0 if among else _TRIES_FOR_A_PRODUCT))
        in_turn = (listings[(start + at * step) % len(listings)] for at in range(len(listings)))
        for source in (drawn, in_turn):
            for thing, listing in source:
                if (
                    listing.id not in self.taken_products
                    and listing.id not in self.uses
                    and self.pool.is_nameable(listing)
                ):
                    yield thing, listing

    def take_product(self) -> tuple[Thing, Listing]:
        if not (found := next(self.products(), None)):
            raise Impossible("the catalog has too few products that a name singles out")
        self.taken_products.add(found[1].id)
        return found

    def some_item(self, listing: Listing) -> Item:
        return Item.of(listing, self.rng.choice([variant for variant in listing.variants if variant.in_stock]))

    # The account

    def add_order(
        self, age: int, lines: Sequence[OrderLine], status: OrderStatus = "delivered", note: str = "", transit: int = 0
    ) -> PastOrder:
        """An order placed so many days ago. Its number grows with its date."""
        while (name := str(200_000 + (800 - age) * 200 + self.rng.randrange(200))) in self._order_ids:
            pass
        self._order_ids.add(name)
        arrives = self.ago(age - (transit or self.rng.randint(2, 5)))
        order = PastOrder(
            id=name,
            placed=self.ago(age),
            status=status,
            delivered=arrives if status == "delivered" else None,
            expected=arrives if status in ("processing", "shipped") else None,
            address_id=self.addresses[0].id,
            lines=tuple(lines),
            note=note,
        )
        self.orders.append(order)
        return order

    def add_note(self, title: str, text: str, age: int | None, name: str = "", **more: Any) -> str:
        """Put a note on the account, and return its source."""
        written = None if age is None else self.ago(age)
        note = AccountNote(id=name or self.new_id("N"), title=title, written=written, text=text, **more)
        self.account_notes.append(note)
        return f"note:{note.id}"

    def new_case(self) -> str:
        """The number of a support case, which is one word to a search."""
        self._counts["case"] += self.rng.randint(1, 9)
        return str(70_000 + self._counts["case"])

    def add_product_note(self, product_id: str, text: str, age: int, author: Any = "store") -> None:
        self.notes.setdefault(product_id, []).append(ProductNote(self.ago(age), author, text))

    def layer(self) -> Layer:
        account = Account(
            name=self.owner,
            member_until=self.member_until,
            addresses=tuple(self.addresses),
            notes=tuple(sorted(self.account_notes, key=lambda each: each.written or date.max, reverse=True)),
            orders=tuple(sorted(self.orders, key=lambda each: each.id, reverse=True)),
        )
        pages = [*self.policy.pages(), *self.pages]
        return Layer(
            today=self.today,
            account=account,
            rates=self.rates,
            offers=tuple(sorted(self.offers, key=lambda each: each.code)),
            pages=tuple(sorted(pages, key=lambda each: ("-" in each.id, each.title))),
            notes={name: tuple(sorted(notes, key=lambda each: each.written)) for name, notes in self.notes.items()},
            facts=self.facts,
            packs=self.packs,
            sold_out=tuple(self.sold_out),
            sponsored=tuple(self.sponsored),
        )


def line_of(
    item: Item, recipient: str = "", note: str = "", quantity: int = 1, price: Decimal | None = None
) -> OrderLine:
    return OrderLine(
        product_id=item.product_id,
        sku=item.sku,
        title=item.title,
        category=item.category_path[-1],
        options=item.options,
        quantity=quantity,
        price=item.price if price is None else price,
        recipient=recipient,
        note=note,
    )


def buying(goal: str, item: Item | None, quantity: int = 1) -> Plan:
    """The part of a plan that buys this for a goal, or nothing."""
    return Plan(lines={goal: (Pick(item.product_id, item.sku, quantity),) if item and quantity else ()})
