"""The commands that run an arena: `errands arena init`, `serve`, `validator` and `demo`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from errands.cli import options
from errands.cli.arena.options import Db, Folder, Server, Token, said
from errands.cli.flags import takes
from errands.core.options import given

_NOT_FOR_RACES = ("families", "disjoint_from", "like", "tasks", "writer", "store", "reviews", "chat_only")


@takes("compose_fields", "model_fields", without=_NOT_FOR_RACES)
def init(
    folder: Annotated[Path, Argument(metavar="ARENA", help="The new folder.")],
    name: Annotated[
        str, Option("--name", metavar="NAME", callback=said, help="What the arena's pages call it.")
    ] = "Arena",
    contact: Annotated[
        str | None,
        Option(metavar="TEXT", callback=said, help="Whom entrants ask for a token. The front page shows it."),
    ] = None,
    install: Annotated[
        str | None, Option(metavar="SOURCE", callback=said, help="What entrants give pip to install this release.")
    ] = None,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="Any that is checked by code, or FILE.py. Default: retail.")
    ] = None,
    level: Annotated[
        str | None, Option(metavar="K,K", help="The ladder of levels that races take in turn. Default: 1,2,4,8,16,32.")
    ] = None,
    every: Annotated[
        float | None, Option(metavar="HOURS", help="Hold a race this often, with no operator. 168 is each Monday.")
    ] = None,
    db: Db = None,
    catalog: Annotated[
        Path | None, Option(metavar="PATH", help="A catalog folder or a store's export. Default: the built-in catalog.")
    ] = None,
    n: Annotated[int, Option("-n", metavar="N", help="Tasks in the public suite.")] = 90,
    seed: Annotated[int, Option("--seed", metavar="SEED", help="The public suite's seed. A race has its own.")] = 0,
    difficulty: Annotated[
        str | None, Option(metavar="LEVEL", help="Race on the shop: easy, standard or hard. Its default: hard.")
    ] = None,
    model: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="A model that agents may call. Repeatable.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="A run's budget, per task. Default: 500000, or with no levels 100000.")
    ] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="A run's budget, per task.")] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For one episode. Default: 900, or with no levels 120.")
    ] = None,
    cooldown: Annotated[
        float | None, Option(metavar="SECONDS", help="Between a participant's submissions. Default: 3600.")
    ] = None,
    json: options.Json = False,
    **keywords: Any,
) -> None:
    """Make a new arena, with its public suite and its first operator.

    The rules are kept in ARENA/arena.json, where you can change them later.

    \b
    Examples:
      errands arena init arena --every 168 --contact "arena@example.org"
      errands arena init arena --catalog catalog --model qwen/qwen3-32b --db postgresql://arena@localhost/arena
    """
    from errands.api.composing import compose
    from errands.api.keywords import chosen, model_fields
    from errands.arena.rules import Conditions, Rules, Schedule
    from errands.catalog.options import READING
    from errands.cli.arena.text import show_credentials
    from errands.cli.terminal import line, shell_word
    from errands.core.extras import needs_extra
    from errands.models.options import options_by_role

    parameters = chosen({"model": model} | {each: keywords.pop(each, None) for each in model_fields()})
    model_options = options_by_role(parameters).get("agent", {})
    with needs_extra("arena", "hosting an arena"):
        from errands.arena.host.founding import choose_tasks, create_arena, default_limits

        reading = {each: keywords.pop(each, None) for each in READING}
        definition, own = choose_tasks(kind, chosen({**keywords, "level": level, "difficulty": difficulty}))
        limits = default_limits(own) | given(max_tokens=max_tokens, max_cost=max_cost, timeout=timeout)
        rules = Rules(
            conditions=Conditions(models=tuple(model or ()), model_options=model_options, **limits),
            schedule=None if every is None else Schedule(every=every * 3600),
            **given(cooldown=cooldown),
        )
        credentials = create_arena(
            folder,
            lambda: compose(n, seed, kind=definition, catalog=catalog, **own, **reading),
            rules,
            name=name,
            db=db,
            options=own,
            contact=contact,
            install=install,
        )
    show_credentials(credentials, as_json=json)
    if not json:
        if not contact:
            line((_no_contact(folder), "yellow"))
        line("Next: ", (f"errands arena serve {shell_word(folder)}", "cyan"))


def _no_contact(folder: Path) -> str:
    return f"The front page names nobody to ask for a token; set `contact` in {folder / 'arena.json'}."


def serve(
    folder: Folder,
    db: Db = None,
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. It has no TLS of its own.")] = "127.0.0.1",
) -> None:
    """Serve an arena until Ctrl-C.

    \b
    Example:
      errands arena serve arena --port 8000
    """
    import logging

    from errands.bridges.http import listen
    from errands.core.extras import needs_extra

    with needs_extra("arena", "hosting an arena"):
        from errands.arena.host.arena import Arena
        from errands.arena.service.app import serve as serve_arena

        arena = Arena(folder, db)
    log = logging.getLogger(__name__)
    with arena, listen(host, port) as listener:
        if not arena.manifest.contact:
            log.warning(_no_contact(folder))
        serve_arena(arena, listener, lambda url: log.info(f"Serving {url}; its routes are at {url}/docs"))


@takes("model_fields")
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
    **keywords: Any,
) -> None:
    """Run other people's agents for an arena, in the sandbox, until Ctrl-C.

    \b
    Examples:
      errands arena validator --server https://arena.example.org --jobs 4
      errands arena validator --model openrouter:qwen/qwen3-32b --rpm 300
    """
    from errands.api.keywords import chosen
    from errands.arena.client import Client
    from errands.arena.validator import ValidatorOptions, validate
    from errands.core.errors import ErrandsError
    from errands.models.endpoints import Endpoint
    from errands.models.options import options_by_role

    keywords = chosen(keywords | {"model": model, "base_url": base_url})
    options_by_role(keywords)  # It refuses a parameter for which there is no model.
    options = ValidatorOptions([Endpoint.from_option(name, "model", keywords) for name in model or ()], jobs, rpm)
    with Client(server, token) as client:
        delivered = validate(client, options, poll=poll, until_idle=until_idle)
    if delivered and not any(each.state == "accepted" for each in delivered):
        raise ErrandsError("no run of this validator's was accepted; mend the cause above, and start it again")


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The new folder for the arena and its archive.")],
    n: Annotated[int, Option("-n", metavar="N", help="Tasks in the race.")] = 42,
    json: options.Json = False,
) -> None:
    """Hold a whole race on this machine, with no key: a server, two validators, three retail agents and a cheat.

    \b
    Example:
      errands arena demo --out demo
    """
    from errands.cli.arena.text import show_race
    from errands.cli.terminal import line, print_json, shell_word
    from errands.core.extras import needs_extra

    with needs_extra("arena", "the demonstration"):
        from errands.arena.demo.race import ARCHIVE, ARENA, TOKENS, demonstrate

        outcome = demonstrate(out, n)
    if json:
        return print_json(outcome)
    line()
    show_race(outcome.race, as_json=False)
    line()
    for each in outcome.rejected:
        line((f"{each.name} was rejected. ", "red"), f"Line {each.findings[0].line}: {each.findings[0].message}")
    line()
    line("See its pages:  ", (f"errands arena serve {shell_word(out / ARENA)}", "cyan"), f" (tokens: {out / TOKENS})")
    return line("Check the race: ", (f"errands arena verify {shell_word(out / ARCHIVE)}", "cyan"))
