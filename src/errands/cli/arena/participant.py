"""A participant's commands: `errands arena check`, `submit`, `choose`, `suite` and `status`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from errands.cli import options
from errands.cli.arena.options import Server, Token
from errands.cli.options import Json

if TYPE_CHECKING:
    from errands.arena.admission import Admission

_DECISIONS = {
    "accept": ("would be accepted.", "green"),
    "review": ("would wait for an operator's review.", "yellow"),
    "reject": ("would be rejected.", "red"),
}


def check(
    file: Annotated[Path, Argument(metavar="FILE", help="A Python file with run(episode) or agent_main.")],
    suite: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A public suite, whose ids and requests to look for. Repeatable.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Say whether an arena would admit an agent. The file is read, and never run.

    The exit status is 1 if it would be rejected.

    \b
    Example:
      errands arena check my_agent.py --suite public
    """
    from errands.arena.admission import admit, read_submission
    from errands.cli.terminal import print_json
    from errands.runs.suites import load_suite

    admission = admit(read_submission(file), [load_suite(folder) for folder in suite or ()])
    if not suite:
        logging.getLogger(__name__).warning(
            "The rules on the public suite were skipped. Add --suite DIR; `errands arena suite --out DIR` downloads it."
        )
    if json:
        print_json(admission)
    else:
        _show(file, admission)
    if admission.decision == "reject":
        raise Exit(1)


def _show(file: Path, admission: "Admission") -> None:
    from errands.cli.arena.text import rule_label
    from errands.cli.terminal import line

    for finding in admission.findings:
        line((f"{file}:{finding.line}: ", "dim"), rule_label(finding), finding.message)
    line(f"{file} ", _DECISIONS[admission.decision])


def submit(
    file: Annotated[Path, Argument(metavar="FILE", help="A Python file with run(episode) or agent_main.")],
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Submit an agent.

    The exit status is 1 if it is rejected. `errands arena check` finds that out with no cooldown.

    \b
    Example:
      errands arena submit my_agent.py --server https://arena.example.org
    """
    from errands.arena.admission import read_submission
    from errands.arena.client import Client
    from errands.cli.arena.text import show_version

    with Client(server, token) as client:
        version = client.submit(read_submission(file))
    show_version(version, as_json=json)
    if version.status == "rejected":
        raise Exit(1)


def choose(
    version: Annotated[
        int | None, Argument(metavar="VERSION", min=1, help="Leave it out to race with your newest again.")
    ] = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Pin the version that you race with, in place of your newest that has qualified.

    \b
    Example:
      errands arena choose 12
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_versions

    with Client(server, token) as client:
        show_versions(client.choose(version), as_json=json)


def suite(
    out: Annotated[Path, Option(metavar="DIR", help="The new suite folder.")],
    race: Annotated[int | None, Option(metavar="N", min=1, help="The cohort of this race, once it is over.")] = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Download the public suite, to try an agent on it.

    \b
    Example:
      errands arena suite --out public
    """
    from errands.arena.client import Client
    from errands.cli.terminal import line, print_json, shell_word

    with Client(server, token) as client:
        digest = client.download_suite(out, race)
    if json:
        return print_json({"out": str(out), "digest": digest, "race": race})
    return line(f"Wrote {out}. Next: ", (f"errands run {shell_word(out)} --agent my_agent.py --sandbox", "cyan"))


def status(
    version: Annotated[int | None, Argument(metavar="VERSION", min=1, help="Show this version in full.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Download the version's run on the public suite to this new folder.")
    ] = None,
    run: Annotated[str | None, Option(metavar="ID", help="With --out: this run instead, from a past race.")] = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Show the arena, its newest race and your versions, or one version.

    \b
    Examples:
      errands arena status
      errands arena status 12 --out runs/12
    """
    import logging

    from errands.arena.client import Client
    from errands.cli.arena.text import show_overview, show_version
    from errands.cli.terminal import shell_word
    from errands.core.errors import InputError

    if (out and not version) or (run and not out):
        raise InputError("to download a run, give both a version and --out DIR")
    with Client(server, token) as client:
        if version is None:
            return show_overview(client.overview(), as_json=json)
        found = client.version(version)
        if out:
            client.download_run(found, out, run)
            logging.getLogger(__name__).info(f"Wrote {out}. Next: errands report {shell_word(out)}")
    return show_version(found, as_json=json)
