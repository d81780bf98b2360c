"""`errands arena demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from errands.cli import options


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The new folder for the arena and its archive.")],
    n: Annotated[int, Option("-n", metavar="N", help="Tasks in the race.")] = 16,
    json: options.Json = False,
) -> None:
    """Hold a whole race on this machine, with no key: a server, two validators, three agents and a cheat.

    \b
    Example:
      errands arena demo --out demo
    """
    from errands.cli.arena.race_text import show_race
    from errands.cli.terminal import line, print_json, shell_word
    from errands.core.extras import needs_extra

    with needs_extra("arena", "the demonstration"):
        from errands.arena.demo.race import ARCHIVE, ARENA, TOKENS, demonstrate

        outcome = demonstrate(out, n)
    if json:
        return print_json(outcome)
    line()
    show_race(outcome.race, as_json=False)
    line()
    for each in outcome.rejected:
        line((f"{each.name} was rejected. ", "red"), f"Line {each.findings[0].line}: {each.findings[0].message}")
    line()
    line("See its pages:  ", (f"errands arena serve {shell_word(out / ARENA)}", "cyan"), f" (tokens: {out / TOKENS})")
    return line("Check the race: ", (f"errands arena verify {shell_word(out / ARCHIVE)}", "cyan"))
