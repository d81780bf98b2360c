"""`errands.do` and `errands.judge`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.api.composing import as_paths
from errands.api.keywords import chosen, require_taken, run_fields
from errands.api.running import start
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.limits import require_counts, require_run_size
from errands.core.options import given, parse_options
from errands.core.storage import PathLike
from errands.core.suite import Suite
from errands.kinds.desk.answers import run_of_answers
from errands.kinds.desk.grading import for_judge
from errands.kinds.desk.handover import Handover, earlier_result, handover_of
from errands.kinds.desk.judging import judge_run
from errands.kinds.desk.kind import DESK
from errands.kinds.desk.request import request_suite
from errands.kinds.desk.suite import DeskSuite
from errands.models.endpoints import resolve_endpoint
from errands.models.meter import Caps, Meter
from errands.runs.options import JOBS_WITH_A_MODEL, JUDGE_WINDOW, RunOptions
from errands.runs.run import Run
from errands.runs.secrets import redactor_for
from errands.runs.suites import as_suite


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
    agent, keywords = options.pop("agent", None), chosen(options)
    require_taken("do", DESK, keywords, run_fields)
    from_run = from_run.run if isinstance(from_run, Handover) else from_run
    earlier = None if from_run is None else earlier_result(from_run if isinstance(from_run, Run) else Run(from_run))
    keys, paths = redactor_for(parse_options(RunOptions, keywords)), as_paths(attach)
    run = start(DESK, lambda: request_suite(request, paths, earlier, keys), agent, keywords, out, hands_over=True)
    return handover_of(run)


def judge(
    run: Run | Suite | PathLike,
    judge: str | None = None,
    *,
    answers: PathLike | None = None,
    out: PathLike | None = None,
    base_url: str | None = None,
    votes: int | None = None,
    context_window: int | None = None,
    jobs: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    rpm: float | None = None,
    reasoning_effort: str | Sequence[str] | None = None,
    temperature: float | Sequence[str] | None = None,
    model_options: JsonObject | Sequence[str] | None = None,
) -> Run:
    """Have a desk run's episodes judged, by the run's own judge unless another model is named.

    No vote is asked for twice, and other judges' votes are kept. The caps count only what this call spends.
    With `answers`, a folder of deliverables that were made elsewhere, `run` is their suite, and `out` the new run.
    """
    require_counts(votes=votes, jobs=jobs, context_window=context_window, max_tokens=max_tokens)
    meter = Meter(Caps(max_cost=max_cost, max_tokens=max_tokens, rpm=rpm))
    if answers is not None:
        suite = as_suite(run.path if isinstance(run, Run) else run)
        require_run_size(len(suite.tasks), 1, votes or 1)
        _require_judge(suite, judge, base_url, meter)
        assert isinstance(suite, DeskSuite)
        run = run_of_answers(suite, Path(answers), None if out is None else Path(out))
        if not judge:
            return run
    elif out is not None or isinstance(run, Suite):
        raise InputError("a run is judged in its own folder; a suite and --out go with --answers FOLDER")
    stored = Run(run)
    old = stored.manifest.settings
    require_run_size(stored.manifest.suite.tasks, old.repeats, votes or 1)
    endpoint = resolve_endpoint(judge, base_url) if judge else old.judge
    if endpoint and base_url and not judge:
        endpoint = replace(endpoint, base_url=resolve_endpoint("model", base_url).base_url)
    chosen_options = given(reasoning_effort=reasoning_effort, temperature=temperature, model_options=model_options)
    endpoint = endpoint and endpoint.with_options("judge", {"judge": endpoint, **chosen_options})
    is_same = bool(endpoint and old.judge and endpoint.model == old.judge.model)
    kept = old if is_same else replace(old, votes=1, judge_window=JUDGE_WINDOW)
    settings = replace(kept, judge=endpoint, **given(votes=votes, judge_window=context_window))
    jobs = jobs or JOBS_WITH_A_MODEL
    return judge_run(stored, settings, meter, jobs)


def _require_judge(suite: Suite, judge: str | None, base_url: str | None, meter: Meter) -> None:
    """Raise InputError unless answers to this suite can be scored, before a run is made of them."""
    if not isinstance(suite, DeskSuite):
        raise InputError(f"the suite holds {suite.kind} tasks, which end in no files; --answers takes a desk suite")
    if not any(task.criteria for task in suite.tasks):
        raise InputError("the suite has no rubric to judge the answers by; give one that has")
    if judge:
        meter.require_price(endpoint := resolve_endpoint(judge, base_url))
        endpoint.key()
    elif any(map(for_judge, suite.tasks)):
        raise InputError("these tasks need a judge; name one with --judge MODEL")
