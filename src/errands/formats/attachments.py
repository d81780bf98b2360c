"""Withholding the content of a user's own attachments from what is published.

An agent may repeat what it read in anything that it writes, and a rubric or a judge may quote it. So only what cannot
hold it is kept: the request, the attachments' names, which tools were called, times, usage and scores.
"""

from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.core.codec import encode
from errands.core.ledger import CLOSING, Entry
from errands.files.workspace import OUTPUT, StoredFile
from errands.formats.evidence import Evidence
from errands.formats.withholding import WITHHELD, withhold_evidence, withhold_result
from errands.runs.delivery import Delivery
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result
from errands.runs.run import Run

_STAGES = ("planning", "subtask", "synthesis", "verify", "repair")


class Privacy:
    """Which of a run's tasks work on a user's own files, and what may be shown of them. By default none does."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def task_ids(self) -> set[str]:
        return set()

    def task(self, task_id: str) -> RecordedTask:
        """The task with its request alone."""
        task = self.run.suite.task(task_id)
        return RecordedTask(id=task.id, family=task.family, request=task.request)

    def entry(self, entry: Entry[Any]) -> Entry[Any]:
        """Which tool was called, and whether it refused."""
        name = entry.name if entry.name in (*self.run.kind.environment.tools(), CLOSING) else "withheld"
        observation = encode({"error": WITHHELD} if "error" in entry.observed() else self.observation(entry))
        return Entry(entry.step, entry.group, name, {}, msgspec.Raw(observation), fault=entry.fault and WITHHELD)

    def observation(self, entry: Entry[Any]) -> object:
        return {"output": WITHHELD}


def privacy_of(run: Run) -> Privacy:
    privacy: Privacy = (run.kind.privacy or Privacy)(run)
    return privacy


def private_evidence(evidence: Evidence) -> Evidence:
    evidence = withhold_evidence(evidence)
    attempt = evidence.attempt
    return replace(
        evidence,
        result=private_result(evidence.result),
        earlier=tuple(map(private_result, evidence.earlier)),
        votes=tuple(replace(vote, error=vote.error and WITHHELD) for vote in evidence.votes),
        attempt=attempt and replace(attempt, error=attempt.error and WITHHELD, output=attempt.output and WITHHELD),
    )


def private_result(result: Result) -> Result:
    result = withhold_result(result)
    return replace(result, error=result.error and WITHHELD, delivery=result.delivery and _delivery(result.delivery))


def _delivery(delivery: Delivery) -> Delivery:
    return replace(
        delivery,
        answer=delivery.answer and WITHHELD,
        files=unnamed(delivery.files),
        problems=(WITHHELD,) * len(delivery.problems),
        faults=(WITHHELD,) * len(delivery.faults),
        stages=tuple(map(known_stage, delivery.stages)),
    )


def known_stage(name: object) -> str:
    return str(name) if name in _STAGES else WITHHELD


def unnamed(files: tuple[StoredFile, ...]) -> tuple[StoredFile, ...]:
    """A letter to each customer may be named after the customer, and a short file can be guessed from its hash."""
    suffixes = (PurePosixPath(file.path).suffix for file in files)
    return tuple(
        StoredFile(f"{OUTPUT}/withheld-{number}{suffix if len(suffix) <= 5 else ''}", "0" * 64, file.bytes)
        for number, (file, suffix) in enumerate(zip(files, suffixes, strict=True), 1)
    )
