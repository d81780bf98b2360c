"""What `--no-answers` leaves out: all that a grader knew and the agent did not. Scores and checks stay."""

import msgspec
from msgspec.structs import replace

from errands.core.codec import decode, encode
from errands.core.kind import Kind
from errands.core.ledger import CLOSING, Entry
from errands.core.verdict import Verdict
from errands.formats.evidence import Evidence
from errands.runs.delivery import Mark
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result

WITHHELD = "(withheld)"


def withhold_task(task: RecordedTask, kind: Kind) -> RecordedTask:
    return replace(task, document=kind.public_fields(task.document))


def withhold_evidence(evidence: Evidence) -> Evidence:
    return replace(
        evidence,
        result=withhold_result(evidence.result),
        earlier=tuple(map(withhold_result, evidence.earlier)),
        votes=tuple(replace(vote, marks=_marks(vote.marks), cuts=()) for vote in evidence.votes),
    )


def withhold_result(result: Result) -> Result:
    delivery = result.delivery and replace(result.delivery, marks=_marks(result.delivery.marks))
    return replace(result, verdict=_verdict(result.verdict), delivery=delivery)


def withhold_entry(entry: Entry[object]) -> Entry[object]:
    if entry.name == CLOSING:
        left = {name: value for name, value in decode(entry.observation).items() if name != "marks"}
        entry = replace(entry, observation=msgspec.Raw(encode(left)))
    return replace(entry, events=())


def _verdict(verdict: Verdict) -> Verdict:
    return replace(verdict, reasons={}, remarks={})


def _marks(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    return tuple(replace(mark, reasoning="") for mark in marks)
