"""An agent's process: `python -m errands.bridges.remote SOCKET`."""

import importlib
import importlib.util
import os
import random
import socket
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from errands.bridges.remote.agent import RemoteEpisode, RunnerConnection, call_agent, describe_error, printable
from errands.bridges.remote.messages import AgentFinished, Begin, Channel, Load

Entry = Callable[[Any], object]


class NoEntry(Exception):
    pass


def main() -> None:
    connection = socket.socket(fileno=int(sys.argv.pop()))
    connection.set_inheritable(False)
    runner = RunnerConnection(Channel(connection))
    load = runner.next_instruction()
    assert isinstance(load, Load)
    try:
        agent, takes_problem = _load(load)
    except NoEntry as error:
        return _finish(runner, str(error))
    except BaseException as error:
        return _finish(runner, describe_error(error) + _place(error), traceback.format_exc())
    _finish(runner, None)
    while isinstance(begin := runner.next_instruction(), Begin):
        random.seed(begin.seed)  # So that a result does not depend on which episodes this process played before.
        _finish(runner, *call_agent(agent, begin.problem_data if takes_problem else RemoteEpisode(runner, begin)))
    return None


def _load(load: Load) -> tuple[Entry, bool]:
    """The agent's function, and whether it takes ORO's `problem_data`."""
    sys.path[:] = dict.fromkeys([*load.path, *sys.path])
    if load.pickled:
        import pickle

        return pickle.loads(load.pickled), False
    if load.oro:
        from errands.bridges.oro.proxy_client import install

        install()
    module = _from_file(Path(load.file)) if load.file else importlib.import_module(load.module or "")
    name = load.function or ("agent_main" if load.oro and hasattr(module, "agent_main") else "run")
    function = reduce(lambda holder, part: getattr(holder, part, None), name.split("."), module)  # type: ignore[arg-type, return-value]
    if not callable(function):
        raise NoEntry(f"has no function `{name}`; define {name}(episode)")
    return function, name == "agent_main"


def _from_file(path: Path) -> ModuleType:
    name = (
        path.stem
        if path.stem.isidentifier() and path.stem not in (*sys.modules, *sys.stdlib_module_names)
        else "errands_agent"
    )
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)  # From the source, never from stale bytecode.
    return module


def _place(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return ""  # Its message has the place.
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if frame.filename != __file__]
    own = next((frame for frame in frames if "importlib" not in frame.filename), None)
    return f" ({Path(own.filename).name}, line {own.lineno})" if own else ""


def _finish(runner: RunnerConnection, error: str | None, details: str = "") -> None:
    os.write(2, printable(details).encode())
    runner.channel.send(AgentFinished(error))


if __name__ == "__main__":
    try:
        main()
    except (EOFError, ConnectionError):  # Errands has gone.
        os._exit(0)
