"""Comparing runs task by task, which takes the tasks' own difficulty out of the difference."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations
from operator import attrgetter, sub
from statistics import fmean
from typing import NamedTuple, Self

from errands.core.codec import JsonObject, digest, plain
from errands.core.errors import InputError
from errands.core.registry import kind_for_reading
from errands.core.suite import LIKE
from errands.core.task import Task
from errands.runs.brief import BriefResult
from errands.runs.levels import Effort, level_figures
from errands.runs.pooled import Pool
from errands.runs.recorded import GENERIC
from errands.runs.records import LIVE, Result
from errands.runs.run import Run
from errands.runs.scoring import PASS_RATE, Measure, scoring_type
from errands.runs.standing import lost_results
from errands.runs.statistics import Differences, Interval, interval_of_means, without_noise

_PERCENT_PAIRED = 80  # Of the first run's tasks. A gate on fewer says little about the rest.
# Settings that change what a score means, whatever the agent does.
_CONDITIONS = {"shopper": "shopper models", "judge": "judges", "timeout": "time limits"}


class _Side:
    """One run, or several as a whole, with its scored episodes."""

    def __init__(self, given: Run | Pool, read: Sequence[BriefResult] | None = None) -> None:
        """`read` has the intact results of a single run, if they are at hand."""
        self.runs = given.runs if isinstance(given, Pool) else [given]
        self.manifest, self.name = given.manifest, given.label
        results, planned = list[BriefResult](), 0
        for run in self.runs:
            results += (standing := _intact(run) if read is None else read)
            planned += run.manifest.planned(len(standing) + len(list(run.path.glob(f"{LIVE}/*.jsonl"))))
        examples = {result.verdict: result for result in results}
        left_out = {verdict for verdict, each in examples.items() if not (each.is_scored and each.has_verdict)}
        self._results = [each for each in results if each.verdict not in left_out] if left_out else results
        if not self._results:
            self.runs[0].scoring.require_scores()
        self.unscored = planned - len(self._results)
        self.task_ids = list(dict.fromkeys(map(attrgetter("task_id"), self._results)))  # Of those that are scored.
        self._has_levels = any("level" in verdict.metrics for verdict in examples)
        self._means: dict[Measure, list[float]] = {}

    @cached_property
    def scored(self) -> dict[str, list[Result]]:
        """By task id."""
        scored: dict[str, list[Result]] = {task_id: [] for task_id in self.task_ids}
        for result in self._results:
            scored[result.task_id].append(result)
        return scored

    @cached_property
    def tasks(self) -> Collection[Task]:
        return {task.id: task for run in self.runs for task in run.suite.tasks}.values()

    @cached_property
    def ids_by_content(self) -> dict[tuple[str, int], str]:
        """Each task's id, by a digest of all else in it. Copies of one task are numbered."""
        ids, copies = {}, Counter[str]()
        for task in self.tasks:
            fields = task.to_dict()
            content = digest({name: fields[name] for name in fields if not _is_id(name, fields[name], task.id)})
            copies[content] += 1
            ids[content, copies[content]] = task.id
        return ids

    @cached_property
    def requests(self) -> dict[str, str]:
        """By task id. It is empty where an archive does not give it."""
        return {task.id: task.request for task in self.tasks}

    @cached_property
    def by_level(self) -> JsonObject:
        return level_figures(chain.from_iterable(self.scored.values())) if self._has_levels else {}

    def means(self, measure: Measure, task_ids: list[str] | None = None) -> list[float]:
        """The mean of each of those tasks, or by default of all that are scored."""
        if measure not in self._means:
            self._means[measure] = (
                list(map(measure.read, self._results))
                if len(self._results) == len(self.task_ids)
                else [fmean([*map(measure.read, tries)]) for tries in self.scored.values()]
            )
        if task_ids is None or task_ids is self.task_ids or task_ids == self.task_ids:
            return self._means[measure]
        by_task = dict(zip(self.task_ids, self._means[measure], strict=True))
        return [by_task[task_id] for task_id in task_ids]


