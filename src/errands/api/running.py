"""Running agents, and reading their runs."""

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.api.composing import compose
from errands.core.errors import InputError
from errands.core.limits import require_counts, require_run_size
from errands.core.options import given
from errands.core.protocols import Agent, Suite
from errands.core.storage import PathLike
from errands.kinds.desk.judging import judge_run
from errands.kinds.desk.request import request_suite
from errands.kinds.desk.running import Handover, earlier_result, handover_of
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.models.meter import Caps, Meter
from errands.runs.cluster import cluster_for
from errands.runs.corrections import corrected, replaced_models
from errands.runs.options import JOBS_WITH_A_MODEL, Choices, default_timeout
from errands.runs.recorded import require_playable
from errands.runs.records import JUDGE_WINDOW, Settings
from errands.runs.run import Run
from errands.runs.runner import resume_run, start_run
from errands.runs.secrets import redactor_for
from errands.runs.suites import as_suite, kind_of


def run(
    suite: Suite | PathLike | None = None,
    agent: Agent | PathLike | None = None,
    *,
    out: PathLike | None = None,
    model: str | None = None,
    base_url: str | None = None,
    allow_models: Sequence[str] = (),
    shopper: str | None = None,
    repeats: int = 1,
    jobs: int | None = None,
    executor: str = "local",
    address: str | None = None,
    timeout: float | None = None,
    sandbox: bool | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    rpm: float | None = None,
    mode: str | None = None,
    context_window: int | None = None,
    repair_rounds: int | None = None,
    max_steps: int | None = None,
    web: bool = False,
    searxng: str | None = None,
    image_model: str | None = None,
    judge: str | None = None,
    votes: int | None = None,
    **composing: Any,
) -> Run:
    """Run an agent on a suite, and write the run to `out` (by default a new folder under `runs/`).

    `agent` is a function of an episode, or anything that `--agent` takes; by default `react` if there is a `model`,
    `baseline` if there is none, and `harness` for desk tasks. A function is called in this process, where breakpoints
    work, unless `jobs`, `timeout` or `sandbox=True` is given. With no suite, one is composed from the remaining
    keywords, which are those of `compose`.
    """
    if stray := sorted(composing.keys() - inspect.signature(compose).parameters):
        raise TypeError(f"run() got an unexpected keyword argument {stray[0]!r}")
    if suite is not None and composing:
        flags = ", ".join("-n" if name == "n" else f"--{name.replace('_', '-')}" for name in composing)
        raise InputError(f"a suite is given, so none is composed; leave out the suite, or {flags}")
    if base_url and not (model or allow_models or shopper or image_model or judge or composing.get("writer")):
        raise InputError("--base-url is given, but no model; name one with --model")
    choices = Choices(
        kind=_kind(suite, composing),
        agent=agent,
        model=model,
        base_url=base_url,
        allow_models=allow_models,
        shopper=shopper,
        repeats=repeats,
        jobs=jobs,
        executor=executor,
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
    )
    require_counts(n=composing.get("n"))
    require_run_size(composing.get("n") or 1, repeats, votes or 1)  # Before hours go into composing.

    def make_suite() -> Suite:
        made = compose(base_url=base_url, **composing) if suite is None else as_suite(suite)
        require_run_size(len(made.tasks), repeats, votes or 1)
        return made

    return _start(make_suite, choices, choices.settings(), out)


