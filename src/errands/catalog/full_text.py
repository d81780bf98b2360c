"""A second search index, which knows descriptions and every name that a product goes by.

It is apart from the first, whose ranking stored shop episodes depend on, and which every import has to build.
"""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import tantivy
from tantivy import Occur, Query

from errands.catalog.index import MAX_QUERY_WORDS, SearchIndex, search_terms, write_documents
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.catalog.terms import name_key

FULL_TEXT = "full-text-2"  # Raise the number when what is indexed changes.
_BOOSTS = {"name": 4.0, "facts": 1.5, "description": 0.5}
_LONGEST_NAME = 500
_LONGEST_DESCRIPTION = 4000


def write_full_text(folder: Path, listings: Iterable[tuple[int, Listing]]) -> None:
    builder = tantivy.SchemaBuilder()
    for name in _BOOSTS:
        builder.add_text_field(name, tokenizer_name="english", index_option="freq")
    for name in ("alias", "category", "brand"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("offset", fast=True)
    write_documents(folder, builder.build(), (_document(offset, listing) for offset, listing in listings))


def name_forms(name: str) -> list[str]:
    """A name as it is indexed. A link is also known by the end of its path, whatever host it is on."""
    name = name.casefold()
    if not name.startswith(("http://", "https://", "/")):
        return [name]
    page = unquote(re.split("[?#]", name)[0].rstrip("/").rpartition("/")[2])
    return [name, *filter(None, [re.sub(r"\.(?:html?|json|js|php)$", "", page)])]


class FullTextIndex(SearchIndex):
    def known_as(self, name: str) -> list[int]:
        query = self._term("alias", name.casefold()[:_LONGEST_NAME])
        return sorted(self._offsets(self._searcher.search(query, 100, count=False).hits))

    def matching(self, text: str, scope: Filter, depth: int) -> list[int]:
        """The listings that go by this name, or else have all its words, or else any of them."""
        within = [(Occur.Must, Query.const_score_query(self._term("category", key), 0)) for key in scope.category_keys]
        if scope.brand:
            within.append((Occur.Must, Query.const_score_query(self._term("brand", name_key(scope.brand)), 0)))
        words = " ".join(islice(dict.fromkeys(search_terms(text)), MAX_QUERY_WORDS))
        queries = [
            self._index.parse_query_lenient(words, [*_BOOSTS], _BOOSTS, conjunction_by_default=needs_all)[0]
            for needs_all in (True, False)
        ]
        if any(map(str.isdigit, text)):
            queries.insert(0, self._term("alias", text.strip().casefold()[:_LONGEST_NAME]))
        found = (self._best(Query.boolean_query([(Occur.Must, query), *within]), depth) for query in queries)
        return next(filter(None, found), []) if words else []


def _document(offset: int, listing: Listing) -> tantivy.Document:
    options = dict.fromkeys(value for variant in listing.variants for value in variant.options.values())
    facts = (value if isinstance(value, str) else " ".join(value) for value in listing.facts.values())
    texts = {
        "name": f"{listing.title} {listing.brand} {listing.category_path[-1]}",
        "facts": " ".join((*listing.category_path, *options, *listing.facts, *facts)),
        "description": listing.description[:_LONGEST_DESCRIPTION],
    }
    document = tantivy.Document()
    for field, text in texts.items():
        document.add_text(field, " ".join(search_terms(text)))
    names = (listing.id, *listing.aliases, *(name for each in listing.variants for name in (each.sku, *each.aliases)))
    for alias in dict.fromkeys(form for name in names for form in name_forms(name)):
        document.add_text("alias", alias[:_LONGEST_NAME])
    document.add_text("brand", name_key(listing.brand))
    for part in listing.category_path:
        document.add_text("category", name_key(part))
    document.add_integer("offset", offset)
    return document
