"""Playing a run's recorded calls again, to prove that its observations and verdicts are what they would be now."""

from collections.abc import Mapping, Sequence

from errands.core.codec import JsonObject, plain
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.runs.grading import Difference
from errands.runs.records import SUITE, Result
from errands.runs.regrading import regrade
from errands.runs.run import Run
from errands.runs.scoring import Scoring, scoring_type
from errands.runs.standing import LatestResults
from errands.runs.withheld import suite_folder


def replay(
    run: Run, results: LatestResults | Sequence[Result], tasks: Mapping[str, JsonObject] | None = None
) -> JsonObject:
    """What `errands replay --json` prints. Unscored episodes have no verdict to prove, and are left out."""
    if run.manifest.origin and run.kind.regrader:
        return regrade(run, results, tasks or {})
    if tasks is not None:
        raise InputError(f"--tasks is for an imported shop run, which {run.label} is not; leave it out")
    run.require_own("replayed")
    _require_suite(run)
    scoring = scoring_type(run.kind)(run)  # A new one, since it may remember votes that a judge has since added to.
    replayed, differences = 0, []
    with progress("Replaying", len(results)) as advance:
        for result in results:
            replayed += result.is_scored
            if result.is_scored and (difference := _difference(run, scoring, result)):
                differences.append(difference)
            advance()
    return {"run": str(run.path), "episodes": replayed, "ok": not differences, "differences": plain(differences)}


def _require_suite(run: Run) -> None:
    """A damaged suite is one fault of the folder, and no difference in any episode."""
    if not suite_folder(run.path).is_dir():
        raise InputError(f"{run.path / SUITE} is missing, and a replay needs the run's suite; restore it from a copy")
    run.suite.require_checks()  # Loading it checks the rest.


def _difference(run: Run, scoring: Scoring, result: Result) -> Difference | None:
    if (attempt := run.attempt(result)) is None:
        return Difference(*result.job, None, "it has a score but no ledger")
    try:
        return scoring.difference(result, attempt)
    except InputError as error:
        return Difference(*result.job, None, str(error))
