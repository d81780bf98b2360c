"""The hashes of the files that a run's agent is made of, kept so that `resume` never goes on with another agent."""

import ast
import importlib.util
import inspect
import os
import re
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from types import CodeType

import msgspec

from errands.core.agent import Agent
from errands.core.codec import digest, file_digest, pretty
from errands.core.storage import parse
from errands.runs.agents import locate
from errands.runs.lines import replace_file
from errands.runs.records import MANIFEST, AgentInfo

FINGERPRINT = "agent.json"
_PATH = re.compile(r"[\w./@~+-]+")
_VARIABLE = re.compile(r"\$\w+")
_QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
_REDIRECTION = re.compile(r">\s*\S+")
_RUN_MODULE = re.compile(r"\s-m\s*([\w.]+)")
_MAX_FILES = 5000
_MAX_PLACES = 50
_MAX_READ_BYTES = 4 * 2**20
_CODE = (
    ".py",
    ".sh",
    ".bash",
    ".js",
    ".mjs",
    ".cjs",
    ".jsx",
    ".ts",
    ".mts",
    ".tsx",
    ".rb",
    ".pl",
    ".php",
    ".lua",
    ".go",
    ".jar",
)
_DATA = (
    ".txt",
    ".md",
    ".prompt",
    ".j2",
    ".jinja",
    ".jinja2",
    ".tmpl",
    ".toml",
    ".yaml",
    ".yml",
    ".json",
    ".ini",
    ".cfg",
)
_JS_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", "/index.js", "/index.ts")
_INSTALLED = {"site-packages", "dist-packages", "node_modules"}
# Code that uses one of these may import a module that no import statement names.
_DYNAMIC = re.compile(r"import_module|__import__|spec_from_file_location|runpy|pkgutil|sys\.path|addsitedir")
_NOT_THE_USERS = [
    Path(folder).resolve() for folder in (Path(os.__file__).parent, Path(__file__).parents[1], "/usr/bin", "/bin")
]


class _Stored(msgspec.Struct):
    hashes: dict[str, str]  # By path from the agent's folder, or by the name of a definition.
    outputs: list[str]  # Files that the agent has written, which are no part of it.


class Fingerprint:
    """An agent's files as they are now. `function` is the agent, if it was given as one."""

    def __init__(self, run: Path, agent: AgentInfo, function: Agent | None) -> None:
        self._path, self._is_users = run / FINGERPRINT, agent.kind != "builtin"
        entry, root = locate(agent)
        if function:
            with suppress(TypeError):
                root = Path(inspect.getfile(function)).parent
        root = root.resolve()
        package = root / agent.target.partition(".")[0] if agent.kind == "module" else None
        sources = Sources(root, Path(agent.folder or "."), package)
        if function:
            sources.add_function(function)
        elif agent.kind == "command":
            sources.add_command(agent.target)
        elif agent.kind == "module":
            sources.add_module(agent.target)
        elif entry:
            sources.add_file(entry)
        self._now = _Stored({name: digest(source) for name, source in sources.definitions.items()}, [])
        self._watched: dict[str, tuple[Path, int | None]] = {}
        # The agent's digest covers its entry file, under whatever name it has now.
        for path in sorted(sources.files - {entry and entry.resolve()}):
            name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
            with suppress(OSError):
                self._now.hashes[name] = file_digest(path)
                if sources.may_be_output(path):
                    self._watched[name] = path, _modified(path)
        self._before = parse(self._path.read_bytes(), _Stored, str(self._path)) if self._path.exists() else None

    def changed(self) -> list[str]:
        """What differs from the run's record, if it has one. A file may have moved."""
        now = self._now.hashes
        anywhere = {(PurePath(name).name, sha) for name, sha in now.items()}
        return [
            name
            for name, sha in (self._before.hashes if self._before else {}).items()
            if (now[name] != sha if name in now else (PurePath(name).name, sha) not in anywhere)
        ]

    def save(self) -> None:
        """Make this the run's record."""
        if self._before:  # A file that the code names, and that has appeared since the run began, is an output too.
            self._set_aside([*self._before.outputs, *(self._watched.keys() - self._before.hashes.keys())])
            self._before = None
        if self._is_users:
            replace_file(self._path, [pretty(self._now)])

    def note_outputs(self) -> None:
        """Call it as the agent plays. A file that its code only names, and that is written meanwhile, is its output."""
        if written := [name for name, (path, modified) in self._watched.items() if _modified(path) != modified]:
            self._set_aside(written)
            self.save()

    def _set_aside(self, outputs: list[str]) -> None:
        self._now.outputs = sorted({*self._now.outputs, *outputs})
        for name in outputs:
            self._now.hashes.pop(name, None)
            self._watched.pop(name, None)


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


