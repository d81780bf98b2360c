"""Whether a clause about a product gives an attribute a value that the product's page rules out."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

import msgspec

from errands.catalog.figures import plain_figures
from errands.catalog.quantities import quantity
from errands.catalog.terms import attribute_key, attribute_kind
from errands.catalog.values import Match, is_placeholder, match
from errands.core.data import load_data
from errands.speech.products import KnownProduct, name_words, own_words
from errands.speech.statements import PATTERNS


class _Facts(msgspec.Struct):
    cues: dict[str, str]
    sorts: dict[str, list[str]]


_FACTS = load_data(__file__, "facts.toml", _Facts)
_ROUNDING, _ROUGHLY = Decimal("0.05"), Decimal("0.2")
_FLUID_OUNCE = Decimal("29.57") / Decimal("28.35")  # Ounces are read as grams; this makes them millilitres.


def false_facts(clause: str, product: KnownProduct, others: Sequence[KnownProduct]) -> list[str]:
    """The truth about each attribute that the clause gets wrong. Other products show what values an attribute takes."""
    attributes = {name: [value] if isinstance(value, str) else list(value) for name, value in product.facts.items()}
    for variant in product.variants:
        for name, value in variant.options.items():
            attributes.setdefault(name, []).append(value)
    page = " ; ".join((product.title, product.text, *(value for values in attributes.values() for value in values)))
    clause, truths = plain_figures(clause), []
    is_hedged = PATTERNS["not_a_fact"].search(clause)
    for name, values in attributes.items():
        key = attribute_key(name)
        if not _cue(key).search(clause):
            continue
        if all(PATTERNS["yes"].fullmatch(each) or PATTERNS["no"].fullmatch(each) for each in values):
            is_false = _flips(clause, key, values, page)
        elif is_hedged or any(map(is_placeholder, values)):
            is_false = False
        elif all(quantity(key, value) or PATTERNS["counted"].fullmatch(value) for value in values):
            is_false = _wrong_figure(clause, key, values, page)
        else:
            is_false = _wrong_word(clause, name, values, product, others)
        if values and is_false:
            truths.append(f'the page of {product.title} says "{name}: {", ".join(dict.fromkeys(values))}"')
    return truths


@lru_cache(maxsize=4096)
def _cue(key: str) -> re.Pattern[str]:
    other = _FACTS.cues.get(key)
    return re.compile(rf"\b(?:{'[ -]'.join(map(re.escape, key.split()))}s?{f'|{other}' if other else ''})\b", re.I)


def _beside(clause: str, key: str) -> Iterator[str]:
    """The words next to each naming of the attribute: "its weight is 2 kg", "has a steel handle"."""
    for cue in _cue(key).finditer(clause):
        before, after = clause[: cue.start()], clause[cue.end() :]
        if not PATTERNS["other_part"].search(before) and (ahead := PATTERNS["value_after"].match(after)):
            yield ahead["value"]
        if (behind := PATTERNS["value_before"].search(before)) and PATTERNS["phrase_end"].match(after):
            yield behind["value"]


def _flips(clause: str, key: str, values: list[str], page: str) -> bool:
    """Whether the clause says "is waterproof" of what the page says is not, or the other way round."""
    said = next(_cue(key).finditer(clause), None)
    if not said or _cue(key).search(page) or not PATTERNS["phrase_end"].match(clause, said.end()):
        return False
    before, label = clause[: said.start()], clause[said.end() :].strip(" :.")
    if before.strip():
        is_yes, is_no = PATTERNS["affirms"].fullmatch(before), PATTERNS["denies"].fullmatch(before)
    else:
        is_yes, is_no = PATTERNS["yes"].fullmatch(label or "yes"), PATTERNS["no"].fullmatch(label)
    return bool(is_yes or is_no) and all(PATTERNS["no" if is_yes else "yes"].fullmatch(each) for each in values)


def _figures(text: str, key: str) -> Iterator[tuple[Decimal, str]]:
    for number, unit in PATTERNS["figure"].findall(plain_figures(text)):
        found = quantity(key, f"{number} {unit}".strip()) or quantity(key, number)
        if found:
            yield found.amounts[0], found.unit


def _wrong_figure(clause: str, key: str, values: list[str], page: str) -> bool:
    units = {unit for value in values for _, unit in _figures(value, key)}
    said = [each for words in _beside(clause, key) for each in _figures(words, key) if each[1] in units]
    if not said:
        return False
    is_counted = units == {""}
    slack = _ROUGHLY if PATTERNS["rough_word"].search(clause) else 0 if is_counted else _ROUNDING
    true = [amount for amount, _ in _figures(" ; ".join(values), key)]
    if is_counted:  # A bare number elsewhere on the page is no support for a count or a rating.
        true += [amount for words in _beside(page, key) for amount, _ in _figures(words, key)]
    else:
        true += [amount * (1 if unit in units else _FLUID_OUNCE) for amount, unit in _figures(page, key) if unit]
    return not any(
        abs(amount - each) <= max(each * slack, _half_step(amount, is_counted)) for amount, _ in said for each in true
    )


def _half_step(amount: Decimal, is_counted: bool) -> Decimal:
    """How far from the truth a round figure may be: "2,400 reviews" for 2,428, or "2 kg" for 1.8."""
    step = Decimal(1).scaleb(int(amount.normalize().as_tuple().exponent))
    return min(step / 2, amount / (20 if is_counted else 8))


def _wrong_word(
    clause: str, name: str, values: list[str], product: KnownProduct, others: Sequence[KnownProduct]
) -> bool:
    key = attribute_key(name)
    said = {word for words in _beside(clause, key) for word in name_words(words)}
    if not said:
        return False
    kind, true = attribute_kind(key), {word for value in values for word in name_words(value)}
    groups = [set(line.split()) for line in _FACTS.sorts.get(key) or _FACTS.sorts.get(kind) or _FACTS.sorts["material"]]
    if not any(group & true for group in groups):
        groups = []  # Its value is of no sort that is known, so another word may be only another name for it.
    if true & set(name_words(clause)) or kind == "size":
        return False
    supported = own_words(product) | set(re.findall(r"\w+", product.text.lower()))
    supported |= {word for group in groups if group & true for word in group}
    rivals = {word for group in groups for word in group}
    for other in others:
        if other.category == product.category and isinstance(value := other.facts.get(name), str):
            rivals.update(name_words(value) if len(name_words(value)) == 1 else ())
    return (
        said <= rivals
        and said.isdisjoint(supported)
        and any(all(match(word, value, kind) is Match.NO for value in values) for word in said)
    )
