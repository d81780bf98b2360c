"""`errands resume`."""

from errands.cli import options


def resume(
    run: options.RunFolder,
    base_url: options.BaseUrl = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    rpm: options.Rpm = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
) -> None:
    """Finish a run: play each episode that has no score.

    A flag that is left out keeps the value that the run has.

    \b
    Examples:
      errands resume runs/mine
      errands resume runs/mine --max-cost 10
    """
    from errands import api
    from errands.cli.report_text import conclude

    finished = api.resume(
        run, base_url=base_url, jobs=jobs, timeout=timeout, max_cost=max_cost, max_tokens=max_tokens, rpm=rpm
    )
    conclude(finished.report(), min_pass_rate, as_json=json)
