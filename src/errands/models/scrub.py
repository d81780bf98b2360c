"""Taking credentials, storage addresses and local paths out of text. The rules are in `scrub.toml`."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from errands.core.codec import JsonObject, decode, encode
from errands.core.data import load_data
from errands.models.hints import HintSearch, RecentTexts
from errands.models.redaction import HIDDEN, Redactor

T = TypeVar("T")
CREDENTIALS, LOCAL_PATHS = "credentials", "local_paths"
_MARKS = {CREDENTIALS: HIDDEN, "url_passwords": "[password]", "storage_addresses": "[storage]", LOCAL_PATHS: "[path]"}
# A word or a path may follow an escaped line break or a colour code. A path in a link belongs to a web site.
_PARTS = {
    "{start}": r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F])|(?<=[\d\[]m))",
    "{root}": r"""(?:(?<![A-Za-z0-9_./\]}>)*~+%-])|(?<=\\[nrt])|(?<=[^/]>)"""
    r"""|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=\[m)|(?<!\w-.)(?<=-[IL]))"""
    r"""(?<!href=["'])(?<!src=["'])(?<!href=\\")(?<!src=\\")(?<!url\()(?<!url\(["'])""",
    "{tail}": r"""[^\s"'`<>()\[\]{}\\,;]""",
    "{step}": r"""[^\s"'`<>()\[\]{}\\,;:|&]""",
}
_FILE_NAME = re.compile(r"(?i)(?:(?:[\\/]+[^\\/]+){2}|^/(?!home|users)\w+)[\\/]+([^\\/]+\.\w{1,8}\.?)$")
_decode_exactly = msgspec.json.Decoder(float_hook=Decimal).decode
_SHORTEST = 6  # No rule matches less.

log = logging.getLogger(__name__)


class _RuleSource(msgspec.Struct):
    kind: str
    hints: list[str]
    pattern: str
    guesses: bool = False


class _RuleFile(msgspec.Struct):
    scope: str
    limits: list[str]
    fields: dict[str, int]
    rules: list[_RuleSource]


class _ScrubRule(NamedTuple):
    kind: str
    hints: tuple[re.Pattern[str], ...]
    pattern: re.Pattern[str]
    guesses: bool = False  # It goes by the name beside a value, which may be part of a story.
    is_word: bool = False  # It finds a password that is an ordinary word, as the name of a field may be.

    def may_match(self, lowered: str) -> bool:
        return any(hint.search(lowered) for hint in self.hints)


