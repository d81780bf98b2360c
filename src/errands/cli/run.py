"""`errands run`."""

from typing import Annotated

from typer import Option

from errands.cli import options
from errands.core.options import given

_AGENT = (
    "baseline, oracle, react, harness, FILE.py, module:function or cmd:COMMAND. "
    "Default: baseline, or react with a model; for desk tasks, harness."
)


def run(
    suite: options.OptionalSuite = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    out: options.NewRun = None,
    kind: options.Kind = None,
    catalog: options.Catalog = None,
    currency: options.Currency = None,
    category: options.Category = None,
    decimal: options.DecimalMark = None,
    columns: options.Map = None,
    n: options.Count = None,
    seed: options.Seed = None,
    difficulty: options.Difficulty = None,
    families: options.Families = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    allow_model: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Another model that the agent may call. Repeatable.")
    ] = None,
    shopper: Annotated[str | None, Option(metavar="MODEL", help="A model that reads messages for the shopper.")] = None,
    writer: options.Writer = None,
    repeats: Annotated[int, Option(metavar="N", help="Episodes for each task.")] = 1,
    jobs: options.Jobs = None,
    executor: options.Executor = None,
    address: options.Address = None,
    timeout: options.Timeout = None,
    sandbox: options.Sandbox = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    rpm: options.Rpm = None,
    mode: options.Mode = None,
    context_window: options.ContextWindow = None,
    repair_rounds: options.RepairRounds = None,
    max_steps: options.MaxSteps = None,
    web: options.Web = False,
    searxng: options.Searxng = None,
    image_model: options.ImageModel = None,
    judge: options.Judge = None,
    votes: options.Votes = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
) -> None:
    """Run an agent on a suite, and report how it did.

    \b
    Examples:
      errands run
      errands run --catalog products_export.csv -n 60 --agent my_agent.py
      errands run suite --model openrouter:qwen/qwen3-32b --jobs 16 --max-cost 5
      errands run --kind desk --model MODEL
      errands run AgentIF-OneDay --model MODEL --web --judge MODEL
    """
    import errands
    from errands.cli.report_text import conclude

    composing = given(
        kind=kind, catalog=catalog, n=n, seed=seed, difficulty=difficulty, families=families, writer=writer
    )
    composing |= given(currency=currency, category=category, decimal=decimal, map=columns or None)
    finished = errands.run(
        suite,
        agent,
        out=out,
        model=model,
        base_url=base_url,
        allow_models=allow_model or (),
        shopper=shopper,
        repeats=repeats,
        jobs=jobs,
        executor=executor or "local",
        address=address,
        timeout=timeout,
        sandbox=sandbox,
        max_cost=max_cost,
        max_tokens=max_tokens,
        rpm=rpm,
        mode=mode,
        context_window=context_window,
        repair_rounds=repair_rounds,
        max_steps=max_steps,
        web=web,
        searxng=searxng,
        image_model=image_model,
        judge=judge,
        votes=votes,
        **composing,
    )
    conclude(finished.report(), min_pass_rate, as_json=json)
