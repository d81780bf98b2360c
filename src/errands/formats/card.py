"""What an export says of itself: its card and its provenance."""

import re
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from errands.core.codec import JsonObject, pretty
from errands.core.storage import write_file
from errands.core.version import VERSION
from errands.runs.statistics import Interval


def write_card(folder: Path, **facts: object) -> None:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters |= {"cell": _cell, "interval": _interval, "first_upper": lambda text: text[0].upper() + text[1:]}
    template = templates.from_string(Path(__file__).with_name("card.md").read_text(encoding="utf-8"))
    (folder / "README.md").write_text(template.render(version=VERSION, **facts), encoding="utf-8")


def write_provenance(folder: Path, parts: dict[str, JsonObject], *, as_folder: bool) -> None:
    """Harbor would take a folder for a job, so only a dataset gets one."""
    if not as_folder:
        write_file(folder / "provenance.json", pretty(parts))
        return
    (folder / "provenance").mkdir()
    for name, content in parts.items():
        write_file(folder / "provenance" / f"{name.replace('_', '-')}.json", pretty(content))


def _cell(text: str | None) -> str:
    """A name stays text in a Markdown table."""
    return re.sub(r"[\\`*_|<>\[\]&!#]", r"\\\g<0>", " ".join((text or "").split()))


def _interval(score: Interval) -> str:
    return "none" if score["mean"] is None else "{mean:.3f} ({low:.3f} to {high:.3f})".format_map(score)
