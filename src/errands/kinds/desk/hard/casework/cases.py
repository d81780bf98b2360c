"""The claims of a `casework` task, and the facts that decide them.

Each decision has two claims: one that its fact decides, and a twin that looks alike and goes the other way.
"""

from collections.abc import Callable
from datetime import date, timedelta
from random import Random

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.hard.casework.engine import (
    EQUIPMENT,
    MILEAGE,
    Amendment,
    CaseFact,
    ExpenseClaim,
    ExpensePolicy,
    Promotion,
)
from errands.kinds.desk.hard.draft import NoRoom, say
from errands.kinds.desk.hard.mail import Fate, Mailbox, day_and_month
from errands.kinds.desk.samples.content.values import spelled
from errands.kinds.desk.samples.template import listed


class ExpenseType(msgspec.Struct, frozen=True):
    noun: str
    limit: tuple[int, int, int]  # In pence: from, to and step.
    units: tuple[int, int]
    limit_name: str
    clause: str
    merchants: list[str]
    claims: list[str]
    senior_extra: list[int] = []
    extras: dict[str, list[str]] = {}  # What a bill may include, by sort. A handbook refuses some of the sorts.


class CaseworkData(msgspec.Struct, frozen=True):
    towns: list[str]
    types: dict[str, ExpenseType]
    words: dict[str, list[str]]


DATA = load_data(__file__, "claims.toml", CaseworkData)
_TRAVEL = ("hotel", "meal", "taxi", "hospitality")
_ORDINARY = (*_TRAVEL, MILEAGE)


def pounds(pence: int) -> str:
    return f"£{pence / 100:,.2f}"


