"""Running the agent's code."""

import os
import re
import shutil
import site
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from errands.core.codec import JsonObject, file_digest
from errands.core.errors import ToolError
from errands.files.workspace import INPUTS, ConfinedFolder, FolderError
from errands.kinds.desk.tools.context import ToolContext
from errands.sandbox import Child, Confinement, Exit, Limits, start

_LIMITS = Limits()
_POLL_SECONDS = 0.1
_SIZE_CHECK_SECONDS = 2.0
_OUTPUT_TAIL = 2000
_INHERITED = ("TZ",)  # All that unconfined code inherits, beside PATH.
_NO_GLYPH = re.compile(r"Glyph \d+ .* missing from ")  # Matplotlib's warning.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_BOXES = "The font lacks some letters, so the picture has boxes for them. Use a font that has them (see fc-list)."


def run_python(context: ToolContext, code: str, read_only: bool = False) -> JsonObject:
    if read_only and not context.settings.sandbox:  # Nothing holds unconfined code to reading, so it gets copies.
        with tempfile.TemporaryDirectory(dir=context.workspace.private_folder("copies")) as copies:
            for path in context.workspace.scan().files:
                with context.workspace.open(path) as source:
                    ConfinedFolder(Path(copies)).write(path, source, 0o444)
            return _run(context, [sys.executable], "script.py", code, Path(copies), read_only=True)
    return _run(context, [sys.executable], "script.py", code, context.workspace.root, read_only=read_only)


def run_shell(context: ToolContext, command: str) -> JsonObject:
    shell = shutil.which("bash", path="/usr/bin:/bin") or "/bin/sh"
    return _run(context, [shell], "script.sh", command, context.workspace.root)


def _run(
    context: ToolContext, interpreter: list[str], name: str, source: str, root: Path, *, read_only: bool = False
) -> JsonObject:
    settings = context.settings
    scripts, cache = context.workspace.private_folder("scripts"), context.workspace.private_folder("cache")
    (scripts / name).write_bytes(source.encode())
    began = (scripts / name).stat().st_mtime_ns
    writable, fixed = ([cache], [root, scripts]) if read_only else ([root, cache], [root / INPUTS, scripts])
    confinement = Confinement(writable=writable, read_only=fixed, hidden=settings.hidden)
    with start(
        [*interpreter, str(scripts / name)],
        env=_environment(root, cache) | ({} if settings.sandbox else _unconfined(cache)),
        limits=_LIMITS,
        confinement=confinement if settings.sandbox else None,
        cwd=root,
    ) as child:
        ended = _await(context, child)
        # The workspace is elsewhere after a resume, so the agent is not told where it is.
        output = child.output().replace(f"{root}{os.sep}", "").replace(str(root), ".").replace(f"{scripts}{os.sep}", "")
        cut = child.output_size() - _LIMITS.output_kept
    if ended is None or ended.stopped:
        why = (
            ended.reason
            if ended
            else f"was stopped for taking too long; a call has {settings.code_seconds:g} s at most"
        )
        raise ToolError(f"The code {why}. Its last output: {output[-_OUTPUT_TAIL:].strip() or 'none'}\n")
    seen: JsonObject = {"exit_code": ended.status} | ({} if ended.ok else {"error": f"The code {ended.reason}."})
    if _NO_GLYPH.search(output) and not read_only:
        seen["warning"] = _BOXES
        _mark_pictures(context, began)
    return seen | ({"note": f"The first {cut:,} bytes of output were cut."} if cut > 0 else {}) | {"output": output}


def _mark_pictures(context: ToolContext, since: int) -> None:
    """No check can find boxes in a picture's pixels, so those that this call has drawn are remembered."""
    with suppress(FolderError):
        files = context.workspace.scan(leave_out=INPUTS).files
        drawn = [
            path for path, found in files.items() if path.lower().endswith(_PICTURES) and found.st_mtime_ns >= since
        ]
        for path in drawn:
            with context.copy_of(path) as copy:
                context.boxed[file_digest(copy)] = len(drawn) == 1


def _await(context: ToolContext, child: Child) -> Exit | None:
    """None if its time ran out. The workspace is measured meanwhile, so that the code cannot fill the disk."""
    began = measured = time.monotonic()
    while not (ended := child.wait(_POLL_SECONDS)):
        now = time.monotonic()
        if (
            context.interrupted.is_set()
            or context.settings.time_left() <= 0
            or now - began > context.settings.code_seconds
        ):
            return None
        if now - measured > _SIZE_CHECK_SECONDS:
            context.workspace.check_size()
            measured = time.monotonic()
    return ended


def _environment(root: Path, cache: Path) -> dict[str, str]:
    return {
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": str(root),  # A script may import a module that the agent wrote.
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": str(cache),  # Otherwise Matplotlib lists the fonts again for each call.
    }


def _unconfined(home: Path) -> dict[str, str]:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"PATH": path, "PYTHONUSERBASE": site.getuserbase(), "HOME": str(home)}
