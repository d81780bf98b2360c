"""Writing to the terminal. Text from catalogs and agents stays text: never markup, never an escape code."""

import io
import logging
import re
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from errands.core.progress import Advance, display
from errands.core.text import count as count

if TYPE_CHECKING:
    from rich.console import Console

Styled: TypeAlias = str | tuple[str, str]  # Text, or text and a Rich style.

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_BAR_WIDTH = 10
_REFRESH_SECONDS = 0.1


def set_up() -> None:
    """Warnings go to standard error, and long work shows a bar if that is a terminal."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    logger = logging.getLogger("errands")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
    display.set(_bar if sys.stderr.isatty() else None)


def harmless(text: str) -> str:
    return _CONTROL.sub(" ", text)


def complain(message: str) -> None:
    print(f"error: {harmless(message)}", file=sys.stderr)


def print_json(document: object) -> None:
    from errands.core.codec import pretty

    sys.stdout.flush()
    sys.stdout.buffer.write(pretty(document))


def line(*parts: Styled, indent: int = 0) -> None:
    """Print one line, which wraps under its own start on a terminal."""
    from rich.text import Text

    console = _console()
    text = Text.assemble(*(harmless(part) if isinstance(part, str) else (harmless(part[0]), part[1]) for part in parts))
    for row in text.wrap(console, min(console.width, 120) - indent) if console.is_terminal and text else [text]:
        row.rstrip()
        console.print(" " * indent, row, sep="", soft_wrap=True)


def table(rows: list[list[Styled]], *, right: tuple[int, ...] = (), indent: int = 2) -> None:
    """Print rows in columns. Those in `right` are aligned to the right."""
    cells = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [max(len(text) for text, _ in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            (text.rjust(widths[n]) if n in right else text.ljust(widths[n]), style)
            for n, (text, style) in enumerate(row)
        )
        line(*(part for cell in padded for part in (cell, "  ")), indent=indent)


def shell_word(path: object) -> str:
    """A path as it must be typed in a command that we suggest."""
    return shlex.quote(str(path))


def share_bar(share: float) -> Styled:
    """A share from 0 to 1, drawn for a table."""
    filled = round(share * _BAR_WIDTH)
    return "\u2588" * filled + "\u00b7" * (_BAR_WIDTH - filled), "green"


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(label + harmless(record.getMessage()), file=sys.stderr)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Advance]:
    """Drawn as work advances and not by a thread, which would keep a run from forking its workers."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task, drawn = bar.add_task(label, total=total), 0.0

        def advance() -> None:
            nonlocal drawn
            bar.advance(task)
            if time.monotonic() - drawn > _REFRESH_SECONDS:
                drawn = time.monotonic()
                bar.refresh()

        yield advance
