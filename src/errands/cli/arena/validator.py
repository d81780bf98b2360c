"""`errands arena validator`."""

from typing import Annotated

from typer import Option

from errands.cli import options
from errands.cli.arena.options import Server, Token


def validator(
    server: Server = None,
    token: Token = None,
    model: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help="Where one of the arena's models is served. Repeatable."),
    ] = None,
    base_url: options.BaseUrl = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Episodes at once. Default: 1, or 4 with a model.")] = None,
    rpm: Annotated[float | None, Option(metavar="N", help="Model requests a minute, at most.")] = None,
    poll: Annotated[float, Option(metavar="SECONDS", help="How often to ask for work.")] = 5.0,
    until_idle: Annotated[bool, Option("--until-idle", help="Stop once there is no work for you.")] = False,
) -> None:
    """Run other people's agents for an arena, in the sandbox, until Ctrl-C.

    \b
    Examples:
      errands arena validator --server https://arena.example.org --jobs 4
      errands arena validator --model openrouter:qwen/qwen3-32b --rpm 300
    """
    from errands.arena.client import Client
    from errands.arena.validator import Equipment, validate
    from errands.core.errors import ErrandsError
    from errands.models.endpoints import resolve_endpoint

    equipment = Equipment([resolve_endpoint(name, base_url) for name in model or ()], jobs, rpm)
    with Client(server, token) as client:
        delivered = validate(client, equipment, poll=poll, until_idle=until_idle)
    if delivered and not any(each.state == "accepted" for each in delivered):
        raise ErrandsError("no run of this validator's was accepted; mend the cause above, and start it again")
