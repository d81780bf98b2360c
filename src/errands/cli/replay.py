"""`errands replay`."""

from typing import Annotated

import typer

from errands.cli import options


def replay(
    run: options.RunFolder,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Replay this task alone, and show each step.")] = None,
    json: options.Json = False,
) -> None:
    """Play a run's calls again, and fail on any difference.

    Where tasks deliver files, no agent's code is run again: the deliverables are checked against their hashes,
    and scored again by the checks and the stored votes.

    \b
    Examples:
      errands replay runs/mine
      errands replay runs/mine --task 3f9a1c07be42
    """
    from errands.api import archives
    from errands.cli.display import display_for, show_replay
    from errands.cli.terminal import print_json
    from errands.runs.replay import replay as replay_run

    stored = archives.load_run(run)
    results = stored.results_of(task) if task else stored.standing()
    document = replay_run(stored, results)
    if json:
        print_json(document)
    else:
        for result in results if task else ():
            display_for(stored.kind).show_episode(stored, result)
        show_replay(document, stored.scoring.replayed)
    raise typer.Exit(0 if document["ok"] else 1)
