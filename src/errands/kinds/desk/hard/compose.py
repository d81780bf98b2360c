"""Composing a suite of hard desk tasks from a seed."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random

from errands.core.codec import plain
from errands.core.errors import InfrastructureError, unknown
from errands.files.workspace import OUTPUT, FileStore
from errands.kinds.desk.hard.cascade import draw as cascade
from errands.kinds.desk.hard.casework import draw as casework
from errands.kinds.desk.hard.checking import KeyCheck
from errands.kinds.desk.hard.debug import draw as debug
from errands.kinds.desk.hard.draft import HardDraft, NoRoom
from errands.kinds.desk.hard.restated import draw as restated
from errands.kinds.desk.hard.webpage import draw as webpage
from errands.kinds.desk.task import DECISION, RULES, Criterion, DeskDecision, DeskTask

_DRAWS: dict[str, Callable[[Random, int], HardDraft]] = {
    "debug": debug.draw,
    "casework": casework.draw,
    "cascade": cascade.draw,
    "restated": restated.draw,
    "webpage": webpage.draw,
}
HARD_FAMILIES = tuple(_DRAWS)
_MAX_DRAWS = 30


def hard_tasks(
    n: int | None, seed: int, families: Sequence[str] | None, levels: Sequence[int], store: FileStore
) -> list[DeskTask]:
    """Each family comes at each level before any comes again. By default each such pair comes twice."""
    chosen, levels = list(dict.fromkeys(families or HARD_FAMILIES)), list(dict.fromkeys(levels))
    for family in chosen:
        if family not in _DRAWS:
            raise unknown("desk family with a level", family, HARD_FAMILIES)
    # The levels take turns, and so do the families, so that a short suite has some of each.
    pairs = [
        (chosen[(row + column) % len(chosen)], level)
        for row in range(len(chosen))
        for column, level in enumerate(levels)
    ]
    return [_task(*pairs[at % len(pairs)], seed, at // len(pairs) + 1, store) for at in range(n or 2 * len(pairs))]


def certified_draft(family: str, level: int, seed: int, number: int) -> HardDraft:
    """A task depends only on these four."""
    rng = Random(f"{seed} {family} {level} {number}")
    for _ in range(_MAX_DRAWS):
        with suppress(NoRoom):
            draft = _DRAWS[family](rng, level)
            if len(draft.decisions) == level and draft.is_certified():
                return draft
    raise InfrastructureError(f"no {family} task of level {level} could be certified; try another --seed")


def _task(family: str, level: int, seed: int, number: int, store: FileStore) -> DeskTask:
    draft = certified_draft(family, level, seed, number)
    earned = [Criterion(each.text, 1.0, plain(KeyCheck(DECISION + each.id, each.where))) for each in draft.decisions]
    lost = [Criterion(text, -max(0.5, level / 4), plain(KeyCheck(name))) for name, text in draft.penalties.items()]
    files = [f"{OUTPUT}/{name}" for name in draft.deliverables]
    return DeskTask(
        id=f"{family}-L{level}-{seed}-{number}",
        rules=RULES,
        family=family,
        title=draft.title,
        request=draft.request,
        attachments=tuple(store.add(name, io.BytesIO(data)) for name, data in draft.attachments.items()),
        criteria=(*earned, *lost),
        solution=[draft.play(None), {"name": "finish", "args": {"summary": draft.title, "files": files}}],
        level=level,
        decisions=tuple(DeskDecision(each.id, each.text) for each in draft.decisions),
        key=plain(draft.key),
    )
