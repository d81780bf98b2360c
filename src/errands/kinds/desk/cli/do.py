"""`errands do`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from errands.cli import options
from errands.cli.flags import takes

_FOR_SUITES = ("repeats", "jobs", "executor", "address", "judge", "votes")
_AGENT = "harness, react, FILE.py, module:function or cmd:COMMAND. Default: harness."


@takes("run_fields", without=_FOR_SUITES, only="desk")
def do(
    request: Annotated[str, Argument(metavar="REQUEST", help="What is to be done, in your own words.")],
    more: Annotated[list[str] | None, Argument(metavar="FILE", hidden=True)] = None,
    attach: Annotated[list[Path] | None, Option(metavar="FILE...", help="Files to work from. Repeatable.")] = None,
    base_url: options.BaseUrl = None,
    out: options.NewRun = None,
    from_run: Annotated[Path | None, Option("--from", metavar="RUN", help="Refine this earlier result.")] = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    json: options.Json = False,
    **flags: Any,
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

    files = [*(attach or ()), *(more or ())]
    handover = errands.do(request, files, from_run=from_run, out=out, agent=agent, base_url=base_url, **flags)
    conclude_request(handover.run, as_json=json)


def _request_and_files(words: list[str]) -> tuple[str, list[str]]:
    """The parser gives `--attach` one file. The others come mixed with the request, which may be before or after."""
    # Unlike Path's methods, these take text that is too long to be a path.
    request = max(words, key=lambda word: (not os.path.exists(word), len(word.split()), "." not in word))  # noqa: PTH110
    if os.path.isfile(request):  # noqa: PTH113
        raise BadParameter(f"{request} is a file, and no request is given; say in quotes what is to be done")
    at = words.index(request)
    return request, words[:at] + words[at + 1 :]
