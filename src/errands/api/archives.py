"""Publishing runs, and reading any path that holds some."""

import os
from collections.abc import Iterable

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.storage import PathLike
from errands.formats import sources
from errands.runs.compare import compare_runs
from errands.runs.pooled import Pool, report_on
from errands.runs.run import Run


def load_run(path: PathLike) -> Run:
    """Open a run folder, finished or not, or an archive that holds one run."""
    first, *others = sources.open_runs(path)
    if others:
        raise InputError(f"{path} holds {len(others) + 1:,} runs; name one, such as {first.label}")
    return first


def report(path: Run | PathLike) -> JsonObject:
    """What `errands report --json` prints for a run, a folder of runs or an archive."""
    return path.report() if isinstance(path, Run) else report_on(str(path), sources.open_runs(path))


def compare(*runs: Run | PathLike) -> JsonObject:
    """Compare two or more runs task by task. The result is what `errands compare --json` prints."""
    if len(runs) == 1 and isinstance(runs[0], list | tuple):
        return compare(*runs[0])
    if len(runs) == 1:  # A folder of runs is an ablation table.
        return compare_runs(_opened(runs))
    held = [_opened([each]) for each in runs]
    return compare_runs(
        [some[0] if len(some) == 1 else Pool(str(each), some) for each, some in zip(runs, held, strict=True)]
    )


def export_runs(
    runs: Run | PathLike | Iterable[Run | PathLike],
    out: PathLike,
    *,
    format: str,
    answers: bool = True,
    with_attachment_content: bool = False,
    with_harbor: bool = False,
    min_reward: float | None = None,
    sample_agents: int | None = None,
    seed: int = 0,
) -> JsonObject:
    """Write runs as `harbor`, `parquet`, `chat` or `oneday`. The result is what `errands export --json` prints.

    Whatever may repeat your own attachments is withheld, unless `with_attachment_content` is set.
    """
    from errands.formats import export

    return export.export_runs(
        _opened([runs] if isinstance(runs, Run | str | os.PathLike) else runs),
        out,
        format=format,
        answers=answers,
        with_attachment_content=with_attachment_content,
        with_harbor=with_harbor,
        min_reward=min_reward,
        sample_agents=sample_agents,
        seed=seed,
    )


def import_runs(path: PathLike, out: PathLike) -> list[Run]:
    """Write an archive as ordinary runs: one run as `out` itself, and several as folders in it."""
    return sources.import_runs(path, out)


def _opened(given: Iterable[Run | PathLike]) -> list[Run]:
    """A path stands for all the runs that it holds."""
    return [run for each in given for run in ([each] if isinstance(each, Run) else sources.open_runs(each))]
