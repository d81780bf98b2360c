"""The tools with which a model ends a stage, and what they carry: a plan, a report or a verdict.

Calls of these tools never reach the episode.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import msgspec

from errands.agents.harness.prompting import bullets, phrase
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.tools import Tool

MAX_SUBTASKS = 6
T = TypeVar("T")
Status: TypeAlias = Literal["met", "not_met", "unchecked"]


class Subtask(msgspec.Struct, frozen=True):
    title: str = ""
    goal: str = ""


class WorkPlan(msgspec.Struct, frozen=True):
    requirements: tuple[str, ...]
    subtasks: tuple[Subtask, ...]

    @classmethod
    def whole(cls, requirements: tuple[str, ...] = ()) -> "WorkPlan":
        """The request as one subtask."""
        return cls(requirements, (Subtask(phrase("whole_title"), phrase("whole_goal")),))

    def listed_requirements(self) -> list[str]:
        return bullets(self.requirements) or [phrase("no_requirements")]


class WorkReport(msgspec.Struct, frozen=True):
    """What a subtask or a repair says that it did."""

    summary: str = ""
    files: tuple[str, ...] = ()


class RequirementCheck(msgspec.Struct, frozen=True):
    """Whether one requirement is met, and how that is known."""

    requirement: str
    status: Status
    evidence: str = ""

    def __str__(self) -> str:
        return f"{self.requirement.rstrip('.')}: {self.evidence}" if self.evidence else self.requirement


class VerifierReview(msgspec.Struct, frozen=True):
    """What the verifier found."""

    completed: bool
    reason: str = ""
    missing_items: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    requirements: tuple[RequirementCheck, ...] = ()

    def having(self, status: Status) -> tuple[str, ...]:
        return tuple(str(each) for each in self.requirements if each.status == status)

    @property
    def faults(self) -> tuple[str, ...]:
        """A requirement that is not met overrules `completed`. Those that are only unchecked are no fault."""
        unmet = self.having("not_met")
        if self.completed and not unmet:
            return ()
        if len(self.missing_items) >= len(unmet):  # They say the same, each for the one who mends it.
            unmet = ()
        unexplained = () if self.having("unchecked") else (self.reason or phrase("no_reason"),)
        return self.missing_items + unmet or unexplained

    def covering(self, planned: Sequence[str]) -> "VerifierReview":
        """The review with its entries completed. None is met without evidence, and `completed` covers the unlisted."""
        if not self.requirements:
            return self
        by_number = {str(number): text for number, text in enumerate(planned, 1)}
        listed = [
            RequirementCheck(
                by_number.get(each.requirement.strip(" .#"), each.requirement),
                "unchecked" if each.status == "met" and not each.evidence.strip() else each.status,
                each.evidence.strip() or phrase("no_evidence"),
            )
            for each in self.requirements
        ]
        named = " ".join(each.requirement for each in listed).casefold()
        unlisted = [text for text in planned if text.casefold().rstrip(".") not in named]
        if len(listed) >= len(planned):  # Then they are only worded otherwise.
            unlisted = []
        evidence = phrase("not_listed", reason=self.reason or phrase("nothing"))
        failed: Status = "unchecked" if self.missing_items or self.having("not_met") else "not_met"
        covered = [RequirementCheck(text, "met" if self.completed else failed, evidence) for text in unlisted]
        missing = self.missing_items if self.completed or self.having("not_met") else self.faults
        return msgspec.structs.replace(self, missing_items=missing, requirements=(*listed, *covered))


class StageEnding(NamedTuple, Generic[T]):
    """A tool that ends a stage, and how to parse its arguments."""

    name: str
    needs: str  # The one argument that it cannot do without. The model is asked for all, and forgiven the others.
    build: Callable[[JsonObject], T]
    from_prose: Callable[[str], T] | None = None
    without: tuple[str, ...] = ()  # Arguments of the tool that this stage does not ask for.

    def spec(self) -> JsonObject:
        return msgspec.structs.replace(_tools()[self.name], unlisted_arguments=self.without).spec()

    def read(self, args: JsonObject) -> T:
        """Raises ToolError, with a message for the model."""
        tool = _tools()[self.name]
        lenient = msgspec.structs.replace(tool, parameters={**tool.parameters, "required": [self.needs]})
        return self.build(lenient.check(_with_whole_subtasks(args)))


def _with_whole_subtasks(args: JsonObject) -> JsonObject:
    """A subtask may come as a bare sentence, or lack its title or its goal."""
    if not isinstance(given := args.get("subtasks"), list):
        return args
    objects = [item if isinstance(item, dict) else {"goal": item} for item in given]
    goals = [each.get("goal") or each.get("description") or each.get("title") or "" for each in objects]
    titles = [each.get("title") or str(goal)[:60] for each, goal in zip(objects, goals, strict=True)]
    return {**args, "subtasks": [{"title": title, "goal": goal} for title, goal in zip(titles, goals, strict=True)]}


def _plan(args: JsonObject) -> WorkPlan:
    """No subtask means one. Those beyond the limit join the last, so that no work is lost."""
    requirements = tuple(filter(str.strip, args.get("requirements", ())))
    subtasks = [each for each in msgspec.convert(args["subtasks"], list[Subtask]) if each.goal.strip()]
    if len(subtasks) > MAX_SUBTASKS:
        rest = subtasks[MAX_SUBTASKS - 1 :]
        joined = Subtask("; ".join(each.title for each in rest), "\n".join(bullets(each.goal for each in rest)))
        subtasks[MAX_SUBTASKS - 1 :] = [joined]
    return WorkPlan(requirements, tuple(subtasks)) if subtasks else WorkPlan.whole(requirements)


@cache
def _tools() -> dict[str, Tool]:
    return {tool.name: tool for tool in load_data(__file__, "endings.toml", dict[str, list[Tool]])["tools"]}


SUBMIT_PLAN = StageEnding("submit_plan", "subtasks", _plan, lambda text: WorkPlan.whole())
FINISH = StageEnding("finish", "summary", lambda args: msgspec.convert(args, WorkReport), WorkReport)
SUBMIT_REVIEW = StageEnding("submit_verdict", "completed", lambda args: msgspec.convert(args, VerifierReview))
SUBMIT_VERDICT = SUBMIT_REVIEW._replace(without=("requirements",))


class CodeChecks(msgspec.Struct, frozen=True):
    """What the checks that need no model have found."""

    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()  # Checks that the work cannot pass without, and that could not be made.
    digest: str = ""  # Of the files' names and contents.


class Findings(msgspec.Struct, frozen=True):
    """The result of verification: the checks by code, and the verifier's review."""

    checks: CodeChecks
    review: VerifierReview | None  # None if the verifier gave no verdict.

    @property
    def passed(self) -> bool | None:
        """None if no fault was found, but something is unchecked. A failed check overrules the verifier."""
        if self.faults or self.review is None:
            return False
        return None if self.unchecked else True

    @property
    def unchecked(self) -> tuple[str, ...]:
        return self.checks.unchecked + (self.review.having("unchecked") if self.review else ())

    @property
    def review_faults(self) -> tuple[str, ...]:
        return self.review.faults if self.review else ()

    @property
    def faults(self) -> tuple[str, ...]:
        return self.checks.problems + self.review_faults

    @property
    def suggestions(self) -> tuple[str, ...]:
        return self.review.suggestions if self.review else ()
