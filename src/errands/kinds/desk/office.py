"""LibreOffice for the document reader. It opens strangers' files, so it only ever runs inside the sandbox."""

import os
import shutil
import tempfile
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from errands.core.codec import encode
from errands.core.errors import InputError
from errands.files.documents import Office, OfficeError, limits
from errands.files.documents.model import Target
from errands.sandbox import Confinement, Limits, require_sandbox, start

PATIENCE_SECONDS = 90

_LIMITS = Limits(memory=2048 * limits.MB, file_size=limits.FILE_BYTES)
_SETTINGS = Path(__file__).with_name("office.xcu")
_PROGRAMS = {"xlsx": "calc", "docx": "writer", "pptx": "impress"}
_YES = {"type": "boolean", "value": "true"}


class SandboxedOffice(msgspec.Struct, frozen=True):
    """Each conversion has a new profile and sees no file but its own, so any number can run at once."""

    program: Path

    def convert(self, data: bytes, kind: str, target: Target, /, *, pages: int | None = None) -> bytes:
        return _convert(self.program, data, kind, target, pages)


@cache
def find_office() -> Office | None:
    """LibreOffice, if it is installed and the sandbox can start."""
    if not (program := shutil.which("soffice") or shutil.which("libreoffice")):
        return None
    try:
        require_sandbox()
    except InputError:
        return None
    return SandboxedOffice(Path(program).resolve())


@lru_cache(maxsize=8)  # A deliverable is checked, read page by page and judged, and each start takes seconds.
def _convert(program: Path, data: bytes, kind: str, target: Target, pages: int | None) -> bytes:
    with tempfile.TemporaryDirectory(prefix="errands-office-") as scratch:
        folder = Path(scratch).resolve()
        (folder / "profile" / "user").mkdir(parents=True)
        shutil.copyfile(_SETTINGS, folder / "profile" / "user" / "registrymodifications.xcu")
        (folder / f"file.{kind}").write_bytes(data)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        job = ["--convert-to", _export(kind, target, pages), "--outdir", "out", f"file.{kind}"]
        _run(program, [profile, "--headless", "--norestore", *job], folder)
        result = folder / "out" / f"file.{target}"
        if result.resolve() != result or not result.is_file():  # A link would be followed outside the sandbox.
            raise OfficeError("LibreOffice could not open it")
        return result.read_bytes()


def _export(kind: str, target: Target, pages: int | None) -> str:
    if target != "pdf":
        return target
    options = {"ExportHiddenSlides": _YES, "SinglePageSheets": _YES}  # So that page N is slide N, or sheet N.
    if pages:
        options["PageRange"] = {"type": "string", "value": f"1-{pages}"}
    return f"pdf:{_PROGRAMS[kind]}_pdf_Export:{encode(options).decode()}"


def _run(program: Path, arguments: list[str], folder: Path) -> None:
    installation = program.parent.parent
    shown = [installation] if program.parent.name == "program" else []  # The makers' own build lies in /opt.
    confinement = Confinement(writable=[folder], read_only=shown)
    env = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    with start([str(program), *arguments], env=env, cwd=folder, limits=_LIMITS, confinement=confinement) as child:
        ended = child.wait(PATIENCE_SECONDS)
    if ended is None:
        raise OfficeError(f"LibreOffice did not finish in {PATIENCE_SECONDS} seconds")
    if not ended.ok:
        raise OfficeError(f"LibreOffice {ended.reason}")
