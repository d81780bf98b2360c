"""`errands play`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli import options
from errands.core.options import given


def play(
    suite: Annotated[Path | None, Argument(metavar="SUITE", help="A shop suite. Without one, a task is made.")] = None,
    task: Annotated[str | None, Option(metavar="ID", help="The task to play. Default: any.")] = None,
    catalog: options.Catalog = None,
    currency: options.Currency = None,
    category: options.Category = None,
    decimal: options.DecimalMark = None,
    columns: options.Map = None,
    seed: Annotated[int | None, Option("--seed", metavar="SEED", help="Picks the task. Default: a new one.")] = None,
    difficulty: options.Difficulty = None,
    families: Annotated[list[str] | None, Option(metavar="A,B", help=f"Any of {options.SHOP_FAMILIES}.")] = None,
) -> None:
    """Be the agent yourself, then see the verdict.

    \b
    Examples:
      errands play
      errands play suite --task 3f9a1c07be42
    """
    import random

    import errands
    from errands.core.errors import InputError
    from errands.kinds.shop.cli.session import play_at_terminal
    from errands.kinds.shop.compose.plan import FAMILIES

    composing = given(catalog=catalog, difficulty=difficulty, families=families)
    composing |= given(currency=currency, category=category, decimal=decimal, map=columns or None)
    if suite and composing:
        raise InputError(f"a suite is given, so none is composed; leave out the suite, or --{', --'.join(composing)}")
    if task and not suite:
        raise InputError("--task names a task of a suite; give the suite too")
    seed = random.randrange(1_000_000) if seed is None else seed
    tasks = errands.load_suite(suite) if suite else errands.compose(len(FAMILIES), seed, **composing)
    if tasks.kind != "shop":
        raise InputError(f"{suite} holds {tasks.kind} tasks, and only shop tasks can be played here; use `errands run`")
    chosen = tasks.task(task) if task else random.Random(seed).choice(tasks.tasks)
    play_at_terminal(chosen, tasks.start(chosen.id))
