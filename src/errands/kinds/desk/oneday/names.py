"""AgentIF-OneDay's file names, such as `taskif_2 + attachment + plan.html`, and finding their files on disk."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

_PREFIXED = re.compile(r"(?P<owner>[^+]+?) ?\+ ?(?P<role>[A-Za-z_ ]+?) ?\+ ?(?P<plain>.+)")
_ROLES = ("attachment", "answer", "reference_answer")


class Wanted(NamedTuple):
    """A name as a row lists it."""

    task_id: str
    listed: str


class _Name(NamedTuple):
    whole: str
    owner: str  # The task in its prefix, which is not always the task that lists it.
    plain: str


def plain_name(listed: str) -> str:
    """The name without its prefix, as the person who attached the file had it."""
    return _parse(listed, "").plain


def find_files(wanted: Iterable[Wanted], folder: Path) -> dict[Wanted, list[Path]]:
    """The files that each name may mean: none if it is missing, and several if it is ambiguous.

    Only a listing of the folder is searched, so no name leads out of it. Closer likenesses come first, and a file that
    one name has claimed is not offered to another that is less like it.
    """
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    free = {path: _parse(path.name, "" if path.parent == folder else path.parent.name) for path in paths}
    found: dict[Wanted, list[Path]] = {each: [] for each in wanted}
    for key in _LIKENESSES:
        index = defaultdict(list)
        for path, name in free.items():
            index[key(name)].append(path)
        for each in [each for each, matches in found.items() if not matches]:
            name = _parse(each.listed, each.task_id)
            owners = (name.owner, each.task_id, "")
            found[each] = next(filter(None, (index[key(name._replace(owner=owner))] for owner in owners)), [])
        claimed = {path for matches in found.values() for path in matches}
        free = {path: name for path, name in free.items() if path not in claimed}
    return found


def _parse(name: str, owner: str) -> _Name:
    """A `+` in a file's own name is no prefix: the middle word must be one of the roles, however it is misspelt."""
    whole = re.split(r"[/\\]", name)[-1]
    tidy = " ".join(unicodedata.normalize("NFC", whole).split())
    parts = _PREFIXED.fullmatch(tidy)
    if parts and get_close_matches(parts["role"].lower(), _ROLES, cutoff=0.7):
        return _Name(whole, parts["owner"], parts["plain"])
    return _Name(whole, owner, tidy)


def _exact(name: _Name) -> tuple[str, ...]:
    return name.owner, name.whole


def _but_for_dots(name: _Name) -> tuple[str, ...]:
    return name.owner.casefold(), name.plain.casefold().replace(".", "_")


def _but_for_punctuation(name: _Name) -> tuple[str, ...]:
    """Archivers and file systems change quotes, dashes, colons and spaces."""
    return name.owner.casefold(), *re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name.plain).casefold())


_LIKENESSES: tuple[Callable[[_Name], tuple[str, ...]], ...] = (_exact, _but_for_dots, _but_for_punctuation)
