"""Searching scholarly papers in OpenAlex."""

import os
import re
import time
from collections.abc import Callable

import httpx2
import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.desk.web.transfer import MEGABYTE, ask_service, one_line
from errands.models.redaction import Redactor

OPENALEX = "https://api.openalex.org"
KEY_VARIABLE = "OPENALEX_API_KEY"
MAX_RESULTS = 10
_MAX_AUTHORS = 8
_MAX_ABSTRACT = 2000
_SECONDS = 30
_TOO_FAST = 403  # OpenAlex keeps 429 for a spent daily allowance.
_WAITS = (1.0, 2.0, 4.0)
_OPERATORS = re.compile(r"[*?|!~]")  # A title that ends in a question mark is not meant as a wildcard.


class _Named(msgspec.Struct, frozen=True):
    display_name: str | None = None


class _Authorship(msgspec.Struct, frozen=True):
    author: _Named | None = None
    raw_author_name: str | None = None


class _Location(msgspec.Struct, frozen=True):
    source: _Named | None = None
    landing_page_url: str | None = None
    pdf_url: str | None = None


class _Work(msgspec.Struct, frozen=True):
    """The fields that are asked for. OpenAlex gives null for whatever it does not know."""

    id: str | None = None
    doi: str | None = None
    display_name: str | None = None
    publication_year: int | None = None
    cited_by_count: int | None = None
    is_retracted: bool | None = None
    authorships: list[_Authorship] | None = None
    primary_location: _Location | None = None
    best_oa_location: _Location | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None


class _Works(msgspec.Struct):
    results: list[_Work]


def search_papers(
    query: str, *, server: str = OPENALEX, sleep: Callable[[float], None] = time.sleep
) -> list[JsonObject]:
    """The papers that best match a query. What OpenAlex does not know of a paper is left out."""
    if not (words := " ".join(_OPERATORS.sub(" ", query).split())):
        raise ToolError("`query` is empty. Give a few words to search for.")
    try:
        works = msgspec.json.decode(_ask(words, server, sleep), type=_Works).results
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ToolError("OpenAlex's reply could not be read. Try again, or use `web_search`.") from None
    return [_describe(work) for work in works[:MAX_RESULTS]]


def _ask(words: str, server: str, sleep: Callable[[float], None]) -> bytes:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    hide = Redactor([key]).error
    params = {"search": words, "per_page": str(MAX_RESULTS), "select": ",".join(_Work.__struct_fields__)}
    try:
        request = httpx2.Request("GET", f"{server}/works", params=params | ({"api_key": key} if key else {}))
        for wait in (*_WAITS, None):
            response, data = ask_service(request, seconds=_SECONDS, max_bytes=10 * MEGABYTE)
            if response.status_code != _TOO_FAST or wait is None:
                break
            sleep(wait)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"OpenAlex cannot be reached: {one_line(hide(str(error)))}. Use `web_search`.") from None
    if response.is_success:
        return data
    said = one_line(hide(data.decode(errors="replace")))
    raise ToolError(f"OpenAlex answered HTTP {response.status_code}: {said} {_advice(response.status_code, bool(key))}")


def _advice(status: int, has_key: bool) -> str:
    if status == 400:
        return "Try again with a few plain words."
    if status == _TOO_FAST:
        return "Searches are coming too fast. Slow down and try again, or use `web_search`."
    if status >= 500:
        return "Try again, or use `web_search`."
    remedy = f"check the key in {KEY_VARIABLE} and its allowance" if has_key else f"set {KEY_VARIABLE} to a free key"
    return f"Use `web_search` instead, and tell the user to {remedy}."


def _describe(work: _Work) -> JsonObject:
    home, free = work.primary_location or _Location(), work.best_oa_location or _Location()
    names = [(each.author and each.author.display_name) or each.raw_author_name for each in work.authorships or ()]
    authors = [one_line(name) for name in names if name]
    paper = {
        "title": one_line(work.display_name),
        "authors": authors if len(authors) <= _MAX_AUTHORS else [*authors[:_MAX_AUTHORS], "et al."],
        "year": work.publication_year,
        "venue": one_line(home.source and home.source.display_name),
        "citations": work.cited_by_count,
        "retracted": work.is_retracted or None,
        "doi": work.doi,
        "url": work.doi or home.landing_page_url or work.id,
        "open_access_url": free.pdf_url or free.landing_page_url,
        "abstract": one_line(_abstract(work.abstract_inverted_index or {}), _MAX_ABSTRACT),
    }
    return {name: value for name, value in paper.items() if value not in (None, "", [])}


def _abstract(places: dict[str, list[int]]) -> str:
    """OpenAlex gives no abstract as text, only the places at which each word stands."""
    return " ".join(word for _, word in sorted((place, word) for word, each in places.items() for place in each))