class Sources:
    """The files reached from an agent's entry point. Libraries are left out.

    `root` is where its imports start, `folder` its working folder, and `package` its own package, if that is installed.
    """

    def __init__(self, root: Path, folder: Path, package: Path | None = None) -> None:
        self.files: set[Path] = set()
        self.definitions: dict[str, str] = {}  # The source of what a function uses from its own file, by name.
        self._imported: set[Path] = set()
        self._named: set[Path] = set()
        self._root, self._folder, self._package = root, folder, package
        self._unread: list[Path] = []

    def may_be_output(self, path: Path) -> bool:
        """Whether the code only names the file, so that it may write it rather than read it."""
        return path in self._named and path not in self._imported

    def add_file(self, path: Path) -> None:
        self._add(path, self._imported)
        self._follow()

    def add_module(self, name: str) -> None:
        self._import(name, [self._root])
        self._follow()

    def add_command(self, command: str) -> None:
        self._scan_text(_REDIRECTION.sub("", command), self._folder)
        self._follow()

    def add_function(self, function: object) -> None:
        """Its own file is often the script that starts the run, so only what it uses from that file counts."""
        self._scan_value(function, None)
        self._follow()

    def _add(self, path: Path, group: set[Path] | None = None) -> None:
        if len(self.files) < _MAX_FILES and _is_file(path) and self._is_own(path := path.resolve()):
            if group is not None:
                group.add(path)
            if path not in self.files:
                self.files.add(path)
                self._unread.append(path)

    def _is_own(self, path: Path) -> bool:
        if self._package and path.is_relative_to(self._package):
            return True
        return _INSTALLED.isdisjoint(path.parts) and not any(map(path.is_relative_to, _NOT_THE_USERS))

    def _follow(self) -> None:
        while self._unread:
            path = self._unread.pop()
            with suppress(OSError):
                if (
                    path.suffix in _DATA
                    or path.stat().st_size > _MAX_READ_BYTES
                    or b"\0" in (data := path.read_bytes())
                ):
                    continue
                text = data.decode("utf-8-sig", errors="replace")
                if path.suffix == ".py" or re.match(r"#!.*python", text):
                    self._scan_python(text, path.parent)
                else:
                    is_shell = path.suffix in ("", ".sh", ".bash")
                    self._scan_text(_REDIRECTION.sub("", text) if is_shell else text, path.parent)

    def _scan_python(self, text: str, here: Path) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(text)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):  # It may be written for another Python.
            self._add_tree(here)
            return
        strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        places = self._places(strings, here)
        for node in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._import(alias.name, [self._root, *places])
            elif isinstance(node, ast.ImportFrom):
                roots = [here, *here.parents][node.level - 1 : node.level] if node.level else [self._root, *places]
                for alias in node.names:
                    self._import(f"{node.module or ''}.{alias.name}".lstrip("."), roots)
        for string in dict.fromkeys(strings):
            for name in (string, *string.split()) if len(string) < 300 else ():
                for path in _files_called(name, places):
                    self._add(path, self._named)
        if _DYNAMIC.search(text):
            self._add_tree(here)

    def _scan_text(self, text: str, here: Path) -> None:
        """A command line, or a script in any language but Python."""
        names = list(dict.fromkeys([*_PATH.findall(_VARIABLE.sub(" ", text)), *_QUOTED.findall(text)]))
        places = self._places(names, here)
        for module in _RUN_MODULE.findall(text):
            self._import(f"{module}.__main__", places)
        for name in names:
            stem = name.removesuffix(".js")
            for spelling in (name, *(stem + ending for ending in _JS_ENDINGS if name.startswith(("./", "../")))):
                for path in _files_called(spelling, places):
                    self._add(path, self._named if path.suffix in _DATA else self._imported)

    def _places(self, names: Iterable[str], here: Path) -> list[Path]:
        """Where a relative path may start: here, in the working folder, or in a folder that the same text names."""
        bases = list(dict.fromkeys([here, self._folder]))
        named = (base / name for name in dict.fromkeys(names) if name.strip("/") for base in bases)
        return list(dict.fromkeys([*bases, *filter(os.path.isdir, named)]))[:_MAX_PLACES]

    def _import(self, name: str, roots: list[Path]) -> None:
        parts = name.split(".")
        for root in dict.fromkeys([*roots, *_roots_on_path(parts[0])]):
            for depth in range(1, len(parts) + 1):
                stem = root.joinpath(*parts[:depth])
                self._add(Path(f"{stem}.py"), self._imported)
                self._add(stem / "__init__.py", self._imported)

    def _add_tree(self, top: Path) -> None:
        for folder, folders, names in islice(os.walk(top), _MAX_FILES):
            if not {MANIFEST, "pyvenv.cfg"}.isdisjoint(names) and Path(folder) != top:  # A run, or an environment.
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _INSTALLED)
            for name in sorted(names):
                if name.endswith(".py"):
                    self._add(Path(folder, name))

    def _scan_value(self, value: object, home: str | None) -> None:
        if isinstance(value, partial):
            value = value.func
        elif inspect.ismethod(value):
            value = value.__self__
        if not (inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)):
            value = type(value)
        with suppress(OSError, TypeError):  # It is built in, or was typed at a prompt.
            file = inspect.getfile(value := inspect.unwrap(value))  # type: ignore[arg-type]
            if inspect.ismodule(value) or home not in (None, file):
                self._add(Path(file), self._imported)
                return
            source, name = textwrap.dedent(inspect.getsource(value)), value.__qualname__
            if source in self.definitions.get(name, ""):
                return
            self.definitions[name] = self.definitions.get(name, "") + source
            self._scan_python(source, Path(file).parent)
            for used_name, used in _used_by(value):
                if isinstance(used, str | int | float) and used_name.isupper():  # A constant, such as a prompt.
                    self.definitions[used_name] = repr(used)
                else:
                    self._scan_value(used, file)


