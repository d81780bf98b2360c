"""Talking to an assistant that only chats: how its endpoint is described, and its requests and replies.

The description is read from its file in each run and is never stored, since its headers may hold keys.
"""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, digest, encode
from errands.core.errors import InputError
from errands.models.redaction import Redactor

KEY_VARIABLE = "ERRANDS_CHAT_KEY"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SLOT = re.compile(r"\{(messages|message|model|session)\}")
_SECRET_NAME = re.compile(r"auth|key|token|secret|cookie|pass|sig|credential|^code$", re.I)
_OPENAI_BODY = {"model": "{model}", "messages": "{messages}"}


class CardPaths(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a reply's product cards lie, and each field within a card."""

    path: str
    title: str = "title"
    url: str = "url"
    id: str = "id"
    sku: str = "sku"
    variant: str = "variant"
    price: str = "price"


class ChatFormat(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The content of a `--chat` file. By default it is OpenAI's chat format. A path is written `a.0.b` or `a.*.b`."""

    url: str = ""
    headers: dict[str, str] = {}
    body: JsonObject | None = None
    reply: str = "choices.0.message.content"  # In a stream, each event may have a piece.
    cards: CardPaths | None = None
    session: str = ""  # Where a reply gives the session's id, if the assistant chooses it.
    only: dict[str, str] = {}  # Of a stream's events, those that have these values. `event` is also an event's name.
    timeout: Annotated[float, msgspec.Meta(gt=0, le=86_400)] = 120.0

    @property
    def digest(self) -> str:
        """Of what decides the assistant's answers. Its headers and its time limit may change in mid-run."""
        return digest(replace(self, headers={}, timeout=1.0))


def read_format(path: str | None) -> ChatFormat:
    if path is None:
        return ChatFormat()
    try:
        described = msgspec.convert(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), ChatFormat)
    except OSError as error:
        raise InputError(f"--chat {path} cannot be read: {error.strerror}; give a TOML file") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}; docs/assistants.md describes the file") from error
    if described.body is not None and not re.search(rb"\{messages?\}", encode(described.body)):
        raise InputError(f'{path}: `body` says nothing to the assistant; put "{{message}}" or "{{messages}}" in it')
    return described


def public_address(url: str) -> str:
    """The address without its password and its query."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0])


def require_storable(url: str) -> None:
    """Refuse an address that is none, or that holds a key. No message repeats it."""
    parts = _parsed(_VARIABLE.sub("0", url)) if not url.startswith("${") else None
    literal = _VARIABLE.sub("", url)
    values = parse_qsl(literal.partition("?")[2])
    has_key = any(_SECRET_NAME.search(name) or re.search(r"(?=\w*\d)\w{20}", value) for name, value in values)
    if has_key or (parts and parts.password not in (None, "0")) or (parts and parts.username and not parts.password):
        raise InputError(
            "the assistant's address holds a key, which the run would store; write ${VARIABLE} in its place"
        )


def _parsed(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != -1 and url.isprintable():
            return parts
    except ValueError:
        pass
    raise InputError(
        "the assistant needs an http or https address; write it like --agent chat:http://127.0.0.1:5000/chat"
    )


class ChatRequests:
    """Makes the requests of a format, with the environment's variables filled in."""

    def __init__(self, described: ChatFormat, url: str, model: str) -> None:
        self._described, self._url, self._model = described, url, model
        key = {"Authorization": f"Bearer ${{{KEY_VARIABLE}}}"} if os.environ.get(KEY_VARIABLE) else {}
        self._headers = described.headers or key
        names = _VARIABLE.findall(encode([url, self._headers, described.body]).decode())
        if unset := next((name for name in names if not os.environ.get(name)), None):
            raise InputError(f"the assistant's endpoint needs the variable {unset}, which is not set; export it")
        self.address, headers, _ = self.request([{"content": ""}], "")
        _parsed(self.address)
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.A) and value.isascii() and value.isprintable()):
                raise InputError(f"the header {name!r} has a character that HTTP does not allow; correct it")
        given = [*headers.items(), *((name, os.environ[name].strip()) for name in names), *_fields(described.body)]
        given += parse_qsl(urlsplit(self.address).query)
        # A reply loses only what is named as a secret, since a header may as well hold the shop's name.
        self.secrets = Redactor(
            value.split()[-1] for name, value in given if value.strip() and _SECRET_NAME.search(name)
        )
        self.private = self.secrets | Redactor(value for _, value in given if len(value) >= 8)

    def request(self, messages: Sequence[JsonObject], session: str) -> tuple[str, dict[str, str], JsonObject]:
        """The address, the headers and the body. A field that is only an empty `{session}` is left out."""
        slots = {"messages": messages, "message": messages[-1]["content"], "model": self._model, "session": session}
        body = _OPENAI_BODY if self._described.body is None else self._described.body
        headers = {name: str(value).strip() for name, value in _filled(self._headers, slots).items()}
        return _filled(self._url, slots | {"session": quote(session, safe="")}), headers, _filled(body, slots)


