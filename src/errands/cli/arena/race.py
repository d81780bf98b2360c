"""`errands arena race`."""

from datetime import UTC, datetime
from typing import Annotated

import typer
from typer import Argument, Option

from errands.cli.arena.options import Reason, Server, Token, VersionNumber, said
from errands.cli.options import Json
from errands.core.errors import InputError
from errands.core.options import given

app = typer.Typer(help="Hold a race, or look at one.", rich_markup_mode=None)
Number = Annotated[int | None, Argument(metavar="RACE", min=1, help="The race's number. Default: the newest.")]
ForcedBecause = Annotated[
    str | None, Option(metavar="TEXT", callback=said, help="Why it is forced. It is logged, and shown with the race.")
]


@app.command("open")
def open_(
    n: Annotated[int, Option("-n", metavar="N", min=1, max=100_000, help="Tasks in the cohort.")] = 300,
    validators: Annotated[int, Option(metavar="K", min=1, max=99, help="How many run each version.")] = 3,
    difficulty: Annotated[
        str | None,
        Option(metavar="LEVEL", help="For the shop: easy, standard or hard. Default: that of the public suite."),
    ] = None,
    level: Annotated[str | None, Option(metavar="K,K", help="A ladder of levels. Default: the arena's.")] = None,
    closes: Annotated[
        str | None,
        Option(metavar="TIME", help="When entries close, such as 2030-05-01T18:00, in UTC. It then needs no operator."),
    ] = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Open a race, and publish the commitment to its secret seed.

    \b
    Example:
      errands arena race open -n 300 --validators 3
    """
    from errands.arena.client import Client
    from errands.arena.shapes import NewRace
    from errands.cli.arena.text import show_race

    new = NewRace(n, validators, difficulty, given(level=level), None if closes is None else _moment(closes))
    with Client(server, token) as client:
        show_race(client.open_race(new), as_json=json)


@app.command()
def freeze(
    race: Number = None,
    force: Annotated[bool, Option("--force", help="Leave out the versions that are in review or qualifying.")] = False,
    reason: ForcedBecause = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Fix each participant's version, compose the cohort, and hand out the runs.

    \b
    Example:
      errands arena race freeze
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_race

    _require_together(force, reason)
    with Client(server, token) as client:
        show_race(client.freeze(race, reason), as_json=json)


@app.command()
def close(
    race: Number = None,
    force: Annotated[bool, Option("--force", help="Rank each version on the runs that it has.")] = False,
    reason: ForcedBecause = None,
    server: Server = None,
    token: Token = None,
    json: Json = False,
) -> None:
    """Work out the standings, and reveal the seed.

    \b
    Examples:
      errands arena race close
      errands arena race close --force --reason "One of the three validators has left."
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_race

    _require_together(force, reason)
    with Client(server, token) as client:
        show_race(client.close_race(race, reason), as_json=json)


@app.command()
def drop(
    version: VersionNumber, reason: Reason, server: Server = None, token: Token = None, json: Json = False
) -> None:
    """Take a version out of the running race.

    \b
    Example:
      errands arena race drop 12 --reason "Every run of it is voided."
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_race

    with Client(server, token) as client:
        show_race(client.drop(version, reason), as_json=json)


@app.command()
def cancel(reason: Reason, race: Number = None, server: Server = None, token: Token = None, json: Json = False) -> None:
    """End a race with no standings. Its seed is revealed, and its cohort is never used again.

    \b
    Example:
      errands arena race cancel --reason "The cohort has leaked."
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_race

    with Client(server, token) as client:
        show_race(client.cancel(reason, race), as_json=json)


@app.command()
def show(race: Number = None, server: Server = None, token: Token = None, json: Json = False) -> None:
    """Show how far a race has come, or its leaderboard.

    \b
    Example:
      errands arena race show 3
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_race

    with Client(server, token) as client:
        show_race(client.race(race), as_json=json)


@app.command("list")
def list_(server: Server = None, token: Token = None, json: Json = False) -> None:
    """List the races.

    \b
    Example:
      errands arena race list
    """
    from errands.arena.client import Client
    from errands.cli.arena.text import show_races

    with Client(server, token) as client:
        show_races(client.races(), as_json=json)


def _moment(text: str) -> datetime:
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--closes is not a time: {text!r:.50}; write it like 2030-05-01T18:00") from None
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def _require_together(force: bool, reason: str | None) -> None:
    if force != (reason is not None):
        raise InputError("--force and --reason TEXT go together; give both, or neither")
