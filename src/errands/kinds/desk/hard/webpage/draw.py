"""Drawing a `webpage` task. Each special term, and each request for one that does not stand, is a decision."""

import json
from collections import defaultdict
from datetime import date
from pathlib import Path
from random import Random
from string import Template
from typing import NamedTuple

from errands.kinds.desk.browser import Visit
from errands.kinds.desk.hard.draft import (
    NOTHING_EXTRA,
    DrawnDecision,
    HardDraft,
    NoRoom,
    as_manual,
    capital,
    write_call,
)
from errands.kinds.desk.hard.mail import Mailbox
from errands.kinds.desk.hard.webpage.key import PageKey, PageTrial
from errands.kinds.desk.hard.webpage.tariff import HireOrder, SpecialTerm
from errands.kinds.desk.hard.webpage.terms import WORDS, TermWriter
from errands.kinds.desk.samples.content.values import spelled
from errands.kinds.desk.samples.template import Rows, as_csv, as_xlsx

_ORDINARY_ORDERS = 4
_IN_MANUAL, _IN_PRICES = "the terms of hire", "the notes of the price list"


class StatedTerm(NamedTuple):
    """A term as it holds, and as somebody who misses the deciding fact has it. Either may be that there is none."""

    right: SpecialTerm | None
    mistaken: SpecialTerm | None
    words: str
    where: str


def draw(rng: Random, level: int) -> HardDraft:
    writer, mail = TermWriter(rng, level), Mailbox(rng, date(rng.randint(2025, 2028), 1, 5), level)
    stated = {f"term-{number}": _state(rng, writer, mail) for number in range(1, level + 1)}
    labels = {name: writer.say(f"label_{name}") for name in (*HireOrder._fields, "button", "total")}

    def terms(ignored: str | None) -> list[SpecialTerm]:
        return [term for name, each in stated.items() if (term := each.mistaken if name == ignored else each.right)]

    def answer(ignored: str | None) -> Visit:
        held = terms(ignored)
        return Visit(readings=tuple(f"{writer.tariff.price(order, held):.2f}" for order, _ in orders))

    def page(ignored: str | None) -> str:
        data = {"tariff": writer.tariff._asdict(), "terms": [term._asdict() for term in terms(ignored)]}
        template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        return template.substitute(labels | {name: json.dumps(value) for name, value in data.items()})

    right, orders = terms(None), [(writer.order(), NOTHING_EXTRA) for _ in range(_ORDINARY_ORDERS)]
    for name, each in stated.items():
        orders += [(order, name) for order in _telling_orders(writer, each, right, terms(name))]
    if not all(_is_settled(writer, order, right) for order, _ in orders):
        raise NoRoom
    trials = [PageTrial(_fields(order, labels), writer.tariff.price(order, right), check) for order, check in orders]
    key = PageKey(f"{writer.say('files')}.html", labels["button"], labels["total"], trials)
    manual, prices = _manual(rng, writer, mail, [*stated.values()]), _price_list(rng, writer, [*stated.values()])
    told = {
        "manual": next(iter(manual)),
        "prices": next(iter(prices)),
        "start": spelled(mail.days[0]),
        "file": key.file,
    } | labels
    return HardDraft(
        title="Build a price calculator",
        request=f"{writer.say('request', **told)}\n\n{writer.say('terms', **told)}",
        attachments=manual | prices | mail.files(),
        deliverables=(key.file,),
        key=key,
        decisions=[
            DrawnDecision(
                name, f"The page {'applies' if each.right else 'does not apply'} this: {each.words}", each.where
            )
            for name, each in stated.items()
        ],
        penalties={NOTHING_EXTRA: "An ordinary order is priced wrongly, or the page throws an error"},
        answer=answer,
        play=lambda ignored: write_call(key.file, page(ignored)),
    )


def _state(rng: Random, writer: TermWriter, mail: Mailbox) -> StatedTerm:
    """Put a new term in the terms of hire, the price list or the mail."""
    term, names = writer.term()
    words, source = writer.words(term, names), rng.choice(["written", "approved", "approved", "altered", "void"])
    if source == "written":
        return StatedTerm(term, None, words, rng.choice([_IN_MANUAL, _IN_PRICES]))
    final = term._replace(value=writer.other_value(term))
    altered = writer.say("altered", setting=writer.setting(final)) if source == "altered" else ""
    fate = mail.fate(stands=source != "void")
    where = mail.request(writer.say("subjects"), writer.say("wish", term=words), fate, altered=altered)
    if altered:
        return StatedTerm(final, term, writer.words(final, names), where)
    return StatedTerm(term, None, words, where) if fate.stands else StatedTerm(None, term, words, where)


def _telling_orders(
    writer: TermWriter, stated: StatedTerm, right: list[SpecialTerm], mistaken: list[SpecialTerm]
) -> list[HireOrder]:
    """An order whose price the term decides, and one that just escapes it."""
    term = stated.right or stated.mistaken
    for order in (writer.order(term) for _ in range(200)):
        if term and abs(writer.tariff.price(order, right) - writer.tariff.price(order, mistaken)) > 0.1:
            miss = writer.near_miss(term, order) if stated.right else None
            return [order, miss] if miss else [order]
    raise NoRoom


def _is_settled(writer: TermWriter, order: HireOrder, terms: list[SpecialTerm]) -> bool:
    """Whether the order is clear of the threshold for free delivery, at which rounding could decide."""
    tariff = writer.tariff
    return len({tariff._replace(free_over=tariff.free_over + by).price(order, terms) for by in (-0.02, 0.02)}) == 1


def _fields(order: HireOrder, labels: dict[str, str]) -> dict[str, str]:
    values = order._asdict() | {"cover": str(order.cover).lower()}
    return {labels[name]: str(value) for name, value in values.items()}


def _manual(rng: Random, writer: TermWriter, mail: Mailbox, stated: list[StatedTerm]) -> dict[str, bytes]:
    tariff = writer.tariff
    zones = ", ".join(f"{name} £{price}" for name, price in tariff.deliveries.items())
    standard = [
        writer.say("hire"),
        writer.say("discounts", discounts=", ".join(f"{name} {share}%" for name, share in tariff.discounts.items())),
        writer.say("cover", cover=tariff.cover, base=WORDS["cover_bases"][tariff.is_cover_discounted]),
        writer.say("delivery", zones=zones, free_over=tariff.free_over),
        writer.say("vat", base=WORDS["vat_bases"][tariff.is_delivery_taxed]),
    ]
    special = [writer.say("special"), *(f"{capital(each.words)}." for each in stated if each.where == _IN_MANUAL)]
    sections = {"Standard terms": standard, "Special terms": special, "Approvals": mail.rules("a new special term")}
    return as_manual(rng, "terms", f"{mail.firm}: terms of hire", sections)


def _price_list(rng: Random, writer: TermWriter, stated: list[StatedTerm]) -> dict[str, bytes]:
    notes = defaultdict(list)
    for each in stated:
        if each.right and each.where == _IN_PRICES:
            notes[each.right.items[0]].append(f"{capital(each.words)}.")
    rows: Rows = [
        ["Stock number", "Item", "Maker", "Daily rate", "Notes"],
        *(
            [writer.numbers[item], item, writer.makers[item], rate, " ".join(notes[item])]
            for item, rate in writer.tariff.rates.items()
        ),
    ]
    return {"prices.csv": as_csv(rows)} if rng.random() < 0.5 else {"prices.xlsx": as_xlsx({"Prices": rows})}
