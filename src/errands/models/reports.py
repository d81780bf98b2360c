"""Asking a model for a report of a fixed shape, which it may give as a tool call or as JSON in its text."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from errands.core.agent import Chat
from errands.core.calls import make_call, unpack_tool_call
from errands.core.codec import JsonObject
from errands.core.errors import InfrastructureError, ToolError
from errands.core.tools import Tool
from errands.models.errors import RequestError
from errands.models.written_calls import find_written_calls

T = TypeVar("T")
ATTEMPTS = 3
_MAX_REPORT_BYTES = 64 * 1024


class UnusableReport(InfrastructureError):
    """The model answered each time, but never with a report that could be used."""


class Reporter(NamedTuple):
    """A model in one of our own roles. Its faults never count against the agent."""

    chat: Chat
    role: str  # As its flag names it: "shopper".
    tool: Tool
    again: str  # What it is told after a bad report, with `{fault}` in it.

    def ask(self, system: str, user: str, read: Callable[[JsonObject], T]) -> T:
        """What `read` makes of the report. It raises ToolError to have the model try again."""
        fault = ""
        for _ in range(ATTEMPTS):
            content = "\n\n".join(filter(None, (user, fault and self.again.format(fault=fault))))
            messages = [{"role": "system", "content": system}, {"role": "user", "content": content}]
            try:
                return read(self._report(self.chat(messages, tools=[self.tool.spec()], temperature=0)))
            except ToolError as error:
                fault = str(error).rstrip(".")
            except RequestError as error:
                raise InfrastructureError(f"the {self.role}'s model refused to read a message: {error}") from error
        raise UnusableReport(
            f"the {self.role}'s model gave no usable reading of a message in {ATTEMPTS} attempts ({fault}); "
            f"name a stronger model with --{self.role}, or leave the flag out"
        )

    def _report(self, reply: JsonObject) -> JsonObject:
        own = self.tool.name
        calls = map(unpack_tool_call, reply.get("tool_calls") or ())
        reports = [arguments for _, name, arguments in calls if name == own]
        if not reports and isinstance(content := reply.get("content"), str):
            as_if_forced = {"tools": [self.tool.spec()], "tool_choice": {"function": {"name": own}}, "messages": []}
            reports = [call.arguments for call in find_written_calls(content, as_if_forced)[0]]
        if not reports:
            raise ToolError(f"it held neither a call of `{own}` nor a JSON object")
        call = make_call(own, reports[-1], _MAX_REPORT_BYTES)
        if call.fault:
            raise ToolError("it was not one whole JSON object")
        return self.tool.check(call.args)
