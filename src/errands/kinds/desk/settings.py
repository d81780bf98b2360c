"""The settings of a desk episode, and the check that this machine can play one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from errands.core.errors import InputError
from errands.core.extras import missing_extra
from errands.models.endpoints import Endpoint
from errands.models.recorder import ImageAccount

CODE_SECONDS = 600.0
_LIBRARIES = ("openpyxl", "docx", "pptx", "pypdfium2", "PIL", "pandas", "matplotlib")


@dataclass(frozen=True, kw_only=True)
class DeskSettings:
    suite: Path | None = None  # A saved copy of the suite, whose files stay as they are if the user edits theirs.
    deliverables: Path | None = None  # Where they are kept by hash. With no such place they are only named.
    snapshots: Path | None = None  # Where they are kept, if they must outlive the process.
    leftovers: Path | None = None  # Where to keep the files that lie outside inputs/ and output/ at the end.
    only_work: bool = False  # Of those files, only the ones in work/ are kept.
    recalculates: bool = True  # Workbooks get their formulas' results saved in them at the end.
    sandbox: bool = True
    hidden: Sequence[Path] = ()  # From the sandbox.
    web: bool = False
    searxng: str | None = None
    image_model: Endpoint | None = None
    image_account: ImageAccount | None = None
    code_seconds: float = CODE_SECONDS  # For one call.
    time_left: Callable[[], float] = lambda: math.inf  # For the episode.


def require_desk(*, sandbox: bool) -> None:
    """Raise InputError unless desk tasks can be played on this machine."""
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise missing_extra("desk", "a desk task", ", ".join(missing))
    if sandbox:
        from errands.sandbox import require_sandbox

        try:
            require_sandbox()
        except InputError as error:
            raise InputError(f"{error}; --no-sandbox runs the agent's code as you, unconfined") from error
