"""`errands arena status`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli.arena.options import Server, Token
from errands.cli.options import Json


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
    from errands.cli.arena.race_text import show_overview
    from errands.cli.arena.text import show_version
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