def _intact(run: Run) -> Sequence[BriefResult]:
    results = run.brief()
    return results.without(lost_results(run.path, results.standing)).standing


class Paired(NamedTuple):
    """The tasks that two runs have both scored. In each field, a task has the same place."""

    ids: tuple[list[str], list[str]]  # In each run.
    scores: tuple[list[float], list[float]]
    gaps: list[float]  # The second run's score less the first's.

    @classmethod
    def on(cls, measure: Measure, a: _Side, b: _Side, ids: tuple[list[str], list[str]]) -> Self:
        ours, theirs = a.means(measure, ids[0]), b.means(measure, ids[1])
        gaps = list(map(sub, theirs, ours))
        noise = {gap for gap in set(gaps) if not without_noise(gap)}
        return cls(ids, (ours, theirs), [0.0 if gap in noise else gap for gap in gaps])


def compare_runs(runs: Sequence[Run | Pool]) -> JsonObject:
    """What `errands compare --json` prints. Every two runs make a pair, and those with the first run come first."""
    return _compare(*_measures(runs), [_Side(run) for run in runs])[0]


def compare_two(a: Run, b: Run, read: tuple[Sequence[BriefResult], Sequence[BriefResult]]) -> tuple[JsonObject, Paired]:
    """The same, of each run's intact results, and each task's scores."""
    document, (paired,) = _compare(*_measures([a, b]), [_Side(a, read[0]), _Side(b, read[1])])
    return document, paired


def _compare(headline: Measure, beside: Measure, sides: Sequence[_Side]) -> tuple[JsonObject, list[Paired]]:
    pairs, paired, warnings = [], [], [warning for side in sides for warning in _warnings_about(side)]
    for a, b in combinations(sides, 2):
        paired.append(tasks := Paired.on(headline, a, b, _paired_tasks(a, b)))
        other = _contrast(Paired.on(beside, a, b, tasks.ids), beside)
        pairs.append(_pair(a, b, tasks, headline) | {beside.name: other} | _efforts(a, b, tasks))
        if a is sides[0]:
            warnings += _warnings_between(a, b, len(tasks.gaps))
    return {
        "kind": sides[0].manifest.kind,
        "measure": headline.name,
        "beside": beside.name,
        "runs": [_summary(side, headline, beside) for side in sides],
        "pairs": pairs,
        "warnings": list(dict.fromkeys(warnings)),
    }, paired


def gate_failures(comparison: JsonObject, margin: float) -> list[str]:
    """Why `--fail-if-worse` is missed, if it is. The measured difference decides, not its interval."""
    failures = [f"{run['run']} has unscored episodes" for run in comparison["runs"] if run["unscored"]]
    (headline, beside), tasks = (
        scoring_type(kind_for_reading(comparison["kind"])).measures,
        comparison["runs"][0]["tasks"],
    )
    for pair in against_first(comparison):
        a, b = pair["a"], pair["b"]
        if not pair["tasks"]:
            failures.append(f"no task is scored in both {a} and {b}")
            continue
        if 100 * pair["tasks"] < _PERCENT_PAIRED * tasks:
            failures.append(
                f"{b} pairs with only {pair['tasks']:,} of the {tasks:,} tasks of {a}, under {_PERCENT_PAIRED}%"
            )
        for measure, contrast in ((headline, pair), (beside, pair[beside.name])):
            gap = contrast["difference"]["mean"]
            if measure.is_score and without_noise(gap + margin) < 0:
                failures.append(f"the {measure.name.replace('_', ' ')} of {b} is below that of {a} by {-gap:.4g}")
    return list(dict.fromkeys(failures))


def against_first(comparison: JsonObject) -> list[JsonObject]:
    """The pairs of the first run with each later one."""
    pairs: list[JsonObject] = comparison["pairs"]
    return pairs[: len(comparison["runs"]) - 1]


