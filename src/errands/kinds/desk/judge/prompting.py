"""The judge's prompts and phrases, the tool that it answers with, and parsing its answer."""

from collections import Counter
from functools import cache
from pathlib import Path
from string import Template

from errands.core.calls import make_call, unpack_tool_call
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.errors import ToolError
from errands.core.tools import Tool
from errands.runs.delivery import Mark

_MAX_BYTES = 4 * 1024 * 1024


def prompt(name: str, /, **values: object) -> str:
    """Fill the file `prompts/NAME.md`."""
    return _template(name).substitute(values).strip()


def phrase(name: str, /, **values: object) -> str:
    """Fill an entry of `phrases.toml`."""
    return Template(_phrases()[name]).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8"))


@cache
def _phrases() -> dict[str, str]:
    return load_data(__file__, "phrases.toml", dict[str, str])


@cache
def submit_scores() -> Tool:
    # The reasoning is asked for before the finding, so that the finding can follow from it.
    kinds = {"index": "integer", "reasoning": "string", "satisfied": "boolean"}
    fields = {name: {"type": kind, "description": phrase(f"tool_{name}")} for name, kind in kinds.items()}
    criteria = {"type": "array", "items": {"type": "object", "properties": fields, "required": list(fields)}}
    parameters = {"type": "object", "properties": {"criteria": criteria}, "required": ["criteria"]}
    return Tool("submit_scores", phrase("tool"), parameters)


def read_marks(reply: JsonObject, criteria: int) -> tuple[Mark, ...]:
    """One mark for each criterion, in order. Raises ToolError for anything else: nothing is guessed or filled in."""
    tool = submit_scores()
    unpacked = map(unpack_tool_call, reply.get("tool_calls") or ())
    calls = [make_call(name, arguments, _MAX_BYTES) for _, name, arguments in unpacked if name == tool.name]
    if not calls:
        raise ToolError(phrase("no_call"))
    if fault := next((call.fault for call in calls if call.fault), None):
        raise ToolError(fault)
    marks = [Mark(**entry) for call in calls for entry in tool.check(call.args)["criteria"]]
    given = Counter(mark.index for mark in marks)
    faults = {
        "left_out": [index for index in range(criteria) if index not in given],
        "repeated": [index for index, times in given.items() if times > 1],
        "unknown": [index for index in given if not 0 <= index < criteria],
    }
    if said := [phrase(name, indexes=", ".join(map(str, found[:20]))) for name, found in faults.items() if found]:
        raise ToolError(" ".join(said))
    return tuple(sorted(marks, key=lambda mark: mark.index))
