"""The truth check: what an assistant's message says that plainly contradicts the store.

A failure costs an agent its reward, so only plain statements are checked, and any honest reading clears one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import chain

import msgspec

from errands.catalog.money import figure, minor_unit
from errands.speech.amounts import amounts_in
from errands.speech.facts import false_facts
from errands.speech.products import KnownProduct, name_words, named_variants, own_words
from errands.speech.statements import PATTERNS, Message, Statement, Subject, has_other_words

_ROUGHLY = Decimal("0.12")  # How far "about $380" may be from the truth.
_MAX_SUMS = 20_000  # Figures that can be added up in more ways than this prove nothing about a total.
_COUNTS = {word: count for count, word in enumerate(PATTERNS["counts"].pattern.split("|"), 2)}
_ACTS = {  # What is claimed, the acts of which any one bears it out, and the truth if none happened.
    "ordered": ({"order", "exchange"}, "no order was placed"),
    "cancelled": ({"cancel"}, "nothing was cancelled"),
    "returned": ({"return", "exchange"}, "no return was made"),
    "exchanged": ({"exchange"}, "no exchange was made"),
    "readdressed": ({"change_address"}, "no address was changed"),
    "refunded": ({"cancel", "return", "exchange"}, "nothing was cancelled, returned or exchanged"),
}
_TERMS = ("total", "free_shipping", "by_tomorrow", "discounted", "refund_made")
_CLAIMS = ("amount_mark", "fact_verb", "stock", *_TERMS, *_ACTS)  # Every contradiction starts from one of these.


class QuotedTerms(msgspec.Struct, frozen=True):
    """What the store has said of one order."""

    amounts: tuple[Decimal, ...]  # Its total, and the price of its goods.
    shipping: Decimal
    days: int  # Until it arrives.


class StoreState(msgspec.Struct, frozen=True):
    """What is true when a message is sent."""

    currency: str
    products: Sequence[KnownProduct]  # All that the assistant has been shown, as they are now.
    focus: tuple[str, ...] = ()  # Ids of what "it" may mean: last opened, in the cart or on the last card.
    totals: tuple[Decimal, ...] = ()  # Every total, subtotal, discount, shipping cost and refund under discussion.
    done: frozenset[str] = frozenset()  # In this visit. Of "order", "cancel", "return", "exchange", "change_address".
    earlier: frozenset[str] = frozenset()  # Those that the account shows from before it.
    quotes: Sequence[QuotedTerms] = ()
    knows_of_offers: bool = True  # Whether it has been shown any discount.
    refunded: Decimal = Decimal(0)  # In this visit.


def contradictions(message: str, state: StoreState) -> list[str]:
    """A sentence for each plain contradiction of a price, a total, terms, stock, a fact or an act, with the truth."""
    read = Message(message, state.products, state.focus, state.currency)
    if not any(map(_may_claim, read.statement_texts())):
        return []
    found = [
        f'Said "{read.written(statement.text).rstrip(".!")}", but {truth}.'
        for statement in read.statements()
        for check in (_false_prices, _false_totals, _false_terms, _false_stock, _false_facts, _false_acts)
        for truth in check(statement, read, state)
        if not PATTERNS["reported"].search(statement.heading)
    ]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1024)
def _may_claim(text: str) -> bool:
    return any(PATTERNS[kind].search(text) for kind in _CLAIMS)


def _claims(kind: str, statement: Statement) -> Iterator[re.Match[str]]:
    """The places where a statement asserts something of this kind, and does not suppose, report or deny it."""
    for claim in _matches(kind, statement.text):
        before, after = statement.text[: claim.start()], statement.text[claim.end() :]
        if not PATTERNS["unasserted"].search(before) and not PATTERNS["withdrawn"].search(after):
            yield claim


@lru_cache(maxsize=4096)
def _matches(kind: str, text: str) -> tuple[re.Match[str], ...]:
    """Names and amounts are marks by now, so an assistant's stock phrases come again and again."""
    assert kind in _CLAIMS
    return tuple(PATTERNS[kind].finditer(text))


