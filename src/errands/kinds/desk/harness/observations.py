"""How the harness shows tool results at the desk: as plain text, with long ones saved to a file."""

from errands.agents.harness.memory import WRAPPING_TOKENS, Observations
from errands.agents.harness.prompting import phrases_beside, shorten
from errands.agents.harness.tokens import count, head
from errands.core.agent import AgentEpisode
from errands.core.calls import Call
from errands.core.codec import JsonObject, decode, encode
from errands.models.fence import fence

FOLDER = ".observations/"
_MOST_CHARACTERS = 12_000  # Above a page of `read_file`. In a large window, more would still be paid for on every turn.
_PAGE_CHARACTERS = 8000

_phrase = phrases_beside(__file__)


class KeptObservations(Observations):
    """Keeps the whole of a long result in the workspace, where code can search it.

    It pages those files itself, because in a small window a page of `read_file` would be cut in its turn.
    """

    def __init__(self, episode: AgentEpisode) -> None:
        self._episode = episode
        self._kept: dict[str, tuple[str, int]] = {}  # By path: the text, and the tokens in a page of it.

    def text(self, content: str) -> str:
        """A field to a line, and text as it is: escaped text is harder to read, and to quote in an edit."""
        return "\n".join(_field(name, value) for name, value in decode(content).items() if value not in ("", []))

    def shown(self, text: str, tokens: int, page_tokens: int) -> str:
        if len(text) <= _MOST_CHARACTERS and count(fence(text)) <= tokens:
            return fence(text)
        path = f"{FOLDER}{len(self._kept) + 1}.txt"
        self._kept[path] = text, page_tokens - WRAPPING_TOKENS
        self._episode.call("write_file", path=path, content=text)
        note = _phrase("kept", characters=f"{len(text):,}", path=path)
        return f"{note}\n{fence(shorten(text, min(tokens - WRAPPING_TOKENS, _MOST_CHARACTERS // 3)))}"

    def page(self, call: Call) -> JsonObject | None:
        kept = self._kept.get(str(call.args.get("path")).removeprefix("./"))
        if kept is None or call.name != "read_file":
            return None
        pages = _paged(*kept)
        by_number = {str(number): text for number, text in enumerate(pages, 1)}
        number = str(call.args.get("page") or 1).removesuffix(".0")
        if number not in by_number:
            return {"error": _phrase("no_page", pages=len(pages))}
        return {"page": int(number), "pages": len(pages), "text": by_number[number]}


def _field(name: str, value: object) -> str:
    if isinstance(value, str):
        return f"{name}:\n{value}" if "\n" in value else f"{name}: {value}"
    return f"{name}: {encode(value).decode()}"


def _paged(text: str, tokens: int) -> list[str]:
    pages, start = [], 0
    while start < len(text):
        page = head(text[start : start + _PAGE_CHARACTERS], max(tokens, WRAPPING_TOKENS))
        if start + len(page) < len(text) and (last_line := page.rfind("\n") + 1) > len(page) // 2:
            page = page[:last_line]
        pages.append(page)
        start += len(page)
    return pages
