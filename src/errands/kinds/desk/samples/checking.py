"""Deciding a task's criteria by opening its deliverables."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from errands.core.errors import InputError
from errands.core.fields import unknown_fields
from errands.kinds.desk.hard.checking import check_by_key
from errands.kinds.desk.hard.draft import delivered
from errands.kinds.desk.samples.content.lookup import without_copies
from errands.kinds.desk.samples.content.model import CannotCheck, FileContent, Row
from errands.kinds.desk.samples.content.office import MAX_PICTURES, SUFFIXES
from errands.kinds.desk.samples.content.reading import read_content
from errands.kinds.desk.samples.rules import AnyRule
from errands.kinds.desk.task import DeskTask


class FileCheck(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A criterion's `check`: what is true of the named file when the work is good."""

    file: str
    rules: tuple[AnyRule, ...]
    given: tuple[Row, ...] = ()  # The rows of an attached sheet. A copy of it is no part of the answer.


def check_criteria(task: DeskTask, deliverables: Mapping[str, Path]) -> list[tuple[bool, str]]:
    """For each criterion, whether it is satisfied, and why. A penalty is satisfied when one of its rules is broken."""
    if task.key:
        return check_by_key(task, deliverables)
    checks = [_check_of(task, index) for index in range(len(task.criteria))]
    contents = {file: _open(file, deliverables, task.rules) for file in {check.file for check in checks}}
    return [
        _decide(check, contents[check.file], is_penalty=criterion.weight < 0)
        for check, criterion in zip(checks, task.criteria, strict=True)
    ]


def unknown_check_fields(task: DeskTask) -> Iterator[str]:
    """Each field of a criterion's `check` that no rule has."""
    for index, criterion in enumerate(task.criteria):
        try:
            msgspec.convert(criterion.check, FileCheck | None)
        except msgspec.ValidationError:
            yield from unknown_fields(criterion.check, FileCheck, f"criteria[{index}].check")


def _check_of(task: DeskTask, index: int) -> FileCheck:
    try:
        return msgspec.convert(task.criteria[index].check, FileCheck)
    except msgspec.ValidationError as error:
        raise InputError(
            f"task {task.id}, criterion {index}: its check cannot be read ({error}); compose the suite again"
        ) from error


def _decide(check: FileCheck, content: FileContent | str, *, is_penalty: bool) -> tuple[bool, str]:
    if isinstance(content, str):
        return False, content
    content = without_copies(content, check.given) if check.given else content
    findings = [rule.test(content) for rule in check.rules]
    broken = [finding for finding in findings if not finding.holds]
    reason = "; ".join(dict.fromkeys(finding.reason for finding in broken[:2] or findings[:2]))
    caveat = f" ({content.caveat})" if content.caveat and broken else ""
    return bool(broken) == is_penalty, f"In {check.file}, {reason}{caveat}."


def _open(wanted: str, deliverables: Mapping[str, Path], rules: int) -> FileContent | str:
    """Pictures that lie beside the file count as its own."""
    try:
        content = read_content(delivered(wanted, deliverables), PurePosixPath(wanted).suffix, rules)
    except CannotCheck as fault:
        return f"{wanted} {fault}."
    for picture in sorted(name for name in deliverables if name.lower().endswith(SUFFIXES))[:MAX_PICTURES]:
        with suppress(CannotCheck):
            content = replace(content, pictures=content.pictures + read_content(deliverables[picture], ".png").pictures)
    return content
