"""What `--no-answers` leaves out: all that a grader knew and the agent did not. Scores and checks stay."""

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, decode, encode
from errands.core.ledger import CLOSING, Entry
from errands.core.verdict import Verdict
from errands.formats.evidence import Evidence
from errands.kinds.desk.scoring import Mark
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result

WITHHELD = "(withheld)"
_OPEN_FIELDS = (
    *("task_id", "id", "family", "difficulty", "goal_text", "max_calls"),
    *("title", "request", "attachments", "earlier", "drafts", "tags"),
)


def withhold_task(task: RecordedTask, kind: str) -> RecordedTask:
    document = {name: value for name, value in task.document.items() if name in _OPEN_FIELDS}
    if kind == "desk":  # The weights stay, since the score is made of them.
        document["criteria"] = [_criterion(each) for each in task.document.get("criteria", ())]
    return replace(task, document=document)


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


def _criterion(criterion: JsonObject) -> JsonObject:
    return {"content": WITHHELD, "weight": criterion["weight"], **({"check": {}} if "check" in criterion else {})}


def _verdict(verdict: Verdict) -> Verdict:
    return replace(verdict, reasons={}, remarks={})


def _marks(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    return tuple(replace(mark, reasoning="") for mark in marks)
