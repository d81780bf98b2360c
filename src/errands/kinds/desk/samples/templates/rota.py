"""Draw up a rota under constraints. Any rota that keeps them is right."""

from collections import Counter
from datetime import date, timedelta
from itertools import combinations
from random import Random

from errands.kinds.desk.samples.content.values import spelled
from errands.kinds.desk.samples.rules import Rota, Staffing
from errands.kinds.desk.samples.template import Sample, as_text, as_xlsx, pick, point

_REQUEST = """
Could you draw up the rota for our {town} shop, from {first} to {last}? We open Monday to Saturday. Each day needs
exactly two people, and at least one of them must have a key. Nobody works two calendar days running, or more days than
the staff sheet allows, or on a day when they can't come. The sheet has the regular days off. The messages are newer
than the sheet, so go by them, and by the latest if someone changed their mind.

Please send it as rota.xlsx, with the dates and who is on.
"""
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
# Every day of these fortnights is past the 12th, so a date reads the same day first or month first.
_STARTS = (date(2027, 2, 15), date(2027, 3, 15), date(2027, 6, 14), date(2027, 9, 13), date(2027, 11, 15))


def draw(rng: Random) -> Sample:
    start, names = rng.choice(_STARTS), pick(rng, "names", 8)
    days = tuple(start + timedelta(index) for index in range(13) if index != 6)
    keyholders, lapsed, apart = names[:4], names[4], (names[0], names[5])
    planted = _plant(rng, days, names, apart)
    worked = Counter(name for crew in planted.values() for name in crew)
    limits = {name: max(1, worked[name]) + (name in names[3:5]) for name in sorted(names)}
    staff: list[list[object]] = [["Name", "Most days in the fortnight", "Has a key", "Regular day off"]]
    away: dict[str, tuple[date, ...]] = {}
    messages: list[str] = []
    for name, limit in limits.items():
        free = [when for when in days if name not in planted[when]]
        off = rng.choice([when.weekday() for when in free if when + timedelta(7) in free] or [-1])
        once = rng.choice([when for when in free if when.weekday() != off])
        away[name] = tuple(when for when in days if when.weekday() == off or when == once)
        staff.append([name, limit, "yes" if name in names[:5] else "no", _WEEKDAYS[off] if off >= 0 else "none"])
        if name in names[1::3]:
            mistaken = rng.choice([when for when in days if when not in away[name]])
            messages.insert(0, f"{name}: I can't do {spelled(mistaken)}, I have an appointment.")
            messages.append(f"{name}: My appointment moved. The old day is fine now, but not {spelled(once)}.")
        else:
            messages.append(f"{name}: Please keep me off {spelled(once)}.")
    messages.insert(rng.randint(3, 8), f"{lapsed}: I handed my key back last week.")
    messages.insert(rng.randint(3, 9), f"{apart[0]}: {apart[1]} and I share childcare, so never put us on together.")
    staffing = Staffing(days, 2, limits, away, tuple(keyholders), apart)
    filled = Rota(staffing, "filled", closed=(start + timedelta(6),))
    return Sample(
        title="Draw up a shop rota",
        request=_REQUEST.format(town=pick(rng, "towns", 1)[0], first=spelled(days[0]), last=spelled(days[-1])),
        attachments={
            "staff.xlsx": as_xlsx({"Staff": staff}),
            "messages.txt": as_text([f"Rota for the fortnight from {spelled(start)}, oldest first", "", *messages]),
        },
        deliverable="rota.xlsx",
        rubric=[
            point(2, "Form", "Every open day has exactly two people, and Sunday has none", filled),
            point(3, "Execution", "Nobody works on a day when they cannot come", Rota(staffing, "away")),
            point(2, "Execution", "Every day has someone who still has a key", Rota(staffing, "keyholder")),
            point(2, "Execution", "Nobody works more days than allowed", Rota(staffing, "limits")),
            point(2, "Execution", "Nobody works two days running", Rota(staffing, "rest")),
            point(-2, "Content", "The two who share childcare are on together", Rota(staffing, "apart", lenient=True)),
        ],
    )


def _plant(rng: Random, days: tuple[date, ...], names: list[str], apart: tuple[str, str]) -> dict[date, set[str]]:
    """The constraints are drawn around this rota, so they can be met."""
    rota: dict[date, set[str]] = {}
    pairs = [{a, b} for a, b in combinations(names, 2) if a in names[:4] and (a, b) != apart]
    for when in days:
        worked = Counter(name for crew in rota.values() for name in crew)
        rested = [pair for pair in pairs if pair.isdisjoint(rota.get(when - timedelta(1), ()))]
        rota[when] = min(rested, key=lambda pair: sum(worked[name] for name in pair) + 2 * rng.random())
    return rota


def solve() -> None:
    import re
    from datetime import datetime, timedelta
    from functools import cache
    from itertools import combinations
    from pathlib import Path

    import openpyxl

    def day_in(text: str) -> datetime:
        return datetime.strptime(re.findall(r"\d+ \w+ \d{4}", text)[0], "%d %B %Y")

    staff = [list(map(str, row)) for row in openpyxl.load_workbook("inputs/staff.xlsx")["Staff"].values][1:]
    heading, _, *messages = Path("inputs/messages.txt").read_text().splitlines()
    days = [day_in(heading) + timedelta(index) for index in range(13) if index != 6]
    names, off = [row[0] for row in staff], {row[0]: row[3] for row in staff}
    keys, away, apart = {row[0] for row in staff if row[2] == "yes"}, {}, set()
    for name, text in (message.split(": ") for message in messages):
        if "key back" in text:
            keys.remove(name)
        elif "childcare" in text:
            apart = {name, text.split()[0]}
        else:
            away[name] = day_in(text)

    @cache
    def plan(index: int, resting: tuple[str, ...], left: tuple[int, ...]) -> list[tuple[str, str]] | None:
        if index == len(days):
            return []
        room = dict(zip(names, left, strict=True))
        if sum(room[name] for name in keys) < len(days) - index:
            return None
        free = [n for n in names if room[n] and n not in resting and away[n] != days[index]]
        free = sorted((name for name in free if off[name] != f"{days[index]:%A}"), key=lambda name: -room[name])
        for crew in combinations(free, 2):
            if keys & set(crew) and set(crew) != apart:
                after = tuple(room[name] - (name in crew) for name in names)
                if (rest := plan(index + 1, () if days[index].weekday() == 5 else crew, after)) is not None:
                    return [crew, *rest]
        return None

    book = openpyxl.Workbook()
    book.worksheets[0].append(["Date", "First", "Second"])
    for when, crew in zip(days, plan(0, (), tuple(int(row[1]) for row in staff)) or [], strict=True):
        book.worksheets[0].append([when.date(), *crew])
    book.worksheets[0].column_dimensions["A"].width = 14
    book.save("output/rota.xlsx")
