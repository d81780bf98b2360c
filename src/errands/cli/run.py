"""`errands run`."""

from typing import Annotated, Any

from typer import Option

from errands.cli import options
from errands.cli.flags import takes

_AGENT = (
    "baseline, oracle, react, harness, FILE.py, module:function or cmd:COMMAND. "
    "Default: baseline, or react with a model, unless the kind has another."
)


@takes("compose_fields", "run_fields")
def run(
    suite: options.OptionalSuite = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    out: options.NewRun = None,
    kind: options.Kind = None,
    check: options.Check = None,
    base_url: options.BaseUrl = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Run an agent on a suite, and report how it did.

    \b
    Examples:
      errands run
      errands run --catalog products_export.csv -n 60 --agent my_agent.py
      errands run suite --model openrouter:qwen/qwen3-32b --jobs 16 --max-cost 5
      errands run --kind desk --model MODEL
      errands run --kind examples/own_kind.py -n 6 --agent oracle
      errands run AgentIF-OneDay --model MODEL --web --judge MODEL
    """
    from errands.api import running
    from errands.cli.display import display_for

    finished = running.run(suite, agent, out=out, kind=kind, check=check or (), base_url=base_url, **flags)
    display_for(finished.kind).conclude(finished, min_pass_rate, as_json=json)
