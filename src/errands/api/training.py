"""Endless tasks, and the adapters through which trainers play them."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from errands.api.keywords import chosen, compose_fields, require_taken
from errands.bridges.training.rollouts import TaskSource
from errands.bridges.training.stream import Stream
from errands.bridges.training.trl import TrlFactory
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.registry import DEFAULT_KIND, find_kind
from errands.core.storage import PathLike
from errands.core.suite import Suite
from errands.runs.recorded import require_playable
from errands.runs.suites import as_suite

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from errands.bridges.gym import ErrandsEnv

# With any of these, the seed alone would not decide a task, or the tasks would end.
_ONLY_FOR_SUITES = ("n", "out", "check", "tasks", "like", "writer", "base_url")


def stream(
    kind: type[Kind] | Kind | PathLike = DEFAULT_KIND,
    *,
    seed: int = 0,
    level: int | str | Sequence[int | str] | None = None,
    disjoint_from: Sequence[Suite | PathLike] | Suite | PathLike = (),
    **options: Any,
) -> Stream:
    """Fresh tasks that are proven solvable, without end. The same arguments give the same tasks.

    `level` is a level, a list that the tasks take in turn, or "auto" to hold the reported pass rate near a half. No
    task is in a suite of `disjoint_from`. The other keywords are the kind's options, as for `compose`.
    """
    definition, keywords = find_kind(kind), chosen(options)
    if refused := [name for name in _ONLY_FOR_SUITES if name in keywords]:
        raise InputError(f"a stream takes no `{refused[0]}`; leave it out, or use errands.compose")
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise InputError(f"--seed must be a whole number, not {seed!r:.80}")
    require_taken("stream", definition, keywords, compose_fields)
    if definition.level_option in keywords and level is not None:
        raise InputError(f"`level` and `{definition.level_option}` are the same option; give one")
    level = keywords.pop(definition.level_option, level)
    others = [disjoint_from] if isinstance(disjoint_from, Suite | str | os.PathLike) else disjoint_from or ()
    avoided = [as_suite(each) for each in others]
    if other := next((suite for suite in avoided if suite.kind != definition.name), None):
        raise InputError(f"`disjoint_from` holds {other.kind} tasks; give a suite of {definition.name} tasks")
    return Stream(definition, seed, level, avoided, keywords)


def gym_env(suite: Suite | Stream | PathLike, *, reward: str = "verdict") -> "ErrandsEnv":
    """A Gymnasium environment that plays a suite's tasks, or a stream's. `reward` may be "progress"."""
    from errands.bridges.gym import environment_for

    return environment_for(task_source(suite, reward))


def trl_environment(suite: Suite | Stream | PathLike, *, reward: str = "verdict") -> TrlFactory:
    """The `environment_factory` for TRL's GRPOTrainer. Its `dataset()` is the `train_dataset`."""
    return TrlFactory(task_source(suite, reward))


def openenv_app(suite: Suite | Stream | PathLike, *, reward: str = "verdict") -> "Starlette":
    """The ASGI application that `errands serve --openenv` runs."""
    from errands.bridges.training.openenv import create_app

    return create_app(task_source(suite, reward))


def task_source(given: Suite | Stream | PathLike, reward: str) -> TaskSource:
    if isinstance(given, Stream):
        return TaskSource(given, reward)
    require_playable(suite := as_suite(given))
    suite.require_checks()
    return TaskSource(suite, reward)