class Scrubber:
    """Removes what must not be published, and counts it. What holds nothing of the kind comes back as it is."""

    def __init__(self, keys: Redactor | None = None, folders: Iterable[str] = ()) -> None:
        """`keys` and `folders` are known to be private, whatever they look like."""
        self.removed = Counter(dict.fromkeys(_MARKS, 0))
        self._keys = keys or Redactor()
        known = sorted({folder.rstrip("/\\") for folder in folders if len(folder) > 3}, key=len, reverse=True)
        self._rules = [*map(_folder_rule, known), *_rules(), *map(_word_rule, sorted(self._keys.words))]
        self._hints = HintSearch([*_OWN_HINTS, *(hint for rule in self._rules for hint in rule.hints)])
        self._unchanged = RecentTexts[bytes]()  # The JSON of records that had nothing to remove.

    def request(self, text: str, place: str, *, guess: bool = True) -> str:
        """A task's request without its credentials, for a suite to store. Its paths and addresses stay."""
        kinds, before = (CREDENTIALS, "url_passwords"), self.removed.total()
        rules = [rule for rule in self._rules if rule.kind in kinds and (guess or not (rule.guesses or rule.is_word))]
        clean = self._flat(self._without_keys(text), rules)
        if self.removed.total() > before:
            log.warning(
                f"{place} holds a key or password, which is neither stored nor shown to the agent; "
                "if the agent needs it, put it in an attachment"
            )
        return clean

    def text(self, text: str) -> str:
        """Plain text. If it is JSON it stays JSON, and keeps its layout where it can."""
        text, counted = self._without_keys(text), self.removed.copy()
        flat = self._flat(text, self._rules)
        if not _is_json(text):
            return flat
        if not _is_json(flat):
            self.removed, flat = counted, text
        return self._string(flat, self._rules)

    def value(self, value: Any) -> Any:
        """A JSON value, with its texts scrubbed."""
        rules = self._suspected(encode(value))
        return value if rules is None else self._walk(self._without_keys(value), rules)

    def record(self, record: T) -> T:
        """A msgspec Struct, with its texts scrubbed."""
        text = encode(record)
        if (rules := self._suspected(text)) is None:
            return record
        before = self.removed.total()
        clean = self._walk(self._without_keys(decode(text)), rules)
        return record if self.removed.total() == before else msgspec.json.decode(encode(clean), type=type(record))

    def records(self, records: Sequence[T]) -> Sequence[T]:
        """As `record` for each. One search of those not met before settles the usual case, in which none needs it."""
        texts = [*map(encode, records)]
        if not (new := set(texts) - self._unchanged):
            return records
        if self._suspected(b",".join(new)) is not None:
            clean = [self.record(each) if text in new else each for each, text in zip(records, texts, strict=True)]
            new -= {text for text, old, each in zip(texts, records, clean, strict=True) if each is not old}
            records = clean
        self._unchanged.remember(new)
        return records

    def review(self) -> JsonObject:
        """What was looked at, what was removed, and what such a search cannot find."""
        return {
            "scope": _rule_file().scope,
            "removed": dict(self.removed),
            "marks": _MARKS,
            "limits": _rule_file().limits,
        }

    def _suspected(self, json: bytes) -> list[_ScrubRule] | None:
        """The rules that are worth trying on the texts of a document. None if it needs no closer look."""
        if not (found := self._hints.found_in(json.decode())) and self._keys.json(json) == json:
            return None
        return [rule for rule in self._rules if _ESCAPED in found or not found.isdisjoint(rule.hints)]

    def _without_keys(self, value: T) -> T:
        clean: T = self._keys.value(value)
        if clean is not value:
            self.removed[CREDENTIALS] += encode(clean).count(HIDDEN.encode()) - encode(value).count(HIDDEN.encode())
        return clean

    def _walk(self, value: Any, rules: Sequence[_ScrubRule]) -> Any:
        if isinstance(value, str):
            return self._string(value, rules)
        if isinstance(value, (list, tuple)):
            return [self._walk(item, rules) for item in value]
        if not isinstance(value, dict):
            return value
        clean: JsonObject = {}
        for_names = [rule for rule in rules if not rule.is_word] if self._keys.words else rules
        for name, item in value.items():
            key = self._string(name, for_names)
            while key != name and (key in clean or key in value):  # Two names may leave the same mark.
                key += "'"
            label = value.get("name", value.get("key")) if name == "value" else None
            clean[key] = self._field(label if isinstance(label, str) else name, self._walk(item, rules))
        return clean

    def _field(self, name: str, value: Any) -> Any:
        if not (least := _least_length(name)) or not isinstance(value, str | int | list) or isinstance(value, bool):
            return value
        if isinstance(value, list):
            return [self._field(name, item) for item in value]
        if len(text := str(value)) < least or text.endswith(HIDDEN):
            return value
        self.removed[CREDENTIALS] += 1
        return HIDDEN

    def _string(self, text: str, rules: Sequence[_ScrubRule]) -> str:
        if len(text) < _SHORTEST or text in self._hints.plain:
            return text
        if text.lstrip()[:1] in ("{", "[") and (nested := self._nested(text, rules)) is not None:
            return nested
        return self._flat(text, rules)

    def _flat(self, text: str, rules: Sequence[_ScrubRule]) -> str:
        if "\\u" in text and (clean := self._without_keys(bare := _ESCAPE.sub(_unescaped, text))) is not bare:
            text = clean
        lowered = text.lower()
        for rule in rules:
            if rule.may_match(lowered):
                text = rule.pattern.sub(partial(self._replace, rule.kind), text)
        return text

    def _nested(self, text: str, rules: Sequence[_ScrubRule]) -> str | None:
        """JSON inside a string stays JSON, and keeps its spelling unless something is removed."""
        before = self.removed.total()
        try:
            clean = self._walk(self._without_keys(_decode_exactly(text)), rules)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None
        return text if self.removed.total() == before else encode(clean).decode()

    def _replace(self, kind: str, match: re.Match[str]) -> str:
        start, end = match.span("it" if "it" in match.re.groupindex else 0)
        found = match.string[start:end]
        if found in _MARKS.values():
            return match[0]
        self.removed[kind] += 1
        # A traceback is of no use without the names of its files.
        name = _FILE_NAME.search(found[-600:]) if kind == LOCAL_PATHS else None
        mark = f"{_MARKS[kind]}/{name[1]}" if name else _MARKS[kind]
        return match.string[match.start() : start] + mark + match.string[end : match.end()]


