"""Clean a sign-up list into a form that only last year's list shows."""

from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from errands.kinds.desk.samples.content.values import MONTHS, phrase, spelled
from errands.kinds.desk.samples.rules import HasColumn, Headed, InOrder, Listed, Unpadded
from errands.kinds.desk.samples.template import Sample, as_csv, pick, point

_REQUEST = """
I've taken over as secretary of the {town} allotment society, and this year's sign-up form is a mess. Could you turn it
into members.csv, done exactly the way my predecessor did last year's list? Our mail-merge is fussy about that.

Some people sent the form more than once, and their latest answers are the ones that count. Anyone whose latest answer
is that they're not renewing comes off the list.
"""
_NAMES = ("{last}, {first}", "{LAST}, {first}", "{first} {LAST}")
_PHONES = ("+44 7700 {}", "07700 {}", "(07700) {}")
_DATES = ("{0:%Y-%m-%d}", "{0:%d/%m/%Y}", "{0:%d.%m.%Y}")


class _ClubMember(NamedTuple):
    last: str
    first: str
    key: str
    phone: int
    joined: date

    @property
    def email(self) -> str:
        return f"{self.first}.{self.last}@example.org".lower()


def draw(rng: Random) -> Sample:
    people = zip(pick(rng, "surnames", 30), pick(rng, "names", 30), rng.sample(range(100, 999), 30), strict=True)
    members = [
        _ClubMember(
            last, first, f"M{n}", 900000 + n, date(rng.randint(2012, 2025), rng.randint(1, 12), rng.randint(13, 28))
        )
        for last, first, n in people
    ]
    former, leaving, staying = members[:6], members[6:9], sorted(members[9:])
    moved = rng.sample(staying, 5)
    name, phone, joined = rng.choice(_NAMES), rng.choice(_PHONES), rng.choice(_DATES)
    headings = ("Member no", "Name", *rng.sample(["Email", "Phone", "Joined"], 3))

    def clean(member: _ClubMember) -> dict[str, str]:
        return {
            "Member no": member.key,
            "Name": name.format(first=member.first, last=member.last, LAST=member.last.upper()),
            "Email": member.email,
            "Phone": phone.format(member.phone),
            "Joined": joined.format(member.joined),
        }

    forms = [_form(rng, member, 20, "no" if member in leaving else "yes") for member in leaving + staying]
    forms += [_form(rng, member._replace(phone=900000 + rng.randrange(100)), 0, "yes") for member in moved + leaving]
    rng.shuffle(forms)
    keys = tuple(member.key for member in leaving + staying)

    def column(heading: str, whose: list[_ClubMember] = staying) -> HasColumn:
        return HasColumn(
            heading, {member.key: clean(member)[heading] for member in whose}, keys, misnamed="|".join(headings)
        )

    once = [member for member in staying if member not in moved]
    order = InOrder({member.last: phrase(member.key) for member in staying})
    listed = Listed(tuple(member.key for member in staying))
    return Sample(
        title="Clean a membership list",
        request=_REQUEST.format(town=pick(rng, "towns", 1)[0]),
        attachments={
            "sign-ups.csv": as_csv([["Sent", "Your name", "Number", "Mobile", "E-mail", "Since", "Renewing?"], *forms]),
            "last-year.csv": as_csv([headings, *([clean(m)[heading] for heading in headings] for m in sorted(former))]),
        },
        deliverable="members.csv",
        rubric=[
            point(1, "Form", "Last year's columns, with one row for each member", Headed(headings), listed),
            point(2, "Form", "Names are written as last year", column("Name")),
            point(2, "Form", "Phone numbers are written as last year", column("Phone", once)),
            point(2, "Form", "Emails and dates are written as last year", column("Email"), column("Joined")),
            point(2, "Execution", "The latest form counts", column("Phone", moved)),
            point(1, "Form", "The list is sorted by surname, as last year", order),
            point(-3, "Content", "Someone who left is listed", Listed((), tuple(member.key for member in leaving))),
            point(-2, "Form", "A member is repeated or invented", Unpadded(column("Email"))),
        ],
    )


def _form(rng: Random, member: _ClubMember, after: int, renewing: str) -> list[str]:
    case, when = rng.choice([str.lower, str.upper, str.title]), member.joined
    return [
        str(date(2027, 1, 1) + timedelta(after + rng.randrange(20))),
        case(rng.choice(["{0} {1}", " {0}  {1}", "{1}, {0}"]).format(member.first, member.last)),
        rng.choice([member.key, member.key.lower(), member.key[1:]]),
        rng.choice(["07700{}", "+447700{}", "07700-{}", "7700 {}", "0044 7700 {}"]).format(member.phone),
        case(member.email) + rng.choice(["", " "]),
        rng.choice([spelled(when), f"{when:%d/%m/%Y}", f"{MONTHS[when.month - 1][:3]} {when.day}, {when.year}"]),
        case(rng.choice([renewing, renewing[0]])),
    ]


def solve() -> None:
    import re

    import pandas as pd

    old = pd.read_csv("inputs/last-year.csv", dtype=str)
    shown = old.iloc[0]
    first, last = shown["Email"].split("@")[0].title().split(".")
    name = shown["Name"].replace(last.upper(), "{2}").replace(last, "{1}").replace(first, "{0}")
    joined = re.sub(r"\d\d", "%m", re.sub(r"^\d\d|\d\d$", "%d", re.sub(r"\d{4}", "%Y", shown["Joined"])))
    forms = pd.read_csv("inputs/sign-ups.csv", dtype=str).sort_values("Sent")
    forms["Member no"] = "M" + forms["Number"].str[-3:]
    forms = forms.drop_duplicates("Member no", keep="last")
    forms = forms[forms["Renewing?"].str.lower().str.startswith("y")].copy()
    names = [" ".join(text.split(",")[::-1]).title().split() for text in forms["Your name"]]
    forms["Surname"] = [last for _, last in names]
    forms["Name"] = [name.format(first, last, last.upper()) for first, last in names]
    forms["Email"] = forms["E-mail"].str.strip().str.lower()
    forms["Phone"] = shown["Phone"][:-6] + forms["Mobile"].str[-6:]
    forms["Joined"] = pd.to_datetime(forms["Since"], format="mixed", dayfirst=True).dt.strftime(joined)
    forms.sort_values("Surname")[old.columns].to_csv("output/members.csv", index=False)
