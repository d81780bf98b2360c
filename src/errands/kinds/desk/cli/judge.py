"""`errands judge`."""

import sys
from typing import Annotated

from typer import Option

from errands.cli import options


def judge(
    run: options.RunFolder,
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="Default: the run's own judge.")] = None,
    base_url: options.BaseUrl = None,
    votes: Annotated[int | None, Option(metavar="N", help="Ask the judge this often, and take the majority.")] = None,
    context_window: Annotated[
        int | None, Option(metavar="TOKENS", help="The judge's context. Default: 128000, or less if it refuses that.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Episodes to judge at once. Default: 4.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop once this command has cost this much.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="Stop once this command has used this many tokens.")
    ] = None,
    rpm: Annotated[float | None, Option(metavar="N", help="Model requests a minute, at most.")] = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
) -> None:
    """Score a desk run by its rubric, without running the agent again.

    Nothing is asked twice. Another judge's scores are kept, and the report shows the one named last,
    unless it has scored nothing.

    \b
    Examples:
      errands judge runs/mine --judge gemini:gemini-2.5-pro
      errands judge runs/mine --votes 3
    """
    import errands
    from errands.cli.display import display_for, show_report
    from errands.cli.terminal import print_json
    from errands.kinds.desk.judging import NothingJudged

    try:
        judged = errands.judge(
            run,
            judge,
            base_url=base_url,
            votes=votes,
            context_window=context_window,
            jobs=jobs,
            max_cost=max_cost,
            max_tokens=max_tokens,
            rpm=rpm,
        )
    except NothingJudged:
        (print_json if json else show_report)(errands.load_run(run).report())
        sys.stdout.flush()
        raise
    display_for(judged.kind).conclude(judged, min_pass_rate, as_json=json)
