"""`errands arena submit`, `choose` and `suite`: a participant's part."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from errands.cli.arena.options import Server, Token
from errands.cli.options import Json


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
