"""`errands arena init`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from errands.cli import options
from errands.cli.arena.options import Db, said
from errands.cli.flags import takes
from errands.core.options import given


@takes("reading_fields")
def init(
    folder: Annotated[Path, Argument(metavar="ARENA", help="The new folder.")],
    name: Annotated[
        str, Option("--name", metavar="NAME", callback=said, help="What the arena's pages call it.")
    ] = "Arena",
    db: Db = None,
    catalog: Annotated[
        Path | None, Option(metavar="PATH", help="A catalog folder or a store's export. Default: the built-in catalog.")
    ] = None,
    n: Annotated[int, Option("-n", metavar="N", help="Tasks in the public suite.")] = 90,
    seed: Annotated[int, Option("--seed", metavar="SEED", help="The public suite's seed. A race has its own.")] = 0,
    difficulty: Annotated[str, Option(metavar="LEVEL", help="easy, standard or hard.")] = "hard",
    model: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="A model that agents may call. Repeatable.")
    ] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="A run's budget, per task. Default: 100000.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="A run's budget, per task.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For one episode. Default: 120.")] = None,
    cooldown: Annotated[
        float | None, Option(metavar="SECONDS", help="Between a participant's submissions. Default: 3600.")
    ] = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Make a new arena, with its public suite and its first operator.

    The rules are kept in ARENA/arena.json, where you can change them later.

    \b
    Examples:
      errands arena init arena
      errands arena init arena --catalog catalog --model qwen/qwen3-32b --db postgresql://arena@localhost/arena
    """
    from errands.api.composing import compose
    from errands.arena.cohort import raceable
    from errands.arena.rules import Conditions, Rules
    from errands.cli.arena.text import show_credentials
    from errands.cli.terminal import line, shell_word
    from errands.core.extras import needs_extra

    with needs_extra("arena", "hosting an arena"):
        from errands.arena.host.founding import found_arena

        limits = given(max_tokens=max_tokens, max_cost=max_cost, timeout=timeout)
        rules = Rules(conditions=Conditions(models=tuple(model or ()), **limits), **given(cooldown=cooldown))
        credentials = found_arena(
            folder,
            lambda: raceable(compose(n, seed, catalog=catalog, difficulty=difficulty, **reading)),
            rules,
            name=name,
            db=db,
        )
    show_credentials(credentials, as_json=json)
    if not json:
        line("Next: ", (f"errands arena serve {shell_word(folder)}", "cyan"))
