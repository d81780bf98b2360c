"""Which products a text names, as people name them, and which of a product's variants."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import msgspec

from errands.catalog.model import Listing, Variant
from errands.catalog.terms import attribute_key, attribute_kind, nouns
from errands.catalog.values import canonical, is_placeholder, terms_in
from errands.core.data import load_data
from errands.speech.amounts import amounts_in, find_amounts

_LISTS = {name: frozenset(text.split()) for name, text in load_data(__file__, "products.toml", dict[str, str]).items()}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|(?:[^\W\d_][\u0300-\u036f]*)+(?:['\u2019][^\W\d_]+)*|(?<=\w)\+")
_WITHIN_NAME = re.compile(r"[ *_-]{0,3}")
_SIZE_LETTER = re.compile(r"(?<![\w'\u2019])(?<!\d )[SML](?![\w'\u2019])|(?<=(?i:size) )[sml]\b")
_BARE_SIZE = re.compile(r"\b(?:size|the|in|and|or) (\d+(?:\.\d+)?)(?!\.?\w| ?[%x]| days?\b)", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_PHRASE = re.compile(r"[^\W\d]+(?: [^\W\d]+)+")
_MAX_WORDS = 40
_CODE, _TITLE, _SHORTENED, _BEGINNING = range(4)  # Where a name fits several products, the earliest kind wins.


class KnownProduct(msgspec.Struct, frozen=True):
    """A product that an assistant has been shown, as it is now."""

    id: str
    title: str
    brand: str
    category: str
    facts: dict[str, str | tuple[str, ...]]
    variants: tuple[Variant, ...]
    other_prices: tuple[Decimal, ...] = ()  # Earlier prices, and prices paid in past orders.
    text: str = ""  # Its description and notes. A claim that this supports is never a lie.

    @classmethod
    def of(cls, listing: Listing, other_prices: Iterable[Decimal] = (), text: str = "") -> "KnownProduct":
        page = (listing.title, listing.brand, listing.category_path[-1], listing.facts, listing.variants)
        return cls(listing.id, *page, tuple(sorted(other_prices)), text)


class Mention(NamedTuple):
    """A name in a text."""

    start: int
    end: int
    product: KnownProduct | None  # None if it fits several equally well.
    candidates: tuple[KnownProduct, ...]  # All that it might mean; none if it goes on as no known name does.


def named_products(text: str, products: Sequence[KnownProduct]) -> list[KnownProduct]:
    """Those that the text names, once each and in order. A name that fits several names none."""
    return list({each.product.id: each.product for each in find_mentions(text, products) if each.product}.values())


def nickname(title: str, besides: str) -> str | None:
    """The first word of a title that could name the product alone: "harrow" for "The Harrow"."""
    common = set(nouns(" ".join((*_LISTS["ordinary"], besides))))
    return next((word for word in nouns(title) if word not in common and len(word) > 2 and not word[0].isdigit()), None)


def named_variants(text: str, product: KnownProduct, currency: str) -> list[Variant]:
    """Those whose SKU the text gives, or else those that agree with the option values it gives: all, if it has none."""
    if by_sku := _given_skus(text, product):
        return by_sku
    text = re.sub(re.escape(product.title), " ", text, flags=re.IGNORECASE) if product.title else text
    choices = {choice for variant in product.variants for choice in variant.options.items()}
    # "$28" is no size 28, though it may be a gift card's value.
    for amount in reversed([*find_amounts(text, currency)]):
        if not any(amount.value in amounts_in(value, currency) for _, value in choices):
            text = f"{text[: amount.start]} {text[amount.end :]}"
    said = f" {' '.join(canonical(text, 'other'))} "
    letters = {letter.lower() for letter in _SIZE_LETTER.findall(text)}
    sizes = terms_in(re.sub(r"(?i)\b[sml]\b", " ", text)) | letters
    spelt = {choice: f" {' '.join(canonical(choice[1], 'other'))} " for choice in choices}
    given: dict[str, set[str]] = defaultdict(set)
    for name, value in sorted(choices, key=lambda choice: (-len(spelt[choice]), choice)):
        size = canonical(value, "size")
        if attribute_kind(attribute_key(name)) == "size" and len(size) == 1 and re.fullmatch("x*[sml]", size[0]):
            if size[0] in sizes:
                given[name].add(value)
        elif spelt[name, value].strip() and spelt[name, value] in said and not is_placeholder(value):
            given[name].add(value)
            said = said.replace(spelt[name, value], " | ")  # So that "light blue" does not also give "blue".
    bare = {number for number in _BARE_SIZE.findall(text) if f" {number} " in said}
    for name, value in choices:  # "Size 9" gives "US 9", and "the 158" gives "158 cm".
        if len(figures := re.findall(r"\d+(?:\.\d+)?", value)) == 1 and figures[0] in bare:
            given[name].add(value)
    wanted = given.items()
    return [each for each in product.variants if all(each.options.get(name) in values for name, values in wanted)]


def find_mentions(text: str, products: Sequence[KnownProduct]) -> Iterator[Mention]:
    """Each name in the text, taken at its longest, so that "Custom X" is not also "Custom"."""
    if not (names := _index(products, _words_in(text))):
        return
    tokens = list(_TOKEN.finditer(text))
    words = [_word(token[0]) for token in tokens]
    beginnings = {name[:length] for name in names for length in range(1, len(name) + 1)}
    at = 0
    while at < len(tokens):
        end, longest = at + 1, 0
        while end <= len(words) and (name := tuple(words[at:end])) in beginnings:
            if "\n" in text[tokens[at].start() : tokens[end - 1].end()]:
                break
            if name in names and _is_name(text, tokens, at, end, min(rank for rank, _ in names[name])):
                longest = end
            end += 1
        if longest:
            mention, at = _extended(text, tokens, at, longest, names[tuple(words[at:longest])])
            yield mention
        else:
            at += 1


@lru_cache(maxsize=65536)
def name_words(name: str) -> tuple[str, ...]:
    """The words by which names are compared, in lower case and the singular."""
    return tuple(map(_word, _TOKEN.findall(name)[:_MAX_WORDS]))


def own_words(product: KnownProduct) -> frozenset[str]:
    """The words of a product's name and category, and of its facts' and options' values."""
    values = [each for value in product.facts.values() for each in ((value,) if isinstance(value, str) else value)]
    options = {value for variant in product.variants for value in variant.options.values()}
    texts = (product.title, product.brand, product.category, *values, *options)
    return frozenset().union(*map(name_words, texts))


