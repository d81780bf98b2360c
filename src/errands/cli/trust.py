"""`errands trust`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def trust(files: Annotated[list[Path], Argument(metavar="FILE.py...", help="Files that you have read.")]) -> None:
    """Allow the Python files of somebody else's suite to be run here.

    A suite of a user's own kind, or with a user's own checks, keeps a copy of each file under code/.
    None is ever run until you have named it: here, or with --kind or --check.

    \b
    Example:
      errands trust suite/code/*/*.py
    """
    from errands.cli.terminal import line
    from errands.core.user_code import UserFile

    for path in files:
        line(f"Trusted {path} ({UserFile.approve(path).sha256[:12]})")
