"""Reading who pays whom, from sentences, lists and tables."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from errands.core.data import load_data
from errands.kinds.desk.samples.content.model import CellTable, FileContent, Row, row_lines
from errands.kinds.desk.samples.content.values import has, number, numbers, phrase, tidy

_WORDS = load_data(__file__, "payments.toml", dict[str, str])
_Side: TypeAlias = Literal["payer", "payee", ""]
_Parties: TypeAlias = dict[str, _Side]  # In the order that they are named.


class Payment(NamedTuple):
    payer: str
    payee: str
    amount: float


def find_payments(content: FileContent, names: Iterable[str]) -> Iterator[tuple[str, Payment]]:
    """Each payment that is still to be made, with the heading that it stands under."""
    people = re.compile("|".join(map(phrase, names)))
    tables = (table for table in content.tables if row_lines(table))
    lead, is_used, rows_left = "", False, 0  # A lead, such as "Everyone pays Zoe:", completes what follows it.
    for line in content.lines:
        if line.role == "row":
            if not rows_left and (table := next(tables, None)):
                yield from ((table.title, each) for each in _in_table(table, lead, people))
                lead, rows_left = "", len(row_lines(table))
            rows_left = max(0, rows_left - 1)
            continue
        if line.role == "heading":
            lead = ""
        for sentence in _sentences(line.text, people):
            found = list(_in_sentence(sentence, lead, people))
            yield from ((line.section, each) for each in found)
            if found:
                is_used = True
            elif not numbers(sentence) or sentence.endswith(":") or line.role == "heading":
                is_news = is_used or not lead or any(_parties(sentence, people).values())
                if is_news or (people.search(sentence) and not has("[a-z]", people.sub("", sentence))):
                    lead, is_used = sentence, False


def _sentences(text: str, people: re.Pattern[str]) -> list[str]:
    """Without remarks, or numbers that are not money. In "pays her", the person who was last named is meant."""

    def named(found: re.Match[str]) -> str:
        return f"{found[1]} {[found[2], *people.findall(found.string[: found.start()])][-1]}"

    plain = re.sub(_WORDS["aside"], "", re.sub(_WORDS["no_amount"], "", tidy(text), flags=re.IGNORECASE))
    sentences = re.split(_WORDS["sentence_end"], re.sub(_WORDS["pronoun"], named, plain))
    return [re.sub(_WORDS["remark"], "", sentence) for sentence in sentences]


def _parties(text: str, people: re.Pattern[str]) -> _Parties:
    parties: _Parties = {}
    for name in people.finditer(text):
        around = {"after": text[name.end() :], "before": text[: name.start()]}
        sides: tuple[_Side, ...] = ("payer", "payee")
        shown = (side for where in around for side in sides if has(_WORDS[f"{where}_{side}"], around[where]))
        parties[name[0]] = next(shown, parties.get(name[0], ""))
    return parties


def _payment(parties: _Parties, amount: float, *, in_order: bool = False) -> Payment | None:
    """One person's side settles the other's. With `in_order`, if neither is shown, the first pays the second."""
    if len(parties) != 2 or not amount:
        return None
    (first, one), (second, other) = parties.items()
    if one == other and (one or not in_order):
        return None
    return Payment(*((second, first) if one == "payee" or other == "payer" else (first, second)), abs(amount))


def _clauses(sentence: str) -> list[str]:
    """A clause ends at the first joint after its amount. Whatever follows the last belongs to it."""
    clauses = [""]
    for index, piece in enumerate(re.split(_WORDS["joint"], sentence)):
        clauses[-1] += piece
        if index % 2 and numbers(clauses[-1]):
            clauses.append("")
    return clauses if numbers(clauses[-1]) else [*clauses[:-2], "".join(clauses[-2:])]


def _in_sentence(sentence: str, lead: str, people: re.Pattern[str]) -> Iterator[Payment]:
    """A clause that names one person takes the other from an earlier clause, the lead, or the sentence's end."""
    if has(_WORDS["past"], sentence):
        return
    clauses, in_order = _clauses(sentence), has(_WORDS["pays"], f"{lead} {sentence}")
    closing = _parties(clauses[-1], people)
    known = _parties(lead, people) or dict(list(closing.items())[1:])
    for clause in clauses:
        parties, amounts = _parties(clause, people), numbers(clause)
        if len(amounts) != 1:
            continue
        if len(parties) != 1:
            payment = _payment(parties, amounts[0], in_order=in_order)
        elif clause.endswith(":"):
            payment, known = None, parties
        else:
            tries = (_payment({name: side} | parties, amounts[0]) for name, side in known.items())
            payment = None if has(_WORDS["other_sum"], clause) else next(filter(None, tries), None)
        if payment:
            yield payment
            if len(parties) == 2:
                known = {name: "payer" if name == payment.payer else "payee" for name in parties}


def _in_table(table: CellTable, lead: str, people: re.Pattern[str]) -> Iterator[Payment]:
    headings = table.rows[0]
    for row in table.rows:
        words = " ".join(_sentences(" ".join(cell for cell in row if number(cell) is None), people))
        amounts = {index: value for index, cell in enumerate(row) if (value := number(cell)) is not None}
        if has(_WORDS["past"], words):
            continue
        if spelt_out := list(_in_sentence(words, lead, people)):
            yield from spelt_out
        else:
            yield from filter(None, _in_row(_in_columns(headings, row, words, people), amounts, headings, lead, people))


def _in_columns(headings: Row, row: Row, words: str, people: re.Pattern[str]) -> _Parties:
    """The people of a row. Where its own words do not show the sides of two, their columns' headings may."""
    parties = _parties(words, people)
    if len(parties) == 2 and not any(parties.values()):
        first, second = (next((h for h, c in zip(headings, row, strict=True) if n in c), "") for n in parties)
        is_payee = has(_WORDS["payee_column"], first) and not has(_WORDS["payer_column"], first)
        if is_payee or (has(_WORDS["payer_column"], second) and not has(_WORDS["payee_column"], second)):
            parties[next(iter(parties))] = "payee"
    return parties


def _in_row(
    parties: _Parties, amounts: dict[int, float], headings: Row, lead: str, people: re.Pattern[str]
) -> Iterator[Payment | None]:
    """A row that names one person takes the other from its amount's heading ("Pays Zoe"), or from the lead."""
    sums = [index for index in amounts if not has(_WORDS["other_sum"], headings[index])]
    named = [index for index in sums if has(_WORDS["amount_column"], headings[index])]
    if len(parties) == 2 and amounts:
        yield _payment(parties, amounts[(named or sums or list(amounts))[-1]], in_order=True)
    elif across := [index for index in sums if people.search(headings[index])]:
        is_matrix = has(_WORDS["pays"], headings[0])
        for index in across:
            yield _payment(parties | _parties(headings[index], people), amounts[index], in_order=is_matrix)
    elif sums:
        yield _payment(_parties(lead, people) | parties, amounts[(named or sums)[-1]])
