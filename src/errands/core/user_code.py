"""Python files that a user adds to Errands: a kind of errand, or a check.

A suite or a run may come from anybody, so the code in one is never run on its word. A file is run only if the user has
named it on this machine: a copy is then kept in the cache under its digest, and stored suites find it there.
"""

import hashlib
import sys
import threading
from pathlib import Path
from types import ModuleType

import msgspec

from errands.core.cache import cache_root, cached_folder
from errands.core.errors import InputError

_CODE, _ORIGIN = "code.py", "origin.txt"
_loading = threading.RLock()


class UserFile(msgspec.Struct, frozen=True):
    """A user's Python file, as a suite or a run names it."""

    name: str
    sha256: str

    @classmethod
    def approve(cls, path: Path) -> "UserFile":
        """Keep a copy of a file that the user has named, which allows it to be run from now on."""
        if not path.is_file():
            raise InputError(f"{path} does not exist; give the path of a Python file")
        code = path.read_bytes()
        file = cls(path.name, hashlib.sha256(code).hexdigest())

        def keep(folder: Path) -> None:
            (folder / _CODE).write_bytes(code)
            (folder / _ORIGIN).write_bytes(bytes(path.resolve()))

        cached_folder(file._folder.name, keep)
        return file

    @property
    def is_approved(self) -> bool:
        return self.sha256.isalnum() and (self._folder / _CODE).is_file()

    @property
    def origin(self) -> Path:
        """Where the file was when it was approved."""
        return Path((self._folder / _ORIGIN).read_text(errors="surrogateescape"))

    def code(self) -> bytes:
        return (self._folder / _CODE).read_bytes()

    def module(self) -> ModuleType:
        """Run the file, once in each process. It can import the modules beside its origin."""
        name = f"errands_user_{self.sha256[:16]}"
        with _loading:
            if name not in sys.modules:
                self._run(name)
            return sys.modules[name]

    @property
    def _folder(self) -> Path:
        return cache_root() / f"code-{self.sha256}"

    def _run(self, name: str) -> None:
        module, origin = ModuleType(name), self.origin
        module.__file__, sys.modules[name] = str(origin), module
        if str(origin.parent) not in sys.path:
            sys.path.append(str(origin.parent))
        try:
            exec(compile(self.code(), str(origin), "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"{origin} cannot be loaded: {describe_error(error)}; correct it") from error


def describe_error(error: BaseException) -> str:
    """An exception on one line, with the last place in a user's file that it passed through."""
    place, frame = "", error.__traceback__
    while frame:
        if frame.tb_frame.f_globals.get("__name__", "").startswith("errands_user_"):
            place = f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})"
        frame = frame.tb_next
    return f"{error!r}{place}"