def _filled(template: Any, slots: Mapping[str, object]) -> Any:
    """In one pass, so that nothing in a message is taken for a slot or a variable."""
    if isinstance(template, dict):
        wanted = ((name, each) for name, each in template.items() if each != "{session}" or slots["session"])
        return {name: _filled(each, slots) for name, each in wanted}
    if isinstance(template, list):  # The conversation takes its place among other messages, such as a system one.
        parts = (slots["messages"] if each == "{messages}" else [_filled(each, slots)] for each in template)
        return [each for part in parts for each in part]  # type: ignore[attr-defined]
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return slots[whole[1]]
    either = f"{_VARIABLE.pattern}|{_SLOT.pattern}"
    return re.sub(either, lambda found: os.environ[found[1]].strip() if found[1] else str(slots[found[2]]), template)


def _fields(value: object) -> Iterator[tuple[str, str]]:
    for name, each in value.items() if isinstance(value, dict) else ():
        yield from [(name, each)] if isinstance(each, str) and _SECRET_NAME.search(name) else _fields(each)


# Replies


class WrongShape(Exception):
    """A reply is not as its format says. The message completes "the assistant ..."."""


def read_reply(body: str, content_type: str, described: ChatFormat) -> tuple[str, str]:
    """All that a customer would see, with each card as a line of text, and the session's id if one is given."""
    is_stream = "event-stream" in content_type or body.startswith(("data:", "event:"))
    events = list(_events(body)) if is_stream else [("", _document(body))]
    documents = [document for _, document in events]
    if is_stream:
        paths = dict.fromkeys((described.reply, described.reply.replace("0.message.", "0.delta.")))
        wanted = (document for name, document in events if _is_wanted(name, document, described.only))
        text = "".join(piece for document in wanted for path in paths for piece in _texts(document, path))
        if failed := next((each for name, each in events if name == "error" or any(_at(each, "error"))), None):
            raise WrongShape(f"broke off its reply with an error ({encode(failed).decode()}); see its logs")
    else:
        text = "\n\n".join(_texts(documents[0], described.reply))
    paths_of = described.cards
    cards = [_card(card, paths_of) for each in documents for card in _listed(each, paths_of.path)] if paths_of else []
    if not (said := "\n\n".join(filter(None, (text.rpartition("</think>")[2].strip(), *dict.fromkeys(cards))))):
        keys = ", ".join(dict.fromkeys(key for each in documents if isinstance(each, dict) for key in each))
        raise WrongShape(
            f"gave no text at `{described.reply}` (its reply has: {keys[:200] or 'no fields'}); "
            "say where the text lies with `reply` in a --chat file"
        )
    given = (value for each in documents for value in _at(each, described.session)) if described.session else ()
    return said, str(next(iter(given), ""))


def _document(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise WrongShape(f"answered with something that is not JSON ({text or 'nothing'}); check its address") from None


def _events(stream: str) -> Iterator[tuple[str, object]]:
    """The name and the data of each server-sent event. Data that is not JSON is text."""
    for block in re.sub(r"\r\n?", "\n", stream).split("\n\n"):
        fields = [line.partition(":")[::2] for line in block.split("\n")]
        data = "\n".join(value.removeprefix(" ") for name, value in fields if name == "data")
        if data and data != "[DONE]":
            name = next((value.strip() for name, value in fields if name == "event"), "")
            yield name, _document(data) if data.startswith(("{", '"')) and data.endswith(("}", '"')) else data


def _is_wanted(name: str, document: object, only: Mapping[str, str]) -> bool:
    return all(value in (*_at(document, path), name if path == "event" else None) for path, value in only.items())


def _at(value: object, path: str) -> list[Any]:
    """What lies at a path. `*` is every element of a list, and an empty path is the value itself."""
    found = [value]
    for step in re.findall(r"[^.\[\]$]+", path):
        found = [inner for each in found for inner in _step(each, step)]
    return [each for each in found if each is not None]


def _step(value: object, step: str) -> list[object]:
    if isinstance(value, list):
        return value if step == "*" else value[int(step) :][:1] if re.fullmatch(r"-?\d+", step) else []
    return [value.get(step)] if isinstance(value, dict) else []


def _listed(document: object, path: str) -> list[Any]:
    return [each for found in _at(document, path) for each in (found if isinstance(found, list) else [found])]


def _texts(document: object, path: str) -> list[str]:
    """Text may come in parts, each with a `text` of its own."""
    parts = (each.get("text") if isinstance(each, dict) else each for each in _listed(document, path))
    return [part for part in parts if isinstance(part, str)]


def _card(card: object, paths: CardPaths) -> str:
    """Such as "[Trail Jacket](https://shop.example/products/trail) (Red / M), price: $80, SKU: TJ-R-M"."""
    if not isinstance(card, dict):
        return f"id: {card}"

    def field(path: str) -> str:
        return " ".join(" / ".join(str(each) for each in _listed(card, path) if not isinstance(each, dict)).split())

    title, url, variant = field(paths.title), field(paths.url), field(paths.variant)
    name = (f"[{title}]({url})" if title and url else title or url) + (f" ({variant})" if variant else "")
    labelled = {"price": field(paths.price), "SKU": field(paths.sku), "id": field(paths.id)}
    if not (title or url or labelled["SKU"] or labelled["id"]):
        fields = ", ".join(card)[:200]
        raise WrongShape(f"sent a card with no title, url, id or sku (it has: {fields}); name those in [cards]")
    return ", ".join(filter(None, (name, *(f"{label}: {value}" for label, value in labelled.items() if value))))
