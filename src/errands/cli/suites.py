"""The commands that make or examine a suite: `compose`, `play`, `audit`, `overlap` and `trust`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from errands.cli import options
from errands.cli.flags import takes


@takes("compose_fields", "model_fields")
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
      errands compose --like suite --catalog products_export.csv --out newer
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


@takes("compose_fields", without=("n", "tasks", "like", "writer", "disjoint_from"))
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


def audit(
    suite: options.SuiteFolder,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="An attack of your own, held to the blind limit.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Attack a suite with shortcuts, to show that only skill pays.

    Exits with status 1 if a shortcut passes more tasks than its limit allows, or your own crashes on over 20% of them.

    \b
    Examples:
      errands audit suite
      errands audit suite --agent my_attack.py
    """
    from errands.api import auditing
    from errands.cli.audit_text import show_audit
    from errands.cli.terminal import print_json

    result = auditing.audit_suite(suite, agent)
    (print_json if json else show_audit)(result)
    raise Exit(0 if result["ok"] else 1)


def overlap(
    first: Annotated[Path, Argument(metavar="A", help="The suite that an agent may have seen.")],
    second: Annotated[Path, Argument(metavar="B", help="The suite that it is to be tested on.")],
    json: options.Json = False,
) -> None:
    """Say what share of suite B's tasks suite A gives away.

    \b
    Example:
      errands overlap train test
    """
    from errands.api import auditing
    from errands.cli.audit_text import show_overlap
    from errands.cli.terminal import print_json

    shares = auditing.overlap(first, second)
    if json:
        print_json(shares)
    else:
        show_overlap(first, second, shares)


def trust(files: Annotated[list[Path], Argument(metavar="FILE.py...", help="Files that you have read.")]) -> None:
    """Allow the Python files of somebody else's suite to be run here.

    A suite of a user's own kind, or with a user's own checks, keeps a copy of each file under code/.
    None is ever run until you have named it: here, or with --kind or --check.

    \b
    Example:
      errands trust suite/code/*/*.py
    """
    from errands.cli.terminal import line
    from errands.core.user_code import UserFile

    for path in files:
        line(f"Trusted {path} ({UserFile.approve(path).sha256[:12]})")