def _used_by(value: object) -> Iterator[tuple[str, object]]:
    """What a function takes from outside itself, or the bases and methods of a class."""
    if inspect.isclass(value):
        yield from (("", base) for base in value.__bases__)
        yield from ((name, member) for name, member in vars(value).items() if inspect.isroutine(member))
    elif inspect.isfunction(value):
        codes = [value.__code__]
        for code in codes:
            codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
            yield from ((name, value.__globals__[name]) for name in code.co_names if name in value.__globals__)
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # It is not set yet.
                yield "", cell.cell_contents


def _files_called(name: str, places: list[Path]) -> Iterator[Path]:
    """Code, programs, prompts and settings. A name that starts with a slash may follow a variable: "$HERE/lib.sh"."""
    is_known = name.endswith(_CODE + _DATA)
    for place in places if is_known or "/" in name else ():
        for path in (place / name, place / name.lstrip("/")):
            if _is_file(path) and (
                is_known or (not path.suffix and os.access(path, os.X_OK) and not path.is_symlink())
            ):
                yield path


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Any string may be tried, and Path.is_file raises on a long one.


def _roots_on_path(top: str) -> list[Path]:
    """The folders from which this Python would import a top-level module."""
    if top in sys.stdlib_module_names or not top.isidentifier():
        return []
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return []
    return [Path(place).parent for place in spec.submodule_search_locations or [spec.origin or ""]] if spec else []