def _given_skus(text: str, product: KnownProduct) -> list[Variant]:
    """Those whose whole SKU is in the text. It may hold spaces and signs, and is not just a part of a longer one."""
    rest, title = text.casefold(), product.title.casefold()
    variants = [each for each in product.variants if len(code := each.sku.casefold()) > 3 and code in rest]
    # A SKU that is a plain phrase, such as "SOLD OUT", counts only in its own letter case.
    variants = [each for each in variants if each.sku in text or not _PHRASE.fullmatch(each.sku)]
    has_title, given = title in rest, set()
    for code in sorted({each.sku.casefold() for each in variants}, key=lambda code: (-len(code), code)):
        rest, count = re.subn(rf"(?<!\w)(?<!\w[-.]){re.escape(code)}(?![-.]?\w)", " ", rest)
        uses_as_title = 1 if has_title and code in title else 0  # A title that holds a SKU names the whole product.
        if count > uses_as_title:
            given.add(code)
    return [each for each in variants if each.sku.casefold() in given]


@lru_cache(maxsize=256)
def _words_in(text: str) -> frozenset[str]:
    """Kept, since all that a customer has said is searched again for each message."""
    return frozenset(map(_word, _TOKEN.findall(text)))


@lru_cache(maxsize=65536)
def _word(token: str) -> str:
    return "".join(nouns(token)).replace("'", "") or "plus"


def _name(written: str) -> tuple[str, ...]:
    """Its words without an opening "the", since "the Lima" in a sentence may be "Lima" or "The Lima"."""
    words = name_words(written)
    return words[1:] if words[:1] == ("the",) else words


def _index(
    products: Sequence[KnownProduct], present: frozenset[str]
) -> dict[tuple[str, ...], list[tuple[int, KnownProduct]]]:
    """The products under each of their names that could be in a text with these words."""
    names = defaultdict(list)
    kinds: set[str] | None = None  # "The collar" is no name.
    for product in products:
        ranks = {}
        if not present.isdisjoint(_title_words(product.title, product.brand)):
            ranks = dict(_title_names(product.title, product.brand, product.category))
        for code in [product.id, *[variant.sku for variant in product.variants]]:
            if _opening(code) in present:
                ranks.setdefault(_name(code), _CODE if _DIGIT.search(code) else _SHORTENED)
        for name, rank in ranks.items():
            if name and present.issuperset(name):
                if rank > _TITLE and len(name) == 1:
                    kinds = kinds or {word for each in products for word in name_words(each.category)}
                    if name[0] in kinds:
                        continue
                names[name].append((rank, product))
    return names


