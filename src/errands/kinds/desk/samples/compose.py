"""Composing a suite of the built-in desk tasks from a seed."""

import inspect
import io
import weakref
from collections.abc import Callable, Sequence
from random import Random

from errands.core.codec import plain
from errands.core.errors import InputError, require_at_least, unknown
from errands.core.extras import needs_extra
from errands.files.workspace import OUTPUT, FileStore
from errands.files.workspace.temporary import PrivateTempDir
from errands.kinds.desk.hard.compose import HARD_FAMILIES, hard_tasks
from errands.kinds.desk.kind import DeskOptions
from errands.kinds.desk.samples.checking import FileCheck
from errands.kinds.desk.samples.template import Template
from errands.kinds.desk.samples.templates import (
    budget,
    gradebook,
    kitchen,
    members,
    minutes,
    reconcile,
    references,
    report,
    review,
    rota,
    talk,
    trip,
)
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import RULES, Criterion, DeskTask

_OPEN, _LATENT, _REFINE = "Open Workflow Execution", "Latent Instruction Inference", "Iterative Refinement"

TEMPLATES = {
    "reconcile": Template(reconcile.draw, reconcile.solve, _OPEN, "Work", "1-4h"),
    "rota": Template(rota.draw, rota.solve, _OPEN, "Work", "1-4h"),
    "gradebook": Template(gradebook.draw, gradebook.solve, _OPEN, "Study", "1-4h"),
    "budget": Template(budget.draw, budget.solve, _OPEN, "Life", "1-4h"),
    "trip": Template(trip.draw, trip.solve, _OPEN, "Life", "<1h"),
    "minutes": Template(minutes.draw, minutes.solve, _LATENT, "Work", "<1h"),
    "review": Template(review.draw, review.solve, _LATENT, "Work", "1-4h"),
    "members": Template(members.draw, members.solve, _LATENT, "Life", "1-4h"),
    "references": Template(references.draw, references.solve, _LATENT, "Study", "<1h"),
    "report": Template(report.draw, report.solve, _REFINE, "Work", "<1h"),
    "kitchen": Template(kitchen.draw, kitchen.solve, _REFINE, "Life", "<1h"),
    "talk": Template(talk.draw, talk.solve, _REFINE, "Study", "<1h"),
}
FAMILIES = tuple(TEMPLATES)


def compose_desk(n: int, seed: int, families: Sequence[str] | None = None) -> DeskSuite:
    """The templates take turns. A task depends only on the seed, its template and its number within that."""
    require_at_least("the number of tasks", n, 1)
    chosen = list(dict.fromkeys(families or FAMILIES))
    for family in chosen:
        if family in HARD_FAMILIES:
            raise InputError(f"the desk family {family} needs a level; add --level, such as --level 4")
        if family not in TEMPLATES:
            raise unknown("desk family", family, FAMILIES)
    return _suite(
        lambda store: [_task(chosen[at % len(chosen)], seed, at // len(chosen) + 1, store) for at in range(n)]
    )


def _suite(draw: Callable[[FileStore], list[DeskTask]]) -> DeskSuite:
    home = PrivateTempDir()
    (store := FileStore(home.path / "attachments")).folder.mkdir()
    with needs_extra("desk", "the desk suite"):
        tasks = draw(store)
    suite = DeskSuite(tasks, {file.sha256: store.locate(file) for task in tasks for file in task.attachments})
    weakref.finalize(suite, lambda: home.remove())  # The folder lasts as long as something holds `home`.
    return suite


def _task(family: str, seed: int, number: int, store: FileStore) -> DeskTask:
    template = TEMPLATES[family]
    sample = template.draw(Random(f"{seed} {family} {number}"))
    request = _unwrapped(sample.request)
    return DeskTask(
        id=f"{family}-{seed}-{number}",
        rules=RULES,
        family=family,
        title=sample.title,
        request=request,
        attachments=tuple(store.add(name, io.BytesIO(data)) for name, data in sample.attachments.items()),
        tags={
            "task_tag": (template.pattern,),
            "domain_tag": (template.domain,),
            "rubrics_tag": tuple(sorted({point.aspect for point in sample.rubric})),
            "time": (template.time,),
        },
        criteria=tuple(
            Criterion(
                point.content, float(point.weight), plain(FileCheck(sample.deliverable, point.rules, sample.given))
            )
            for point in sample.rubric
        ),
        solution=[
            {"name": "run_python", "args": {"code": _script(template, request)}},
            {"name": "finish", "args": {"summary": sample.title, "files": [f"{OUTPUT}/{sample.deliverable}"]}},
        ],
    )


def _script(template: Template, request: str) -> str:
    argument = repr(request) if inspect.signature(template.solve).parameters else ""
    return f"{inspect.getsource(template.solve)}\n\nsolve({argument})\n"


def _unwrapped(request: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in request.strip().split("\n\n"))


def compose_samples(options: DeskOptions) -> DeskSuite:
    """By default, two tasks from each template."""
    if levels := options.level:
        return _suite(lambda store: hard_tasks(options.n, options.seed, options.families, levels, store))
    return compose_desk(options.n or 2 * len(options.families or FAMILIES), options.seed, options.families)
