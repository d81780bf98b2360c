"""Flags that the arena's commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def said(text: str | None) -> str | None:
    """Where the words were forgotten, the next flag would be taken for them, and published."""
    if text is not None and (not text.strip() or text.lstrip().startswith("--")):
        raise BadParameter("it needs a few words after it, which do not begin with --")
    return text


Server = Annotated[str | None, Option(metavar="URL", help="The arena's address. Default: ERRANDS_ARENA_URL.")]
Token = Annotated[
    str | None,
    Option("--token", metavar="TOKEN", help="Your token. Default: ERRANDS_ARENA_TOKEN, which other users cannot see."),
]
Folder = Annotated[Path, Argument(metavar="ARENA", help="The arena's folder.")]
Db = Annotated[
    str | None,
    Option(
        metavar="URL", help="PostgreSQL, as postgresql://USER@HOST/DATABASE. Default: what init was given, or SQLite."
    ),
]
VersionNumber = Annotated[int, Argument(metavar="VERSION", min=1, help="A version's number.")]
Reason = Annotated[str, Option(metavar="TEXT", callback=said, help="Why. It is logged, and shown to those concerned.")]
