"""`errands arena publish` and `errands arena verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from errands.cli import options
from errands.cli.arena.options import Db, Folder


def publish(
    folder: Folder,
    out: Annotated[Path, Option(metavar="DIR", help="The new archive.")],
    race: Annotated[int | None, Option(metavar="N", min=1, help="Default: the race that closed last.")] = None,
    sample_agents: Annotated[
        int | None, Option(metavar="K", help="Versions whose runs are published in full. Default: 10.")
    ] = None,
    db: Db = None,
    json: options.Json = False,
) -> None:
    """Write a closed race's archive: a sample in Parquet and for Harbor, and all that rebuilds the race.

    The arena's site offers this archive from then on, and shows the race's episodes.

    \b
    Example:
      errands arena publish arena --out race-1
    """
    from errands.cli.terminal import count, line, print_json, shell_word
    from errands.core.extras import needs_extra

    with needs_extra("arena", "publishing a race"):
        from errands.arena.archive import publishing
        from errands.arena.host.arena import Arena

        arena = Arena(folder, db)
    with arena:
        done = publishing.publish(arena, out, race, sample_agents)
    if json:
        return print_json(done)
    sample = f"{count(len(done['runs']), 'run')} of {count(len(done['sampling']['kept']), 'version')} in full"
    line(f"Race {done['race']} is in {out}: {sample}, and the calls of all {done['race_runs']}.")
    return line("Anyone can check it: ", (f"errands arena verify {shell_word(out)}", "cyan"))


def verify(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="What `publish` wrote, as a folder or a zip.")],
    commitment: Annotated[
        str | None, Option(metavar="HASH", help="The commitment as you noted it while the race was open.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the rebuilt cohort here, as a suite.")] = None,
    json: options.Json = False,
) -> None:
    """Rebuild a race's cohort from its seed, and its standings from its calls.

    The exit status is 1 if anything differs from what was published.

    \b
    Example:
      errands arena verify race-1
    """
    from errands.arena.archive import verifying
    from errands.cli.arena.text import dropping, show_standings
    from errands.cli.terminal import line, print_json

    found = verifying.verify(archive, commitment, out)
    if json:
        print_json(found)
    else:
        marks = {True: ("ok      ", "green"), False: ("FAILED  ", "red"), None: ("skipped ", "yellow")}
        for check in found.checks:
            line(marks[check.passed], check.message)
        line()
        if found.standings:
            show_standings(found.standings, found.title_reason)
            line()
        for remark in filter(None, (found.note, *map(dropping, found.dropped))):
            line((remark, "yellow"))
        is_whole = all(check.passed for check in found.checks)
        verified = "is verified." if is_whole else "is verified, except that the seed gave these tasks."
        ending = (verified, "green") if found.verified else ("differs from what was published.", "red")
        line(f"Race {found.race} of {found.arena} ", ending)
    if not found.verified:
        raise Exit(1)
