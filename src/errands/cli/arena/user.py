"""`errands arena user`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from errands.cli.arena.options import Db, Folder, Server, Token
from errands.cli.options import Json

app = typer.Typer(help="Give out tokens, and revoke them. For operators.", rich_markup_mode=None)
Name = Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits, dots, hyphens and underscores.")]


@app.command()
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


@app.command("list")
def list_(server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the users.

    \b
    Example:
      errands arena user list
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_users

    with Client(server, token) as client:
        show_users(client.users(), as_json=json)


@app.command("token")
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


@app.command()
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


@app.command()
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
