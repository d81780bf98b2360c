"""Python files that a user adds to Errands: a kind of errand, or a check.

A suite or a run may come from anybody, so the code in one is never run on its word. A file is run only if the user has
named it on this machine: a copy is then kept in the cache under its digest, and stored suites find it there.
"""

import hashlib
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import msgspec

from errands.core.cache import cache_root, cached_folder
from errands.core.errors import ErrandsError, InputError
from errands.core.text import defused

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

        folder = cached_folder(file._folder.name, keep)
        if file.origin != path.resolve() and not file._is_copy(path.resolve()):
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as moved:
                moved.write(bytes(path.resolve()))
            Path(moved.name).replace(folder / _ORIGIN)
        return file

    @property
    def is_approved(self) -> bool:
        return self.sha256.isalnum() and (self._folder / _CODE).is_file()

    @property
    def origin(self) -> Path:
        """Where the file was when it was last approved."""
        return Path((self._folder / _ORIGIN).read_text(errors="surrogateescape"))

    @property
    def folder_name(self) -> str:
        """The name of the folder in which a suite keeps its copy."""
        return self.sha256[:12]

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

    def _is_copy(self, path: Path) -> bool:
        return path.parent.name == self.folder_name

    def _run(self, name: str) -> None:
        module, origin = ModuleType(name), self.origin
        module.__file__, sys.modules[name] = str(origin), module
        # Whatever lies beside a suite's copy is somebody else's, and the user has not named it.
        if str(origin.parent) not in sys.path and not self._is_copy(origin):
            sys.path.append(str(origin.parent))
        try:
            exec(compile(self.code(), str(origin), "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(f"{origin} cannot be loaded: {describe_error(error)}; correct it") from error


@contextmanager
def user_errors(what: str) -> Iterator[None]:
    """Turn an exception in a user's code into a one-line InputError. `what` names that code."""
    try:
        yield
    except ErrandsError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{what} failed: {describe_error(error)}; correct it") from error


def describe_error(error: BaseException) -> str:
    """An exception on one line, with the last place in a user's file that it passed through."""
    place, frame = "", error.__traceback__
    while frame:
        if frame.tb_frame.f_globals.get("__name__", "").startswith("errands_user_"):
            place = f" ({Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno})"
        frame = frame.tb_next
    if isinstance(error, SyntaxError):
        return f"{error.msg} ({Path(error.filename or '').name}, line {error.lineno})"
    return defused(str(error) if isinstance(error, ErrandsError) else repr(error)) + place
