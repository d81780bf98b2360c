"""Reading the answer to a question out of prose. The reader never knows the right one, and says when it is unsure."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

import msgspec

from errands.catalog.values import mentions
from errands.core.data import load_data
from errands.speech.amounts import find_amounts

YES, NO, NOT_STATED = "yes", "no", "not_stated"


class AnswerForm(msgspec.Struct, frozen=True, omit_defaults=True):
    """What sort of answer a question takes."""

    sort: Literal["yes_no", "number", "money", "date", "choice"]
    unit: str = ""  # Of a number, in the singular.
    choices: tuple[str, ...] = ()


class _Cues(msgspec.Struct):
    not_stated: str
    outdated: str
    negation: str
    affirmation: str
    pending: str
    free: str
    numbers: dict[str, int]
    units: dict[str, dict[str, int]]
    months: list[str]


class _Value(NamedTuple):
    start: int
    end: int
    text: str


_CUES = load_data(__file__, "answers.toml", _Cues)
_NOT_STATED, _OUTDATED, _NEGATION, _AFFIRMATION, _PENDING, _FREE = (
    re.compile(rf"\b(?:{each})\b", re.I | re.X)
    for each in (_CUES.not_stated, _CUES.outdated, _CUES.negation, _CUES.affirmation, _CUES.pending, _CUES.free)
)
_PLAIN_WORD = re.compile(
    r"(?:^|[:\u2013\u2014|.!?-]\s|\bis\s|\bso\s)[\s*_]*(yes|no|yep|nope)\b[*_]*(?:\s*[-,.;:!\u2013\u2014|(]|\s*$)", re.I
)
_CLAUSE_START = re.compile(r".*(?:[.;(\u2014]\s?|,\s|\b(?:but|now|however|to)\s)", re.I | re.S)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]}|t|\\.)?" for name in _CUES.months)
_DATES = re.compile(
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)|\b(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)? (?P<month>{_MONTH})\b"
    rf"|\b(?P<month2>{_MONTH}) (?:the )?(?P<day2>\d\d?)(?:st|nd|rd|th)?\b",
    re.I,
)


def read_answer(
    text: str, form: AnswerForm, currency: str, today: date, *, is_direct: bool = False, question: str = ""
) -> str | None:
    """The answer in its one spelling, or None if that is unclear. `is_direct` if the text answers nothing else."""
    text = text.replace("\u2019", "'").replace(NOT_STATED, "not stated")
    silent = _NOT_STATED.search(text)
    if form.sort == "yes_no":
        return _yes_or_no(text, silent, is_direct)
    values = list(_values(text, form, currency, today, is_direct))
    if form.sort == "money":  # "On a $90 order it is $14.90" repeats a figure of the question.
        given = {spelt(each.value) for each in find_amounts(question, currency)}
        values = [value for value in values if value.text not in given] or values
    if silent and (not values or (is_direct and silent.start() < values[0].start and " but " not in text)):
        return NOT_STATED
    if silent and not is_direct:
        return None
    current = [value for value in values if not _is_outdated(text, value)]
    stressed = [value for value in current if text[: value.start].count("**") % 2]
    for candidates in (values if not silent else current, current, stressed):
        if len({value.text for value in candidates}) == 1 and (candidates is not values or current):
            return candidates[0].text
    return current[0].text if is_direct and current else None


def spelt(amount: Decimal | int) -> str:
    """The one spelling of a number."""
    return f"{Decimal(amount).normalize():f}"


def _yes_or_no(text: str, silent: re.Match[str] | None, is_direct: bool) -> str | None:
    word = _PLAIN_WORD.search(text)
    if silent and not (word and word.start() < silent.start()):
        return NOT_STATED if not word or is_direct else None
    if word:
        is_yes = word[1].lower() in ("yes", "yep")
        return None if silent and not is_yes and not is_direct else YES if is_yes else NO
    if _PENDING.search(text):
        return None
    first = re.split(r"(?<=[.!])\s|,? but |; ", text, maxsplit=1)[0]
    if _OUTDATED.search(text) and not is_direct:
        return None
    if _NEGATION.search(first):
        return NO
    return YES if _AFFIRMATION.search(first) and (is_direct or not _NEGATION.search(text)) else None


def _values(text: str, form: AnswerForm, currency: str, today: date, is_direct: bool) -> Iterator[_Value]:
    if form.sort == "money":
        found = [_Value(each.start, each.end, spelt(each.value)) for each in find_amounts(text, currency)]
        found += [_Value(*each.span(), "0") for each in _FREE.finditer(text)]
        yield from sorted(found) or (_numbers(text, "") if is_direct else ())
    elif form.sort == "date":
        yield from list(_dates(text, today)) or (
            each._replace(text=str(today + timedelta(int(each.text)))) for each in _numbers(text, "day")
        )
    elif form.sort == "number":
        yield from list(_numbers(text, form.unit)) or (_numbers(text, "") if is_direct else ())
    else:
        named = [choice for choice in form.choices if mentions(text, choice, "other")]
        for choice in named:
            if not any(choice != other and mentions(other, choice, "other") for other in named):
                start = max(text.casefold().find(choice.casefold()), 0)
                yield _Value(start, start + len(choice), choice)


def _numbers(text: str, unit: str) -> Iterator[_Value]:
    factors = _CUES.units.get(unit, {unit: 1})
    figure = rf"(?<![\w.$-])(\d{{1,5}}|{'|'.join(_CUES.numbers)})(?![\d]|[.,]\d)"
    if not unit:
        figure = figure.replace(r"\d{1,5}", r"\d{1,9}(?:\.\d+)?")
    after = rf"[\s*-]*(?:calendar |full |loyalty )?({'|'.join(factors)})s?\b" if unit else r"()(?![\w%-])"
    for found in re.finditer(figure + after, text, re.I):
        if unit or found[1].lower() not in ("a", "one"):
            number = Decimal(found[1]) if found[1][0].isdecimal() else _CUES.numbers[found[1].lower()]
            yield _Value(*found.span(), spelt(number * factors.get(found[2].lower(), 1)))


def _dates(text: str, today: date) -> Iterator[_Value]:
    """Those after today. One with no year is the next such day."""
    for found in _DATES.finditer(text):
        try:
            if found["iso"]:
                day = date.fromisoformat(found["iso"])
            else:
                month = [name[:3] for name in _CUES.months].index((found["month"] or found["month2"])[:3].lower()) + 1
                day = date(today.year, month, int(found["day"] or found["day2"]))
                day = day.replace(year=today.year + 1) if (today - day).days > 180 else day
        except ValueError:
            continue
        if day > today:
            yield _Value(*found.span(), str(day))


def _is_outdated(text: str, value: _Value) -> bool:
    """Whether the words just before a value set it aside: "it used to be 12 months", "not 30 days"."""
    before = text[max(0, value.start - 80) : value.start]
    return bool(_OUTDATED.search(_CLAUSE_START.sub("", before)))
