"""`errands import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli import options


def import_(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A Parquet dataset, Harbor jobs, OneDay run folders, ATIF files or a zip.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The new run, or a new folder for several.")],
    json: options.Json = False,
) -> None:
    """Turn somebody else's trajectories into ordinary runs.

    `report`, `compare`, `view` and `export` also take such a path as it is.

    \b
    Examples:
      errands import dataset --out runs/published
      errands import jobs.zip --out runs/harbor
    """
    from errands.cli.archive_text import show_import
    from errands.cli.terminal import print_json
    from errands.formats.sources import describe_import, import_runs

    (print_json if json else show_import)(describe_import(import_runs(path, out), out))
