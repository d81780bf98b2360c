"""`errands arena review` and `errands arena log`."""

import typer

from errands.cli.arena.options import Reason, Server, Token, VersionNumber
from errands.cli.options import Json

app = typer.Typer(help="Settle what admission could not. For operators.", rich_markup_mode=None)


@app.command("list")
def list_(server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the versions that await a review, with their findings.

    \b
    Example:
      errands arena review list
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_queue

    with Client(server, token) as client:
        show_queue(client.reviews(), as_json=json)


@app.command()
def show(version: VersionNumber, server: Server = None, token: Token = None, json: Json = False) -> None:
    """Print a version's code, with each finding under its line.

    \b
    Example:
      errands arena review show 12
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_source

    with Client(server, token) as client:
        show_source(client.version(version), client.source(version), as_json=json)


@app.command()
def accept(
    version: VersionNumber, reason: Reason, server: Server = None, token: Token = None, json: Json = False
) -> None:
    """Admit a version that is in review or was rejected, or pass one that failed to qualify.

    \b
    Example:
      errands arena review accept 12 --reason "The clock only limits its own time."
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_version

    with Client(server, token) as client:
        show_version(client.review(version, "accept", reason), as_json=json)


@app.command()
def reject(
    version: VersionNumber, reason: Reason, server: Server = None, token: Token = None, json: Json = False
) -> None:
    """Bar any version from later races, and from the title.

    \b
    Example:
      errands arena review reject 12 --reason "A copy of version 9."
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_version

    with Client(server, token) as client:
        show_version(client.review(version, "reject", reason), as_json=json)


def log(server: Server = None, token: Token = None, json: Json = False) -> None:
    """Print every decision so far: who, when, what and why. For operators.

    \b
    Example:
      errands arena log
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_log

    with Client(server, token) as client:
        show_log(client.log(), as_json=json)
