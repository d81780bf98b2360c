"""Reading a line of a desk suite's `tasks.jsonl`."""

from collections.abc import Iterator

import msgspec

from errands.core.errors import InputError
from errands.core.fields import unknown_field, unknown_fields
from errands.core.storage import parse
from errands.kinds.desk.task import DeskTask, rules_fault
from errands.runs.recorded import RecordedTask

_CALL_FIELDS = ("name", "args")


class _Stamp(msgspec.Struct):
    rules: int = 1


def read_task(line: bytes, place: str) -> DeskTask:
    """The version of its rules is looked at first, since a newer task may well have fields that are unknown here."""
    fault = rules_fault(parse(line, _Stamp, place).rules)
    if fault := fault or next(unknown_fields(parse(line, object, place), DeskTask), None):
        raise InputError(f"{place}: {fault}")
    task = parse(line, DeskTask, place)
    if fault := next(_unknown_inner_fields(task), None):
        raise InputError(f"{place}: {fault}")
    return task


def _unknown_inner_fields(task: DeskTask) -> Iterator[str]:
    """Those in the parts that a task holds as plain JSON."""
    for index, call in enumerate(task.solution):
        yield from (
            unknown_field(name, _CALL_FIELDS, f"solution[{index}]") for name in call if name not in _CALL_FIELDS
        )
    if any(criterion.check for criterion in task.criteria):
        from errands.kinds.desk.samples.checking import unknown_check_fields

        yield from unknown_check_fields(task)


def recorded_task(record: RecordedTask) -> DeskTask:
    """An imported task, with its rubric and tags, and with the names of its files but not the files."""
    fields = {"family": record.family, "request": record.request, **record.document, "id": record.id}
    try:
        return msgspec.convert(fields, DeskTask)
    except msgspec.ValidationError as error:
        raise InputError(f"{record.id!r} is no desk task ({error}); import its source again") from error
