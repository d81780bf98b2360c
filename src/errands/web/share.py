"""A report as one file to send to somebody: no script, nothing to load, and no local path or credential."""

import base64
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from errands.core.errors import InputError
from errands.formats.scrub import Scrubber
from errands.runs.run import Run
from errands.web.episodes import Selection
from errands.web.library import OpenedRun
from errands.web.look import STATIC, Pages
from errands.web.pages import equip
from errands.web.prose import brief
from errands.web.summary import Line, Summary, lines_of

_EXAMPLES = 3
_MOST_EPISODES = 1000  # In all, shared between the runs.

log = logging.getLogger(__name__)


class _Section(NamedTuple):
    summary: Summary
    examples: dict[str, list[Line]]  # By kind of failure.
    lines: list[Line]


def write_page(runs: Sequence[Run], out: Path) -> None:
    """The file appears whole or not at all, and never takes the place of another."""
    if out.is_dir() or (out.exists() and out.stat().st_size):
        raise InputError(f"{out} already holds something and is never overwritten; choose another --html")
    text, scratch = shared_page(runs), out.with_name(f".partial-{out.name}")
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


def shared_page(runs: Sequence[Run]) -> str:
    pages, scrubber = equip(Pages()), Scrubber()
    # Markup is what a macro made, whose own text has been through this already.
    pages.environment.finalize = lambda value: scrubber.text(value) if type(value) is str else value
    # Half a key would no longer look like one.
    pages.environment.filters["brief"] = lambda text, longest=200: brief(scrubber.text(text), longest)
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("errands.css", "viewer.css"))
    seal = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    sections = [_section(run, max(_MOST_EPISODES // len(runs), 1)) for run in runs]
    return pages.html("viewer/shared.html", sections=sections, style=Markup(style), seal=Markup(seal))


def _section(run: Run, most: int) -> _Section:
    opened = OpenedRun(run, Path(Path(run.label).resolve().name))
    summary, episodes = Summary(opened), opened.episodes.get()

    def lines(selection: Selection, count: int) -> list[Line]:
        return lines_of(opened, episodes, episodes.select(selection)[:count])

    examples = {each.name: lines(Selection(failure=each.name), _EXAMPLES) for each in summary.failures}
    return _Section(summary, examples, lines(Selection(), most))
