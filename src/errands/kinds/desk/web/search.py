"""Searching the web, through ddgs or a SearXNG server."""

from collections.abc import Callable
from typing import Any, Protocol

import httpx2
import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.desk.web.transfer import MEGABYTE, ask_service, one_line

MAX_RESULTS = 10
_MAX_SNIPPET = 500
_SECONDS = 20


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
        response, data = ask_service(request, seconds=_SECONDS, max_bytes=5 * MEGABYTE)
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
