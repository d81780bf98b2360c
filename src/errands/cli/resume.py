"""`errands resume`."""

from typing import Annotated, Any

from typer import Option

from errands.cli import options
from errands.cli.flags import takes


@takes("resume_fields")
def resume(
    run: options.RunFolder,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help="The same agent, if it has moved.")] = None,
    base_url: options.BaseUrl = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Finish a run: play each episode that was not played to its end, and ask its judge for what is lacking.

    The built-in agents go on in mid-task, and pay for no finished model call again.
    A flag that is left out keeps the value that the run has.
    A wrong model name or address can be corrected while no episode is scored.

    \b
    Examples:
      errands resume runs/mine
      errands resume runs/mine --max-cost 10
    """
    from errands.api import archives, running
    from errands.cli.display import display_for
    from errands.core.errors import InputError

    if min_pass_rate is not None and archives.load_run(run).manifest.settings.hands_over:
        raise InputError("a request has no rubric, and so no score or pass rate; leave out --min-pass-rate")
    finished = running.resume(run, agent, base_url=base_url, **flags)
    display_for(finished.kind).conclude(finished, min_pass_rate, as_json=json)