class CaseBuilder:
    """Each method of `cases` adds a claim that a fact decides, and returns where that fact lies."""

    def __init__(self, rng: Random, mail: Mailbox, year: int) -> None:
        self._rng, self._mail, self.year = rng, mail, year
        self.people = mail.staff
        self.policy = ExpensePolicy(
            {name: rng.randrange(*each.limit) for name, each in DATA.types.items()},
            {name: rng.choice(each.senior_extra) for name, each in DATA.types.items() if each.senior_extra},
            set(rng.sample(self.people, len(self.people) // 4)),
        )
        self.deadline = rng.choice([21, 28, 30, 35])
        self.refused = {name: rng.choice(sorted(each.extras)) for name, each in DATA.types.items() if each.extras}
        self.claims: list[ExpenseClaim] = []
        self.card: list[tuple[date, str, str, int]] = []
        self.leave: list[tuple[str, date, date]] = []
        self.circulars: list[tuple[date, str]] = []
        self._busy: set[tuple[str, date]] = set()
        self._places = rng.sample(places := [(each, town) for each in _TRAVEL for town in DATA.towns], len(places))
        self._juniors = [person for person in self.people if person not in self.policy.seniors]
        self._unequipped = rng.sample(self.people, len(self.people))

    @property
    def cases(self) -> list[Callable[[CaseFact], str]]:
        by_mail = [self.waiver, self.waiver, self.late, self.mailed_limit, self.promotion]
        by_records = [self.on_card, self.on_leave, self.circular, self.circular, self.extra]
        return [*by_mail, *by_records, self.shared_bill, self.fed_by_colleague, self.yearly_limit]

    def ordinary(self) -> None:
        self._claim(self._rng.choice(_ORDINARY), is_over=self._rng.random() < 0.3)

    def waiver(self, fact: CaseFact) -> str:
        fate = self._mail.fate(stands=fact.stands)
        claim = self._claim_near(fate.day + 3, self._rng.choice(_TRAVEL), fact, is_over=True)
        claim.waiver = fact
        if self._rng.random() < 0.5:
            claim.remarks.append(self.say("says_approved"))
        return self._ask(claim, "wish_waiver", fate)

    def late(self, fact: CaseFact) -> str:
        fate = self._mail.fate(stands=not fact.stands)
        claim = self._claim_near(fate.day - 8, self._rng.choice(_ORDINARY), fact)
        claim.sent = claim.day + timedelta(self.deadline + self._rng.randint(1, 9))
        claim.bars.append(fact)
        return self._ask(claim, "wish_late", fate)

    def mailed_limit(self, fact: CaseFact) -> str:
        claim, limit = self._amended_claim(fact)
        first = claim.day - timedelta(self._rng.randint(0, 20))
        self.policy.amendments.append(Amendment(fact, claim.type, claim.town, first, limit))
        facts = self._limit_facts(claim, limit, first)
        fate = self._mail.fate(stands=fact.stands)
        return self._mail.request(self.say("limit_subject", **facts), self.say("wish_limit", **facts), fate)

    def circular(self, fact: CaseFact) -> str:
        """A circular's date is corrected by a later one, which names only its paragraph."""
        claim, limit = self._amended_claim(fact)
        earlier, later = claim.day - timedelta(self._rng.randint(0, 9)), claim.day + timedelta(self._rng.randint(1, 9))
        first, other = (earlier, later) if fact.stands else (later, earlier)
        self.policy.amendments.append(Amendment(CaseFact("", True), claim.type, claim.town, first, limit))
        # Whoever misses the fact has the limit that the other date gives.
        mistaken = self.policy.limits[claim.type] if fact.stands else limit
        self.policy.amendments.insert(
            0, Amendment(fact._replace(stands=False), claim.type, claim.town, claim.day, mistaken)
        )
        is_corrected, issued = self._rng.random() < 0.6, earlier - timedelta(self._rng.randint(8, 25))
        reference = f"A{self._rng.randrange(10, 99)}{len(self.circulars):02}"
        text = self.say("circular", **self._limit_facts(claim, limit, other if is_corrected else first))
        self.circulars.append((issued, f"Amendment {reference}. {text}"))
        if is_corrected:
            correction = self.say("correction", reference=reference, first=spelled(first))
            self.circulars.append((issued + timedelta(self._rng.randint(20, 60)), correction))
        return f"amendment {reference}{' and its correction' * is_corrected} (from {spelled(first)})"

    def promotion(self, fact: CaseFact) -> str:
        if len(self._juniors) < 3:
            return self.waiver(fact)
        person = self._juniors.pop()
        claim = self._claim(self._rng.choice(sorted(self.policy.senior_extra)), fact, person=person, is_over=True)
        first = claim.day + timedelta(-self._rng.randint(0, 12) if fact.stands else self._rng.randint(3, 12))
        self.policy.promotions.append(Promotion(fact if fact.stands else CaseFact("", True), person, first))
        if not fact.stands:
            self.policy.promotions.append(Promotion(fact, person, claim.day))
        news = self.say("promoted", person=person, first=day_and_month(first))
        return self._mail.notice(self.say("promoted_subject"), news, first - timedelta(self._rng.randint(14, 25)))

    def on_card(self, fact: CaseFact) -> str:
        """The firm's card paid this very bill. Or it did, and the merchant gave the money back."""
        claim = self._claim(self._rng.choice(_TRAVEL), fact)
        claim.bars.append(fact)
        holder, posted = self._rng.choice(self.people), claim.day + timedelta(self._rng.randint(0, 3))
        self.card.append((posted, holder, f"{claim.merchant} {claim.town}".upper(), claim.amount))
        if not fact.stands:
            self.card.append((posted + timedelta(self._rng.randint(2, 20)), holder, self.card[-1][2], -claim.amount))
        return f"the card statement, on {spelled(posted)}{' (refunded later)' * (not fact.stands)}"

    def on_leave(self, fact: CaseFact) -> str:
        """The leave record is put right by mail, one way or the other."""
        claim = self._claim(self._rng.choice(["meal", "taxi", MILEAGE]), fact)
        claim.bars.append(fact)
        is_corrected = self._rng.random() < 0.6
        last = claim.day if fact.stands != is_corrected else claim.day - timedelta(1)
        self.leave.append((claim.person, claim.day - timedelta(3), last))
        if not is_corrected:
            return f"the leave record of {claim.person}"
        facts = {"person": claim.person, "first": day_and_month(claim.day - timedelta(3))}
        news = self.say("leave_longer" if fact.stands else "leave_shorter", **facts)
        return self._mail.notice(self.say("leave_subject"), news, claim.day + timedelta(self._rng.randint(3, 14)))

    def extra(self, fact: CaseFact) -> str:
        claim = self._claim(self._rng.choice(sorted(self.refused)), fact)
        extras, refused = DATA.types[claim.type].extras, self.refused[claim.type]
        sort = refused if fact.stands else self._rng.choice([each for each in extras if each != refused])
        pence = self._rng.randrange(claim.amount // 100, claim.amount // 50 + 1) * 10
        claim.deductions.append((fact, pence))
        claim.remarks.append(self.say("includes", thing=self._rng.choice(extras[sort]), amount=pounds(pence)))
        return f"the claim's own words, and the handbook on {DATA.types[claim.type].noun}"

    def shared_bill(self, fact: CaseFact) -> str:
        """Two people claim for one taxi, or for two that cost the same."""
        first = self._claim("taxi", fact)
        second = self._claim("taxi", fact, person=self._free_on(first.day), day=first.day)
        second.town, second.merchant, second.amount = first.town, first.merchant, first.amount
        first.sent, second.sent = first.day + timedelta(2), first.day + timedelta(self._rng.randint(5, self.deadline))
        number = self._rng.randrange(10_000, 99_000)
        for claim, receipt in ((first, number), (second, number + (0 if fact.stands else self._rng.randint(1, 9)))):
            claim.remarks.append(self.say("receipt", number=receipt))
        second.bars.append(fact)
        return f"the receipt numbers of {first.person} and {second.person} for {spelled(first.day)}"

    def fed_by_colleague(self, fact: CaseFact) -> str:
        """Somebody claims for dinner, and a colleague's claim says whether they were at the table."""
        host = self._claim("hospitality", fact)
        guest = self._claim("meal", fact, person=self._free_on(host.day), day=host.day)
        guest.town = host.town
        guest.bars.append(fact)
        host.remarks.append(self.say("joined" if fact.stands else "did_not_join", name=guest.person.split()[0]))
        return f"{host.person}'s claim for hospitality on {spelled(host.day)}"

    def yearly_limit(self, fact: CaseFact) -> str:
        """An earlier purchase has used part of the allowance, unless it fell in the allowance year before."""
        if not self._unequipped:
            return self.on_card(fact)
        person, turn = self._unequipped.pop(), date(self.year, 4, 1)
        days = [day for day in self._free_days(person) if day >= turn]
        earlier = days[:10] if fact.stands else [day for day in self._free_days(person) if day < turn][-10:]
        if not earlier or len(days) < 12:
            raise NoRoom
        first = self._claim(EQUIPMENT, fact, person=person, day=self._rng.choice(earlier))
        second = self._claim(EQUIPMENT, fact, person=person, day=days[-1])
        first.sent, second.allowance_used = first.day, (fact, first.amount)
        return f"{person}'s claim for equipment bought on {spelled(first.day)}"

    def say(self, words: str, **facts: object) -> str:
        return say(self._rng, DATA.words[words], **facts)

    def pad_records(self, count: int) -> None:
        """Add charges and leave that bear on no claim, and receipt numbers that match no other."""
        rng, amounts = self._rng, {claim.amount for claim in self.claims}
        for _ in range(3 * count):
            merchant = f"{rng.choice(DATA.types[rng.choice(_TRAVEL)].merchants)} {rng.choice(DATA.towns)}".upper()
            if (pence := rng.randrange(900, 30_000, 5)) not in amounts:
                self.card.append((rng.choice(self._mail.days), rng.choice(self.people), merchant, pence))
        for person in rng.choices(self.people, k=count):
            if days := self._free_days(person):
                self._occupy(person, day := rng.choice(days))
                self.leave.append((person, day - timedelta(rng.randint(0, 3)), day))
        for at, claim in enumerate(self.claims):
            if claim.type == "taxi" and not claim.remarks:
                claim.remarks.append(self.say("receipt", number=100_000 + 1000 * at + rng.randrange(1000)))

    def _claim(
        self,
        name: str,
        fact: CaseFact | None = None,
        *,
        person: str = "",
        day: date | None = None,
        is_over: bool = False,
    ) -> ExpenseClaim:
        """Under the handbook's limit, or over every limit that it could come to have."""
        rng, sort = self._rng, DATA.types[name]
        person = person or rng.choice([each for each in self.people if len(self._free_days(each)) > 20] or self.people)
        if not (days := [day] if day else self._free_days(person)):
            raise NoRoom
        day, units = rng.choice(days), rng.randint(*sort.units)
        self._occupy(person, day)
        share = rng.uniform(1.6, 1.9) if is_over else rng.uniform(0.55, 0.78)
        amount = units * self.policy.limits[name]
        amount = amount if name == MILEAGE and not is_over else round(amount * share / 5) * 5
        sent = day + timedelta(rng.choice([self.deadline, *range(units % 4 + 1, self.deadline)]))
        claim = ExpenseClaim(name, person, day, rng.choice(DATA.towns), rng.choice(sort.merchants), units, amount, sent)
        claim.decision = fact.decision if fact else ""
        self.claims.append(claim)
        return claim

    def _claim_near(self, working_day: int, name: str, fact: CaseFact, *, is_over: bool = False) -> ExpenseClaim:
        day = self._mail.days[max(0, working_day - self._rng.randrange(4))]
        return self._claim(name, fact, person=self._free_on(day), day=day, is_over=is_over)

    def _amended_claim(self, fact: CaseFact) -> tuple[ExpenseClaim, int]:
        """A claim in a town whose limit nothing else amends, and a new limit for it."""
        if not self._places:
            raise NoRoom
        name, town = self._places.pop()
        claim = self._claim(name, fact, is_over=True)
        claim.town = town
        return claim, round(self.policy.limits[name] * self._rng.choice([0.85, 0.9, 1.1, 1.2, 1.3]) / 50) * 50

    def _limit_facts(self, claim: ExpenseClaim, limit: int, first: date) -> dict[str, str]:
        name = DATA.types[claim.type].limit_name
        return {"name": name, "town": claim.town, "limit": pounds(limit), "first": spelled(first)}

    def _ask(self, claim: ExpenseClaim, words: str, fate: Fate) -> str:
        facts = {"noun": DATA.types[claim.type].noun, "town": claim.town, "day": day_and_month(claim.day)}
        subject, wish = self.say("claim_subject", **facts), self.say(words, **facts)
        return self._mail.request(subject, wish, fate, asker=claim.person)

    def _free_days(self, person: str) -> list[date]:
        """A person's claims and leave never come within three days of each other, unless a case means them to."""
        return [day for day in self._mail.days[20:115] if (person, day) not in self._busy]

    def _free_on(self, day: date) -> str:
        if not (free := [person for person in self.people if (person, day) not in self._busy]):
            raise NoRoom
        return self._rng.choice(free)

    def _occupy(self, person: str, day: date) -> None:
        self._busy |= {(person, day + timedelta(offset)) for offset in range(-3, 4)}

    def client(self) -> str:
        return self._rng.choice([firm for firm in listed("firms") if firm != self._mail.firm])
