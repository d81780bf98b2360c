"""From a rubric and its marks to a score."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from errands.files.workspace import OUTPUT, FileStore, StoredFile
from errands.kinds.desk.task import Criterion, DeskTask
from errands.runs.delivery import Mark


def task_score(criteria: Sequence[Criterion], marks: Sequence[Mark]) -> float:
    """Penalties take away what was earned, and no more."""
    earned = math.fsum(criteria[mark.index].weight for mark in marks if mark.satisfied)
    return max(0.0, earned) / math.fsum(criterion.weight for criterion in criteria if criterion.weight > 0)


def is_loss(criterion: Criterion, mark: Mark) -> bool:
    """Whether a requirement was missed, or a penalty incurred."""
    return criterion.weight < 0 if mark.satisfied else criterion.weight > 0


def checked_marks(task: DeskTask, files: Sequence[StoredFile], store: FileStore) -> tuple[Mark, ...]:
    """The marks on the criteria that code checks."""
    checked = [index for index, criterion in enumerate(task.criteria) if criterion.check is not None]
    if not checked:
        return ()
    from errands.kinds.desk.samples.checking import check_criteria

    deliverables = {file.path.removeprefix(f"{OUTPUT}/"): store.locate(file) for file in files}
    found = check_criteria(replace(task, criteria=tuple(task.criteria[index] for index in checked)), deliverables)
    return tuple(Mark(index, *finding) for index, finding in zip(checked, found, strict=True))


def for_judge(task: DeskTask) -> list[int]:
    """The positions of the criteria that no code checks."""
    return [index for index, criterion in enumerate(task.criteria) if criterion.check is None]
