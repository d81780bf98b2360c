"""Composing a suite of any kind."""

import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from errands.core.codec import digest, encode
from errands.core.errors import ErrandsError, InputError, unknown
from errands.core.kind import ComposeOptions, Kind
from errands.core.progress import progress
from errands.core.suite import Suite, suite_type
from errands.core.user_code import describe_error

_DRAWS_FOR_A_TASK = 1000


def compose_suite(kind: Kind, options: ComposeOptions) -> Suite:
    """By the kind's own composer, or else from distinct tasks of its `make_task`, each proven by its solution."""
    if kind.compose:
        suite: Suite = kind.compose(options)
        suite.definition, suite.kind = kind, kind.name  # It may be a user's subclass of the composer's own.
        return suite
    wanted, rng = options.n or kind.default_tasks, random.Random(f"{kind.composer_version} {options.seed}")
    tasks: dict[str, Any] = {}
    with progress("Composing", wanted) as advance:
        while len(tasks) < wanted:
            task = _draw(kind, rng, options, tasks)
            suite_type(kind)(kind, [task]).require_solved(task.id)
            tasks[task.id] = task
            advance()
    settings = {"composer_version": kind.composer_version, **msgspec.to_builtins(options, enc_hook=str)}
    return suite_type(kind)(kind, [*tasks.values()], settings)


def _draw(kind: Kind, rng: random.Random, options: Any, taken: Mapping[str, Any]) -> Any:
    families = set()
    for _ in range(_DRAWS_FOR_A_TASK):
        if (task := _made(kind, partial(kind.make_task, rng, options))) is not None:
            families.add(task.family)
            task = replace(task, id=task.id or digest(task)[:12])
            if task.id not in taken and (not options.families or task.family in options.families):
                return task
    if strange := next((name for name in options.families or () if name not in families), None):
        raise unknown("family", strange, sorted(families))
    if not taken:
        raise InputError(f"the kind {kind.name} drew no task in {_DRAWS_FOR_A_TASK:,} tries; correct its make_task")
    raise InputError(f"the kind {kind.name} gave only {len(taken):,} distinct tasks; ask for -n {len(taken)} or fewer")


def _made(kind: Kind, make: Callable[[], Any]) -> Any:
    """The task as it will be after it is stored, so that a replay meets the same values."""
    try:
        task = make()
        if task is not None and type(task) is not kind.task_type:
            raise InputError(
                f"make_task gave a {type(task).__name__}; make that the `task_type` of the kind {kind.name}"
            )
        return task and msgspec.json.decode(encode(task), type=kind.task_type)
    except ErrandsError:
        raise
    except Exception as error:
        raise InputError(f"make_task of the kind {kind.name} failed: {describe_error(error)}; correct it") from error
