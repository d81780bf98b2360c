"""`errands judge`."""

import sys
from typing import Annotated

from typer import Option

from errands.cli import options


def judge(
    run: options.RunFolder,
    judge: options.Judge = None,
    base_url: options.BaseUrl = None,
    votes: options.Votes = None,
    context_window: Annotated[
        int | None, Option(metavar="TOKENS", help="The judge's context. Default: 128000, or less if it refuses that.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Episodes to judge at once. Default: 4.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop once this command has cost this much.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="Stop once this command has used this many tokens.")
    ] = None,
    rpm: options.Rpm = None,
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
    from errands.cli.report_text import conclude, show_report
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
    conclude(judged.report(), min_pass_rate, as_json=json)
