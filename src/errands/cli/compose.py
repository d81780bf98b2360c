"""`errands compose`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from errands.cli import options
from errands.cli.flags import takes


@takes("compose_fields")
def compose(
    out: Annotated[Path, Option(metavar="DIR", help="The new suite folder.")],
    kind: options.Kind = None,
    check: options.Check = None,
    base_url: options.BaseUrl = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Make a suite of tasks that are proven solvable.

    \b
    Examples:
      errands compose -n 300 --seed 7 --out suite
      errands compose --catalog products_export.csv -n 60 --difficulty easy --out suite
      errands compose --kind desk --out suite
    """
    from errands.api import composing
    from errands.cli.terminal import line, print_json, shell_word
    from errands.core.options import given

    suite = composing.compose(check=check or (), base_url=base_url, out=out, **given(kind=kind, **flags))
    made = dict(sorted(Counter(task.family for task in suite.tasks).items()))
    if json:
        print_json(
            {"kind": suite.kind, "suite": str(out), "digest": suite.digest, "tasks": len(suite.tasks), "families": made}
        )
        return
    line((f"Wrote {len(suite.tasks):,} {suite.description} to {out}", "bold"))
    line("Families: ", ", ".join(f"{family} {number}" for family, number in made.items()))
    line(f"Digest: {suite.digest}")
    line("Next: ", (f"errands run {shell_word(out)}" + ("" if suite.definition.baseline else " --model MODEL"), "cyan"))
