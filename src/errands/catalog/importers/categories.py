"""The category that says what a product is, out of the several that a store may file it under."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from errands.catalog.importers.cells import one_line
from errands.catalog.terms import words
from errands.core.data import load_data

UNCATEGORIZED = "Uncategorized"


class _CategoryWords(msgspec.Struct):
    roots: frozenset[str]
    promotions: frozenset[str]
    promotion_names: frozenset[str]
    file_noise: frozenset[str]
    genders: dict[str, frozenset[str]]


_WORDS = load_data(__file__, "categories.toml", _CategoryWords)
_EXTENSIONS = re.compile(r"(?:\.[a-z][a-z0-9]{1,6})?(?:\.gz)?\Z", re.IGNORECASE)
_TAXONOMY_ID = re.compile(r"gid://.*|[a-z]{2}(?:-[0-9]+)+|[0-9]+")


def best_category(paths: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The deepest path that is not a sale or a collection; of equals, the first."""
    trimmed = (tuple(part for part in path if not _says_nothing(part)) for path in paths)
    return max(filter(None, trimmed), key=lambda path: (not _promotes(path), len(path)), default=())


@lru_cache(maxsize=4096)
def gender_in(path: tuple[str, ...]) -> str:
    """Whom a path such as "Women > Tops" is for, if it names one group."""
    named = set(words(" ".join(path)))
    found = [gender for gender, signs in _WORDS.genders.items() if not signs.isdisjoint(named)]
    return found[0] if len(found) == 1 else ""


@lru_cache(maxsize=64)
def named_after(file: str) -> str:
    """A file's name as a category: "video-cards_export_2024 (1).csv.gz" is "video cards"."""
    parts = re.findall(r"[^\W_]+", one_line(_EXTENSIONS.sub("", Path(file).name, count=1)))
    kept = [part for part in parts if not part.isdigit() and part.lower() not in _WORDS.file_noise]
    return " ".join(kept) or UNCATEGORIZED


def _says_nothing(part: str) -> bool:
    return part.casefold() in _WORDS.roots or bool(_TAXONOMY_ID.fullmatch(part))


@lru_cache(maxsize=4096)
def _promotes(path: tuple[str, ...]) -> bool:
    named = [words(part) for part in path]
    return any(" ".join(part) in _WORDS.promotion_names or not _WORDS.promotions.isdisjoint(part) for part in named)