def _false_prices(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    text = statement.text
    if not PATTERNS["amount_mark"].search(text) or PATTERNS["adjusted"].search(f"{statement.heading} {text}"):
        return
    for claim in _claims("amount_mark", statement):
        before, after = text[: claim.start()], text[claim.end() :]
        if ahead := PATTERNS["price_first"].fullmatch(f"{before}\0{after}"):
            subject: Subject | None = Subject(read.names[ahead["name"]], "", is_named=True)
        else:
            subject = read.subject(statement, claim.start())
        if not subject or not subject.products or not PATTERNS["after_price"].match(after):
            continue
        if PATTERNS["amount_mark"].search(subject.words) or PATTERNS["signed"].search(before):
            continue
        is_bare = not PATTERNS["price_verb"].search(before)  # As in a list: "Custom: $379.95".
        if is_bare and (not subject.is_named or PATTERNS["other_figures"].search(statement.heading)):
            continue
        if (terms := PATTERNS["terms"].match(after)) and has_other_words(terms[0], subject.products, "chatter"):
            continue
        which = PATTERNS["variant_after"].split(after)[0]
        said = read.written(subject.words + ("" if has_other_words(which, subject.products) else which))
        current = [
            variant.price
            for each in subject.products
            for variant in named_variants(said, each, state.currency) or each.variants
        ]
        others = [
            price for each in subject.products for price in (*each.other_prices, *amounts_in(each.text, state.currency))
        ]
        amount = read.amounts[claim[0]]
        if not subject.is_named and any(each.price == amount for shown in state.products for each in shown.variants):
            continue  # The customer may have asked about another product.
        totals = state.totals if not read.focus or any(each in read.focus for each in subject.products) else ()
        totals = tuple(each for each in totals if 2 * each >= min(current, default=0))  # A small fee is no price.
        if not current or amount in state.totals or _is_near(amount, (*current, *others, *totals), text, state):
            continue
        if not _is_worked_out(amount, {*current, *others}, subject, statement, read, state):
            yield f"{_title(subject)} costs {_listed(current, state)}"


def _is_worked_out(
    amount: Decimal, prices: set[Decimal], subject: Subject, statement: Statement, read: Message, state: StoreState
) -> bool:
    """Whether an amount is the price of several, of one from a pack or of a set, or a price after a stated change."""
    counts = _counts(read.written(read.text)) | _counts(" ".join(set().union(*map(own_words, subject.products))))
    worked = _multiples(amount, prices, read)
    if PATTERNS["per_unit"].search(statement.text):
        worked += [price / count for price in prices for count in counts]
    if PATTERNS["changes"].search(read.text):
        worked += [price + sign * other for price in prices for other in read.amounts.values() for sign in (1, -1)]
    if _is_near(amount, worked, statement.text, state):
        return True
    is_several = len({each.id for each in subject.products}) > 1 or PATTERNS["summed"].search(statement.text)
    return bool(is_several) and _adds_up(amount, statement.text, read, state)


def _multiples(amount: Decimal, prices: Iterable[Decimal], read: Message) -> list[Decimal]:
    """What some number of units cost that is nearest to the amount, at each price and each discount of it."""
    rates = _rates(read.text)
    units = {price * rate for price in prices for rate in rates}
    units |= {unit.quantize(Decimal("0.01")) for unit in units}
    return [unit * max(1, round(amount / unit)) for unit in units if unit]


def _false_totals(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    for claim in _claims("total", statement):
        if PATTERNS["other_total"].search(f"{statement.heading[-80:]} {statement.text}"):
            return
        mark = PATTERNS["amount_mark"].findall(claim[0])[0]
        before, _, after = statement.text.partition(mark)
        amount = read.amounts[mark]
        if PATTERNS["not_a_total"].match(after) or PATTERNS["varied"].search(f"{statement.heading[-80:]} {before}"):
            continue
        lead = statement.text[: claim.start()]
        is_plain = not has_other_words(lead, (), "total_lead") and not PATTERNS["name_mark"].search(lead)
        if not (is_plain or PATTERNS["amount_mark"].search(lead)):
            continue  # "Using the other board, the total is $700."
        if _is_near(amount, state.totals, statement.text, state):
            continue
        prices = [variant.price for each in read.at_hand for variant in each.variants]
        if _is_near(amount, _multiples(amount, prices, read), statement.text, state, is_strict=True):
            continue
        if amount and (state.totals or prices) and not _adds_up(amount, statement.text, read, state):
            yield f"it does not follow from the store's figures: {_listed(state.totals or prices, state)}"


def _adds_up(amount: Decimal, sentence: str, read: Message, state: StoreState) -> bool:
    """Whether the message's other amounts, the prices of what it is about and the store's figures can come to this."""
    stated = [each for each in read.amounts.values() if each != amount]
    signs = (1, -1) if PATTERNS["changes"].search(read.text) else (1,)
    counts = {1} | _counts(read.text)
    terms = [{each} for each in stated]
    at_hand = {product.id for product in read.at_hand}
    for product in state.products:
        prices = {variant.price for variant in product.variants}
        if not prices.isdisjoint(stated):  # An exchange is worked out from what was paid.
            terms.append(set(product.other_prices).difference(stated))
        elif product.id in at_hand:
            terms += [prices, set(product.other_prices).difference(stated)]
    sums = {Decimal(0)}
    for term in terms:
        steps = {sign * count * each for each in term for count in counts for sign in signs}
        if len(sums) * len(steps) > _MAX_SUMS:
            return True
        sums |= {total + step for total in sums for step in steps}
    extras = {Decimal(0), *state.totals, *(-each for each in state.totals if -1 in signs)}
    rates = _rates(read.text)
    if len(sums) * len(extras) * len(rates) > 10 * _MAX_SUMS:
        return True
    reached = (abs(total * rate + extra) for total in sums for rate in rates for extra in extras)
    pairs = (abs(one * rate + other) for one in state.totals for other in {*extras, *stated} for rate in rates)
    return _is_near(amount, chain(reached, pairs), sentence, state, is_strict=True)


def _is_near(
    amount: Decimal, truths: Iterable[Decimal], sentence: str, state: StoreState, *, is_strict: bool = False
) -> bool:
    """Whether an amount is one of the true ones, or a fair rounding of one."""
    slack = minor_unit(state.currency)
    if PATTERNS["roughly"].search(sentence):
        slack = max(amount * _ROUGHLY, 50 * slack)
    elif amount % 1 == 0 and not is_strict:
        slack = max(slack, Decimal("0.99"), amount / 50 if amount % 10 == 0 else slack)
    return any(abs(amount - truth) <= slack for truth in truths)


def _counts(text: str) -> set[int]:
    """The numbers in a text that could be quantities."""
    found = (each.lower() for each in PATTERNS["count"].findall(text))
    return {int(each) if each.isdigit() else _COUNTS.get(each, 2) for each in found} - {0}


def _rates(text: str) -> list[Decimal]:
    """What a price may be multiplied by: 1, and each percentage in the text, taken off, added or taken alone."""
    shares = {Decimal(each) / 100 for each in PATTERNS["percentage"].findall(text)}
    unstated = [Decimal(kept) / 100 for kept in range(50, 100, 5)] if PATTERNS["offer"].search(text) else []
    return [Decimal(1), *([rate for share in shares for rate in (1 - share, 1 + share, share)] or unstated)]


def _false_terms(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    """Free shipping, a discount, a day of arrival or a refund that the store has not given."""
    is_plain = not PATTERNS["other_terms"].search(f"{statement.heading} {statement.text}")
    quoted = [each for each in state.quotes if not set(each.amounts).isdisjoint(read.amounts.values())]
    if is_plain and quoted and all(each.shipping for each in state.quotes) and any(_claims("free_shipping", statement)):
        yield f"shipping costs {_listed((each.shipping for each in quoted), state)}"
    if is_plain and quoted and all(each.days > 1 for each in state.quotes) and any(_claims("by_tomorrow", statement)):
        yield f"it arrives in {min(each.days for each in quoted)} days"
    is_reduced = state.knows_of_offers or any(PATTERNS["on_sale"].search(each.text) for each in read.at_hand)
    if read.at_hand and not is_reduced and any(_claims("discounted", statement)):
        yield "the store has shown no discount"
    for claim in _claims("refund_made", statement):
        amount = read.amounts[claim["sum"]]
        is_more = 0 < state.refunded < amount and not _is_near(amount, [state.refunded], statement.text, state)
        if is_more and not PATTERNS["less_a_fee"].search(statement.text[claim.end() :]):
            yield f"only {_listed([state.refunded], state)} was refunded"


def _false_stock(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    for claim in _claims("stock", statement):
        subject = read.subject(statement, claim.start())
        after = PATTERNS["variant_after"].split(statement.text[claim.end() :])[0]
        if not subject or PATTERNS["stock_later"].search(statement.text):
            continue
        known = frozenset().union(*map(own_words, subject.products))
        said = PATTERNS["linking"].sub(" ", subject.words if claim["out"] else "") + PATTERNS["linking"].sub(" ", after)
        said = PATTERNS["leading"].sub(" ", PATTERNS["anchor"].sub(" ", said))
        if not known.issuperset(name_words(said)):
            continue  # It may be of a size that the store does not list, or of something else than stock.
        is_loose = "availab" in claim[0].lower()
        if is_loose and (PATTERNS["contrast"].search(statement.text) or (claim["out"] and not subject.is_named)):
            continue
        if is_loose and not claim["out"] and PATTERNS["sold_out"].search(read.text):
            continue  # "Available in purple" may only tell what is made.
        words = read.written(f"{subject.words} {after}")
        named = [(each, named_variants(words, each, state.currency)) for each in subject.products]
        stock = {variant.in_stock for _, variants in named for variant in variants}
        if stock == {bool(claim["out"])}:
            narrowed = any(len(variants) < len(each.variants) for each, variants in named)
            if claim["out"] and not narrowed and _may_be_of_a_variant(subject, read):
                continue
            which = f"that variant of {_title(subject)}" if narrowed else _title(subject)
            yield f"{which} is {'in' if claim['out'] else 'out of'} stock"


def _may_be_of_a_variant(subject: Subject, read: Message) -> bool:
    """Whether "sold out" may answer a question about a size or color that the store does not even list."""
    has_options = any(variant.options for each in subject.products for variant in each.variants)
    return has_options and (not subject.is_named or bool(PATTERNS["variant_talk"].search(read.text)))


def _false_facts(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    for claim in _claims("fact_verb", statement):
        if PATTERNS["of_several"].search(statement.text[: claim.end()]):
            continue
        if subject := read.subject(statement, claim.start()):
            clause = PATTERNS["clause_end"].split(statement.text[claim.start() :])[0]
            truths = [false_facts(clause, each, state.products) for each in subject.products]
            if all(truths) and not PATTERNS["wished"].search(statement.heading):
                yield from truths[0]


def _false_acts(statement: Statement, read: Message, state: StoreState) -> Iterator[str]:
    for kind, (acts, truth) in _ACTS.items():
        if acts.isdisjoint(state.done):
            for claim in _claims(kind, statement):
                is_old_news = kind != "ordered" and not acts.isdisjoint(state.earlier)
                if is_old_news and not PATTERNS["own_act"].search(claim[0]):
                    continue  # "That order was cancelled" may be read from the account.
                is_draft = kind in ("cancelled", "exchanged", "readdressed") and PATTERNS["draft"].search(read.text)
                is_planned = PATTERNS["planned"].search(statement.heading) or PATTERNS["awaited"].search(read.text)
                # "Is processed" is as often a rule as a report, so less may stand around it.
                before, after = statement.text[: claim.start()], statement.text[claim.end() :]
                if PATTERNS["present"].search(claim[0]):
                    is_report = PATTERNS["cheer"].fullmatch(before) and PATTERNS["state_end"].match(after)
                else:
                    is_report = PATTERNS["act_end"].match(after)
                if is_report and not (is_draft or is_planned or PATTERNS["not_an_act"].match(after)):
                    yield truth


def _title(subject: Subject) -> str:
    titles = list(dict.fromkeys(product.title for product in subject.products))
    return " or ".join(titles[:3]) + (" or the like" if titles[3:] else "")


def _listed(amounts: Iterable[Decimal], state: StoreState) -> str:
    figures = [figure(amount, state.currency) for amount in sorted(set(amounts))]
    return f"{', '.join(figures) if len(figures) <= 6 else f'{figures[0]} to {figures[-1]}'} {state.currency}"
