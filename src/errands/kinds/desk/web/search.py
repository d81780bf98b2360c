"""Searching the web through ddgs or a SearXNG server, and scholarly papers through OpenAlex."""

import os
import re
import time
from collections.abc import Callable
from typing import Any, Protocol

import httpx2
import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.desk.web.transfer import MEGABYTE, ask_service, one_line
from errands.models.redaction import Redactor

MAX_RESULTS = 10
_MAX_SNIPPET = 500
_SEARCH_SECONDS = 20

OPENALEX = "https://api.openalex.org"
KEY_VARIABLE = "OPENALEX_API_KEY"
_MAX_AUTHORS = 8
_MAX_ABSTRACT = 2000
_OPENALEX_SECONDS = 30
_TOO_FAST = 403  # OpenAlex keeps 429 for a spent daily allowance.
_WAITS = (1.0, 2.0, 4.0)
_OPERATORS = re.compile(r"[*?|!~]")  # A title that ends in a question mark is not meant as a wildcard.


class Ddgs(Protocol):
    """The part of ddgs's client that is used."""

    def text(self, query: str, **options: Any) -> list[JsonObject]: ...


class _Hit(msgspec.Struct, frozen=True):
    title: str | None = None
    url: str | None = None
    content: str | None = None


class _SearxngReply(msgspec.Struct):
    results: list[_Hit]
    unresponsive_engines: list[object] = []


def _new_ddgs() -> Ddgs:
    from ddgs import DDGS

    client: Ddgs = DDGS()
    return client


def web_search(query: str, *, searxng_url: str | None = None, ddgs: Callable[[], Ddgs] = _new_ddgs) -> list[JsonObject]:
    """The best pages for a query, each with `title`, `url` and `snippet`. The list is empty if nothing matches."""
    if not (query := query.strip()):
        raise ToolError("`query` is empty. Give a few words to search for.")
    pages: dict[str, JsonObject] = {}
    for hit in _ask_searxng(query, searxng_url) if searxng_url else _ask_ddgs(query, ddgs):
        if hit.url and hit.url.startswith(("http://", "https://")):
            page = {"title": one_line(hit.title), "url": hit.url, "snippet": one_line(hit.content, _MAX_SNIPPET)}
            pages.setdefault(hit.url, page)
    return list(pages.values())[:MAX_RESULTS]


def _ask_ddgs(query: str, new_client: Callable[[], Ddgs]) -> list[_Hit]:
    from ddgs.exceptions import DDGSException

    try:
        rows = new_client().text(query, max_results=MAX_RESULTS)
    except DDGSException as error:
        if str(error).startswith("No results"):  # ddgs has no other way to say so.
            return []
        raise _failed(one_line(error)) from None
    return [_Hit(row.get("title"), row.get("href"), row.get("body")) for row in rows]


def _ask_searxng(query: str, server: str) -> list[_Hit]:
    words = " ".join(map(_as_text, query.split()))
    try:
        url = httpx2.URL(server)
        path = url.path.rstrip("/").removesuffix("/search") + "/search"
        request = httpx2.Request("GET", url.copy_with(path=path).copy_merge_params({"q": words, "format": "json"}))
        response, data = ask_service(request, seconds=_SEARCH_SECONDS, max_bytes=5 * MEGABYTE)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _failed(f"SearXNG cannot be reached ({one_line(error)})") from None
    if response.status_code == 403:
        raise ToolError(
            "SearXNG refuses to answer in JSON, until its owner adds `json` to `search.formats` in settings.yml. "
            "Go on without searching, and say so in your answer."
        )
    if not response.is_success:
        raise _failed(f"SearXNG answered HTTP {response.status_code}")
    try:
        reply = msgspec.json.decode(data, type=_SearxngReply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise _failed("the reply is not SearXNG's JSON") from None
    if not reply.results and reply.unresponsive_engines:
        raise _failed(f"SearXNG's engines did not answer ({one_line(reply.unresponsive_engines)})")
    return reply.results


def _as_text(word: str) -> str:
    """SearXNG takes a command from a word's first character: `!` for an engine, `:` a language, `<` a time limit."""
    return f"< {word[1:]}" if word[0] == "<" and word[1:].isdigit() else word.lstrip("!:")


def _failed(cause: str) -> ToolError:
    return ToolError(f"The search failed: {cause}. Try once more, or fetch a page whose address you know.")


class _Named(msgspec.Struct, frozen=True):
    display_name: str | None = None


class _Authorship(msgspec.Struct, frozen=True):
    author: _Named | None = None
    raw_author_name: str | None = None


class _Location(msgspec.Struct, frozen=True):
    source: _Named | None = None
    landing_page_url: str | None = None
    pdf_url: str | None = None


class _OpenAlexWork(msgspec.Struct, frozen=True):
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


class _OpenAlexWorks(msgspec.Struct):
    results: list[_OpenAlexWork]


def search_papers(
    query: str, *, server: str = OPENALEX, sleep: Callable[[float], None] = time.sleep
) -> list[JsonObject]:
    """The papers that best match a query. What OpenAlex does not know of a paper is left out."""
    if not (words := " ".join(_OPERATORS.sub(" ", query).split())):
        raise ToolError("`query` is empty. Give a few words to search for.")
    try:
        works = msgspec.json.decode(_ask(words, server, sleep), type=_OpenAlexWorks).results
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ToolError("OpenAlex's reply could not be read. Try again, or use `web_search`.") from None
    return [_describe(work) for work in works[:MAX_RESULTS]]


def _ask(words: str, server: str, sleep: Callable[[float], None]) -> bytes:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    hide = Redactor([key]).error
    params = {"search": words, "per_page": str(MAX_RESULTS), "select": ",".join(_OpenAlexWork.__struct_fields__)}
    try:
        request = httpx2.Request("GET", f"{server}/works", params=params | ({"api_key": key} if key else {}))
        for wait in (*_WAITS, None):
            response, data = ask_service(request, seconds=_OPENALEX_SECONDS, max_bytes=10 * MEGABYTE)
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


def _describe(work: _OpenAlexWork) -> JsonObject:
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
