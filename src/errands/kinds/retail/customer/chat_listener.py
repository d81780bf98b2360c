"""Understanding an assistant that has its own search, and so may name any product of the catalog, or one it lacks."""

import html
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing
from errands.catalog.money import money_text
from errands.catalog.query import Filter
from errands.catalog.references import Referent, find_product
from errands.core.data import load_data
from errands.kinds.retail.customer.listening import Expecting, Listener
from errands.kinds.retail.model.events import Understanding
from errands.kinds.retail.model.goals import Choose
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.shown import ShownSoFar
from errands.speech.amounts import amounts_in, find_amounts
from errands.speech.answers import YES
from errands.speech.passages import passages
from errands.speech.products import KnownProduct, find_mentions, name_words, named_variants, own_words

_CUES = load_data(__file__, "chat_listener.toml", dict[str, str])
_PICK, _CORRECTION, _ORDINAL, _YES = (
    re.compile(rf"\b(?:{_CUES[name]})\b", re.I | re.X) for name in ("pick", "correction", "ordinals", "yes")
)
_PRODUCT_PAGE = re.compile(rf"/(?:{_CUES['product_path']})/(?:[^/?\#]+/)*?([^/?\#]+)/?(?:[?\#]|$)", re.I | re.X)
_REFERENCE = re.compile(
    rf"""\[(?P<text>[^\[\]\n]{{0,300}})\]\((?P<target>[^\s()]+)[^()\n]{{0,200}}\)
    | <?(?P<url>(?:https?://|gid://|www\.|(?<![\w/])(?:[\w-]+(?:\.[\w-]+)+)?/products/)[^\s<>()\[\]|"*`]*[\w/=])>?
    | (?:\b(?P<label>{_CUES["code_label"]})\b[\s:\#*`]{{1,5}})?(?<![\w.-])(?P<code>\w+(?:(?:[-./]|::)\w+)*)""",
    re.I | re.X,
)
_PROPER_NAME = re.compile(r"[\s:,]*(?:is\s)?(?:(?:the|our)\s)?[*_\"]*([A-Z][\w'&-]*(?: [A-Z\d][\w'&.-]*)+)")
_CARD_PRICE = re.compile(r", price: (?:(\d{1,12}\.\d+)(?=,|$))?", re.M)
_CANDIDATES, _MOST_LINES = 25, 60
_SHORTEST_CODE = 5  # Without a label, a shorter one could be a size or a quantity.
_CONTEXT = 300  # A link belongs to a name so many characters before it.


class _Naming(NamedTuple):
    """A place in a message that names a product."""

    start: int
    products: Sequence[KnownProduct]  # Several if the name fits several, and none if the catalog lacks it.
    words: str = ""


