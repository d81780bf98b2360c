"""From what the user wrote after `--agent` to something that can be started, and started again."""

import importlib.machinery
import inspect
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from errands.core.agent import Agent
from errands.core.codec import digest, file_digest
from errands.core.errors import InputError
from errands.core.version import VERSION
from errands.runs.options import CHAT
from errands.runs.records import AgentInfo

BUILT_IN = ("baseline", "harness", "oracle", "react")
NEED_A_MODEL = ("harness", "react")
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts")
_MAX_NEIGHBOURS = 100
_IMPORT_PATH = re.compile(r"(?P<module>[^\W\d]\w*(?:\.[^\W\d]\w*)*):(?P<function>[^\W\d][\w.]*)")
_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<function>[^\W\d][\w.]*))?", re.DOTALL)


def describe_agent(agent: str | Path | Agent, folder: Path | None = None) -> AgentInfo:
    """Identify an agent without running any of it. `folder` is the working folder, by default the current one."""
    folder = folder or Path.cwd()
    if callable(agent):
        return _function(agent, folder)
    text = str(agent)
    if text in BUILT_IN:
        return AgentInfo(
            name=text, kind="builtin", target=text, digest=digest([text, VERSION]), privileged=text == "oracle"
        )
    if text.startswith(CHAT):
        from errands.bridges.chat import public_address, require_storable

        require_storable(text.removeprefix(CHAT))
        # What runs here is Errands' own client, so it needs no process or sandbox.
        return AgentInfo(name=public_address(text), kind="builtin", target=text, digest=digest(text))
    if text.startswith("cmd:"):
        return _command(text.removeprefix("cmd:").strip(), folder)
    if named := _FILE.fullmatch(text):
        return _file(folder / Path(named["path"]).expanduser(), named["function"], folder)
    if named := _IMPORT_PATH.fullmatch(text):
        source = module_source(named["module"], folder)
        return AgentInfo(
            name=text,
            kind="module",
            target=named["module"],
            function=named["function"],
            folder=str(folder),
            digest=digest([named["function"], file_digest(source)]),
        )
    raise InputError(
        f"unknown agent {text!r}; give {', '.join(BUILT_IN)}, FILE.py, module:function, cmd:COMMAND or chat:URL"
    )


def describe_again(info: AgentInfo) -> AgentInfo:
    """The same agent, as it is on disk now."""
    if info.kind == "function":
        raise InputError(
            f"this run's agent is the Python function {info.name}; pass it to errands.resume(run, agent=...)"
        )
    text = "cmd:" * (info.kind == "command") + info.target + (f":{info.function}" if info.function else "")
    try:
        return describe_agent(text, Path(info.folder) if info.folder and Path(info.folder).is_dir() else None)
    except InputError as error:
        raise InputError(f"the run's agent, {text}, is no longer there; say where it is now with --agent") from error


def module_source(name: str, folder: Path) -> Path:
    """The file of a module, found without importing the packages above it."""
    search: list[str] | None = [str(folder), *sys.path]
    spec, parts = None, name.split(".")
    for depth in range(1, len(parts) + 1):
        prefix = ".".join(parts[:depth])
        spec = importlib.machinery.PathFinder.find_spec(prefix, search)
        if spec is None and depth == 1:  # An editable install may have a finder of its own.
            spec = next(filter(None, (finder.find_spec(prefix, None) for finder in sys.meta_path)), None)
        if spec is None:
            break
        search = list(spec.submodule_search_locations or ())
    if spec is None or not spec.origin or not Path(spec.origin).is_file():
        raise InputError(f"cannot find the module {name}; install it, or run from the folder that holds it")
    return Path(spec.origin)


def locate(agent: AgentInfo) -> tuple[Path | None, Path]:
    """The agent's source file, and the folder that its imports start from."""
    folder = Path(agent.folder or ".")
    if agent.kind == "file":
        return Path(agent.target), Path(agent.target).parent
    if agent.kind == "module":
        source = module_source(agent.target, folder)
        return source, source.parents[agent.target.count(".") + (source.stem == "__init__")]
    return None, folder


def code_of(agent: AgentInfo) -> list[Path]:
    """What a sandbox or another machine gets: the agent, and the code beside it. Not the folder, with its .env."""
    source, root = locate(agent)
    if agent.kind == "command":
        return files_in_command(agent.target, root)
    if source is None or root.name in ("site-packages", "dist-packages"):
        return []
    near = [*sorted(root.glob("*.py")), *sorted(marker.parent for marker in root.glob("*/__init__.py"))]
    own = root / source.relative_to(root).parts[0]
    return list(dict.fromkeys([own, *(path for path in near[:_MAX_NEIGHBOURS] if not path.is_symlink())]))


def files_in_command(command: str, folder: Path) -> list[Path]:
    """The files that a command line names, such as its script."""
    found = []
    with suppress(ValueError):
        for word in shlex.split(command):
            with suppress(OSError):
                if (path := folder / word).is_file():
                    found.append(path)
    return found


def _file(path: Path, function: str | None, folder: Path) -> AgentInfo:
    if not path.is_file():
        raise InputError(f"the agent {path} does not exist; give the path of a Python file that defines run(episode)")
    return AgentInfo(
        name=path.name + (f":{function}" if function else ""),
        kind="file",
        target=str(path.resolve()),
        function=function,
        folder=str(folder),
        digest=digest([function, file_digest(path)]),
    )


def _command(command: str, folder: Path) -> AgentInfo:
    if not command:
        raise InputError("cmd: names no command; write it like --agent 'cmd:python my_agent.py'")
    # Only scripts count: other files that it names may be logs, which change as it runs.
    scripts = [path for path in files_in_command(command, folder) if path.suffix in SCRIPTS]
    identity = digest([command, *map(file_digest, scripts)])
    return AgentInfo(name=f"cmd:{command}", kind="command", target=command, folder=str(folder), digest=identity)


def _function(agent: Agent, folder: Path) -> AgentInfo:
    name = getattr(agent, "__name__", type(agent).__name__)
    try:
        source = inspect.getsource(agent if inspect.isroutine(agent) else type(agent))
    except (OSError, TypeError):
        source = ""
    return AgentInfo(name=name, kind="function", folder=str(folder), digest=digest([name, source]))
