"""Sealing tasks that a person wrote into a suite."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from errands.core.errors import InputError
from errands.core.storage import read_lines
from errands.shop.catalog.catalog import Catalog
from errands.shop.compose.assemble import grading_for
from errands.shop.compose.grid import Grid
from errands.shop.compose.solver import Stuck, solve
from errands.shop.suite import ShopSuite, read_task, require_valid
from errands.shop.task.model import Grading, ShopTask
from errands.shop.task.rules import category_of
from errands.shop.task.validation import faults


def seal_tasks(path: Path, catalog: Catalog) -> ShopSuite:
    """Validate each task, work out the tables and the solution that it leaves out, and prove it solvable."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; give a JSON Lines file with one task on each line")
    tasks: dict[str, ShopTask] = {}
    for number, line in read_lines(path, msgspec.Raw):
        place = f"{path}, line {number}"
        task = read_task(line, {}, place)
        if task.id in tasks:
            raise InputError(f"{place}: the task_id {task.id!r} is used twice; give each task its own")
        task = _with_grading(task, catalog, place)
        require_valid(task, catalog, place)
        tasks[task.id] = _with_solution(task, catalog, place)
    if not tasks:
        raise InputError(f"{path} has no tasks; write one JSON object on each line")
    return ShopSuite(catalog, list(tasks.values()))


def _with_grading(task: ShopTask, catalog: Catalog, place: str) -> ShopTask:
    category = category_of(task.situation)
    if category is None:
        return task
    grid = Grid(catalog, category)
    if not grid.shelf.listings:
        raise InputError(f"{place}: the catalog has no category {category!r}; `errands catalog info` lists them")

    def filled(worked_out: Grading) -> ShopTask:
        tables = worked_out.situation_tables | task.grading.situation_tables
        return replace(task, grading=Grading(tables, worked_out.situation_values | task.grading.situation_values))

    # An objective's values follow from the requirements in force, which only a sound situation has.
    tabled = filled(grading_for(grid, replace(task.situation, metrics=()), {}))
    unmeasured = replace(tabled, situation=replace(task.situation, metrics=()))
    return tabled if any(faults(unmeasured, catalog.currency)) else filled(grading_for(grid, task.situation, {}))


def _with_solution(task: ShopTask, catalog: Catalog, place: str) -> ShopTask:
    episode = ShopSuite(catalog, [task]).start(task.id)
    try:
        for call in task.reference:
            episode.call(call.name, **call.args)
        task = task if task.reference else replace(task, reference=solve(task, episode))
    except Stuck as stuck:
        raise InputError(f"{place}: task {task.id} seems unsolvable: {stuck}; mend it, or give its solution") from stuck
    verdict = episode.verdict()
    if verdict.reward != 1:
        why = next(iter(verdict.reasons.values()), f"It earns {verdict.reward}.")
        raise InputError(
            f"{place}: the solution of task {task.id} does not earn reward 1; mend one or the other. {why}"
        )
    return task
