"""`errands do`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from errands.cli import options

_AGENT = "harness, react, FILE.py, module:function or cmd:COMMAND. Default: harness."


def do(
    request: Annotated[str, Argument(metavar="REQUEST", help="What is to be done, in your own words.")],
    more: Annotated[list[str] | None, Argument(metavar="FILE", hidden=True)] = None,
    attach: Annotated[list[Path] | None, Option(metavar="FILE...", help="Files to work from. Repeatable.")] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    out: options.NewRun = None,
    from_run: Annotated[Path | None, Option("--from", metavar="RUN", help="Refine this earlier result.")] = None,
    mode: options.Mode = None,
    context_window: options.ContextWindow = None,
    repair_rounds: options.RepairRounds = None,
    max_steps: options.MaxSteps = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    rpm: options.Rpm = None,
    timeout: options.Timeout = None,
    web: options.Web = False,
    searxng: options.Searxng = None,
    image_model: options.ImageModel = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    sandbox: options.Sandbox = None,
    json: options.Json = False,
) -> None:
    """Do one long task, and check the files that it yields.

    The deliverables land in DIR/output/.

    \b
    Examples:
      errands do "Reconcile these and sum up the gaps" --attach a.xlsx b.csv --model gpt-5 --out gaps
      errands do "Add a chart by month" --from gaps --model gpt-5 --out gaps-2
    """
    if more and not attach:
        raise BadParameter("the request must be one argument, so put it in quotes; files follow --attach")
    if attach:
        request, more = _request_and_files([request, *(more or ())])

    import errands
    from errands.kinds.desk.cli.display import conclude_request

    handover = errands.do(
        request,
        attach=[*(attach or ()), *(more or ())],
        model=model,
        base_url=base_url,
        out=out,
        from_run=from_run,
        mode=mode,
        context_window=context_window,
        repair_rounds=repair_rounds,
        max_steps=max_steps,
        max_cost=max_cost,
        max_tokens=max_tokens,
        rpm=rpm,
        timeout=timeout,
        web=web,
        searxng=searxng,
        image_model=image_model,
        agent=agent,
        sandbox=sandbox,
    )
    conclude_request(handover.run, as_json=json)


def _request_and_files(words: list[str]) -> tuple[str, list[str]]:
    """The parser gives `--attach` one file. The others come mixed with the request, which may be before or after."""
    # Unlike Path's methods, these take text that is too long to be a path.
    request = max(words, key=lambda word: (not os.path.exists(word), len(word.split()), "." not in word))  # noqa: PTH110
    if os.path.isfile(request):  # noqa: PTH113
        raise BadParameter(f"{request} is a file, and no request is given; say in quotes what is to be done")
    at = words.index(request)
    return request, words[:at] + words[at + 1 :]
