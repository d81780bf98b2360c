"""A suite or a stream as the `environment_factory` of TRL's GRPOTrainer.

TRL makes a tool of each public method of an environment, and reads its schema from the annotations and the docstring.
"""

import inspect
import operator
import re
from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from typing import Any, Literal

import msgspec

from errands.bridges.training.rollouts import Rollout, TaskSource
from errands.core.codec import JsonObject, decode, encode
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.core.pictures import take_pictures
from errands.core.suite import SealedTool, Suite

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict, "array": list}
_HEADING = re.compile("(Args|Returns|Raises):")


class _TrlWording(msgspec.Struct, frozen=True):
    limit: str
    request: str


_WORDING = load_data(__file__, "trl.toml", _TrlWording)


class TrlEnvironment:
    """Plays one rollout at a time. Each kind's subclass adds a method for each tool."""

    def __init__(self, source: TaskSource) -> None:
        self._source = source
        self._rollout: Rollout | None = None

    def reset(self, task_id: str | None = None, seed: int | None = None, **row: object) -> str:
        """Start the row's task, or else the next one, and return the text that TRL adds to the prompt."""
        if self._rollout:
            self._rollout.close()
        self._rollout = self._source.start(self._source.pick(seed) if task_id is None else task_id)
        episode = self._rollout.episode
        return _WORDING.request.format(request=episode.request, max_calls=episode.max_calls)

    def get_reward(self) -> float | None:
        """End the rollout and grade it as it stands. TRL leaves a None out of its group."""
        return self._under_way().reward()

    def _call(self, name: str, args: JsonObject) -> str:
        seen = self._under_way().act({"name": name, "args": args})
        observation, pictures = take_pictures(decode(seen))
        return (encode(observation) if pictures else seen).decode()

    def _under_way(self) -> Rollout:
        if self._rollout is None:
            raise InputError("no rollout has begun; call reset() first")
        return self._rollout


class TrlFactory:
    """Call it for an environment. Its `dataset()` is the trainer's `train_dataset`."""

    def __init__(self, source: TaskSource) -> None:
        self._source = source

    def __call__(self) -> Any:
        return self._environment_type(self._source)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[object, ...]]:
        return TrlFactory, (self._source,)

    def rows(self) -> Iterator[JsonObject]:
        """A row for each task. Its prompt is empty, since `reset` supplies the request."""
        tasks = self._source.tasks
        for task in tasks.tasks if isinstance(tasks, Suite) else tasks:
            yield {"prompt": [{"role": "user", "content": ""}], "task_id": task.id}

    def dataset(self) -> Any:
        """The rows as a Hugging Face dataset. That of a stream is iterable, and has no end."""
        import datasets  # TRL brings it.

        if isinstance(self._source.tasks, Suite):
            return datasets.Dataset.from_list([*self.rows()])
        # A dataset copies a method with its object, and the copy of a stream would never hear of a reward.
        return datasets.IterableDataset.from_generator(lambda: self.rows())

    @cached_property
    def _environment_type(self) -> type[TrlEnvironment]:
        suite = self._source.sample()
        offered = {tool.name for tool in suite.tools}  # TRL has one list for all tasks, and each may need other tools.
        if suite.definition.delivers_files:  # Those depend on what this machine has.
            episode = suite.start(suite.tasks[0].id)
            offered = {spec["function"]["name"] for spec in episode.tools}
            episode.end()
        if clash := next((name for name in offered if name.startswith("_") or hasattr(TrlEnvironment, name)), None):
            raise InputError(f"TRL cannot offer a tool named {clash}; rename that tool of the kind {suite.kind}")
        methods = {tool.name: _method(tool) for tool in suite.tools if tool.name in offered}
        return type(suite.kind, (TrlEnvironment,), methods)  # TRL logs the reward under the class's name.


def _method(tool: SealedTool) -> Callable[..., str]:
    """It takes any keywords, so that the episode counts a wrong call and answers it."""

    def method(self: TrlEnvironment, /, **args: Any) -> str:
        return self._call(tool.name, args)

    schemas, required = tool.parameters["properties"], tool.parameters.get("required", ())
    hints = {name: _annotation(schema) for name, schema in schemas.items()}
    absent = inspect.Parameter.empty
    parameters = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=absent if name in required else None, annotation=hint
        )
        for name, hint in hints.items()
    ]
    receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    lines = [f"    {name}: {_without_headings(_documented(name, schema))}" for name, schema in schemas.items()]
    description = _without_headings(tool.description.replace("{max_calls}", _WORDING.limit))
    method.__name__ = method.__qualname__ = tool.name
    method.__doc__ = "\n".join([description, "", "Args:", *lines] if lines else [description])
    method.__annotations__ = hints
    method.__signature__ = inspect.Signature([receiver, *parameters])  # type: ignore[attr-defined]
    return method


def _without_headings(text: str) -> str:
    """TRL would stop reading at one, or take the tool's own list of arguments for the whole."""
    return _HEADING.sub(r"\1 -", text)


def _annotation(schema: JsonObject) -> Any:
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema.get("type") == "array" and "items" in schema:
        return list[_annotation(schema["items"])]  # type: ignore[misc]
    if isinstance(kinds := schema.get("type"), str):
        return _TYPES[kinds]
    choices = schema.get("anyOf") or [{"type": kind} for kind in kinds or ()]
    hints = [_annotation(each) for each in choices if each.get("type") != "null"]
    return reduce(operator.or_, hints) if hints else Any


def _documented(name: str, schema: JsonObject) -> str:
    """An argument's description, on one line. No annotation can give an object's fields, so its schema follows."""
    words = " ".join(schema.get("description", f"The {name.replace('_', ' ')}.").split())
    rest = {key: value for key, value in schema.items() if key != "description"}
    return words if _is_annotated_whole(rest) else f"{words} Its JSON Schema is {encode(rest).decode()}"


def _is_annotated_whole(schema: JsonObject) -> bool:
    return schema.keys() <= {"type", "enum", "items"} and (
        "items" not in schema or _is_annotated_whole(schema["items"])
    )
