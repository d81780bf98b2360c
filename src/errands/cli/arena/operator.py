"""An operator's commands: `errands arena user`, `review`, `queue` and `log`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from errands.cli.arena.options import Db, Folder, Reason, Server, Token, VersionNumber
from errands.cli.options import Json

user_app = typer.Typer(help="Give out tokens, and revoke them. For operators.", rich_markup_mode=None)
Name = Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits, dots, hyphens and underscores.")]
review_app = typer.Typer(help="Settle what admission could not. For operators.", rich_markup_mode=None)


@user_app.command()
def add(
    name: Name,
    role: Annotated[Literal["participant", "validator", "operator"], Option(help="What they may do.")] = "participant",
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Add a user, and print their token.

    \b
    Example:
      errands arena user add north --role validator
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_credentials

    with Client(server, token) as client:
        show_credentials(client.add_user(name, role), as_json=json)


@user_app.command("list")
def list_users(server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the users.

    \b
    Example:
      errands arena user list
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_users

    with Client(server, token) as client:
        show_users(client.users(), as_json=json)


@user_app.command("token")
def token_(name: Name, server: Server = None, token: Token = None, json: Json = False) -> None:
    """Print a new token for a user, and revoke their old one.

    \b
    Example:
      errands arena user token north
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_credentials

    with Client(server, token) as client:
        show_credentials(client.new_token(name), as_json=json)


@user_app.command()
def revoke(name: Name, server: Server = None, token: Token = None, json: Json = False) -> None:
    """Revoke a user's token. A participant is left out of later races.

    \b
    Example:
      errands arena user revoke north
    """
    from errands.arena.client import Client
    from errands.cli.terminal import line, print_json

    with Client(server, token) as client:
        user = client.revoke(name)
    print_json(user) if json else line(f"The token of {user.name} no longer works.")


@user_app.command()
def recover(folder: Folder, name: Name = "operator", db: Db = None, json: Json = False) -> None:
    """Replace a lost token, on the server's own machine. It takes no token.

    \b
    Example:
      errands arena user recover arena operator
    """
    from errands.cli.arena.text import show_credentials
    from errands.core.extras import needs_extra

    with needs_extra("arena", "hosting an arena"):
        from errands.arena.host.arena import Arena
        from errands.arena.host.users import new_token

        with Arena(folder, db) as arena:
            show_credentials(new_token(arena, "the server's console", name), as_json=json)


@review_app.command("list")
def list_reviews(server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the versions that await a review, with their findings.

    \b
    Example:
      errands arena review list
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_queue

    with Client(server, token) as client:
        show_queue(client.reviews(), as_json=json)


@review_app.command()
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


@review_app.command()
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


@review_app.command()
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


def queue(server: Server = None, token: Token = None, json: Json = False) -> None:
    """Show the validators, with their last contact, and the runs that are due. For operators.

    \b
    Example:
      errands arena queue
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_workload

    with Client(server, token) as client:
        show_workload(client.workload(), as_json=json)
