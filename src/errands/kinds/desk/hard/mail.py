"""Half a year of an office's mail, in which requests are approved, refused, altered and withdrawn.

Whether a request stands can depend on other messages: who held the post that day, who covered a leave, and whether a
condition was met in time. `Mailbox.rules` states all of that for the task's handbook.
"""

from collections import defaultdict
from datetime import date, timedelta
from itertools import product
from random import Random
from typing import NamedTuple

from errands.core.data import load_data
from errands.kinds.desk.hard.draft import NoRoom, say
from errands.kinds.desk.samples.content.values import spelled
from errands.kinds.desk.samples.template import listed

_WORDS = load_data(__file__, "mail.toml", dict[str, list[str]])
_WORKING_DAYS = 128
_LAST_REPLY = 112  # It leaves room for what follows a reply.
_PLAIN_UP_TO_LEVEL = 3
_COURSES = ("plain", "signer", "signer", "signer", "reversed", "reversed", "condition", "meddled")


class MailMessage(NamedTuple):
    day: date
    sender: str
    to: str
    subject: str
    body: str


class Fate(NamedTuple):
    """How a request will go, who first answers it, and on which working day."""

    stands: bool
    course: str
    signer: str
    day: int


class _SentRequest(NamedTuple):
    """A request that has been sent, with the working day on which it is answered."""

    asker: str
    subject: str
    sent: int
    answered: int


