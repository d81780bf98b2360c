"""`errands overlap`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from errands.cli import options


def overlap(
    first: Annotated[Path, Argument(metavar="A", help="The suite that an agent may have seen.")],
    second: Annotated[Path, Argument(metavar="B", help="The suite that it is to be tested on.")],
    json: options.Json = False,
) -> None:
    """Say what share of suite B's tasks suite A gives away.

    \b
    Example:
      errands overlap train test
    """
    from errands.api import auditing
    from errands.cli.overlap_text import show_overlap
    from errands.cli.terminal import print_json

    shares = auditing.overlap(first, second)
    if json:
        print_json(shares)
    else:
        show_overlap(first, second, shares)
