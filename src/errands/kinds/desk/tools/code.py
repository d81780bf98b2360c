"""Running the agent's code."""

import os
import shutil
import site
import sys
import time
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.files.workspace import INPUTS
from errands.kinds.desk.tools.context import ToolContext
from errands.sandbox import Child, Confinement, Exit, Limits, start

_LIMITS = Limits()
_POLL_SECONDS = 0.1
_SIZE_CHECK_SECONDS = 2.0
_OUTPUT_TAIL = 2000
_INHERITED = ("TZ",)  # All that unconfined code inherits, beside PATH.


def run_python(context: ToolContext, code: str) -> JsonObject:
    return _run(context, [sys.executable], "script.py", code)


def run_shell(context: ToolContext, command: str) -> JsonObject:
    return _run(context, [shutil.which("bash", path="/usr/bin:/bin") or "/bin/sh"], "script.sh", command)


def _run(context: ToolContext, interpreter: list[str], name: str, source: str) -> JsonObject:
    root, settings = context.workspace.root, context.settings
    scripts, cache = context.workspace.private_folder("scripts"), context.workspace.private_folder("cache")
    (scripts / name).write_bytes(source.encode())
    confinement = Confinement(writable=[root, cache], read_only=[root / INPUTS, scripts], hidden=settings.hidden)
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
    return seen | ({"note": f"The first {cut:,} bytes of output were cut."} if cut > 0 else {}) | {"output": output}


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
