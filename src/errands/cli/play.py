"""`errands play`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from errands.cli import options
from errands.cli.flags import takes


@takes("compose_fields", without=("n", "tasks", "writer", "disjoint_from"))
def play(
    suite: Annotated[Path | None, Argument(metavar="SUITE", help="A suite. Without one, a task is made.")] = None,
    task: Annotated[str | None, Option(metavar="ID", help="The task to play. Default: any.")] = None,
    kind: options.Kind = None,
    seed: Annotated[int | None, Option("--seed", metavar="SEED", help="Picks the task. Default: a new one.")] = None,
    **flags: Any,
) -> None:
    """Be the agent yourself, then see the verdict.

    \b
    Examples:
      errands play
      errands play suite --task 3f9a1c07be42
    """
    import random

    from errands.api import composing
    from errands.api.keywords import chosen
    from errands.cli.display import display_for
    from errands.core.errors import InputError
    from errands.core.registry import find_kind
    from errands.runs import suites
    from errands.runs.suites import kind_of

    if suite and (given := chosen(flags)):
        raise InputError(f"a suite is given, so none is composed; leave out the suite, or --{', --'.join(given)}")
    if task and not suite:
        raise InputError("--task names a task of a suite; give the suite too")
    named = find_kind(kind)
    if (definition := kind_of(suite) if suite else named).delivers_files:
        raise InputError(f"{definition.name} tasks need a workspace, so they cannot be played here; use `errands run`")
    seed = random.randrange(1_000_000) if seed is None else seed
    one_of_each = len(definition.wording.families) or 1
    tasks = suites.load_suite(suite) if suite else composing.compose(one_of_each, seed, kind=definition, **flags)
    played = tasks.task(task) if task else random.Random(seed).choice(tasks.tasks)
    display_for(definition).play(played, tasks.start(played.id))
