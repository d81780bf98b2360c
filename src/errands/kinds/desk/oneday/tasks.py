"""A folder in AgentIF-OneDay's layout, read as a suite.

Its rows name files as in `taskif_2 + attachment + plan.html`, and the names on disk often differ a little.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from errands.core.errors import InputError
from errands.files.workspace import StoredFile
from errands.kinds.desk.oneday.rows import OneDayRow, read_rows
from errands.kinds.desk.request import describe_attachment
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask, Reference, faults
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber

_DATA = "data.jsonl"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_PREFIXED = re.compile(r"(?P<owner>[^+]+?) ?\+ ?(?P<role>[A-Za-z_ ]+?) ?\+ ?(?P<plain>.+)")
_ROLES = ("attachment", "answer", "reference_answer")


def oneday_data(path: Path) -> Path | None:
    """The file of rows, if the path is such a folder or that file itself."""
    if path.is_file():
        return path if path.suffix.lower() in (".jsonl", ".json") and not _is_sealed(path.parent) else None
    data = _child(path, _DATA)
    return data if not _is_sealed(path) and (data.is_file() or _child(path, "Attachments").is_dir()) else None


def load_oneday(data: Path) -> DeskSuite:
    """Refuse it unless every row is sound and every file that a row names is there."""
    rows, attachments = read_rows(data), _child(data.parent, "Attachments")
    _require_distinct(rows)
    questions = _AttachmentFolder(_child(attachments, "Questions"), rows, lambda row: row.attachments)
    answers = _AttachmentFolder(_child(attachments, "Reference_answer"), rows, lambda row: row.reference_files)
    if problems := questions.problems() + answers.problems():
        raise InputError(f"{data}: {'; also '.join(problems)}")
    scrubber = Scrubber(Redactor.of_environment())
    suite = DeskSuite([_task(row, questions, answers, scrubber) for row in rows], questions.sources | answers.sources)
    suite.folder = data.parent
    return suite


class _AttachmentFolder:
    """One folder of files, and the names by which rows ask for them."""

    def __init__(self, folder: Path, rows: Sequence[OneDayRow], names: Callable[[OneDayRow], tuple[str, ...]]) -> None:
        self.sources: dict[str, Path] = {}
        self._folder, self._names = folder, names
        self._found = find_files((Wanted(row.id, name) for row in rows for name in names(row)), folder)

    def problems(self) -> list[str]:
        found = self._found.items()
        kinds = {
            "missing ({names}); put each there, or take it out of its row": [
                wanted for wanted, paths in found if not paths
            ],
            "matched by several files ({names}); give one the very name that its row lists": [
                wanted for wanted, paths in found if len(paths) > 1
            ],
            "only a Git LFS pointer ({names}); run `git lfs pull`": [
                wanted for wanted, paths in found if len(paths) == 1 and _is_pointer(paths[0])
            ],
        }
        return [
            f"in {self._folder}, {len(names)} {'file is' if len(names) == 1 else 'files are'} "
            + problem.format(names=", ".join(f'"{each.listed}" of {each.task_id}' for each in names))
            for problem, names in kinds.items()
            if names
        ]

    def files(self, row: OneDayRow) -> tuple[StoredFile, ...]:
        listed = {self._found[Wanted(row.id, name)][0]: name for name in self._names(row)}
        files: list[StoredFile] = []
        for path, name in listed.items():
            files.append(describe_attachment(path, _unused(plain_name(name), files)))
            self.sources[files[-1].sha256] = path.absolute()
        return tuple(files)


def _task(row: OneDayRow, questions: _AttachmentFolder, answers: _AttachmentFolder, scrubber: Scrubber) -> DeskTask:
    task = DeskTask(
        id=row.id,
        family="oneday",
        title=scrubber.request(row.title, f"{row.place}: the title", guess=False),
        request=scrubber.request(row.description, f"{row.place}: the request", guess=False),
        attachments=questions.files(row),
        tags=row.tags,
        criteria=row.criteria,
        reference=Reference(row.reference, answers.files(row)),
    )
    if fault := next(faults(task), None):
        raise InputError(f"{row.place}: {fault}")
    return task


def _require_distinct(rows: Sequence[OneDayRow]) -> None:
    first: dict[str, OneDayRow] = {}
    for row in rows:
        if first.setdefault(row.id, row) is not row:
            raise InputError(f"{row.place}: an earlier row has the question_id {row.id!r} too; give each its own")


def _unused(name: str, files: Sequence[StoredFile]) -> str:
    """Two names may differ only in their prefixes."""
    taken, path = {file.path.casefold() for file in files}, PurePosixPath(name)
    names = (name if n == 1 else f"{path.stem} ({n}){path.suffix}" for n in count(1))
    return next(each for each in names if each.casefold() not in taken)


def _child(folder: Path, name: str) -> Path:
    """The entry of a folder that has this name, in any letter case."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower()), folder / name)


def _is_sealed(folder: Path) -> bool:
    return (folder / "suite.json").exists() or (folder / "run.json").exists()


def _is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


class Wanted(NamedTuple):
    """A file's name as a row lists it."""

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