class Mailbox:
    """Days are counted in working days from the start."""

    def __init__(self, rng: Random, start: date, level: int, staff: int = 8) -> None:
        self._rng, self._level = rng, level
        every_day = (start + timedelta(offset) for offset in range(2 * _WORKING_DAYS))
        self.days = [day for day in every_day if day.weekday() < 5][:_WORKING_DAYS]
        firsts, lasts = rng.sample(listed("names"), staff + 5), rng.sample(listed("surnames"), staff + 6)
        people = [f"{first} {last}" for first, last in zip(firsts, lasts, strict=False)]
        self._heads, self._deputies, self.clerk, self.staff = people[:2], people[2:4], people[4], people[5:]
        self._namesake = f"{firsts[0]} {lasts[-1]}"
        self.firm, *others = rng.sample(listed("firms"), len(listed("firms")))
        self.post = rng.choice(_WORDS["posts"])
        self._conditions = rng.sample(pairs := [*product(others, _WORDS["papers"])], len(pairs))
        self._handover = rng.randint(58, 68)
        early, late = rng.randint(16, 30), rng.randint(80, 92)
        self._covers = [range(early, early + 8), range(late, late + 15)]
        self._messages: list[MailMessage] = []
        self._requests: list[_SentRequest] = []
        self._announce_posts()
        for _ in range(3 + level // 2):
            day, (sender, to) = rng.randrange(_WORKING_DAYS), rng.sample(self.staff, 2)
            self._aside(day, sender, to, "")

    def rules(self, what: str) -> list[str]:
        """The paragraphs that say when `what`, such as "a change to the model", is approved."""
        facts = {"what": what, "post": self.post, "head": self._heads[0], "start": spelled(self.days[0])}
        return [self._say(part, **facts) for part in ("rule_who", "rule_cover", "rule_latest")]

    def notice(self, subject: str, body: str, day: date) -> str:
        """Send plain news to everybody. Returns where it is."""
        self._messages.append(MailMessage(day, self.clerk, "All staff", subject, body))
        return f"{self.clerk}'s mail of {spelled(day)}"

    def fate(self, *, stands: bool) -> Fate:
        course = "plain" if self._level <= _PLAIN_UP_TO_LEVEL else self._rng.choice(_COURSES)
        if course == "signer":
            return Fate(stands, course, *self._signer(valid=stands))
        return Fate(stands, course, *self._holder(self._rng.randint(8, _LAST_REPLY)))

    def request(self, subject: str, wish: str, fate: Fate, *, asker: str = "", altered: str = "") -> str:
        """Add a request and its answers. One that stands may be `altered` later. Returns where its fate is settled."""
        rng, (stands, course, signer, day) = self._rng, fate
        request = self._ask(asker or rng.choice(self.staff), subject, wish, day)
        if altered:
            why = self._second_word(request, signer, "altered", altered, stands=True)
        elif course == "signer":
            self._reply(request, signer, day, "yes")
            why = f"{signer} {'could' if stands else 'could not'} approve it on {spelled(self.days[day])}"
        elif course == "plain":
            self._reply(request, signer, day, "yes" if stands else rng.choice(["no", "undecided"]))
            why = f"{signer} {'approved' if stands else 'did not approve'} it"
        elif course == "condition":
            why = self._condition(request, signer, is_met=stands)
        else:
            why = self._second_word(request, signer, course, "", stands=stands)
        return f"the mail {request.subject!r} of {spelled(self.days[request.sent])} ({why})"

    def files(self) -> dict[str, bytes]:
        """The mail in order of date, as one file, or one for each month or week."""
        name = self._rng.choice(["mail.txt", "mail/%Y-%m.txt", "correspondence/%Y-%m.txt", "inbox/%Y-week-%W.txt"])
        rule = self._rng.choice(["\n" + "-" * 60 + "\n", "\n=====\n", "\n\n"])
        texts = defaultdict(list)
        for day, sender, to, subject, body in sorted(self._messages):
            head = f"From: {sender}\nTo: {to}\nDate: {spelled(day)}\nSubject: {subject}"
            texts[day.strftime(name)].append(f"{head}\n\n{body}\n\n{sender.split()[0]}\n")
        return {path: rule.join(messages).encode() for path, messages in texts.items()}

    def _announce_posts(self) -> None:
        """The first leave is cut short, and the second is made longer."""
        (first, second), (early, late) = self._heads, self._covers
        for head, deputy, cover, planned in zip(self._heads, self._deputies, self._covers, (15, 8), strict=True):
            dates = {"first": self._date(cover.start), "last": self._date(cover.start + planned - 1)}
            self._announce(cover.start - 3, head, "cover", deputy=deputy, **dates)
        self._announce(early[-2], first, "back_early", deputy=self._deputies[0], last=self._date(early[-1]))
        self._announce(late[5], second, "away_longer", deputy=self._deputies[1], last=self._date(late[-1]))
        self._announce(self._handover - 12, first, "handover", heir=second, first=self._date(self._handover))

    def _announce(self, day: int, sender: str, news: str, **facts: str) -> None:
        self._send(day, sender, "All staff", self._say(f"{news}_subject"), self._say(news, post=self.post, **facts))

    def _holder(self, day: int) -> tuple[str, int]:
        """Who holds the post, and the first day from this one on which they are at work."""
        day = next((cover.stop for cover in self._covers if day in cover), day)
        return self._heads[day >= self._handover], day

    def _signer(self, *, valid: bool) -> tuple[str, int]:
        """Somebody who says yes, and a day on which they can or cannot."""
        (early, late), handover = self._covers, self._handover
        can = [(self._deputies[0], early), (self._deputies[1], late[8:]), (self._heads[1], range(handover, late.start))]
        cannot = [
            (self._deputies[0], range(early.stop, early.start + 15)),
            (self._deputies[0], late),
            (self._deputies[1], range(late.stop, late.stop + 4)),
            (self._heads[0], range(handover, handover + 10)),
            (self._heads[1], range(handover - 10, handover)),
            (self._namesake, range(8, early.start)),
        ]
        signer, days = self._rng.choice(can if valid else cannot)
        return signer, self._rng.choice(days)

    def _ask(self, asker: str, subject: str, wish: str, answered: int) -> _SentRequest:
        """Later messages name a request by its subject, or by its sender and day, so neither is used twice."""
        taken = {each.sent for each in self._requests if each.asker == asker}
        sent = next(day for day in range(answered - self._rng.randint(1, 3), -_WORKING_DAYS, -1) if day not in taken)
        if sent < 0:
            raise NoRoom
        if earlier := sum(each.subject.partition(" (no. ")[0] == subject for each in self._requests):
            subject += f" (no. {earlier + 1})"
        self._requests.append(_SentRequest(asker, subject, sent, answered))
        self._send(sent, asker, "Approvals", subject, self._say("ask", wish=wish))
        return self._requests[-1]

    def _reply(self, request: _SentRequest, sender: str, day: int, words: str, **facts: str) -> None:
        self._send(day, sender, request.asker, f"Re: {request.subject}", self._say(words, **facts))

    def _condition(self, request: _SentRequest, signer: str, *, is_met: bool) -> str:
        firm, paper = self._conditions.pop()
        deadline = request.answered + self._rng.randint(5, 9)
        self._reply(request, signer, request.answered, "yes_if", firm=firm, paper=paper, last=self._date(deadline))
        day = deadline + (-self._rng.randint(0, 3) if is_met else self._rng.randint(1, 3))
        news = self._say("signed", firm=firm, paper=paper, day=self._date(day))
        self._send(day + 2, self.clerk, "All staff", firm, news)
        return f"{firm} signed {'in time' if is_met else 'too late'}, on {spelled(self.days[day])}"

    def _second_word(self, request: _SentRequest, signer: str, course: str, altered: str, *, stands: bool) -> str:
        """An answer, and later a message under another subject that changes it, or only seems to."""
        is_meddled = course == "meddled"
        said_yes = stands if course != "reversed" else not stands
        self._reply(request, signer, request.answered, "yes" if said_yes else "no")
        sender, day = self._holder(self._rng.randint(request.answered + 2, _WORKING_DAYS - 1))
        if is_meddled:
            sender = self._rng.choice([each for each in self.staff if each != request.asker])
        words = course + ("_yes" if said_yes else "_no")
        self._aside(day, sender, request.asker, self._say(words, day=self._date(request.sent), altered=altered))
        verb = "could not overturn the answer" if is_meddled else "changed the answer"
        return f"{sender} {verb} on {spelled(self.days[day])}"

    def _aside(self, day: int, sender: str, to: str, point: str) -> None:
        """Small talk, with a point in it or none."""
        subject, _, talk = self._say("small_talk").partition(": ")
        self._send(day, sender, to, subject, f"{talk} {point}".strip())

    def _send(self, day: int, sender: str, to: str, subject: str, body: str) -> None:
        self._messages.append(MailMessage(self.days[day], sender, to, subject, body))

    def _say(self, words: str, **facts: str) -> str:
        return say(self._rng, _WORDS[words], **facts)

    def _date(self, day: int) -> str:
        return day_and_month(self.days[day])


def day_and_month(day: date) -> str:
    return spelled(day).rpartition(" ")[0]
