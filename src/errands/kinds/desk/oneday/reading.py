"""A OneDayAgent run folder, read as a desk run."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.core.text import count, defused
from errands.files.workspace import OUTPUT, StoredFile
from errands.formats.atif.conversations import conversation_steps
from errands.formats.atif.ledgers import ledger_of
from errands.formats.atif.tracks import Tracks
from errands.formats.builder import Builder, Draft, Heading
from errands.formats.evidence import Evidence, read_own
from errands.formats.exchanges import track_of
from errands.formats.finding import files_under, find
from errands.formats.foreign import fields_of, json_documents, name_of, number_of, text_of, unquoted
from errands.formats.spill import spill
from errands.kinds.desk.grading import verdict_of
from errands.kinds.desk.oneday.records import ScoreFiles, exchanges_of, model_of
from errands.kinds.desk.oneday.rows import row_at
from errands.kinds.desk.oneday.tasks import plain_name
from errands.kinds.desk.oneday.writing import STAMP, deliverables_folder
from errands.kinds.desk.suite import recorded_task
from errands.kinds.desk.task import DeskTask, Reference
from errands.runs.delivery import Delivery
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result

_ROLLOUT = re.compile(r"rollout_?(\d{1,6})\.jsonl")
_BESIDE = ("auto_score*.jsonl", "auto_score*.txt", "env_snapshot.txt")
_BACKEND = re.compile(r"_\d{8}(_\d{6})?$")
_ATTACHMENTS = "result_attachments"
_ABLATIONS = "ablation_study"
_NOT_KEPT = "0" * 64  # The hash of a file that the folder only names.


def recognises(path: Path) -> bool:
    """Rollouts one below the folder are its own if it has the other parts, or if nothing has."""
    if not path.is_dir():
        return False
    if _rollouts(path, ""):
        return True
    below = {file.parent for file in _rollouts(path, "*/")}
    is_bare = len(below) == 1 and all(_BACKEND.search(each.name) and not _has_parts(each) for each in below)
    return bool(below) and (_has_parts(path) or (is_bare and not any(beside(each.absolute()) for each in below)))


def beside(path: Path) -> list[Path]:
    """OneDayAgent keeps rollouts in `output/RUN`, and their scores and deliverables in `result_attachments/RUN`."""
    trees = "*" if _BACKEND.search(path.name) else _ATTACHMENTS
    twins = (
        twin
        for tree in list(path.parents)[:2]
        for twin in sorted(tree.parent.glob(f"{trees}/{glob.escape(path.relative_to(tree).as_posix())}"))
    )
    return [twin for twin in twins if os.access(twin, os.X_OK) and not (_rollouts(twin, "") or _rollouts(twin, "*/"))]


def read(path: Path, into: Builder) -> None:
    _read_run(path, into)
    for ablation in find(path / _ABLATIONS, lambda folder: "oneday" if recognises(folder) else None):
        _read_run(ablation.path, into)


def _has_parts(folder: Path) -> bool:
    return any(any(folder.glob(each)) for each in _BESIDE)


def _read_run(path: Path, into: Builder) -> None:
    files = _rollouts(path, "") or _rollouts(path, "*/")
    folders = list(dict.fromkeys([path, *(file.parent for file in files), *beside(path)]))
    with spill() as joined, progress(f"Reading {path.name}") as advance:
        scores = ScoreFiles(joined, into)
        for file in sorted(
            (each for folder in folders for each in folder.glob(_BESIDE[0])), key=lambda each: each.name
        ):
            scores.add(file, _lines(file))
        if not scores.task_ids:
            into.warn(path, f"has no scores: no {_BESIDE[0]} is in it, or in {_ATTACHMENTS}/{path.name}")
        # A task that was played again has a later line, which stands.
        last = {(_task_id(place, line), repeat): place for repeat, place, line in _rollout_lines(files)}
        run = _Run(path.name, folders, scores, into)
        for repeat, place, line in _rollout_lines(files):
            if last[_task_id(place, line), repeat] == place:
                run.add(place, line, repeat)
            else:
                into.warn(place, "is passed over, since a later line has the same task")
            advance()
        if strangers := sorted(scores.task_ids - {task_id for task_id, _ in last}):
            into.warn(path, f"has scores for {count(len(strangers), 'task')} with no rollout, such as {strangers[0]}")


def _rollouts(folder: Path, below: str) -> list[Path]:
    found = (path for path in folder.glob(f"{below}rollout*.jsonl") if _ROLLOUT.fullmatch(path.name))
    return sorted(path for path in found if not below or path.parent.name != _ABLATIONS)


def _rollout_lines(files: list[Path]) -> Iterator[tuple[int, str, JsonObject]]:
    numbers = {file: int(re.findall(r"\d+", file.name)[0]) for file in files}
    first = min(1, *numbers.values())
    return ((numbers[file] - first, place, line) for file in files for place, line in _lines(file))


def _lines(path: Path) -> Iterator[tuple[str, JsonObject]]:
    for place, line in json_documents(path):
        if not isinstance(line, dict):
            raise InputError(f"{place} is not a JSON object; correct it, or take it out")
        yield place, line


def _task_id(place: str, line: JsonObject) -> str:
    if not (task_id := name_of(line.get("question_id"))):
        raise InputError(f"{place} has no `question_id`; add it")
    return task_id


class _Run:
    def __init__(self, name: str, folders: list[Path], scores: ScoreFiles, into: Builder) -> None:
        self._name, self._folders, self._scores, self._into = name, folders, scores, into
        self._draft: Draft | None = None

    def add(self, place: str, line: JsonObject, repeat: int) -> None:
        own = read_own(line.get("errands"), Evidence, place)
        trajectory = fields_of(unquoted(line.get("trajectory")))
        # Every run calls its agent "react", so only its folder tells one from another.
        foreign = Heading(name=self._name, kind="desk", agent=self._name, model=model_of(trajectory))
        heading = own.run.heading if own and own.run else replace(foreign, judge=self._scores.judge)
        draft = self._draft = self._draft or self._into.begin(heading)
        recorded = (own and own.task) or self._task(place, line, repeat)
        draft.add_task(recorded)
        task, started = recorded_task(recorded), _started(line)
        exchanges, folder = exchanges_of(trajectory, started), self._deliverables(task.id, line, repeat)
        if own and own.task and self._agrees(own, task, repeat):
            track = track_of(exchanges) if own.result.usage else ()
            own.restore(draft, (), track, lambda file: folder / file.path.removeprefix(f"{OUTPUT}/"))
            return
        answer = text_of(line.get("prediction"))
        delivery = Delivery(answer=answer, files=tuple(self._keep(draft, folder)), finished=bool(answer))
        if own:  # Its scores were changed, and are no longer those of its judge.
            delivery = replace(delivery, marks=self._scores.marks(task, repeat))
        result = Result(
            task_id=task.id,
            repeat=repeat,
            family=task.family,
            verdict=verdict_of(task, delivery),
            seconds=max(number_of(line.get("time_cost")) or 0.0, 0.0),
            delivery=delivery,
        )
        draft.add(*Tracks(ledger_of(conversation_steps(exchanges)), track_of(exchanges)).behind(result, started))
        for vote in () if own else self._scores.votes(task, repeat):
            draft.add_vote(vote)

    def _agrees(self, own: Evidence, task: DeskTask, repeat: int) -> bool:
        """The score file is what other readers see, so it overrules our own record."""
        marks = self._scores.marks(task, repeat)
        return not marks or verdict_of(task, Delivery(marks=marks)).reward == own.verdict.reward

    def _task(self, place: str, line: JsonObject, repeat: int) -> RecordedTask:
        request = line.get("description") or line.get("question") or "(not recorded)"
        criteria = line.get("score_criteria")
        if not criteria and (criteria := self._scores.rubric(_task_id(place, line), repeat)):
            self._into.warn(place, "has no `score_criteria`, so weights are taken from `criterion_score`, with 1 for 0")
        row = row_at(place, {**line, "description": request, "score_criteria": criteria}, is_result=True)
        if row.criteria and not any(criterion.weight > 0 for criterion in row.criteria):
            raise InputError(f"{place}: no criterion has a weight above 0, so there is nothing to earn; correct one")
        task = DeskTask(
            id=row.id,
            family="oneday",
            title=row.title,
            request=row.description,
            attachments=tuple(StoredFile(plain_name(name), _NOT_KEPT, 0) for name in row.attachments),
            tags=row.tags,
            criteria=row.criteria,
            reference=Reference(row.reference),
        )
        question = text_of(line.get("question")) or task.request
        return RecordedTask(id=task.id, family=task.family, request=question, document=task.to_dict())

    def _deliverables(self, task_id: str, line: JsonObject, repeat: int) -> Path:
        """A task's folder ends in the time of its rollout. Where the line does not give that, they go in order."""
        stamp = re.sub(r"\W", "", name_of(line.get("task_ts")) or "")[:40]
        name = deliverables_folder(task_id, stamp)
        patterns = (name,) if stamp else (name, f"{name}{'[0-9]' * 8}_{'[0-9]' * 6}")
        found = sorted(each for folder in self._folders for pattern in patterns for each in folder.glob(pattern))
        found = [each for each in found if each.is_dir()] or [self._folders[0] / name]
        return found[0] if stamp else found[min(repeat, len(found) - 1)]

    def _keep(self, draft: Draft, path: Path) -> Iterator[StoredFile]:
        """Links are not followed. `result_files` is not read: it has paths on somebody else's machine."""
        for file in () if path.is_symlink() else files_under(path):
            if file.is_symlink():
                self._into.warn(file, "is a link, and is left out")
                continue
            with file.open("rb") as content:
                yield draft.files.add(defused(f"{OUTPUT}/{file.relative_to(path).as_posix()}"), content)


def _started(line: JsonObject) -> float:
    with suppress(ValueError):
        return datetime.strptime(str(line.get("task_ts")), STAMP).replace(tzinfo=UTC).timestamp()
    return 0.0
