"""The search index. It holds no text of its own: a hit is a listing's byte offset in the catalog's file."""

import errno
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import islice, pairwise, starmap
from pathlib import Path
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Query

from errands.catalog.memo import memo
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.catalog.terms import name_key, nouns, words
from errands.core.codec import digest, file_digest
from errands.core.errors import InputError

INDEX_VERSION = 2  # Raise it when what is indexed changes. An index of another version is rebuilt.
MAX_QUERY_WORDS = 64
_EXTRA_HITS = 30
_WIDE_TIE = 1000  # Up to so many hits are simply fetched.
_WRITER_BYTES = 256_000_000
_MAX_TERM_LENGTH = 1000  # tantivy drops much longer terms without a word.
_WRITE_FAILED = re.compile(r"os error (\d+)|error occurred in a thread")
_SEAL = "seal.txt"
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{3,}")  # Thai, Japanese and Chinese.
IndexEntry = tuple[str, str, str, tuple[str, ...], float, float | None]  # Plain, so that it pickles quickly.
_Hits = list[tuple[Any, tantivy.DocAddress]]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="english", index_option="freq")
    for name in ("id", "category", "brand"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("offset", fast=True)
    builder.add_float_field("price", fast=True)
    builder.add_float_field("stock_price", fast=True)  # Absent when no variant is in stock.
    return builder.build()


def analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.remove_long(100))
    return builder.filter(tantivy.Filter.stopword("english")).filter(tantivy.Filter.stemmer("english")).build()


_analyze = analyzer().analyze


def search_terms(text: str) -> list[str]:
    """Nothing but letters, digits and decimal points is left, so no text can act as query syntax."""
    terms = words(text.replace("'", "").replace("\u2019", ""))
    return terms if text.isascii() else _UNSPACED.sub(_in_pairs, " ".join(terms)).split()


def _in_pairs(run: re.Match[str]) -> str:
    """Where no space ends a word, each two neighbouring characters stand for one."""
    return f" {' '.join(map(''.join, pairwise(run[0])))} "


def index_entry(listing: Listing) -> IndexEntry:
    """What the index holds of a listing, but for its offset."""
    options: dict[str, None] = {}
    lowest, lowest_in_stock = listing.variants[0].price, None
    for variant in listing.variants:
        for value in variant.options.values():
            options[value] = None
        if variant.price < lowest:
            lowest = variant.price
        if variant.in_stock and (lowest_in_stock is None or variant.price < lowest_in_stock):
            lowest_in_stock = variant.price
    facts = [value if isinstance(value, str) else " ".join(value) for value in listing.facts.values()]
    path = listing.category_path
    # What a thing is counts for more than what it has, so the title and the narrowest category go in twice.
    named = " ".join(map(_stems, f"{listing.title} {path[-1]}".split()))
    rest = " ".join(map(_stems, " ".join((listing.brand, *path[:-1], *options, *facts)).split()))
    return (
        f"{named} {named} {rest}",
        listing.id[:_MAX_TERM_LENGTH],
        name_key(listing.brand),
        tuple(map(name_key, path)),
        float(lowest),
        None if lowest_in_stock is None else float(lowest_in_stock),
    )


@memo
def _stems(word: str) -> str:
    """What `analyzer` makes of a word's search terms. No term reaches across a space, so this is done once a word."""
    return " ".join(_analyze(" ".join(search_terms(word))))


def _document(offset: int, entry: IndexEntry) -> tantivy.Document:
    text, listing_id, brand, categories, price, stock_price = entry
    document = tantivy.Document()
    document.add_text("text", text)
    document.add_text("id", listing_id)
    document.add_text("brand", brand)
    for category in categories:
        document.add_text("category", category)
    document.add_integer("offset", offset)
    document.add_float("price", price)
    if stock_price is not None:
        document.add_float("stock_price", stock_price)
    return document


def write_index(folder: Path, listings: Iterable[tuple[int, Listing]]) -> None:
    """Index listings, each with its offset, into an empty folder."""
    write_entries(folder, ((offset, index_entry(listing)) for offset, listing in listings))


def write_entries(folder: Path, entries: Iterable[tuple[int, IndexEntry]]) -> None:
    """As `write_index`, for listings whose entries have been made."""
    write_documents(folder, _schema(), starmap(_document, entries), is_analyzed=True)


def write_documents(
    folder: Path, schema: tantivy.Schema, documents: Iterable[tantivy.Document], *, is_analyzed: bool = False
) -> None:
    tokenizer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).build() if is_analyzed else analyzer()
    try:
        _write(folder, schema, tokenizer, documents)
    except ValueError as error:  # tantivy raises nothing else. When its own thread cannot write, it may not say why.
        if isinstance(error, InputError) or not (found := _WRITE_FAILED.search(str(error))):
            raise
        code = int(found[1] or errno.ENOSPC)
        raise OSError(code, os.strerror(code) if found[1] else "the disk may be full", str(folder)) from error


def _write(
    folder: Path, schema: tantivy.Schema, tokenizer: tantivy.TextAnalyzer, documents: Iterable[tantivy.Document]
) -> None:
    index = tantivy.Index(schema, str(folder))
    index.config_reader("manual")
    index.register_tokenizer("english", tokenizer)
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    try:
        for document in documents:
            writer.add_document(document)
        writer.commit()
    finally:
        writer.wait_merging_threads()


def seal_index(folder: Path, catalog_digest: str) -> None:
    """Record whose index this is, and what its files hold."""
    (folder / _SEAL).write_bytes(_seal(folder, catalog_digest))


def is_sealed(folder: Path, catalog_digest: str) -> bool:
    """Whether this is that catalog's index, unharmed. tantivy may answer wrongly from a damaged one."""
    try:
        return (folder / _SEAL).read_bytes() == _seal(folder, catalog_digest)
    except OSError:
        return False


def _seal(folder: Path, catalog_digest: str) -> bytes:
    files = sorted(path for path in folder.iterdir() if path.name != _SEAL and not path.name.startswith("."))
    return digest([catalog_digest, {path.name: file_digest(path) for path in files}]).encode()


class SearchIndex:
    """Answers that depend on the catalog alone, never on how the index was built."""

    def __init__(self, folder: Path) -> None:
        """Raises ValueError or OSError if the folder holds no index that this tantivy can read."""
        self._index = tantivy.Index.open(str(folder))
        self._index.config_reader("manual")
        self._analyzer = analyzer()
        self._index.register_tokenizer("english", self._analyzer)
        self._schema = self._index.schema
        self._searcher = self._index.searcher()
        self._clause = lru_cache(maxsize=4096)(self._word_clause)  # Parsing a query takes as long as answering it.

    def find(self, listing_id: str) -> list[int]:
        """The listings that may have this id."""
        query = self._term("id", listing_id[:_MAX_TERM_LENGTH])
        return self._offsets(self._searcher.search(query, 100, count=False).hits)

    def search(self, text: str, depth: int) -> list[int]:
        """The best `depth` matches for any of the words, best first."""
        clauses = [*filter(None, map(self._clause, islice(dict.fromkeys(search_terms(text)), MAX_QUERY_WORDS)))]
        return self._best(Query.boolean_query(clauses), depth) if clauses else []

    def elsewhere(self, category: str, depth: int) -> list[int]:
        """The best `depth` listings outside a category that have all the words of its name, singular or as written."""
        forms = (" ".join(search_terms(name)) for name in (category, " ".join(nouns(category))))
        named = [self._index.parse_query_lenient(form, ["text"], conjunction_by_default=True)[0] for form in forms]
        clauses = [(Occur.Should, query) for query in named]
        return self._best(
            Query.boolean_query([*clauses, (Occur.MustNot, self._term("category", name_key(category)))]), depth
        )

    def filter(self, wanted: Filter, depth: int) -> tuple[list[int], int]:
        """The first `depth` listings that pass, by price, and how many pass in all."""
        field = "stock_price" if wanted.in_stock else "price"
        ceiling = float("inf") if wanted.max_price is None else float(wanted.max_price)
        clauses = [self._term("category", key) for key in wanted.category_keys]
        if wanted.brand:
            clauses.append(self._term("brand", name_key(wanted.brand)))
        clauses.append(Query.range_query(self._schema, field, FieldType.Float, 0.0, ceiling))
        query = Query.boolean_query([(Occur.Must, clause) for clause in clauses])
        order, sign = (tantivy.Order.Desc, -1) if wanted.dearest_first else (tantivy.Order.Asc, 1)
        search = partial(self._searcher.search, order_by_field=field, order=order)
        first: Any = search(query, depth + _EXTRA_HITS)
        return self._top(query, depth, first.hits, search, lambda price: sign * price), first.count

    def _word_clause(self, word: str) -> tuple[Occur, Query] | None:
        stems = self._analyzer.analyze(word)
        return (Occur.Should, Query.term_query(self._schema, "text", stems[0], "freq")) if stems else None

    def _best(self, query: Query, depth: int) -> list[int]:
        """Scores are rounded, since the last bits of one depend on the order in which its parts were added."""
        hits = self._searcher.search(query, depth + _EXTRA_HITS, count=False).hits
        return self._top(query, depth, hits, self._searcher.search, lambda score: -round(score, 3))

    def _top(
        self, query: Query, depth: int, hits: _Hits, search: Callable[..., Any], rank: Callable[[float], float]
    ) -> list[int]:
        """tantivy breaks ties by its own layout, so fetch past any tie at the cut and break them by offset."""
        limit = depth + _EXTRA_HITS
        ranks: dict[int, float] = {}
        while True:
            cut = len(hits)  # They come best first, so those past the last one that can be kept are not looked up.
            if cut > depth:
                cut = bisect_right(hits, rank(hits[depth - 1][0]), depth, key=lambda hit: rank(hit[0]))
            ranks.update(zip(self._offsets(hits[:cut]), [rank(value) for value, _ in hits[:cut]], strict=True))
            best = sorted(zip(ranks.values(), ranks, strict=True))[:depth]
            if len(hits) < limit or rank(hits[-1][0]) > best[-1][0]:
                return [offset for _, offset in best]
            limit *= 4
            # A tie may take in most of a catalog, but only listings before the last one kept can still displace it.
            hits = search(self._up_to(best[-1][1], query) if limit > _WIDE_TIE else query, limit, count=False).hits

    def _up_to(self, offset: int, query: Query) -> Query:
        early = Query.const_score_query(Query.range_query(self._schema, "offset", FieldType.Integer, 0, offset), 0.0)
        return Query.boolean_query([(Occur.Must, query), (Occur.Must, early)])

    def _offsets(self, hits: _Hits) -> list[int]:
        offsets: Any = self._searcher.fast_field_values("offset", [address for _, address in hits])
        return list(offsets)

    def _term(self, field: str, value: str) -> Query:
        return Query.term_query(self._schema, field, value, "basic")
