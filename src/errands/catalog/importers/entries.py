"""The rows that every format is read into, and how the rows of one product become a listing."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

import msgspec

from errands.catalog.importers.cells import shown, slug
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.facts import TAGS, Fact, implied_facts, tidy_facts
from errands.catalog.importers.spool import Stored, runs
from errands.catalog.model import Listing, Variant
from errands.catalog.terms import attribute_key, attribute_kind, words

_PUNCTUATION = " -\u2013\u2014,/|:(["
_DECIMAL_COMMA = re.compile("[0-9]+,[0-9]{1,2}")
_MAX_ID_CHARS = 60
_ID, _TITLE, _BRAND, _CATEGORY, _DESCRIPTION, _HIDDEN, _OFFER, _ALIASES = map(
    attrgetter, ("id", "title", "brand", "category", "description", "hidden", "offer", "aliases")
)


class VariantOffer(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What a record says of its variant. The price is as `ImportContext.admit_price` gave it."""

    sku: str
    options: dict[str, str]
    price: str
    available: bool
    hidden: bool = False  # This variant is unpublished.
    aliases: tuple[str, ...] = ()


class ProductRow(msgspec.Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """One record, in the same shape for every format. One with no offer only describes the product."""

    file: str
    place: str
    id: str
    title: str = ""
    brand: str = ""
    category: tuple[str, ...] = ()
    description: str = ""
    facts: dict[str, Fact] = {}
    hidden: bool = False  # Unpublished, and so is every variant of the product.
    offer: VariantOffer | None = None
    source_id: str | None = None
    aliases: tuple[str, ...] = ()
    is_child: bool = False  # It is a variant of the product in another row, which may be no variant itself.


def products(entries: Iterable[tuple[str, ProductRow]], context: ImportContext) -> Iterator[Stored]:
    """Entries, each with its product's key, as a format's reader gives them: noted, and ready to be stored."""

    def noted() -> Iterator[tuple[str, ProductRow]]:
        product: str | None = None  # The last one, whose own facts hold for the variants that follow it.
        facts: dict[str, Fact] = {}
        has_text = False  # Lists say nothing of whether a column is private.
        for key, entry in entries:
            if entry.category:
                context.note_category(entry.file, entry.category)
            if not entry.offer:
                product, facts, has_text = key, entry.facts, not {tuple}.issuperset(map(type, entry.facts.values()))
            elif entry.facts or has_text:
                stated = facts | entry.facts if key == product else entry.facts
                context.note_facts(stated, entry.offer.price, entry.file)
            yield key, entry

    return runs(noted())


def one_listing(entries: list[ProductRow], context: ImportContext) -> list[Listing]:
    """The listings of a key's entries, in most formats."""
    return [make_listing(entries, context)] if is_sold(entries) else []


def is_sold(entries: Iterable[ProductRow]) -> bool:
    """Whether a product has anything to sell."""
    return any(map(_OFFER, entries))


def make_listing(entries: Sequence[ProductRow], context: ImportContext) -> Listing:
    """The listing for one product's rows. What its own rows leave blank comes from what its variants agree on."""
    own = [entry for entry in entries if not entry.offer]
    sold = [entry for entry in entries if entry.offer]
    ranked = own + sold
    facts, apart = _split_facts([_facts(entry, context) if entry.facts else {} for entry in sold])
    offers = _with_options(sold, apart, context)
    for entry in reversed(own):
        if entry.facts:
            facts |= _facts(entry, context)
    title = _first(map(_TITLE, own)) or _shared_title(sold, offers)
    listing_id = _first(map(_ID, ranked)) or slug(title)[:_MAX_ID_CHARS].rstrip("-.") or "listing"
    if not title:
        context.tally.warn("the product has no title, so its id is used", f"{ranked[0].place} ({shown(listing_id)})")
    variants = _variants(sold, offers, context, hidden=any(map(_HIDDEN, entries)))
    category: tuple[str, ...] = next(filter(None, map(_CATEGORY, ranked)), ())
    description = _first(map(_DESCRIPTION, ranked))
    stated = _with_implied(facts, description, category, context)
    for key in _chosen_by_all(*{tuple(variant.options) for variant in variants}):
        stated.pop(key, None)
    aliases, variants = _split_aliases(variants)
    aliases.update(*map(_ALIASES, ranked))
    return Listing(
        id=listing_id,
        title=title or listing_id,
        brand=_first(map(_BRAND, ranked)),
        category_path=category or context.default_category(ranked[0].file),
        description=description,
        facts=dict(stated.values()),
        variants=with_unique_skus(listing_id, variants),
        source_id=ranked[0].source_id,
        aliases=tuple(sorted(aliases - {"", listing_id})),
    )


def _facts(entry: ProductRow, context: ImportContext) -> dict[str, Fact]:
    policy = context.policy
    return tidy_facts(policy.public(entry.facts), context.decimal(entry.file), policy.requested.fact)


@lru_cache(maxsize=1024)
def _chosen_by_all(*option_names: tuple[str, ...]) -> set[str]:
    """The attribute keys of the options that every variant has."""
    return set.intersection(*(set(map(attribute_key, names)) for names in option_names))


def _with_implied(
    facts: dict[str, Fact], description: str, category: tuple[str, ...], context: ImportContext
) -> dict[str, tuple[str, Fact]]:
    """By attribute key: the columns' facts, and then what only the tags, the category or the description say."""
    policy = context.policy
    found = {attribute_key(name): (name, fact) for name, fact in facts.items() if name != TAGS}
    for stated in implied_facts(facts.get(TAGS, ()), description, category):
        public = policy.public(policy.collect([stated], are_columns=False))
        for name, fact in tidy_facts(public, None, policy.requested.fact).items():
            found.setdefault(attribute_key(name), (name, fact))
    return found


def _split_aliases(variants: list[Variant]) -> tuple[set[str], list[Variant]]:
    """An alias that several variants have, such as their page's URL, is the listing's."""
    if not any(map(_ALIASES, variants)):
        return set(), variants
    uses = Counter(alias for variant in variants for alias in variant.aliases)
    common = {alias for alias, count in uses.items() if count > 1}
    if not common:
        return common, variants
    own = (tuple(alias for alias in variant.aliases if alias not in common) for variant in variants)
    return common, [msgspec.structs.replace(each, aliases=kept) for each, kept in zip(variants, own, strict=True)]


def _split_facts(each: Sequence[dict[str, Fact]]) -> tuple[dict[str, Fact], list[dict[str, Fact]]]:
    """The facts on which no two variants differ, and each variant's others."""
    if each.count(each[0]) == len(each):
        return each[0], [{}] * len(each)
    values: dict[str, set[Fact]] = {}
    for facts in each:
        for name, fact in facts.items():
            values.setdefault(name, set()).add(fact)
    shared = {name: next(iter(found)) for name, found in values.items() if len(found) == 1}
    return shared, [{name: facts[name] for name in sorted(facts) if name not in shared} for facts in each]


def _with_options(
    sold: Sequence[ProductRow], apart: Sequence[dict[str, Fact]], context: ImportContext
) -> list[VariantOffer]:
    """A fact that differs between variants is an option, if it is a usual one or is needed to tell them apart."""
    offers = [entry.offer for entry in sold if entry.offer]
    distinct = any(apart) and len({tuple(offer.options.items()) for offer in offers}) == len(offers)
    spell, result = context.option_names.spell, []
    for entry, offer, facts in zip(sold, offers, apart, strict=True):
        if not facts and context.option_names.are_usual(offer.options) and "," not in "".join(offer.options.values()):
            result.append(offer)
            continue
        options: dict[str, str] = {}
        for name, value in offer.options.items():
            is_decimal = "," in value and context.decimal(entry.file) == "comma" and _DECIMAL_COMMA.fullmatch(value)
            options[spell(name, options)] = value.replace(",", ".") if is_decimal else value
        stated = set(map(attribute_key, options)) if facts else ()
        for name, fact in facts.items():
            if attribute_key(name) not in stated and (not distinct or attribute_kind(attribute_key(name)) != "other"):
                options[spell(name, options)] = fact if isinstance(fact, str) else " / ".join(fact)
        result.append(msgspec.structs.replace(offer, options=options))
    return result


def _variants(
    sold: Sequence[ProductRow], offers: Sequence[VariantOffer], context: ImportContext, *, hidden: bool
) -> list[Variant]:
    variants: dict[object, Variant] = {}
    choices = set()
    for entry, offer in zip(sold, offers, strict=True):
        price, choice = context.amount(offer.price, entry.file), tuple(offer.options.items())
        if choice in choices and (offer.sku, choice, price) in variants:
            context.tally.skip("duplicate_variant")
            continue
        if choice in choices:
            context.tally.warn(
                "two variants have the same options; both were kept", f"{entry.place} ({shown(entry.id)})"
            )
        choices.add(choice)
        is_hidden = hidden or offer.hidden
        in_stock = offer.available and not is_hidden
        aliases = offer.aliases and tuple(sorted(set(offer.aliases) - {"", offer.sku}))
        variants[offer.sku, choice, price] = Variant(offer.sku, offer.options, price, in_stock, is_hidden, aliases)
    return list(variants.values())


def _shared_title(sold: Sequence[ProductRow], offers: Sequence[VariantOffer]) -> str:
    """What the variants' titles have in common: "Jeans" for "Jeans - Size 8 Tall" and "Jeans - Size 8 Short"."""
    titles = list(dict.fromkeys(entry.title for entry in sold if entry.title))
    if len(titles) < 2:
        return _first(titles)
    common = set.intersection(*(set(title.split()) for title in titles))
    kept = [word for word in titles[0].split() if word in common]
    option_words = set(words(" ".join(f"{name} {value}" for name, value in offers[0].options.items())))
    while kept and option_words.issuperset(words(kept[-1])):
        kept.pop()
    return " ".join(kept).strip(_PUNCTUATION) or titles[0]


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


_MAX_SLUG_CHARS = 60


def with_unique_skus(listing_id: str, variants: Sequence[Variant]) -> tuple[Variant, ...]:
    """Keep a SKU that is unique in the listing, and derive the rest from the options.

    No two of the variants may agree in SKU, options and price.
    """
    if len({variant.sku for variant in variants} - {""}) == len(variants):
        return tuple(variants)
    uses = Counter(variant.sku for variant in variants)
    own = {sku for sku, count in uses.items() if sku and count == 1}
    wanted = [variant.sku if variant.sku in own else _readable(listing_id, variant) for variant in variants]
    claims = Counter(wanted)
    return tuple(
        variant
        if variant.sku in own
        else msgspec.structs.replace(variant, sku=sku if claims[sku] == 1 else f"{sku}-{_fingerprint(variant)}")
        for variant, sku in zip(variants, wanted, strict=True)
    )


def _readable(listing_id: str, variant: Variant) -> str:
    options = slug(" ".join(variant.options.values()))[:_MAX_SLUG_CHARS].rstrip("-.")
    return "-".join(filter(None, (variant.sku, options))) or listing_id


def _fingerprint(variant: Variant) -> str:
    """Tells apart variants whose readable SKUs agree, such as sizes "S" and "S+"."""
    return hashlib.sha256(msgspec.json.encode((variant.sku, variant.options, variant.price))).hexdigest()[:8]
