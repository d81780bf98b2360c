"""`errands resume`."""

from typing import Annotated

from typer import Option

from errands.cli import options

Corrected = Annotated[
    str | None, Option(metavar="NAME", help="Corrects a wrong name or address, while no episode is scored.")
]


def resume(
    run: options.RunFolder,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help="The same agent, if it has moved.")] = None,
    model: Corrected = None,
    shopper: Corrected = None,
    image_model: Corrected = None,
    base_url: options.BaseUrl = None,
    jobs: options.Jobs = None,
    executor: options.Executor = None,
    address: options.Address = None,
    timeout: options.Timeout = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    rpm: options.Rpm = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
) -> None:
    """Finish a run: play each episode that was not played to its end, and ask its judge for what is lacking.

    The built-in agents go on in mid-task, and pay for no finished model call again.
    A flag that is left out keeps the value that the run has.

    \b
    Examples:
      errands resume runs/mine
      errands resume runs/mine --max-cost 10
    """
    import errands
    from errands.cli.report_text import conclude
    from errands.core.errors import InputError
    from errands.kinds.desk.cli.display import conclude_request

    if min_pass_rate is not None and errands.load_run(run).manifest.settings.hands_over:
        raise InputError("a request has no rubric, and so no score or pass rate; leave out --min-pass-rate")
    finished = errands.resume(
        run,
        agent,
        model=model,
        shopper=shopper,
        image_model=image_model,
        base_url=base_url,
        jobs=jobs,
        executor=executor,
        address=address,
        timeout=timeout,
        max_cost=max_cost,
        max_tokens=max_tokens,
        rpm=rpm,
    )
    if finished.manifest.settings.hands_over:
        conclude_request(finished, as_json=json)
    else:
        conclude(finished.report(), min_pass_rate, as_json=json)
