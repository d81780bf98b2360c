"""The functions behind `errands.*`. The command line is a thin layer over them."""

import logging
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.audit.attack import audit_suite
from errands.audit.overlap import overlap_of
from errands.core.codec import JsonObject
from errands.core.errors import InputError, require_at_least, unknown
from errands.core.extras import needs_extra
from errands.core.progress import progress
from errands.core.protocols import Agent, Suite
from errands.core.storage import PathLike, require_vacant
from errands.desk.request import request_suite
from errands.models.client import ModelClient
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.models.meter import Caps, Meter
from errands.runs.choices import JOBS_WITH_A_MODEL, Choices, default_timeout
from errands.runs.compare import compare_runs
from errands.runs.desks import Handover, earlier_result, handover_of
from errands.runs.judging import judge_run
from errands.runs.records import JUDGE_WINDOW, Settings
from errands.runs.run import Run
from errands.runs.runner import resume_run, start_run
from errands.runs.suites import LOADERS, kind_of, load_suite
from errands.shop.catalog.sources import open_catalog
from errands.shop.compose import composer
from errands.shop.compose.handwritten import seal_tasks
from errands.shop.suite import ShopSuite

__all__ = ["audit", "compare", "compose", "do", "judge", "load_run", "load_suite", "overlap", "resume", "run"]

log = logging.getLogger(__name__)


def compose(
    n: int | None = None,
    seed: int = 0,
    *,
    kind: str = "shop",
    catalog: PathLike | None = None,
    difficulty: str | None = None,
    families: Sequence[str] | str | None = None,
    disjoint_from: Sequence[Suite | PathLike] | Suite | PathLike = (),
    tasks: PathLike | None = None,
    writer: str | None = None,
    base_url: str | None = None,
    out: PathLike | None = None,
) -> Suite:
    """Make a suite of `n` certified tasks, or seal the hand-written ones in the file `tasks`.

    `catalog` is a catalog folder or a store's export; without it the built-in catalog is used. `writer` is a model that
    rewords the shopper's lines. No task shares its predicates or its answers with a suite in `disjoint_from`.
    With `out`, the suite is also saved there. By default there are 90 shop tasks, or two
    desk tasks from each template.
    """
    if kind not in LOADERS:
        raise unknown("kind", kind, LOADERS)
    names = [families] if isinstance(families, str) else families
    wanted = None if names is None else [name.strip() for each in names for name in each.split(",")]
    if kind == "desk":
        shop_only = _given(catalog=catalog, difficulty=difficulty, tasks=tasks, writer=writer)
        if flags := [f"--{name}" for name in shop_only] + ["--disjoint-from"] * bool(disjoint_from):
            raise InputError(f"only shop tasks take {', '.join(flags)}; leave that out")
        return _compose_desk(n, seed, wanted, out)
    n, difficulty = 90 if n is None else n, "standard" if difficulty is None else difficulty
    composer.check_options(n, seed, difficulty, wanted)
    is_many = isinstance(disjoint_from, Sequence) and not isinstance(disjoint_from, str)
    others: Any = disjoint_from if is_many else [disjoint_from]
    avoided = [_shop_suite(each, "--disjoint-from") for each in others]
    if tasks is not None and (writer or wanted or avoided):
        raise InputError("--tasks seals tasks as they are written; leave out --writer, --families and --disjoint-from")
    if out is not None:
        require_vacant(Path(out))
    with ExitStack() as stack:
        chat = (
            stack.enter_context(ModelClient(resolve_endpoint(writer, base_url), on_retry=log.warning))
            if writer
            else None
        )
        opened = open_catalog(catalog)
        if tasks is not None:
            suite = seal_tasks(Path(tasks), opened)
        else:
            advance = stack.enter_context(progress("Composing", n))
            suite = composer.compose(opened, n, seed, difficulty, wanted, advance, writer=chat, disjoint_from=avoided)
    if out is not None:
        suite.save(out)
    return suite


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
    if suite is not None and composing:
        given = ", ".join("-n" if name == "n" else f"--{name}" for name in composing)
        raise InputError(f"a suite is given, so none is composed; leave out the suite, or {given}")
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

    def make_suite() -> Suite:
        if suite is None:
            return compose(base_url=base_url, **composing)
        return load_suite(suite) if isinstance(suite, str | os.PathLike) else suite

    return _start(make_suite, choices, choices.settings(), out)


