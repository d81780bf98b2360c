"""`errands compose`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from errands.cli import options
from errands.core.options import given


def compose(
    out: Annotated[Path, Option(metavar="DIR", help="The new suite folder.")],
    catalog: options.Catalog = None,
    currency: options.Currency = None,
    category: options.Category = None,
    decimal: options.DecimalMark = None,
    columns: options.Map = None,
    n: options.Count = None,
    seed: options.Seed = None,
    difficulty: options.Difficulty = None,
    families: options.Families = None,
    disjoint_from: Annotated[
        list[Path] | None,
        Option(metavar="SUITE", help="Share no predicate set or answer set with this suite. May be repeated."),
    ] = None,
    kind: options.Kind = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="Seal hand-written tasks instead of composing.")] = None,
    writer: options.Writer = None,
    base_url: options.BaseUrl = None,
    json: options.Json = False,
) -> None:
    """Make a suite of tasks that are proven solvable.

    \b
    Examples:
      errands compose -n 300 --seed 7 --out suite
      errands compose --catalog products_export.csv -n 60 --difficulty easy --out suite
      errands compose --kind desk --out suite
    """
    import errands
    from errands.cli.terminal import line, print_json, shell_word

    if base_url and not writer:
        raise BadParameter("--base-url is given, but no model; name one with --writer")
    flags = given(kind=kind, n=n, seed=seed, difficulty=difficulty, families=families, disjoint_from=disjoint_from)
    flags |= given(currency=currency, category=category, decimal=decimal, map=columns or None)
    suite = errands.compose(catalog=catalog, tasks=tasks, writer=writer, base_url=base_url, out=out, **flags)
    made = dict(sorted(Counter(task.family for task in suite.tasks).items()))
    if json:
        print_json(
            {"kind": suite.kind, "suite": str(out), "digest": suite.digest, "tasks": len(suite.tasks), "families": made}
        )
        return
    line((f"Wrote {len(suite.tasks):,} {suite.description} to {out}", "bold"))
    line("Families: ", ", ".join(f"{family} {number}" for family, number in made.items()))
    line(f"Digest: {suite.digest}")
    line("Next: ", (f"errands run {shell_word(out)}" + (" --model MODEL" if suite.kind == "desk" else ""), "cyan"))
