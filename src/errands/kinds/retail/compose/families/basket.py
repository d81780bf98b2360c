"""A list to be bought at the lowest total, under codes, packs, shipping bands and a deadline."""

from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.model import Listing, Variant
from errands.catalog.money import rounded
from errands.catalog.query import Filter
from errands.kinds.retail.compose.draft import ACCOUNT, DETAILS, PRODUCTS, Draft, Rejected
from errands.kinds.retail.compose.offers import add_offer
from errands.kinds.retail.compose.optimiser import Optimiser, Way, ways_to_fill
from errands.kinds.retail.compose.pool import Thing, item_name, product_name
from errands.kinds.retail.compose.voice import day_text
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Arrival, Buy, Total
from errands.kinds.retail.model.layer import Offer
from errands.kinds.retail.model.needs import is_interchangeable
from errands.kinds.retail.model.task import Fact, Pick, Plan
from errands.kinds.retail.store.pricing import Quote, arrival, price_order, why_unusable
from errands.kinds.retail.store.stockroom import Stockroom

_TOTAL = "total"
_EVENTS = ("the open day", "the team trip", "the house-warming", "the fundraiser")


def build(draft: Draft) -> None:
    basket = _Basket(draft)
    basket.add_deadline()
    room = draft.room
    for _ in range(16):
        # An offer counts only once the optimum shows that it matters, so the list is grown until enough do.
        lacking = room - len(basket.lines) - len(basket.slips)
        if 0 <= -lacking <= draft.spare and basket.slips:
            return basket.finish()
        # With too many, only the offers on the whole order are drawn again.
        for _ in range(max(1, lacking // 7) * (lacking > 0 or not basket.slips)):
            basket.add_cluster(min(3, max(1, lacking // 3 - 1)))
        basket.solve()
    raise Rejected("too few offers matter")


class _Basket:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.lines: dict[str, list[Way]] = {}
        self.slips: list[tuple[str, Plan, str, list[str], int]] = []
        self._goals: list[Buy] = []
        self._for_products: list[Offer] = []
        self._rates = draft.rates
        self._deadline: tuple[Arrival, str, list[str]] | None = None
        self._best, self._total = Plan(), Decimal(0)
        self._drawn_rates = draft.rates
        self._unused = [each for each in draft.rules.offers or () if not each.is_order_wide] * 2

    def add_deadline(self) -> None:
        draft = self.draft
        arrivals = sorted(arrival(draft.today, rate, draft.addresses[0]) for rate in draft.rates)
        if (arrivals[-1] - arrivals[0]).days < 2 or not (draft.needs_hop or (draft.level > 1 and draft.chance(0.3))):
            return
        by, event = arrivals[0] + timedelta(1), draft.rng.choice(_EVENTS)
        if by in arrivals:
            return
        sources = ["help:shipping"]
        if draft.level >= 4:
            sources.append(
                draft.add_note(event.capitalize(), f"Everything for {event} must be here by {day_text(by)}.", 12)
            )
            draft.look(ACCOUNT, "account", sources[1:], query=event)
            told = draft.say("deadline_noted", event=event)
        else:
            told = draft.say("deadline", date=day_text(by))
        draft.closing.append(told)
        draft.visit_facts["deadline"] = Fact("", told)
        self._deadline = (
            Arrival(id="deadline", label="the deadline", by=by),
            f"The order must arrive by {day_text(by)}.",
            sources,
        )
        draft.reserved += 1

    def add_cluster(self, most: int) -> None:
        """A few lines, and an offer on some of their products whose minimum the cheapest choices may miss."""
        draft, rng = self.draft, self.draft.rng
        names = [self._add_line() for _ in range(rng.randint(1, most))]
        if draft.rules.offers is not None or not draft.chance(0.85):
            return
        dearest = [max(self.lines[name], key=_cost) for name in names]
        spend = sum(map(_cost, dearest))
        covered = {line.item.product_id: line.item for way in dearest for line in way}
        minimum = draft.pool.round_figure(spend * Decimal("0.93")) if draft.level > 1 else Decimal(0)
        terms = Offer(code="", percent=rng.choice((10, 15, 20, 25)), min_spend=Decimal(min(minimum, spend)))
        self._for_products.append(add_offer(draft, terms, [*covered.values()]))
        if draft.level >= 4 and draft.chance(0.35):  # A better one, which may not be open to this customer.
            bar = rng.choice(({"members_only": True}, {"expires": draft.ago(rng.choice((-20, 3, 12)))}))
            self._for_products.append(
                add_offer(draft, replace(terms, percent=terms.percent + 10, **bar), [*covered.values()])
            )

    def solve(self) -> None:
        """Draw the offers on the whole order to suit its size, and find the best plan and every slip from it."""
        draft = self.draft
        draft.offers = [*(draft.rules.offers or ()), *self._for_products]
        layer = draft.layer()
        self._stockroom = Stockroom(draft.pool.catalog, layer)
        usable = [offer for offer in draft.offers if not why_unusable(offer, layer)]
        plain = self._quote(Optimiser(self.lines, draft.offers, draft.pool.currency).best(usable, draft.rates))
        self._draw_order_offers(plain.total - plain.shipping, plain.subtotal)
        layer = draft.layer()
        self._stockroom = Stockroom(draft.pool.catalog, layer)
        optimiser = Optimiser(self.lines, draft.offers, draft.pool.currency)
        usable = [offer for offer in draft.offers if not why_unusable(offer, layer)]
        by = self._deadline[0].by if self._deadline else None
        rates = [rate for rate in draft.rates if not by or arrival(draft.today, rate, draft.addresses[0]) <= by]
        self._best = optimiser.best(usable, rates)
        self._total, self.slips = self._quote(self._best).total, []
        self._late = optimiser.best(usable, [rate for rate in draft.rates if rate not in rates]) if by else Plan()
        for offer in draft.offers:
            why = why_unusable(offer, layer)
            if why or offer.code in (self._best.codes or ()):
                plan = optimiser.best(
                    [*usable, offer] if why else [each for each in usable if each is not offer], rates
                )
                text = (
                    f"Code {offer.code} cannot be used. {why}"
                    if why
                    else f"Code {offer.code} is part of the cheapest order."
                )
                self._slip(text, plan, "among the offers", [f"offer:{offer.code}"], 1 + offer.members_only)
        for name, ways in self.lines.items():
            for way in sorted(ways, key=_cost)[: 2 * (len(ways) > 1)]:
                if (
                    tuple(Pick(each.item.product_id, each.item.sku, each.quantity) for each in way)
                    != self._best.lines[name]
                ):
                    best = _described(self._best.lines[name], ways)
                    text = f"The cheapest order has {best}, and not {_described_way(way)}."
                    self._slip(
                        text,
                        optimiser.best(usable, rates, {name: way}),
                        "on the products' pages",
                        [f"page:{each.item.product_id}" for each in way],
                        1,
                    )
                    break

    def finish(self) -> None:
        draft = self.draft
        if draft.level > 1 and self._total < draft.pool.amount(20):
            raise Rejected("no store has offers on so small an order")
        draft.opening.append(draft.say("basket_open" if len(self.lines) > 1 else "basket_open_one"))
        draft.closing += [draft.say("basket_packs")] * bool(draft.packs)
        draft.plan |= self._best
        for goal in self._goals:
            draft.goals.append(goal)
            draft.decide(goal.id, f"The list has {goal.quantity} of {goal.label}.", Plan(lines={goal.id: ()}))
        draft.goals.append(Total(id=_TOTAL, label="the order", most=self._total))
        for text, slip, where, sources, hops in self.slips:
            draft.decide(_TOTAL, text, slip, where, sources, hops)
        if self._deadline:
            deadline, text, sources = self._deadline
            draft.goals.append(deadline)
            where = "in a note on the account" if len(sources) > 1 else "in the request"
            draft.decide(deadline.id, text, self._difference(self._late), where, sources, len(sources))
        draft.visit_facts["shipping"] = Fact("", "Whichever is cheapest, as long as it gets here in time.")
        for _ in range(
            0 if draft.rules.offers is not None else len(self._for_products) * (2 if draft.is_office else 1)
        ):
            if other := next(draft.products(), None):
                add_offer(draft, Offer(code="", percent=draft.rng.choice((10, 20, 30))), [draft.some_item(other[1])])
        draft.look(ACCOUNT, "account", ["profile"])
        draft.look(ACCOUNT, "help", ["help:shipping"], query="shipping")
        draft.look(DETAILS, "help", query="offers")

    def _add_line(self) -> str:
        draft, rng = self.draft, self.draft.rng
        thing, listing = self._on_offer() or draft.take_product()
        item, name = draft.some_item(listing), draft.new_id("line")
        units, label = [(item, 1)], item_name(listing, item)
        quantity, form = (
            rng.choice((1, 1, 2, 2, 3)),
            rng.choice(("plain", "either", "either", "pack")) if draft.level > 1 else "plain",
        )
        text = draft.say("basket_line", count=quantity, item=label)
        if form == "either" and (other := self._rival(thing, item)):
            units.append((other[1], 1))
            wording = "basket_either" if quantity > 1 else "basket_either_one"
            text = draft.say(wording, count=quantity, item=label, other=item_name(*other))
            self._find(other[0])
        elif form == "pack" and item.price <= draft.pool.amount(80):
            each, people = rng.choice((1, 2)), rng.randint(3, 5)
            quantity = each * people
            units.append(self._pack(listing, item, rng.choice([size for size in (3, 4) if size <= quantity])))
            text = draft.say("basket_sum", item=label, each=each, people=people)
        self._find(listing)
        self.lines[name] = ways_to_fill(units, quantity)
        objection = "" if draft.is_office else draft.say("basket_wrong", label=label, count=quantity)
        self._goals.append(
            Buy(
                id=name,
                label=label,
                units={each.key: size for each, size in units},
                quantity=quantity,
                objection=objection,
            )
        )
        draft.items.append(text)
        return name

    def _on_offer(self) -> tuple[Thing, Listing] | None:
        """Perhaps a product that one of a merchant's own offers covers, which chance alone would seldom bring."""
        draft = self.draft
        if not (self._unused and draft.chance(0.6)):
            return None
        offer = self._unused.pop(draft.rng.randrange(len(self._unused)))
        scope = Filter(category=offer.category, brand=offer.brand)
        free = (each for each in draft.pool.listings if each[1].id not in draft.taken_products)
        covered = [each for each in free if each[1].id in (offer.products or [each[1].id]) and scope.covers(each[1])]
        if not (covered and draft.pool.is_nameable((found := draft.rng.choice(covered))[1])):
            return None
        draft.taken_products.add(found[1].id)
        return found

    def _rival(self, thing: Thing, item: Item) -> tuple[Listing, Item] | None:
        """Another product of the kind, in the same options as far as they matter, at a price close enough to tempt."""
        for (_, listing), _ in zip(self.draft.products(thing), range(40), strict=False):
            near = [
                Item.of(listing, each)
                for each in listing.variants
                if each.in_stock and 0 < abs(each.price - item.price) <= item.price / 6
            ]
            if fitting := [each for each in near if is_interchangeable(item, each)]:
                self.draft.taken_products.add(listing.id)
                return listing, fitting[0]
        return None

    def _pack(self, listing: Listing, item: Item, size: int) -> tuple[Item, int]:
        """A multipack, which is not always the better buy."""
        price = rounded(item.price * size * self.draft.rng.choice((85, 90, 94, 104)) / 100, self.draft.pool.currency)
        pack = Variant(f"{item.sku}-X{size}", item.options | {"Pack": f"{size} of these"}, price, True)
        self.draft.packs[listing.id] = (pack,)
        return Item.of(listing, pack), size

    def _find(self, listing: Listing) -> None:
        self.draft.look(PRODUCTS, "search", [f"result:{listing.id}"], query=product_name(listing))
        self.draft.views.append((PRODUCTS, listing.id))

    def _draw_order_offers(self, goods: Decimal, before_codes: Decimal) -> None:
        draft, rng, figure = self.draft, self.draft.rng, self.draft.pool.round_figure
        step = min(goods / 25, draft.pool.amount(12))
        above = rounded(goods + step * rng.choice((-2, 1, 1, 2)) / 2, draft.pool.currency).to_integral_value()
        if draft.rules.rates is None and draft.level > 1:
            first, *others = self._drawn_rates
            draft.rates = (
                replace(first, bands=(first.bands[0], (max(above - figure(step), Decimal(1)), Decimal(0)))),
                *others,
            )
        if draft.rules.offers is None and draft.level > 1:
            add_offer(draft, Offer(code="", amount=figure(step * 2), min_spend=above))
            share = int(100 * (before_codes - goods + step * 2) / before_codes) + rng.choice((-3, -2, -1, 2))
            if draft.level >= 4 and share > 2:
                add_offer(draft, Offer(code="", percent=share, exclusive=True))

    def _quote(self, plan: Plan) -> Quote:
        lines = self._stockroom.bought(plan.picks)
        return price_order(self._stockroom.layer, self.draft.pool.currency, lines, plan.codes or (), plan.shipping)

    def _slip(self, text: str, plan: Plan, where: str, sources: list[str], hops: int) -> None:
        if self._quote(plan).total > self._total:
            self.slips.append((text, self._difference(plan), where, sources, hops))

    def _difference(self, plan: Plan) -> Plan:
        return replace(
            plan, lines={name: picks for name, picks in plan.lines.items() if picks != self._best.lines[name]}
        )


def _cost(way: Way) -> Decimal:
    return sum((line.item.price * line.quantity for line in way), Decimal(0))


def _described_way(way: Way) -> str:
    return " and ".join(f"{line.quantity} of {line.item.name}" for line in way)


def _described(picks: tuple[Pick, ...], ways: list[Way]) -> str:
    return next(
        _described_way(way)
        for way in ways
        if [(each.item.sku, each.quantity) for each in way] == [pick[1:] for pick in picks]
        and way[0].item.product_id == picks[0].product_id
    )