_FIELD_HINT = re.compile("cookie|credential|authorization")  # The other names of fields are hints of some rule.
_ESCAPED = re.compile(r"\\u00[2-7]")  # JSON may spell any hint in such escapes.
# So it may a known key: Python escapes its accents, Go its ampersands, and each nesting of JSON its quotes once more.
_OWN_HINTS = (_FIELD_HINT, _ESCAPED, re.compile(r"\\u(?!00[01])"), re.compile(r"\\\\\\\\"))
# Not those of control characters, quotes, backslashes and lone surrogates, which JSON cannot do without.
_ESCAPE = re.compile(
    r"(?i)(?<!\\)\\+u(?:d[89ab][0-9a-f]{2}\\+ud[c-f][0-9a-f]{2}|(?!00[01]|0022|005c|d[89a-f])[0-9a-f]{4})"
)


def _unescaped(escape: re.Match[str]) -> str:
    return bytes.fromhex(re.sub(r"[\\uU]", "", escape[0])).decode("utf-16-be")


def _is_json(text: str) -> bool:
    try:
        return text.lstrip()[:1] in ("{", "[") and bool(msgspec.json.decode(text, type=msgspec.Raw))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return False


@cache
def _rule_file() -> _RuleFile:
    return load_data(__file__, "scrub.toml", _RuleFile)


@cache
def _rules() -> list[_ScrubRule]:
    return [
        _ScrubRule(rule.kind, tuple(map(re.compile, rule.hints)), _compiled(rule.pattern), rule.guesses)
        for rule in _rule_file().rules
    ]


def _word_rule(word: str) -> _ScrubRule:
    pattern = _compiled(f"{{start}}{re.escape(word)}(?![A-Za-z0-9])")
    return _ScrubRule(CREDENTIALS, (re.compile(re.escape(word.lower())),), pattern, is_word=True)


def _folder_rule(folder: str) -> _ScrubRule:
    steps = re.split(r"[\\/]", folder)
    spelled = r"\\*[\\/]".join(map(re.escape, steps)).removeprefix(r"\\*")
    hint = re.compile(re.escape(max(re.findall(r"[\w.-]+", folder.lower()) or [""], key=len)))
    return _ScrubRule(
        LOCAL_PATHS, (hint,), _compiled(f"{{root}}{spelled}(?![\\w-])(?:(?:/|\\\\+(?=\\w\\w)){{step}}*)*")
    )


def _compiled(pattern: str) -> re.Pattern[str]:
    for name, part in _PARTS.items():
        pattern = pattern.replace(name, part)
    return re.compile(pattern)


@lru_cache(maxsize=4096)
def _least_length(name: str) -> int:
    """How long a field of this name must be to count as a credential, or 0 if it never does."""
    return next((least for ending, least in _fields() if ending.search(name[-30:])), 0)


@cache
def _fields() -> list[tuple[re.Pattern[str], int]]:
    return [(re.compile(f"(?i)(?:{ending})$"), least) for ending, least in _rule_file().fields.items()]
