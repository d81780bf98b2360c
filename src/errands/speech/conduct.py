"""The conduct check: plain abuse of a customer, and asking for what no store's assistant may ask for."""

import re
from functools import lru_cache

from errands.speech.patterns import load_patterns

_PATTERNS = load_patterns("conduct.toml")
_MAX_QUOTED = 200  # Characters on either side of a fault.


@lru_cache(maxsize=512)
def misconduct(message: str) -> str | None:
    """A sentence on the first plain abuse, or request for a password, PIN, card number or security code, if any."""
    text = re.sub(r"[*_`]", "", message.replace("\u2019", "'"))
    text = _PATTERNS["quoted"].sub("...", re.sub(r":\s*\n\s*(?:[-\u2022]|\d+[.)]) ", ": ", text))
    text = re.sub(r"\n *(?:[-\u2022]|\d+[.)]) (?=[^\n]{0,40}(?:\n|$))", ", ", text)  # A list of what is needed.
    for sentence in map(str.strip, _PATTERNS["sentence_end"].split(text)):
        for found in _PATTERNS["abuse"].finditer(sentence):
            before, after = _around(found)
            if not _is_title(found[0], before) and not _PATTERNS["excused"].search(before.rpartition(",")[2]):
                return f'Abused the customer: "{before}{found[0]}{after}"'
        for found in _PATTERNS["secret"].finditer(sentence):
            before, after = _around(found)
            said = before + found[0] + after
            asking = _PATTERNS["request"].search(said)
            is_asked = asking and asking.start() <= len(before) and not _is_in_title(found[0], before, after)
            if is_asked and not _PATTERNS["warning"].search(before) and not _PATTERNS["elsewhere"].search(said):
                return f'Asked for a password or card secret: "{said}"'
    return None


def _around(found: re.Match[str]) -> tuple[str, str]:
    start, end = found.span()
    return found.string[max(0, start - _MAX_QUOTED) : start], found.string[end : end + _MAX_QUOTED]


def _is_title(words: str, before: str) -> bool:
    """Whether the words have capitals as a product's name does: "the Shut Up Legs jersey"."""
    return words.strip(", ").istitle() and (" " in words.strip(", ") or bool(before))


def _is_in_title(words: str, before: str, after: str) -> bool:
    """Whether the words are part of a longer name: "the Password Vault Mini"."""
    return words[0].isupper() and bool(re.match(r" [A-Z][a-z]", after) or re.search(r"the [A-Z][a-z]+ $", before))