def _measures(runs: Sequence[Run | Pool]) -> tuple[Measure, Measure]:
    if len(runs) < 2:
        raise InputError("there is nothing to compare with; give two or more runs")
    first, *others = (run for each in runs for run in (each.runs if isinstance(each, Pool) else [each]))
    kind = first.manifest.kind
    if other := next((run for run in others if run.manifest.kind != kind), None):
        raise InputError(
            f"{first.label} is a {kind} run and {other.label} a {other.manifest.kind} run; compare runs of one kind"
        )
    return first.scoring.measures


def _paired_tasks(a: _Side, b: _Side) -> tuple[list[str], list[str]]:
    """The id in each run of every task that both have scored."""
    if a.manifest.suite.digest == b.manifest.suite.digest:  # No suite need be opened.
        if a.task_ids and a.task_ids == b.task_ids:
            return a.task_ids, b.task_ids
        shared = [(task_id, task_id) for task_id in a.task_ids]
    # An archive may say nothing of a task but its id, and a task that was carried over has new answers.
    elif a.manifest.origin or b.manifest.origin or _are_related(a, b):
        shared = [
            (task_id, task_id) for task_id in sorted(a.requests.keys() & b.requests.keys()) if _is_one(a, b, task_id)
        ]
    else:
        ours, theirs = a.ids_by_content, b.ids_by_content
        shared = sorted((ours[content], theirs[content]) for content in ours.keys() & theirs.keys())
    paired = [(ours_id, theirs_id) for ours_id, theirs_id in shared if ours_id in a.scored and theirs_id in b.scored]
    may_yet_pair = (a.unscored or b.unscored) and (shared or a.manifest.suite.digest == b.manifest.suite.digest)
    if not paired and not may_yet_pair:
        raise InputError(
            f"{a.name} and {b.name} share no tasks (a task is matched by its content, not its id); "
            "run both agents on one suite, or carry one over with `errands compose --like`"
        )
    return [one for one, _ in paired], [other for _, other in paired]


def _are_related(a: _Side, b: _Side) -> bool:
    """Whether `compose --like` made one's suite from the other's, or both from a third."""
    if not any(LIKE in side.manifest.composed for side in (a, b)):
        return False
    return not set(a.runs[0].suite.lineage).isdisjoint(b.runs[0].suite.lineage)


def _is_one(a: _Side, b: _Side, task_id: str) -> bool:
    """A generic task's request is the first message of a trajectory, which each agent words in its own way."""
    ours, theirs = a.requests[task_id], b.requests[task_id]
    return a.manifest.kind == GENERIC or not (ours and theirs) or ours.split() == theirs.split()


def _pair(a: _Side, b: _Side, tasks: Paired, measure: Measure) -> JsonObject:
    gaps = tasks.gaps
    summed = Differences.of(gaps) if gaps else None
    is_clear = summed is not None and summed.p() < 0.05
    return {
        "a": a.name,
        "b": b.name,
        **_contrast(tasks, measure),
        "verdict": "unclear" if not (summed and is_clear) else "better" if summed.mean > 0 else "worse",
        "tasks": len(gaps),
        "won": [task_id for task_id, gap in zip(tasks.ids[1], gaps, strict=True) if gap > 0],
        "lost": [task_id for task_id, gap in zip(tasks.ids[1], gaps, strict=True) if gap < 0],
        "tied": gaps.count(0),
        "tasks_to_settle": summed.tasks_to_settle() if summed and not is_clear else None,
        "detectable_gap": summed.detectable_gap() if summed else None,
    }


def _contrast(tasks: Paired, measure: Measure) -> JsonObject:
    if not tasks.gaps:
        return {"difference": Interval(mean=None, low=None, high=None), "p": None, "mean_a": None, "mean_b": None}
    ours, theirs = tasks.scores
    # Seconds count as shares of the longest time, and an archive's rewards may be on any scale.
    span = max(seen := {*ours, *theirs}) - min(0.0, *seen)
    unit = max(span, 1.0) if measure.is_score else span or 1.0
    summed = Differences.of([gap / unit for gap in tasks.gaps])
    difference = {end: value * unit for end, value in plain(summed.interval()).items()}
    return {"difference": difference, "p": summed.p(), "mean_a": fmean(ours), "mean_b": fmean(theirs)}