def do(
    request: str,
    attach: Sequence[PathLike] | PathLike = (),
    *,
    from_run: Handover | Run | PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Handover:
    """Do one long task, and lay its deliverables out in `output/` under `out`.

    `from_run` is an earlier result to refine. The other keywords are those of `run`: `model`, `mode`, `web` and so on.
    """
    if many := sorted(options.keys() & {"repeats", "jobs", "executor", "address"}):
        raise InputError(f"`do` plays one episode, here; leave out {' and '.join(many)}")
    choices = Choices(kind="desk", **options)
    paths = [Path(attach)] if isinstance(attach, str | os.PathLike) else [Path(path) for path in attach]
    from_run = from_run.run if isinstance(from_run, Handover) else from_run
    earlier = None if from_run is None else earlier_result(from_run if isinstance(from_run, Run) else Run(from_run))
    settings = replace(choices.settings(), jobs=1, hands_over=True)
    keys = redactor_for(settings)
    return handover_of(_start(lambda: request_suite(request, paths, earlier, keys), choices, settings, out))


def resume(
    run: Run | PathLike,
    agent: Agent | PathLike | None = None,
    *,
    model: str | None = None,
    shopper: str | None = None,
    image_model: str | None = None,
    base_url: str | None = None,
    jobs: int | None = None,
    executor: str | None = None,
    address: str | None = None,
    timeout: float | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    rpm: float | None = None,
) -> Run:
    """Play the episodes of a run that have no score yet. What is given here replaces the run's own setting.

    `agent` is needed only if the run's agent was a function, or has moved. `model`, `shopper` and `image_model`
    correct a wrong name or address, while no episode is scored.
    """
    require_counts(jobs=jobs, max_tokens=max_tokens)
    stored = Run(run)
    old = stored.manifest.settings
    caps = replace(old.caps, **given(max_cost=max_cost, max_tokens=max_tokens, rpm=rpm))
    address = address or (None if executor == "local" else old.address)
    settings = replace(old, caps=caps, address=address, **given(jobs=jobs, timeout=timeout, executor=executor))
    if base_url:
        settings = _moved(settings, base_url)
    moved, settings = settings, corrected(settings, model=model, shopper=shopper, image_model=image_model)
    replaced = replaced_models(moved, settings)
    is_timed = timeout is not None or settings.timeout != default_timeout(stored.manifest.kind)
    isolate = is_timed or settings.jobs > 1 or bool(settings.sandbox) or settings.executor != "local"
    named = agent if agent is None or callable(agent) else os.fspath(agent)
    with cluster_for(settings) as cluster:
        return resume_run(stored, settings, named, isolate=isolate, cluster=cluster, replaced=replaced)


def judge(
    run: Run | PathLike,
    judge: str | None = None,
    *,
    base_url: str | None = None,
    votes: int | None = None,
    context_window: int | None = None,
    jobs: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    rpm: float | None = None,
) -> Run:
    """Have a desk run's episodes judged, by the run's own judge unless another model is named.

    No vote is asked for twice, and other judges' votes are kept. The caps count only what this call spends.
    """
    require_counts(votes=votes, jobs=jobs, context_window=context_window, max_tokens=max_tokens)
    stored = Run(run)
    old = stored.manifest.settings
    require_run_size(stored.manifest.suite.tasks, old.repeats, votes or 1)
    endpoint = resolve_endpoint(judge, base_url) if judge else old.judge
    if endpoint and base_url and not judge:
        endpoint = replace(endpoint, base_url=resolve_endpoint("model", base_url).base_url)
    is_same = bool(endpoint and old.judge and endpoint.model == old.judge.model)
    kept = old if is_same else replace(old, votes=1, judge_window=JUDGE_WINDOW)
    settings = replace(kept, judge=endpoint, **given(votes=votes, judge_window=context_window))
    jobs = jobs or JOBS_WITH_A_MODEL
    return judge_run(stored, settings, Meter(Caps(max_cost=max_cost, max_tokens=max_tokens, rpm=rpm)), jobs)


def _kind(suite: Suite | PathLike | None, composing: dict[str, Any]) -> str:
    if suite is None:
        return str(composing.get("kind", "shop"))
    require_playable(suite)
    return kind_of(suite) if isinstance(suite, str | os.PathLike) else suite.kind


def _start(make_suite: Callable[[], Suite], choices: Choices, settings: Settings, out: PathLike | None) -> Run:
    folder = None if out is None else Path(out)
    agent, isolate = choices.chosen_agent(), choices.isolates
    with cluster_for(settings) as cluster:
        if cluster and choices.jobs is None:
            settings = replace(settings, jobs=settings.jobs * cluster.cores)
        return start_run(choices.kind, make_suite, agent, settings, folder, isolate=isolate, cluster=cluster)


def _moved(settings: Settings, base_url: str) -> Settings:
    """The same models, with those that shared the first one's address at a new one."""
    if not (first := next(iter(settings.endpoints), settings.judge)):
        raise InputError("--base-url is given, but this run has no model; leave it out")
    old, new = first.base_url, resolve_endpoint("model", base_url).base_url

    def move(endpoint: Endpoint) -> Endpoint:
        return replace(endpoint, base_url=new) if endpoint.base_url == old else endpoint

    return replace(
        settings,
        model=settings.model and move(settings.model),
        allowed_models=tuple(map(move, settings.allowed_models)),
        shopper=settings.shopper and move(settings.shopper),
        image_model=settings.image_model and move(settings.image_model),
        judge=settings.judge and move(settings.judge),
    )
