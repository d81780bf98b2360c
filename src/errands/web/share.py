"""A report as one file to send to somebody: no script, nothing to load, and no local path or credential."""

import base64
import hashlib
import logging
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.formats.scrub import Scrubber
from errands.runs.pooled import MIXED
from errands.runs.run import Run
from errands.web.episodes import Selection
from errands.web.library import OpenedRun, name_within
from errands.web.look import STATIC, Pages
from errands.web.pages import equip
from errands.web.prose import brief
from errands.web.summary import Line, Summary, lines_of

_EXAMPLES, _MOST_FAILURES = 3, 10
_MOST_RUNS = 20  # That have more than a line.
_MOST_EPISODES = 1000  # In all, shared between the runs.

log = logging.getLogger(__name__)


class _Section(NamedTuple):
    summary: Summary
    examples: dict[str, list[Line]]  # By kind of failure.
    lines: list[Line]


def write_page(runs: Sequence[Run], report: JsonObject, out: Path) -> None:
    """`report` is theirs as a whole. The file appears whole or not at all, and never takes the place of another."""
    if out.is_dir() or (out.exists() and out.stat().st_size):
        raise InputError(f"{out} already holds something and is never overwritten; choose another --html")
    text, scratch = _page(runs, report), out.with_name(f".partial-{out.name}")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.write_text(text, encoding="utf-8")
            scratch.replace(out)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --html") from error
    log.info(f"Wrote {out}")


def _page(runs: Sequence[Run], report: JsonObject) -> str:
    pages, scrubber = equip(Pages()), Scrubber()
    # Markup is what a macro made, whose own text has been through this already.
    pages.environment.finalize = lambda value: scrubber.text(value) if type(value) is str else value
    # Half a key would no longer look like one.
    pages.environment.filters["brief"] = lambda text, longest=200: brief(scrubber.text(text), longest)
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("errands.css", "viewer.css"))
    seal = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    root = Path(report["run"])  # With one run, its own path.
    summaries = [Summary(OpenedRun(run, name_within(root, Path(run.label)))) for run in runs]
    detailed = summaries[:_MOST_RUNS]
    return pages.html(
        "viewer/shared.html",
        whole=Summary(summaries[0].opened, report) if len(runs) > 1 and report["kind"] != MIXED else None,
        summaries=summaries,
        sections=[_section(summary, _MOST_EPISODES // len(detailed)) for summary in detailed],
        style=Markup(style),
        seal=Markup(seal),
    )


def _section(summary: Summary, most: int) -> _Section:
    opened, episodes = summary.opened, summary.opened.episodes.get()

    def examples(failure: str) -> list[Line]:
        by_task = groupby(episodes.select(Selection(failure=failure)), lambda row: row.job.task_id)
        return lines_of(opened, episodes, [next(repeats) for _, repeats in islice(by_task, _EXAMPLES)])

    lines = lines_of(opened, episodes, episodes.select(Selection())[:most])
    return _Section(summary, {each.name: examples(each.name) for each in summary.failures[:_MOST_FAILURES]}, lines)
