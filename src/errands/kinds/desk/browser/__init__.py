"""A browser for web pages that an agent has made: Chromium, driven by Playwright, in the sandbox and offline."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec

from errands.core.codec import encode
from errands.core.errors import ErrandsError, InputError
from errands.sandbox import Confinement, Limits, require_sandbox, start

NO_BROWSER = "there is no browser here, which takes Chromium and the sandbox"
WIDTH = 1280

_START_SECONDS = 120
_VISIT_SECONDS = 60  # For loading and looking. Each step has more.
_STEP_SECONDS = 10
_LIMITS = Limits(processes=2048)  # Chromium starts threads by the number of cores.
_NAMES = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome")
_HERE = Path(__file__).parent


class BrowserError(ErrandsError):
    """The browser failed, which says nothing about the page. The message is a clause."""


class Step(msgspec.Struct, frozen=True):
    """One thing that a person does on a page. `label` is text that they see, or `css=SELECTOR`.

    `fill` types `value` in a field, picks it from a list or from radio buttons, or ticks a box ("true" or "false").
    `press` presses the key `value`. `read` gives the text that the label names. `wait` waits `value` seconds.
    """

    action: Literal["click", "fill", "press", "read", "wait"]
    label: str = ""
    value: str = ""


class Visit(msgspec.Struct, frozen=True):
    """A page as it stood after its steps, and what went wrong on the way."""

    text: str = ""  # All that is visible.
    tables: tuple[tuple[tuple[str, ...], ...], ...] = ()  # Each one's visible rows, and their cells.
    controls: tuple[str, ...] = ()  # Such as "button: Add".
    readings: tuple[str, ...] = ()  # One for each `read` step that was reached.
    failure: str | None = None  # Why the page did not load or answer, or a step could not be done. No step follows.
    errors: tuple[str, ...] = ()  # Exceptions that the page did not catch.
    console: tuple[str, ...] = ()  # Its errors and warnings, and the messages of dialogs, which are all accepted.
    missing: tuple[str, ...] = ()  # Local files that it asked for in vain.
    offline: dict[str, str] = {}  # Each network address that it asked for, and as what: "script", "image" and so on.
    is_blank: bool = False  # Known only if there are screenshots.
    screenshots: tuple[bytes, ...] = ()  # JPEGs, from the top down.
    is_cut: bool = False  # The page goes on below them.


class Browser(msgspec.Struct, frozen=True):
    """Each call starts a new Chromium that sees one folder, read-only, so any number can run at once."""

    program: Path

    def visit(
        self, page: Path | bytes, steps: Sequence[Step] = (), *, folder: Path | None = None, width: int = WIDTH
    ) -> Visit:
        """Open a page, do the steps, and take screenshots."""
        return self.visit_each(page, [steps], folder=folder, width=width, screenshots=True)[0]

    def visit_each(
        self,
        page: Path | bytes,
        scripts: Sequence[Sequence[Step]],
        *,
        folder: Path | None = None,
        width: int = WIDTH,
        screenshots: bool = False,
    ) -> list[Visit]:
        """Open a page afresh for each list of steps. It is a file in `folder` (by default its own), or its HTML."""
        if isinstance(page, bytes):
            with tempfile.TemporaryDirectory(prefix="errands-page-") as scratch:
                (file := Path(scratch, "page.html")).write_bytes(page)
                return self.visit_each(file, scripts, width=width, screenshots=screenshots)
        shown = folder or page.parent
        seconds = [_VISIT_SECONDS + _STEP_SECONDS * len(steps) for steps in scripts]
        job = {
            "program": str(self.program),
            "url": (shown.resolve() / page.relative_to(shown)).as_uri(),
            "folder": shown.resolve().as_uri(),
            "visits": [{"steps": steps, "seconds": most} for steps, most in zip(scripts, seconds, strict=True)],
            "width": width,
            "screenshots": screenshots,
            "helpers": (_HERE / "page.js").read_text(encoding="utf-8"),
        }
        return self._drive(encode(job), shown, _START_SECONDS + sum(seconds))

    def _drive(self, job: bytes, folder: Path, seconds: float) -> list[Visit]:
        installation = [] if self.program.is_relative_to("/usr") else [self.program.parent]
        with tempfile.TemporaryFile() as answer:
            with start(
                [sys.executable, "-P", "-c", (_HERE / "driver.py").read_text(encoding="utf-8"), str(answer.fileno())],
                env={"LANG": "C.UTF-8"},
                limits=_LIMITS,
                confinement=Confinement(read_only=[folder, *installation]),
                pass_fds=[answer.fileno()],
                stdin=job,
            ) as child:
                ended = child.wait(seconds)
            if ended is None:
                raise BrowserError(f"the browser did not finish in {seconds:g} seconds")
            if not ended.ok:
                last_line = "".join(child.output().strip().splitlines()[-1:])
                raise BrowserError(f"the browser {ended.reason}: {last_line[:300]}")
            answer.seek(0)
            return msgspec.json.decode(answer.read(), type=list[Visit])


@cache
def find_browser() -> Browser | None:
    """The system's Chromium or else Playwright's, if there is one and the sandbox can start."""
    if not (find_spec("playwright") and (program := next(filter(_is_binary, _programs()), None))):
        return None
    try:
        require_sandbox()
    except InputError:
        return None
    return Browser(program)


def _programs() -> Iterator[Path]:
    """What is on the PATH is mostly a script that needs the machine's own /etc, so its program is looked for."""
    for name in _NAMES:
        if found := shutil.which(name):
            real = Path(found).resolve()
            yield from (real, real.with_name("chrome"), Path("/usr/lib", name, name), Path("/usr/lib64", name, name))
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or os.path.expanduser("~/.cache/ms-playwright"))  # noqa: PTH111
    yield from sorted(downloads.glob("chromium-*/chrome-linux*/chrome"), reverse=True)


def _is_binary(program: Path) -> bool:
    """Chromium keeps its resources beside its real program. A script, or a snap's launcher, has none."""
    if not (program.is_file() and program.with_name("resources.pak").is_file()):
        return False
    with program.open("rb") as file:
        return file.read(4) == b"\x7fELF"
