"""Composing a suite of any kind."""

import random
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.core.codec import digest, encode
from errands.core.errors import InputError, unknown
from errands.core.kind import ComposeOptions, Kind
from errands.core.progress import progress
from errands.core.suite import Suite, suite_type
from errands.core.user_code import user_errors

_DRAWS_FOR_A_TASK = 1000


def compose_suite(kind: Kind, options: ComposeOptions) -> Suite:
    """By the kind's own composer, or else from distinct tasks of its `make_task`, each proven by its solution."""
    if kind.compose:
        with kind.own_code("compose"):
            suite: Suite = kind.compose(options)
        suite.definition, suite.kind = kind, kind.name  # It may be a user's subclass of the composer's own.
        return suite
    wanted, rng = options.n or kind.default_tasks, random.Random(f"{kind.composer_version} {options.seed}")
    tasks: dict[str, Any] = {}
    with progress("Composing", wanted) as advance:
        while len(tasks) < wanted:
            task = _draw(kind, rng, options, tasks)
            _prove(kind, task)
            tasks[task.id] = task
            advance()
    settings = {"composer_version": kind.composer_version, **msgspec.to_builtins(options, enc_hook=str)}
    return suite_type(kind)(kind, [*tasks.values()], settings)


def _prove(kind: Kind, task: Any) -> None:
    alone, drawn = suite_type(kind)(kind, [task]), encode(task)
    alone.require_solved(task.id)
    alone.start(task.id).verdict()  # A check that raises on an empty ledger would leave idling unscored.
    if encode(task) != drawn:
        raise InputError(f"playing changed a task of the kind {kind.name}; have its environment copy what it changes")


def _draw(kind: Kind, rng: random.Random, options: Any, taken: Mapping[str, Any]) -> Any:
    families = set()
    for _ in range(_DRAWS_FOR_A_TASK):
        if (task := _made(kind, rng, options)) is not None:
            families.add(task.family)
            task = replace(task, id=task.id or digest(task)[:12])
            if task.id not in taken and (not options.families or task.family in options.families):
                return task
    if strange := next((name for name in options.families or () if name not in families), None):
        raise unknown("family", strange, sorted(families))
    if not taken:
        raise InputError(f"the kind {kind.name} drew no task in {_DRAWS_FOR_A_TASK:,} tries; correct its make_task")
    raise InputError(f"the kind {kind.name} gave only {len(taken):,} distinct tasks; ask for -n {len(taken)} or fewer")


def _made(kind: Kind, rng: random.Random, options: Any) -> Any:
    """The task as it will be after it is stored, so that a replay meets the same values."""
    with user_errors(f"make_task of the kind {kind.name}"):
        task = kind.make_task(rng, options)
        if task is not None and type(task) is not kind.task_type:
            raise InputError(
                f"make_task gave a {type(task).__name__}; make that the `task_type` of the kind {kind.name}"
            )
        return task and msgspec.json.decode(encode(task), type=kind.task_type)