def do(
    request: str,
    attach: Sequence[PathLike] | PathLike = (),
    *,
    from_run: Run | PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Handover:
    """Do one long task, and lay its deliverables out in `output/` under `out`.

    `from_run` is an earlier result to refine. The other keywords are those of `run`: `model`, `mode`, `web` and so on.
    """
    if many := sorted(options.keys() & {"repeats", "jobs"}):
        raise InputError(f"`do` plays one episode; leave out {' and '.join(many)}")
    choices = Choices(kind="desk", **options)
    paths = [Path(attach)] if isinstance(attach, str | os.PathLike) else [Path(path) for path in attach]
    earlier = None if from_run is None else earlier_result(from_run if isinstance(from_run, Run) else Run(from_run))
    settings = replace(choices.settings(), jobs=1, hands_over=True)
    return handover_of(_start(lambda: request_suite(request, paths, earlier), choices, settings, out))


def resume(
    run: Run | PathLike,
    agent: Agent | None = None,
    *,
    base_url: str | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    rpm: float | None = None,
) -> Run:
    """Play the episodes of a run that have no score yet. What is given here replaces the run's own setting.

    `agent` is needed only if the run's agent was a function.
    """
    stored = Run(run.path if isinstance(run, Run) else run)
    old = stored.manifest.settings
    caps = replace(old.caps, **_given(max_cost=max_cost, max_tokens=max_tokens, rpm=rpm))
    settings = replace(old, caps=caps, **_given(jobs=jobs, timeout=timeout))
    if base_url:
        settings = _moved(settings, base_url)
    is_timed = timeout is not None or settings.timeout != default_timeout(stored.manifest.kind)
    isolate = is_timed or settings.jobs > 1 or bool(settings.sandbox)
    return resume_run(stored, settings, agent, isolate=isolate)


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
    stored = Run(run.path if isinstance(run, Run) else run)
    old = stored.manifest.settings
    endpoint = resolve_endpoint(judge, base_url) if judge else old.judge
    if endpoint and base_url and not judge:
        endpoint = replace(endpoint, base_url=resolve_endpoint("model", base_url).base_url)
    is_same = bool(endpoint and old.judge and endpoint.model == old.judge.model)
    kept = old if is_same else replace(old, votes=1, judge_window=JUDGE_WINDOW)
    settings = replace(kept, judge=endpoint, **_given(votes=votes, judge_window=context_window))
    require_at_least("--jobs", jobs := JOBS_WITH_A_MODEL if jobs is None else jobs, 1)
    return judge_run(stored, settings, Meter(Caps(max_cost=max_cost, max_tokens=max_tokens, rpm=rpm)), jobs)


def load_run(path: PathLike) -> Run:
    """Open a run folder, finished or not."""
    return Run(path)


def compare(*runs: Run | PathLike) -> JsonObject:
    """Compare two or more runs task by task. The result is what `errands compare --json` prints."""
    return compare_runs([each if isinstance(each, Run) else Run(each) for each in runs])


def _compose_desk(n: int | None, seed: int, families: Sequence[str] | None, out: PathLike | None) -> Suite:
    with needs_extra("desk", "composing desk tasks"):
        from errands.desk.samples import FAMILIES, compose_desk

        if out is not None:
            require_vacant(Path(out))
        suite = compose_desk(2 * len(families or FAMILIES) if n is None else n, seed, families)
    if out is not None:
        suite.save(out)
    return suite


def audit(suite: Suite | PathLike, agent: Agent | PathLike | None = None) -> JsonObject:
    """Attack a suite with every shortcut, and with `agent`. The result is what `errands audit --json` prints."""
    shop = _shop_suite(suite, "audit")
    if agent is None:
        return audit_suite(shop)
    with tempfile.TemporaryDirectory(prefix="errands-audit-") as scratch:
        return audit_suite(shop, run(shop, agent, out=Path(scratch, "run")))


def overlap(first: Suite | PathLike, second: Suite | PathLike) -> JsonObject:
    """The share of the second suite's tasks that the first shares, as `errands overlap --json` prints it."""
    return overlap_of(_shop_suite(first, "overlap"), _shop_suite(second, "overlap"))


def _shop_suite(suite: Suite | PathLike, purpose: str) -> ShopSuite:
    loaded = load_suite(suite) if isinstance(suite, str | os.PathLike) else suite
    if not isinstance(loaded, ShopSuite):
        raise InputError(f"{suite} is not a shop suite, and {purpose} takes no other; make one with `errands compose`")
    return loaded


def _kind(suite: Suite | PathLike | None, composing: dict[str, Any]) -> str:
    if suite is None:
        return str(composing.get("kind", "shop"))
    return kind_of(suite) if isinstance(suite, str | os.PathLike) else suite.kind


def _start(make_suite: Callable[[], Suite], choices: Choices, settings: Settings, out: PathLike | None) -> Run:
    folder = None if out is None else Path(out)
    return start_run(choices.kind, make_suite, choices.chosen_agent(), settings, folder, isolate=choices.isolates)


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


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