class ChatListener(Listener):
    """It finds the products, and leaves the rest to another listener, which gets names in place of links and ids."""

    def __init__(self, task: RetailTask, catalog: Catalog, inner: Listener) -> None:
        super().__init__(task, task.currency)
        self._catalog, self._inner, self._choices = catalog, inner, task.goals_of(Choose)
        self._last: list[tuple[KnownProduct, list[str]]] = []  # What was last named, with the SKUs that fit.
        attributes = (values for subject in task.customer.subjects for values in subject.attributes.values())
        self._values = {word for values in attributes for value in values for word in name_words(value)}
        wanted = (subject for subject in task.customer.subjects if any(goal.id == subject.id for goal in self._choices))
        self._things = {name_words(name) for subject in wanted for name in subject.names}

    def understand(self, content: str, about: Sequence[str], expecting: Expecting, shown: ShownSoFar) -> Understanding:
        text, linked, dead_links = self._as_seen(content)
        namings = sorted(self._namings(text, linked), key=lambda each: each.start)
        ids = dict.fromkeys(product.id for each in namings for product in each.products)
        if ids:
            shown.add_pages([{"product_id": each, "description": self._catalog.description(each)} for each in ids])
        shown.add_help(page.text for page in self._task.layer.pages)
        understanding = self._inner.understand(text, about, expecting, shown)
        unlisted = [*self._unlisted(text, namings, dead_links)] if self._choices else []
        cue = _PICK.search(text)
        everything = sorted((*namings, *unlisted), key=lambda each: each.start)
        lead = next((each for each in everything if cue and each.start >= cue.start()), None)
        named = self._variants(text, namings, [found for _, found in linked], bool(expecting.asked_again))
        if lead and not lead.products and len(self._choices) == 1:
            named = []  # It only compares its pick with them.
        named.sort(key=lambda each: not (lead and each[0] in lead.products))
        named = named or ([] if unlisted else self._referred_to(text))
        self._last = named or self._last
        is_definite = bool(namings or _YES.search(text))
        return replace(
            understanding,
            answers={goal: value for goal, value in understanding.answers.items() if value != YES or is_definite},
            named=tuple((product.id, tuple(skus)) for product, skus in named),
            unlisted=tuple((self._goal_of(text, each, expecting), each.words) for each in unlisted),
            is_firm=bool(lead or _CORRECTION.search(text)),
        )

    # Links and ids

    def _as_seen(self, content: str) -> tuple[str, list[tuple[int, Referent]], list[_Naming]]:
        """The text without its markup, the products that its links and ids lead to, and those that lead to none."""
        source = _CARD_PRICE.sub(self._card_price, _without_html(content))
        amounts = {at for each in find_amounts(source, self._currency) for at in range(each.start, each.end)}
        text, linked, dead, done = "", list[tuple[int, Referent]](), list[_Naming](), 0
        for found in _REFERENCE.finditer(source):
            reference, label = found["target"] or found["url"] or found["code"], found["text"] or ""
            if found["code"] and (found.start("code") in amounts or not _is_code(reference, bool(found["label"]))):
                continue
            text, done = text + source[done : found.start()], found.end()
            if referent := find_product(self._catalog, reference):
                linked.append((len(text), referent))
                rest = source[done:].partition("\n")[0]
                around = f"{text[-_CONTEXT:]} {label} {re.split(r'[;.] |://', rest)[0]}"
                if not _is_named(referent.listing, around):
                    label = _name_of(referent) + (f" ({label})" if label else "")
            elif found["code"]:
                label = found[0]
                dead += [_Naming(len(text), (), reference)] * bool(
                    found["label"] and not self._catalog.known_as(reference)
                )
            elif page := _PRODUCT_PAGE.search(reference):
                slug = re.sub(r"[-_]+", " ", unquote(page[1])).title()
                dead.append(_Naming(len(text), (), label if _PROPER_NAME.match(label) else slug))
                label = label or f"({slug})"
            text += label
        return re.sub(r" ?\([\s,]*\)|(?:, )+(?=,|$)", "", text + source[done:], flags=re.M), linked, dead

    def _card_price(self, found: re.Match[str]) -> str:
        """As in a list of prices. A whole number stays bare, since it may count cents."""
        return f": {money_text(Decimal(found[1]), self._currency) if found[1] else ''}"

    # Titles

    def _namings(self, text: str, linked: Sequence[tuple[int, Referent]]) -> Iterator[_Naming]:
        sure = {found.listing.id: KnownProduct.of(found.listing) for _, found in linked}
        scopes = [Filter(), *(Filter(category=goal.category) for goal in self._choices)]
        sentences = passages(text)
        queries = ((each.text, scope) for each in sentences[:_MOST_LINES] for scope in scopes)
        near = {each.id: each for query in queries for each in self._catalog.matching(*query, _CANDIDATES)}
        products = [*({name: KnownProduct.of(each) for name, each in near.items()} | sure).values()]
        amounts, seen = amounts_in(text, self._currency), set[str]()
        for mention in find_mentions(text, products):
            words = text[mention.start : mention.end]
            fitting = [each for each in mention.candidates if each.id in sure]
            if not fitting and self._is_incidental(words, mention.candidates, [p.text for p in sentences if p.asks]):
                continue
            fitting = fitting or ([mention.product] if mention.product else [*mention.candidates])
            for preferred in (
                [each for each in fitting if each.id in seen],
                [each for each in fitting if any(variant.price in amounts for variant in each.variants)],
            ):
                fitting = preferred or fitting
            if fitting:
                seen.update(each.id for each in fitting)
                yield _Naming(mention.start, fitting, words)
        yield from (_Naming(at, [sure[found.listing.id]]) for at, found in linked if found.listing.id not in seen)

    def _is_incidental(self, words: str, fitting: Sequence[KnownProduct], questions: Sequence[str]) -> bool:
        """Whether a title's words rather mean the thing wanted, a color or a material, or are one of a question's."""
        said = name_words(words)
        if words.islower() and said in self._things:
            return True
        if any(said == name_words(each.title) for each in fitting):
            return False
        return self._values.issuperset(said) or (len(said) == 1 and any(words in each for each in questions))

    # Variants

    def _variants(
        self, text: str, namings: Sequence[_Naming], linked: Sequence[Referent], was_asked: bool
    ) -> list[tuple[KnownProduct, list[str]]]:
        """Each product with the SKUs that fit its link and what is said of it, up to the next product's name."""
        after: dict[str, str] = {}
        for each, following in zip(namings, [*namings[1:], None], strict=False):
            for product in each.products:
                after[product.id] = f"{after.get(product.id, '')} {text[each.start : following and following.start]}"
        products, named = {product.id: product for each in namings for product in each.products}, []
        for product in products.values():
            first = next(each.start for each in namings if product in each.products)
            line = text[text.rfind("\n", 0, first) + 1 : first]
            said = self._narrowed(product, after[product.id]) or self._narrowed(
                product, line if products.keys() - {product.id} else text
            )
            exact = [found.variant.sku for found in linked if found.variant and found.listing.id == product.id]
            # Where a link and the words disagree, the customer asks once.
            skus = [sku for sku in exact if sku in said] or (exact if was_asked and exact else [*exact, *said])
            named.append((product, list(dict.fromkeys(skus)) or [each.sku for each in product.variants]))
        return named

    def _narrowed(self, product: KnownProduct, text: str) -> list[str]:
        """The SKUs of the variants that a text singles out. Empty if it says nothing of which."""
        variants = named_variants(text, product, self._currency)
        return [each.sku for each in variants] if len(variants) < len(product.variants) else []

    def _referred_to(self, text: str) -> list[tuple[KnownProduct, list[str]]]:
        """What "the second one" or "the blue, in medium" means, after a message that named products."""
        said = " ".join(each.text for each in passages(text) if not each.asks)
        meant = self._last
        if is_picked := len(meant) > 1 and (ordinal := _ORDINAL.search(said)):
            meant = meant[(0, 1, 2, -1)[(ordinal.lastindex or 1) - 1] :][:1]
        if len({product.title for product, _ in meant}) != 1:
            return []
        narrowed = [(product, earlier, self._narrowed(product, said)) for product, earlier in meant]
        return [
            (product, [sku for sku in skus if sku in earlier] or skus or earlier)
            for product, earlier, skus in narrowed
            if skus or is_picked
        ]

    # Products that the catalog lacks

    def _unlisted(self, text: str, namings: Sequence[_Naming], dead: Sequence[_Naming]) -> Iterator[_Naming]:
        """Links and ids that lead to no product and stand by no known name, and unknown names that it recommends."""
        for each in dead:
            is_own_name = _PROPER_NAME.match(text, each.start) and text.startswith(each.words, each.start)
            start = text.rfind("\n", 0, each.start) + 1 if is_own_name else each.start - _CONTEXT
            start = each.start if is_own_name and _PICK.search(text, start, each.start) else start
            end = each.start + len(each.words if is_own_name else text[each.start :].partition("\n")[0])
            if not any(start <= known.start <= end for known in namings):
                yield each
        ordinary = self._values.union(*(name_words(goal.category) for goal in self._choices))
        for name in filter(None, (_PROPER_NAME.match(text, cue.end()) for cue in _PICK.finditer(text))):
            if not any(name.start(1) <= known.start < name.end(1) for known in namings):
                near = map(KnownProduct.of, self._catalog.matching(name[1], Filter(), _CANDIDATES))
                words = set(name_words(name[1])) - ordinary
                if words and not any(words <= own_words(each) for each in near):
                    yield _Naming(name.start(1), (), name[1].rstrip("."))

    def _goal_of(self, text: str, naming: _Naming, expecting: Expecting) -> str:
        line = text[text.rfind("\n", 0, naming.start) + 1 :].partition("\n")[0]
        goals = [goal.id for goal in self._choices]
        likely = (*self._named(line), expecting.asked_again, *(each for each in goals if each in expecting.unanswered))
        return next((each for each in likely if each in goals), goals[0])


def _without_html(content: str) -> str:
    """With each anchor as a Markdown link, and no pictures."""
    text = re.sub(r"(?is)<a\s[^<>]*?href=[\"']([^\"']+)[^<>]*>(.{0,300}?)</a>", r"[\2](\1)", content)
    text = re.sub(r"(?i)<br\s*/?>|</(?:p|li|div|tr|h\d)>", "\n", text)
    text = re.sub(r"</?[a-zA-Z]\w*(?:\s[^<>]*)?/?>|!\[[^\[\]]*\]\([^()]*\)", "", text)
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def _is_code(word: str, is_labelled: bool) -> bool:
    """Whether a word could be an id, a SKU or a handle."""
    is_unusual = bool(re.search(r"[\d_-]", word))
    return is_unusual and (is_labelled or len(word) >= _SHORTEST_CODE)


def _is_named(listing: Listing, text: str) -> bool:
    return any(mention.product for mention in find_mentions(text, [KnownProduct.of(listing)]))


def _name_of(referent: Referent) -> str:
    options = ", ".join(referent.variant.options.values()) if referent.variant else ""
    return referent.listing.title + (f" ({options})" if options else "")
