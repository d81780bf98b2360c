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
from errands.formats.withholding import WITHHELD, withhold_evidence, withhold_result, withhold_task
from errands.kinds.desk.delivery import Collected, Delivery, Finished, Stage
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result
from errands.runs.run import Run

_STAGES = ("planning", "subtask", "synthesis", "verify", "repair")


def private_tasks(run: Run) -> dict[str, DeskTask]:
    """The tasks of a run that work on a user's own files, by id. The built-in suite's files are made up."""
    if run.manifest.kind != "desk" or not isinstance(run.suite, DeskSuite):
        return {}
    from errands.kinds.desk.samples import FAMILIES

    return {
        task.id: task
        for task in run.suite.tasks
        if (task.attachments or task.drafts or task.earlier)
        and not (task.family in FAMILIES and task.criteria and all(each.check is not None for each in task.criteria))
    }


def private_task(task: DeskTask) -> RecordedTask:
    """The task without its rubric's words, its reference, and the results that it refines."""
    earlier = tuple(replace(each, answer=WITHHELD) for each in task.earlier)
    task = replace(task, earlier=earlier, drafts=_unnamed(task.drafts))
    recorded = RecordedTask(id=task.id, family=task.family, request=task.briefing, document=task.to_dict())
    return withhold_task(recorded, "desk")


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


def private_entry(entry: Entry[Any]) -> Entry[Any]:
    """Which tool was called, and whether it refused."""
    from errands.kinds.desk.tools import TOOLS

    name, observation = entry.name if entry.name in (*TOOLS, CLOSING) else "withheld", encode(_observation(entry))
    return Entry(entry.step, entry.group, name, {}, msgspec.Raw(observation), fault=entry.fault and WITHHELD)


def _observation(entry: Entry[Any]) -> object:
    """Those that a reader of ledgers takes apart keep their shape."""
    seen = entry.observed()
    if "error" in seen:
        return {"error": WITHHELD}
    shaped = {"report_stage": Stage(_stage(seen.get("stage"))), "finish": Finished(WITHHELD), CLOSING: Collected()}
    return shaped.get(entry.name, {"output": WITHHELD})


def _delivery(delivery: Delivery) -> Delivery:
    return replace(
        delivery,
        answer=delivery.answer and WITHHELD,
        files=_unnamed(delivery.files),
        problems=(WITHHELD,) * len(delivery.problems),
        faults=(WITHHELD,) * len(delivery.faults),
        stages=tuple(map(_stage, delivery.stages)),
    )


def _stage(name: object) -> str:
    return str(name) if name in _STAGES else WITHHELD


def _unnamed(files: tuple[StoredFile, ...]) -> tuple[StoredFile, ...]:
    """A letter to each customer may be named after the customer, and a short file can be guessed from its hash."""
    suffixes = (PurePosixPath(file.path).suffix for file in files)
    return tuple(
        StoredFile(f"{OUTPUT}/withheld-{number}{suffix if len(suffix) <= 5 else ''}", "0" * 64, file.bytes)
        for number, (file, suffix) in enumerate(zip(files, suffixes, strict=True), 1)
    )
