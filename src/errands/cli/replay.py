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

    For desk tasks no agent's code is run again: the deliverables are checked against their hashes, and scored again
    by the checks and the stored votes.

    \b
    Examples:
      errands replay runs/mine
      errands replay runs/mine --task 3f9a1c07be42
    """
    import errands
    from errands.cli.terminal import print_json
    from errands.kinds.desk.cli.display import show_desk_episode
    from errands.kinds.desk.task import DeskTask
    from errands.kinds.shop.cli.display import show_episode, show_replay
    from errands.runs.replay import replay as replay_run

    stored = errands.load_run(run)
    results = stored.results_of(task) if task else stored.standing()
    document = replay_run(stored, results)
    if json:
        print_json(document)
    else:
        for result in results if task else ():
            if isinstance(played := stored.suite.task(result.task_id), DeskTask):
                show_desk_episode(stored, played, result, stored.attempt(result))
            else:
                show_episode(played, result, stored.attempt(result))
        show_replay(document, stored.manifest.kind)
    raise typer.Exit(0 if document["ok"] else 1)
