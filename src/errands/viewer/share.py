"""A report as one file to send to somebody: no script, nothing to load, and no local path or credential."""

import base64
import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.storage import clear_abandoned, scratch_in
from errands.core.text import count
from errands.formats.attachments import privacy_of
from errands.formats.withholding import WITHHELD
from errands.runs.brief import BriefResult
from errands.runs.pooled import MIXED
from errands.runs.run import Run
from errands.runs.secrets import scrubber_for
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import add_viewer_helpers, summary_of
from errands.viewer.library import name_within
from errands.viewer.opened import OpenedRun
from errands.viewer.prose import brief
from errands.viewer.rendering import STATIC, Pages
from errands.viewer.summary import EpisodeLine, Summary, lines_of

_EXAMPLES, _MOST_FAILURES = 3, 10
_MOST_RUNS = 20  # That have more than a line.
_MOST_EPISODES = 1000  # In all, shared between the runs.

log = logging.getLogger(__name__)


class _Section(NamedTuple):
    summary: Summary
    examples: dict[str, list[EpisodeLine]]  # By kind of failure.
    lines: list[EpisodeLine]


def write_page(runs: Sequence[Run], report: JsonObject, out: Path, *, with_attachment_content: bool = False) -> None:
    """`report` is theirs as a whole. The file appears whole or not at all, and never takes the place of another."""
    if out.is_dir() or (out.exists() and out.stat().st_size):
        raise InputError(f"{out} already holds something and is never overwritten; choose another --html")
    private = [set[str]() if with_attachment_content else privacy_of(run).task_ids() for run in runs]
    text = _page(runs, report, private)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        clear_abandoned(out.parent)
        with scratch_in(out.parent, Path.touch) as scratch:
            scratch.write_text(text, encoding="utf-8")
            scratch.replace(out)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --html") from error
    log.info(f"Wrote {out}")
    if withheld := sum(map(len, private)):
        log.info(
            f"It withholds the reasons and errors of {count(withheld, 'task')} on your own attachments, which they may "
            "quote. Requests and scores are shown. To show it all, add --with-attachment-content."
        )


def _page(runs: Sequence[Run], report: JsonObject, private: Sequence[set[str]]) -> str:
    """`private` has, for each run, the ids of the tasks whose reasons and errors are withheld."""
    pages, scrubber = add_viewer_helpers(Pages()), scrubber_for(runs)
    # Markup is what a macro made, whose own text has been through this already.
    pages.environment.finalize = lambda value: scrubber.text(value) if type(value) is str else value
    # Half a key would no longer look like one.
    pages.environment.filters["brief"] = lambda text, longest=200: brief(scrubber.text(text), longest)
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("errands.css", "viewer.css"))
    seal = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    root = Path(report["run"])  # With one run, its own path.
    summaries = [summary_of(OpenedRun(run, name_within(root, Path(run.label)), is_patient=True)) for run in runs]
    whole = summary_of(summaries[0].opened, report) if len(runs) > 1 and report["kind"] != MIXED else None
    quoting = {error for each, tasks in zip(summaries, private, strict=True) for error in _errors(each, tasks)}
    for summary in filter(None, (whole, *summaries)):
        errors = Counter[str]()
        for error, episodes in summary.report["errors"].items():
            errors[WITHHELD if error in quoting else error] += episodes
        summary.report = summary.report | {"errors": dict(errors.most_common())}
    detailed = list(zip(summaries, private, strict=True))[:_MOST_RUNS]
    return pages.html(
        "viewer/shared.html",
        whole=whole,
        summaries=summaries,
        sections=[_section(summary, _MOST_EPISODES // len(detailed), tasks) for summary, tasks in detailed],
        style=Markup(style),
        seal=Markup(seal),
    )


def _errors(summary: Summary, tasks: set[str]) -> set[str | None]:
    return (
        {result.error for result in summary.opened.run.results().values() if result.task_id in tasks}
        if tasks
        else set()
    )


def _section(summary: Summary, most: int, private: set[str]) -> _Section:
    opened, episodes = summary.opened, summary.opened.episodes.get()

    def shown(rows: Sequence[BriefResult]) -> list[EpisodeLine]:
        return [
            line._replace(reason=line.reason and WITHHELD) if line.result.task_id in private else line
            for line in lines_of(opened, episodes, rows)
        ]

    def examples(failure: str) -> list[EpisodeLine]:
        by_task = groupby(episodes.select(Selection(failure=failure)), lambda row: row.job.task_id)
        return shown([next(repeats) for _, repeats in islice(by_task, _EXAMPLES)])

    lines = shown(episodes.select(Selection())[:most])
    return _Section(summary, {each.name: examples(each.name) for each in summary.failures[:_MOST_FAILURES]}, lines)
