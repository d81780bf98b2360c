"""The result of `errands do`: copying its files to the run's folder, and loading an earlier one to refine."""

import io
import logging
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.agents.harness.endings import RequirementCheck
from errands.core.codec import JsonObject, file_digest, plain
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.files.workspace import OUTPUT, ConfinedFolder, FileStore, FolderError, StoredFile
from errands.kinds.desk.grading import setback_of, stage_of
from errands.kinds.desk.request import Earlier
from errands.kinds.desk.suite import DeskSuite
from errands.runs.delivery import Delivery
from errands.runs.records import EARLIER, FILES, WORKSPACE, Result
from errands.runs.run import Run
from errands.runs.withheld import suite_folder

_NEWS_LENGTH = 220

log = logging.getLogger(__name__)


class Handover(msgspec.Struct, frozen=True):
    """The result of `errands.do`."""

    run: Run
    answer: str
    files: tuple[Path, ...]
    verified: bool | None  # None if verification was not run, or left something unchecked.
    stages: tuple[str, ...]
    complete: bool
    requirements: tuple[RequirementCheck, ...] = ()  # As the verifier found each, with its evidence.

    def to_dict(self) -> JsonObject:
        """What `errands do --json` prints. Its paths are relative to the run folder."""
        files = [path.relative_to(self.run.path).as_posix() for path in self.files]
        found = {"answer": self.answer, "files": files, "verified": self.verified, "stages": list(self.stages)}
        return found | ({"requirements": plain(self.requirements)} if self.requirements else {})


def announce(entry: Entry[Any]) -> None:
    """Say which stage begins, or what has gone wrong in one."""
    stage = stage_of(entry)
    if news := f"[{stage.stage}] {stage.title}" if stage else setback_of(entry):
        log.info(" ".join(news.split())[:_NEWS_LENGTH])


def last_result(run: Run) -> Result | None:
    """The result of a run's only episode, as far as it has come."""
    return next(iter(run.results().values()), None)


def handover_of(run: Run) -> Handover:
    result = last_result(run)
    delivery = (result and result.delivery) or Delivery()
    return Handover(
        run=run,
        answer=delivery.answer,
        files=tuple(run.path / file.path for file in delivery.files),
        verified=delivery.verified,
        stages=delivery.stages,
        complete=bool(result and result.verdict.outcome == "completed" and delivery.is_complete),
        requirements=_requirements(run, result) if result and "verify" in delivery.stages else (),
    )


def _requirements(run: Run, result: Result) -> tuple[RequirementCheck, ...]:
    attempt = run.attempt(result)
    ends = [entry.args for entry in attempt.ledger if entry.name == "finish"] if attempt else []
    try:
        return msgspec.convert(ends[-1].get("requirements", ()) if ends else (), tuple[RequirementCheck, ...])
    except msgspec.ValidationError:  # Any agent may give that argument.
        return ()


def earlier_result(run: Run) -> Earlier:
    """What `--from` refines."""
    run.require_own("refined")
    if not isinstance(run.suite, DeskSuite) or run.manifest.suite.tasks * run.manifest.settings.repeats > 1:
        raise InputError(f"{run.path} is not the run of one request; give --from a folder that `errands do` made")
    result = last_result(run)
    if not (result and result.is_scored and result.delivery):
        raise InputError(f"{run.path} is not finished; first run `errands resume {run.path}`")
    return Earlier(run.suite, result.delivery, FileStore(run.path / FILES), run.path)


def lay_out(run: Run) -> None:
    """Copy the deliverables to `output/`, in place of those from before a resume. A file that was edited stays."""
    deliveries = [result.delivery.files for result in run.history() if result.delivery]
    ours = {(file.path, file.sha256) for files in deliveries for file in files}
    wanted = {file.path: file for file in deliveries[-1]} if deliveries else {}
    folder, store = ConfinedFolder(run.path), FileStore(run.path / FILES)
    for path, sha256 in ours:
        is_stale = path not in wanted or wanted[path].sha256 != sha256
        if is_stale and folder.has_file(path) and file_digest(run.path / path) == sha256:
            (run.path / path).unlink()
    (run.path / OUTPUT).mkdir(exist_ok=True)
    for file in wanted.values():
        _place(file, folder, store)
    _keep_earlier(run)
    if (run.path / WORKSPACE).is_dir() and run.manifest.agent.kind == "command":
        log.warning(f"The agent left files outside {OUTPUT}/. They are kept in {run.path / WORKSPACE}")


def _keep_earlier(run: Run) -> None:
    """Copy the result that `--from` began with to `earlier/`: its answer, and its deliverables in `output/`."""
    if not isinstance(suite := run.suite, DeskSuite) or not (task := suite.tasks[0]).earlier:
        return
    folder, store = ConfinedFolder(run.path), FileStore(suite_folder(run.path) / FILES)
    if not folder.has_file(answer := f"{EARLIER}/answer.md"):
        folder.write(answer, io.BytesIO(task.earlier[-1].answer.encode()))
    for file in task.drafts:
        _place(replace(file, path=f"{EARLIER}/{file.path}"), folder, store)


def _place(file: StoredFile, folder: ConfinedFolder, store: FileStore) -> None:
    if folder.has_file(file.path):
        if file_digest(folder.root / file.path) != file.sha256:
            log.warning(f"{folder.root / file.path} was edited, and is left so. The agent's is {store.locate(file)}")
        return
    try:
        with store.locate(file).open("rb") as source:
            folder.write(file.path, source)
    except FolderError as refusal:
        log.warning(f"In {folder.root}: {refusal} The agent's file is {store.locate(file)}")
