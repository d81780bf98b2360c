"""A desk task: a request, its attachments, its rubric, and the groups by which its score is broken down."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import msgspec

from errands.core.codec import JsonObject, plain
from errands.core.data import load_data
from errands.files.workspace import INPUTS, OUTPUT, FolderError, StoredFile, split

RULES = 2  # The newest version of the rules by which tasks are graded.
DECISION = "decision:"  # What the name of a decision's check starts with.
MAX_ATTACHMENT_BYTES = 200 * 1024**2
MAX_UNPACKED_BYTES = 1024**3
_MAX_LISTED = 50
_MAX_EARLIER_ANSWER = 4000

# Each tag's usual values, in the order in which they are shown.
TAGS = load_data(__file__, "breakdowns.toml", dict[str, tuple[str, ...]])
BREAKDOWNS = TAGS | {"attachments": ("with", "without")}
HEADINGS = load_data(__file__, "headings.toml", dict[str, str])


class Criterion(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a rubric. Criteria can repeat, so each is known by its position."""

    content: str
    weight: float  # Below 0 it is a penalty, and is satisfied when the fault happened.
    check: JsonObject | None = None  # The rule by which code decides it. With none, a judge does.


class Reference(msgspec.Struct, frozen=True):
    """What a good result looks like. It is for the judge."""

    description: str = ""
    files: tuple[StoredFile, ...] = ()


class EarlierRequest(msgspec.Struct, frozen=True):
    """An earlier request that this task refines, and the answer that it got."""

    request: str
    answer: str


class DeskDecision(msgspec.Struct, frozen=True):
    """A fact or rule that changes the right outcome of a hard task."""

    id: str
    text: str


class DeskTask(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    rules: int = 1  # The version of the rules that it was sealed with.
    family: str = "request"
    title: str = ""
    request: str  # The user's own words.
    attachments: tuple[StoredFile, ...] = ()  # Their paths are relative to inputs/.
    earlier: tuple[EarlierRequest, ...] = ()
    drafts: tuple[StoredFile, ...] = ()  # Earlier deliverables, which are in output/ from the start.
    work: tuple[StoredFile, ...] = ()  # The scratch files of that earlier work, which are in work/.
    tags: dict[str, tuple[str, ...]] = {}  # A breakdown's name, and the groups that the task is in.
    criteria: tuple[Criterion, ...] = ()  # With none, the task has no score.
    reference: Reference = Reference()
    solution: list[JsonObject] = []  # A reference play, if there is one.
    level: int | None = None  # A hard task's number of decisions.
    decisions: tuple[DeskDecision, ...] = ()
    key: JsonObject | None = None  # The right outcome of a hard task, by which code decides all its criteria.

    @property
    def files(self) -> tuple[StoredFile, ...]:
        return self.attachments + self.drafts + self.work + self.reference.files

    @property
    def briefing(self) -> str:
        """All that the agent is told."""
        words = _words()
        parts = [self.request]
        parts += [
            words["earlier"].format(request=each.request, answer=each.answer[:_MAX_EARLIER_ANSWER])
            for each in self.earlier
        ]
        if self.attachments:
            parts.append(_listed(words["attachments"], [f"{INPUTS}/{file.path}" for file in self.attachments]))
        if self.drafts:
            parts.append(_listed(words["drafts"], [file.path for file in self.drafts]))
        if self.work:
            parts.append(_listed(words["work"], [file.path for file in self.work]))
        return "\n\n".join(parts)

    def to_dict(self) -> JsonObject:
        fields: JsonObject = plain(self)
        return fields


def faults(task: DeskTask) -> Iterator[str]:
    """Each thing that is wrong with a task, with its fix."""
    if fault := rules_fault(task.rules):
        yield fault
    if not task.request.strip():
        yield "the request is empty; say what is to be done"
    for file in task.files:
        if not _is_plain(file.path):
            yield f"{file.path!r} cannot be a file's name in the workspace; rename the file"
    for name, times in Counter(file.path.casefold() for file in task.attachments).items():
        if times > 1:
            yield f"{times} attachments are named {name}; rename all but one"
    for file in task.drafts:
        if not file.path.startswith(f"{OUTPUT}/"):
            yield f"the draft {file.path} is not under {OUTPUT}/; move it there"
    for file in task.work:
        if not file.path.startswith("work/"):
            yield f"the scratch file {file.path} is not under work/; move it there"
    if sum(file.bytes for file in task.attachments) > MAX_UNPACKED_BYTES:
        yield "the attachments come to more than 1 GB; leave some out"
    if task.criteria and not any(criterion.weight > 0 for criterion in task.criteria):
        yield "no criterion has a weight above 0, so there is nothing to earn; add one"
    if not all(isinstance(call.get("name"), str) and isinstance(call.get("args"), dict) for call in task.solution):
        yield "a call of the solution lacks its `name` or `args`; add them"


def rules_fault(rules: int) -> str | None:
    """Why a task with this version of the rules cannot be graded, if it cannot."""
    if rules > RULES:
        return f"the task has rules version {rules}, but this release knows up to {RULES}; upgrade Errands"
    return None if rules >= 1 else f"`rules` is {rules}, which is no version; write a number from 1 to {RULES}"


def _is_plain(path: str) -> bool:
    try:
        return bool(path) and "/".join(split(path)) == path
    except FolderError:
        return False


def _listed(heading: str, paths: list[str]) -> str:
    more = [_words()["more"].format(count=len(paths) - _MAX_LISTED)] if len(paths) > _MAX_LISTED else []
    return "\n- ".join([heading, *paths[:_MAX_LISTED], *more])


@cache
def _words() -> dict[str, str]:
    return load_data(__file__, "task.toml", dict[str, str])


def groups_of(task: DeskTask, breakdown: str) -> tuple[str, ...]:
    """A task may be in several groups of one breakdown, or in none."""
    if breakdown == "family":
        return (task.family,)
    if breakdown == "attachments":
        return ("with",) if task.attachments else ("without",)
    return task.tags.get(breakdown, ())
