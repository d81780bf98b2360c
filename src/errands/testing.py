"""Holding a kind of errand to its contract."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from errands.api.composing import compose
from errands.api.running import run
from errands.core.codec import JsonObject, plain
from errands.core.errors import ErrandsError
from errands.core.kind import Kind
from errands.core.registry import find_kind
from errands.core.storage import PathLike
from errands.core.suite import Suite
from errands.runs.replay import replay
from errands.runs.report import headline
from errands.runs.suites import load_suite

__all__ = ["check_kind"]

# Values of the right type that a task is unlikely to expect.
_ODD: JsonObject = {"string": "no such thing", "integer": 987_654, "number": 987_654.5, "boolean": True}


def check_kind(kind: type[Kind] | Kind | PathLike, n: int = 6, **options: Any) -> None:
    """Raise AssertionError, with the broken rule and its fix, unless the kind keeps its contract on `n` tasks.

    `kind` is a subclass of `errands.Kind`, an installed kind's name or a Python file. `options` are the kind's own.
    """
    definition = find_kind(kind)
    with tempfile.TemporaryDirectory(prefix="errands-") as scratch:
        try:
            fault = next(_faults(definition, n, options, Path(scratch)), None)
        except ErrandsError as error:
            raise AssertionError(f"{definition.name}: {error}") from error
    if fault:
        raise AssertionError(f"{definition.name}: {fault}")


def _faults(kind: Kind, n: int, options: dict[str, Any], scratch: Path) -> Iterator[str]:
    suite = compose(n, 1, kind=kind, out=scratch / "suite", **options)
    if compose(n, 1, kind=kind, **options).digest != suite.digest:
        yield "one seed gave two different suites; draw everything from `rng`, and keep sets and clocks out of tasks"
    if compose(n, 2, kind=kind, **options).digest == suite.digest:
        yield "two seeds gave the same suite; draw each task from `rng`"
    if len({task.id for task in suite.tasks}) != n:
        yield f"{n} tasks were asked for, and the suite does not have that many ids"
    stored = load_suite(scratch / "suite")
    documents = [task.to_dict() for task in suite.tasks]
    if [task.to_dict() for task in stored.tasks] != documents:
        yield "the tasks changed when they were saved and read again; give each field a type that JSON keeps"
    for task in stored.tasks:
        yield from (f"task {task.id}: {fault}" for fault in _play_faults(stored, task))
    if [task.to_dict() for task in stored.tasks] != documents:
        yield "playing changed a task; have the environment copy whatever it changes"
    played = run(stored, "oracle", out=scratch / "run")
    if (report := played.report())["unscored"] or headline(report)["mean"] != 1:
        yield f"in a run, the solutions do not all earn 1: {report['errors'] or report.get('failures')}"
    for difference in replay(played, played.standing())["differences"]:
        yield f"task {difference['task_id']} does not replay: {difference['what']}"


def _play_faults(suite: Suite, task: Any) -> Iterator[str]:
    if not task.request.strip():
        yield "its request is empty"
    if suite.start(task.id).verdict().correct:
        yield "an agent that does nothing passes; add a check on what must be done"
    first, second = (suite.play(task.id, task.solution) for _ in range(2))
    if (verdict := first.verdict()).reward != 1:
        yield f"its solution does not earn 1: {verdict.reasons}"
    if second.verdict() != verdict or not (
        suite.definition.delivers_files or plain(first.ledger) == plain(second.ledger)
    ):
        yield "the same calls went otherwise the second time; keep state in the environment's own attributes alone"
    if suite.definition.delivers_files:  # Odd calls there would run odd code.
        return
    functions = [spec["function"] for spec in first.tools]
    if not functions:
        yield "the agent has no tool; mark a method of the environment with @tool"
    for function in functions:
        for args in (JsonObject(), _odd(function["parameters"])):
            # A tool that raises anything but ToolError ends this, with an error that names its line.
            episode = suite.play(task.id, [{"name": function["name"], "args": args}])
            try:
                episode.verdict()
            except Exception as error:
                yield f"grading fails after a call of {function['name']} with {args}: {error!r}"


def _odd(schema: JsonObject) -> Any:
    if "enum" in schema:
        return schema["enum"][-1]
    if schema.get("type") == "object":
        return {name: _odd(each) for name, each in schema.get("properties", {}).items()}
    return [_odd(schema["items"])] if schema.get("type") == "array" else _ODD.get(str(schema.get("type")))