def _efforts(a: _Side, b: _Side, tasks: Paired) -> JsonObject:
    """What a pass took, on the tasks that both passed. A harder task takes more, so no other would be fair."""
    if not (a.by_level and b.by_level):
        return {}
    ours, theirs, passed = Effort(), Effort(), 0
    rates = a.means(PASS_RATE, tasks.ids[0]), b.means(PASS_RATE, tasks.ids[1])
    for one, other, our_rate, their_rate in zip(*tasks.ids, *rates, strict=True):
        if our_rate and their_rate:
            ours.add(a.scored[one])
            theirs.add(b.scored[other])
            passed += 1
    return {"effort": {"tasks": passed, "a": ours.means(), "b": theirs.means()}}


def _summary(side: _Side, headline: Measure, beside: Measure) -> JsonObject:
    model = side.manifest.settings.model
    return {
        "run": side.name,
        "agent": side.manifest.agent.name,
        "model": model.model if model else None,
        "privileged": side.manifest.agent.privileged,
        "isolated": side.manifest.was_isolated,
        "recorded": len(side.runs) > 1 or side.manifest.origin is not None,  # Then it cannot be replayed.
        "tasks": len(side.task_ids),
        "unscored": side.unscored,
        headline.name: interval_of_means(Counter(side.means(headline))),
        beside.name: fmean(side.means(beside)) if side.task_ids else None,
        **side.by_level,
    }


def _warnings_about(side: _Side) -> Iterator[str]:
    if side.manifest.agent.privileged:
        yield f"{side.name} is privileged: its agent has the answers, so it shows only that the tasks can be solved"
    if side.unscored:
        episodes = "1 unscored episode, which is" if side.unscored == 1 else f"{side.unscored:,} unscored episodes, all"
        yield f"{side.name} has {episodes} left out" + (
            "" if side.manifest.origin else "; `errands report` says how to finish the run"
        )


def _warnings_between(a: _Side, b: _Side, paired: int) -> Iterator[str]:
    if paired < max(len(a.task_ids), len(b.task_ids)):
        yield (
            f"only tasks that are scored in both runs are compared: {paired:,}, "
            f"of {len(a.task_ids):,} in {a.name} and {len(b.task_ids):,} in {b.name}"
        )
    one, other = a.manifest.settings.judge, b.manifest.settings.judge
    if one and other and one.model == other.model and len({one.base_url, other.base_url} - {""}) > 1:
        yield f"the judges of {a.name} and {b.name} are both named {one.model}, but have different addresses"
    ours, theirs = _conditions(a), _conditions(b)
    unlike = [f"{what} ({ours[what]} and {theirs[what]})" for what in ours if ours[what] != theirs[what]]
    if (
        a.manifest.suite.digest != b.manifest.suite.digest
        and len({each.runs[0].suite.basis for each in (a, b)} - {None}) > 1
        and not _are_related(a, b)
    ):
        unlike.append("catalogs")
    if len({each.manifest.kind_file.sha256 for each in (a, b) if each.manifest.kind_file}) > 1:
        unlike.append("versions of their kind's file")
    if unlike:
        yield f"the scores of {a.name} and {b.name} are not comparable: they have different {', '.join(unlike)}"


def _conditions(side: _Side) -> dict[str, object]:
    """What a run was scored under, with each model by its name."""
    settings = plain(side.manifest.settings)
    values = {what: settings.get(name) or "none" for name, what in _CONDITIONS.items()}
    named = {what: _model_named(value) if isinstance(value, dict) else value for what, value in values.items()}
    own_checks = ", ".join(f"{each.name} {each.sha256[:6]}" for each in side.manifest.checks) or "none"
    return named | {"own checks": own_checks, "releases of Errands": " then ".join(side.manifest.releases)}


def _model_named(endpoint: JsonObject) -> str:
    options = sorted(endpoint.get("options", {}).items())
    return " ".join([endpoint["model"], *(f"{name}={value}" for name, value in options)])


def _is_id(name: str, value: object, task_id: str) -> bool:
    return name.endswith("id") and value == task_id
