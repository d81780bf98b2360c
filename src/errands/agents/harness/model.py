"""The model as the harness calls it: with a budget of calls and a limit on each request's size."""

from collections.abc import Sequence

from errands.agents.harness.tokens import RequestSize
from errands.core.agent import Chat
from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError
from errands.models.errors import ContextOverflow, RequestError

_SHRINK = 0.75


class OutOfSteps(ErrandsError):
    """The task's budget of model calls is spent."""


class BudgetedModel:
    def __init__(self, chat: Chat, context_window: int, max_steps: int | None) -> None:
        self.limit = context_window  # As the user gave it. No request is larger.
        self.window = context_window  # What to aim for: less, once the provider has refused a request within the limit.
        self.max_steps = max_steps
        self.steps = 0
        self.refusal: RequestError | None = None  # The latest.
        self.size = RequestSize()
        self._chat = chat

    def require_step(self) -> None:
        if self.steps == self.max_steps:
            raise OutOfSteps(f"the budget of {self.max_steps} model calls (--max-steps) ran out")

    def ask(self, messages: Sequence[JsonObject], tools: Sequence[JsonObject] = ()) -> JsonObject:
        self.require_step()
        size = self.size(messages, tools)
        try:
            if size > self.limit:
                raise ContextOverflow(
                    f"the request, prompt and tools take up to {size} tokens, and the window is {self.limit}; "
                    "raise --context-window, or move part of the request into an attachment"
                )
            reply = self._chat(messages, tools=tools) if tools else self._chat(messages)
        except RequestError as error:
            self.refusal = error
            if isinstance(error, ContextOverflow) and size <= self.limit:
                self.window = min(self.window, int(size * _SHRINK))
            raise
        self.steps += 1
        return reply
