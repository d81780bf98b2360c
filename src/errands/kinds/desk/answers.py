"""Making a run from answers that were made elsewhere, so that they can be judged and compared like any other."""

import logging
import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import digest, encode
from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.core.text import count
from errands.files.documents.builder import abridged
from errands.files.documents.text import decode
from errands.files.workspace import OUTPUT, ConfinedFolder, FolderError
from errands.kinds.desk.request import is_litter
from errands.kinds.desk.settings import DeskSettings, require_desk
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask
from errands.runs.grading import result_of
from errands.runs.options import RunOptions
from errands.runs.records import FILES, AgentInfo, Attempt
from errands.runs.run import Run
from errands.runs.writer import RunWriter, create_run

_MESSAGES = (".md", ".txt")
_LONGEST_MESSAGE = 1024 * 1024

log = logging.getLogger(__name__)


class _GivenAnswer(NamedTuple):
    """One task's closing message, and its deliverables by their paths under a folder."""

    message: str
    folder: Path
    files: list[str]


def run_of_answers(suite: DeskSuite, folder: Path, out: Path | None) -> Run:
    """`folder` has each task's deliverables in `ID/` or `ID/output/`, and any closing message in `ID.md` or `ID.txt`.

    The files are kept exactly as they are. A task with no answer scores 0.
    """
    require_desk(sandbox=False)
    suite.require_checks()
    answers = _answers(suite, folder)
    name = folder.resolve().name
    out = out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-answers-{uuid.uuid4().hex[:8]}")
    run = create_run(out, suite, AgentInfo(name=name, kind="external", digest=digest(name)), RunOptions())
    with RunWriter(run) as writer, progress("Reading answers", len(suite.tasks)) as advance:
        for task in suite.tasks:
            attempt = _attempt(suite, task, answers.get(task.id), run)
            writer.add_attempt(attempt.job, encode(attempt))
            writer.add_result(result_of(suite, attempt))
            advance()
    return Run(out)


def _answers(suite: DeskSuite, folder: Path) -> dict[str, _GivenAnswer]:
    """Only the folder's own listing is searched, so no task's id leads out of it."""
    try:
        entries = {path.name: path for path in sorted(folder.iterdir()) if not is_litter(path.name)}
    except OSError as error:
        raise InputError(f"cannot read the answers in {folder}: {error.strerror}; give a folder") from error
    answers = {}
    for task in suite.tasks:
        own = entries.pop(task.id) if task.id in entries and entries[task.id].is_dir() else None
        messages = [entries.pop(name) for suffix in _MESSAGES if (name := task.id + suffix) in entries]
        if own or messages:
            answers[task.id] = _answer(own, messages)
    if not answers:
        example = folder / suite.tasks[0].id
        raise InputError(
            f"{folder} has no answer to a task of this suite; put each one's files in a folder like {example}"
        )
    if entries:
        log.warning(f"In {folder}, these are named after no task, and are left out: {abridged(list(entries))}")
    if lacking := [task.id for task in suite.tasks if task.id not in answers]:
        log.warning(f"{folder} has no answer to {count(len(lacking), 'task')}, and each scores 0: {abridged(lacking)}")
    return answers


def _answer(own: Path | None, messages: list[Path]) -> _GivenAnswer:
    try:
        if any(path.stat().st_size > _LONGEST_MESSAGE for path in messages):
            raise InputError(f"{messages[0]} is over 1 MB, too long for a message; move it into the task's folder")
        message = "\n\n".join(decode(path.read_bytes())[0] for path in messages)
        if own is None:
            return _GivenAnswer(message, Path(), [])
        folder = own / OUTPUT if (own / OUTPUT).is_dir() else own
        listing = ConfinedFolder(folder).scan()
    except (OSError, FolderError) as error:
        raise InputError(
            f"cannot read the answer {own or messages[0]}: {str(error).rstrip('.')}; correct it"
        ) from error
    if listing.strays:  # To leave a file out would cost points that the answer has earned.
        path, why = next(iter(listing.strays.items()))
        raise InputError(f"{folder / path} {why}; put a plain copy in its place, or remove it")
    return _GivenAnswer(message, folder, [path for path in listing.files if not is_litter(path)])


def _attempt(suite: DeskSuite, task: DeskTask, answer: _GivenAnswer | None, run: Run) -> Attempt:
    episode = suite.start(task.id, RunContext(extras=DeskSettings(deliverables=run.path / FILES, recalculates=False)))
    try:
        assert episode.workspace
        workspace = ConfinedFolder(episode.workspace.folder)
        for draft in task.drafts:
            (workspace.root / draft.path).unlink()
        if answer:
            for path in answer.files:
                with ConfinedFolder(answer.folder).open(path) as content:
                    workspace.write(f"{OUTPUT}/{path}", content)
            episode.call("finish", summary=answer.message)
    except FolderError as refusal:
        raise InputError(f"cannot read the answer to {task.id}: {refusal} Correct it, and choose a new --out") from None
    finally:
        episode.end()
    error = episode.fault or (None if answer else "no answer was given")
    return Attempt(
        task_id=task.id,
        repeat=0,
        outcome="environment_error" if episode.fault else "completed" if answer else "agent_error",
        error=str(error) if error else None,
        started=time.time(),
        seconds=0,
        ledger=episode.ledger,
    )
