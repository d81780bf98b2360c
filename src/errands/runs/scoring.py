"""How the runs of a kind are summed up, compared and replayed. By default an episode passes or fails."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from errands.core.checks import check_group
from errands.core.codec import JsonObject
from errands.core.environment import RunContext
from errands.core.kind import Kind
from errands.core.ledger import call_groups
from errands.models.usage import Usage
from errands.runs.folder import RunFolder
from errands.runs.grading import Difference, ledger_difference, result_of, verdict_difference
from errands.runs.journal import read_journals, spent
from errands.runs.judgements import Vote
from errands.runs.records import Attempt, Manifest, Result
from errands.runs.report import build_report, with_failed_calls


class Measure(NamedTuple):
    """A figure that two runs are compared on. The verdict that it reads has no reasons, remarks or steps."""

    name: str
    read: Callable[[Result], float]
    is_score: bool = True  # From 0 to 1.


PASS_RATE = Measure("pass_rate", lambda result: 1.0 if result.verdict.correct else 0.0)
REWARD = Measure("reward", lambda result: result.verdict.reward or 0.0)


class PooledResults(Iterable[Result], Protocol):
    """The results of several runs, as those of one."""

    label: str

    @property
    def runs(self) -> Sequence[RunFolder]: ...

    @property
    def manifest(self) -> Manifest: ...

    def home(self, example: JsonObject) -> JsonObject:
        """The run that an episode comes from, and its repeat there."""


class Scoring:
    """Reports, compares and replays one run. Name a subclass in `Kind.scoring`."""

    measures = (PASS_RATE, REWARD)  # The headline, and what is shown beside it.
    replayed = "observation"  # What a replay holds to the record, beside the verdict.

    def __init__(self, run: RunFolder) -> None:
        self.run = run

    def judging(self, votes: Iterable[Vote] | None = None) -> Callable[[Result], Result] | None:
        """What applies the votes of the run's judge to a result, if it has one. By default they are the run's own."""
        return None

    def report(self) -> JsonObject:
        results = self.run.played(self.judging())
        return with_failed_calls(self.figures(results, self.run.history()), results, self.run.attempt)

    def figures(self, results: Iterable[Result], history: Iterable[Result]) -> JsonObject:
        """All of the report that needs no ledger."""
        run = self.run
        journals = list(read_journals(run.path))
        # A run with no model spent nothing, and may be too long to read twice.
        may_have_spent = run.manifest.settings.endpoints or run.manifest.settings.judge or run.manifest.origin
        usage = spent(history, journals) if may_have_spent else Usage()
        return self.summed_up(run.label, run.manifest, results, usage, len(journals))

    def totals(self) -> JsonObject:
        """At least the report's counts and scores, for a kind whose whole report is costly."""
        return self.report()

    @classmethod
    def summed_up(
        cls, label: str, manifest: Manifest, results: Iterable[Result], usage: Usage, under_way: int = 0
    ) -> JsonObject:
        """A kind adds its own figures here. `results` can be read more than once."""
        return build_report(label, manifest, results, usage, under_way)

    @classmethod
    def pooled_report(cls, pool: PooledResults, reports: Sequence[JsonObject], usage: Usage) -> JsonObject:
        """One report on several runs, whose own are `reports`."""
        whole = cls.summed_up(pool.label, pool.manifest, pool, usage)
        is_one_agent = len({(run.manifest.agent.digest, run.manifest.settings.model) for run in pool.runs}) == 1
        return whole | {
            "examples": {failure: pool.home(example) for failure, example in whole["examples"].items()},
            "causes": {name: {**each, "example": pool.home(each["example"])} for name, each in whole["causes"].items()},
            **({} if is_one_agent else {"pass_hat_k": {}}),
        }

    def require_scores(self) -> None:
        """Raise InputError if the run could never have a score to compare."""

    def status(self, result: Result) -> str:
        """How a completed episode went, as a key of the viewer's statuses."""
        return {True: "passed", False: "failed", None: "scored" if result.has_verdict else "no_verdict"}[
            result.verdict.correct
        ]

    def tags(self, result: Result) -> Iterable[tuple[str, str]]:
        """What an episode can be found by, beside its status, family and failure. By default, its failed checks."""
        missed = {name for name, passed in result.verdict.checks.items() if not passed}
        return {("check", check_group(name)) for name in missed - self.run.kind.unchecked(result.verdict)}

    def difference(self, result: Result, attempt: Attempt) -> Difference | None:
        """Play the recorded calls again, and say where the outcome is another."""
        suite = self.run.suite
        episode = suite.start(result.task_id, RunContext(replayed=suite.typed(attempt.ledger)))
        for calls in call_groups(attempt.ledger):
            episode.send(calls)
        again = replace(attempt, ledger=episode.ledger)
        return ledger_difference(attempt, again.ledger) or verdict_difference(result, result_of(suite, again).verdict)


def scoring_type(kind: Kind) -> type[Scoring]:
    return kind.scoring or Scoring