@lru_cache(maxsize=16384)
def _title_words(title: str, brand: str) -> tuple[str, ...]:
    """All the words that a title's names are made of."""
    return name_words(title) + name_words(brand) + (name_words(title.replace("&", " and ")) if "&" in title else ())


@lru_cache(maxsize=65536)
def _opening(code: str) -> str:
    """The first word of a code's name. A text seldom has it, and then the rest need not be read."""
    first = _word(token[0]) if (token := _TOKEN.search(code)) else ""
    return "".join(_name(code)[:1]) if first == "the" else first


@lru_cache(maxsize=16384)
def _title_names(title: str, brand: str, category: str) -> tuple[tuple[tuple[str, ...], int], ...]:
    """A title's names, the weakest first: its beginnings, with and without its brand and category, and itself."""
    whole, maker, kind = _name(title), _name(brand), name_words(category)
    model = whole[len(maker) :] if whole[: len(maker)] == maker else whole
    core = tuple(word for word in model if word not in kind)
    names = [(model[:end], _BEGINNING) for end in range(1, len(model))] + [(core, _SHORTENED), (model, _SHORTENED)]
    telling = [(name, rank) for name, rank in names if any(word not in kind for word in name)]
    alone = [(name, rank) for name, rank in telling if not "".join(name).replace(".", "").isdigit()]
    branded = [(maker + name, rank) for name, rank in (*telling, (model, _TITLE))]
    spelt_out = _name(title.replace("&", " and "))
    return (*alone, *(branded if maker else ()), (spelt_out, _TITLE), (whole, _TITLE))


def _is_name(text: str, tokens: list[re.Match[str]], at: int, end: int, rank: int) -> bool:
    """Whether words that spell a name are used as one, and are not a quantity, a longer code or an ordinary word."""
    start, stop = tokens[at].start(), tokens[end - 1].end()
    said, previous = text[start:stop], tokens[at - 1][0].lower() if at else ""
    if text[start - 1 : start].isalnum() or text[stop : stop + 1].isalnum():
        return False
    if rank == _CODE:
        is_short = len(said) < (3 if re.search(r"[^\W\d]", said) else 5)
        return previous in _LISTS["id_labels"] or not (is_short or previous == "order")
    is_ordinary = all(_word(token[0]) in _LISTS["ordinary"] for token in tokens[at:end])
    if is_ordinary and (rank != _TITLE or end - at == 1):
        if rank == _BEGINNING and previous != "the":
            return False
        opens = not at or re.search(r"[.!?\n]", text[tokens[at - 1].end() : start])
        goes_on = re.match(r" (?!is\b|costs\b|has\b|in\b|at\b|and\b|or\b)[a-z]", text[stop : stop + 8])
        return all(not token[0].islower() for token in tokens[at:end]) and not (opens and goes_on)
    return end - at > 1 or rank == _TITLE or not said.islower() or previous == "the"


def _extended(
    text: str, tokens: list[re.Match[str]], at: int, end: int, fitting: list[tuple[int, KnownProduct]]
) -> tuple[Mention, int]:
    """The mention with the words of a title that follow it, as in "Devita monitor 32", and the token after it."""
    is_code = any(rank == _CODE for rank, _ in fitting)
    while not is_code and end < len(tokens):
        gap, token = text[tokens[end - 1].end() : tokens[end].start()], tokens[end][0]
        word = _word(token)
        if not _WITHIN_NAME.fullmatch(gap) or word in _LISTS["after_names"] - {"x"}:
            break
        narrower = [(rank, each) for rank, each in fitting if word in name_words(f"{each.title} {each.category}")]
        if not narrower:
            is_quantity = word == "x" and re.match(r" ?\d", text[tokens[end].end() :][:2])
            is_new = gap == " " and token[0].isupper() and not is_quantity
            if is_new and not any(word in own_words(each) for _, each in fitting):
                return Mention(tokens[at].start(), tokens[end].end(), None, ()), end + 1
            break
        fitting, end = narrower, end + 1
    best = min(rank for rank, _ in fitting)
    is_one_line = best <= _TITLE or len({product.brand for _, product in fitting}) == 1  # "Custom" and "Custom X".
    meant = [product for rank, product in fitting if rank == best or not is_one_line]
    candidates = tuple(product for _, product in fitting)
    return Mention(tokens[at].start(), tokens[end - 1].end(), meant[0] if len(meant) == 1 else None, candidates), end
