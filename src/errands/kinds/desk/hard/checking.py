"""Deciding a hard task's criteria by its sealed key."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import msgspec

from errands.core.errors import InputError
from errands.kinds.desk.hard.cascade.key import DocumentsKey
from errands.kinds.desk.hard.debug.key import WorkbookKey
from errands.kinds.desk.hard.table_key import TableKey
from errands.kinds.desk.hard.webpage.key import PageKey
from errands.kinds.desk.samples.content.model import CannotCheck
from errands.kinds.desk.task import DECISION, DeskTask

AnyKey: TypeAlias = DocumentsKey | PageKey | TableKey | WorkbookKey

_MAX_NAMED = 3


class KeyCheck(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A criterion's `check`: the name under which the key reports its faults."""

    name: str  # As the verdict has it, such as `decision:fault-3`.
    where: str = ""  # Where a decision's fact lies.


def check_by_key(task: DeskTask, deliverables: Mapping[str, Path]) -> list[tuple[bool, str]]:
    """For each criterion, whether it is satisfied, and why. A penalty is satisfied when its fault is found."""
    try:
        key: AnyKey = msgspec.convert(task.key, AnyKey)
        checks = [msgspec.convert(criterion.check, KeyCheck) for criterion in task.criteria]
    except msgspec.ValidationError as error:
        raise InputError(f"task {task.id}: its key cannot be read ({error}); compose the suite again") from error
    try:
        faults = key.faults(key.read(deliverables))  # type: ignore[arg-type]
    except CannotCheck as fault:
        return [(False, f"{fault}.{_hint(check)}") for check in checks]
    findings = []
    for criterion, check in zip(task.criteria, checks, strict=True):
        found = faults.get(check.name.removeprefix(DECISION), [])
        more = f"; and {len(found) - _MAX_NAMED} more" if len(found) > _MAX_NAMED else ""
        reason = f"{'; '.join(found[:_MAX_NAMED])}{more}.{_hint(check)}" if found else "No fault was found."
        findings.append((bool(found) == (criterion.weight < 0), reason))
    return findings


def _hint(check: KeyCheck) -> str:
    return f" The fact is in {check.where}." if check.where else ""
