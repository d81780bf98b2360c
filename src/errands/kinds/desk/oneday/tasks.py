"""A folder in AgentIF-OneDay's layout, read as a suite."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from errands.core.errors import InputError
from errands.files.workspace import StoredFile
from errands.kinds.desk.attachments import describe_attachment
from errands.kinds.desk.oneday.names import Wanted, find_files, plain_name
from errands.kinds.desk.oneday.rows import Row, read_rows
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask, Reference, faults
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber

_DATA = "data.jsonl"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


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
    questions = _Shelf(_child(attachments, "Questions"), rows, lambda row: row.attachments)
    answers = _Shelf(_child(attachments, "Reference_answer"), rows, lambda row: row.reference_files)
    if problems := questions.problems() + answers.problems():
        raise InputError(f"{data}: {'; also '.join(problems)}")
    scrubber = Scrubber(Redactor.of_environment())
    suite = DeskSuite([_task(row, questions, answers, scrubber) for row in rows], questions.sources | answers.sources)
    suite.folder = data.parent
    return suite


class _Shelf:
    """One folder of files, and the names by which rows ask for them."""

    def __init__(self, folder: Path, rows: Sequence[Row], names: Callable[[Row], tuple[str, ...]]) -> None:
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

    def files(self, row: Row) -> tuple[StoredFile, ...]:
        listed = {self._found[Wanted(row.id, name)][0]: name for name in self._names(row)}
        files: list[StoredFile] = []
        for path, name in listed.items():
            files.append(describe_attachment(path, _unused(plain_name(name), files)))
            self.sources[files[-1].sha256] = path.absolute()
        return tuple(files)


def _task(row: Row, questions: _Shelf, answers: _Shelf, scrubber: Scrubber) -> DeskTask:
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


def _require_distinct(rows: Sequence[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if first.setdefault(row.id, row) is not row:
            raise InputError(f"{row.place}: an earlier row has the question_id {row.id!r} too; give each its own")


def _unused(name: str, files: Sequence[StoredFile]) -> str:
    """Two names may differ only in their prefixes."""
    taken, path = {file.path.casefold() for file in files}, PurePosixPath(name)
    names = (name if n == 1 else f"{path.stem} ({n}){path.suffix}" for n in count(1))
    return next(each for each in names if each.casefold() not in taken)


def _child(folder: Path, name: str) -> Path:
    """Whatever its case."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower()), folder / name)


def _is_sealed(folder: Path) -> bool:
    return (folder / "suite.json").exists() or (folder / "run.json").exists()


def _is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER
