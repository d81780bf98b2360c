"""The commands that write and read archives of runs: `export` and `import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli import options


def export(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run folders, folders of runs, or archives.")],
    format: Annotated[str, Option("--format", metavar="FORMAT", help="harbor, parquet, chat or oneday.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new folder.")],
    no_answers: Annotated[bool, Option("--no-answers", help="Leave out the grading material.")] = False,
    with_attachment_content: Annotated[
        bool, Option("--with-attachment-content", help="Keep what the agent read and made of your attachments.")
    ] = False,
    with_harbor: Annotated[bool, Option("--with-harbor", help="Add a zip of Harbor jobs to a parquet export.")] = False,
    min_reward: Annotated[float | None, Option(metavar="R", help="Keep only the chats that earned this much.")] = None,
    sample_agents: Annotated[
        int | None, Option(metavar="K", help="Keep K agent versions, chosen by hash, with all their complete runs.")
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="SEED", help="The seed of that choice.")] = 0,
    json: options.Json = False,
) -> None:
    """Publish runs for Harbor, Hugging Face, OneDayAgent or fine-tuning.

    Keys, URL passwords, storage addresses and local paths are taken out. So is whatever may repeat your own
    attachments.

    \b
    Examples:
      errands export runs/mine --format harbor --out jobs
      errands export runs/* --format parquet --with-harbor --sample-agents 5 --seed 1 --out dataset
      errands export runs/oracle --format chat --min-reward 1 --out training
    """
    from errands.api import archives
    from errands.cli.archive_text import show_export
    from errands.cli.terminal import print_json

    document = archives.export_runs(
        runs,
        out,
        format=format,
        answers=not no_answers,
        with_attachment_content=with_attachment_content,
        with_harbor=with_harbor,
        min_reward=min_reward,
        sample_agents=sample_agents,
        seed=seed,
    )
    (print_json if json else show_export)(document)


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
