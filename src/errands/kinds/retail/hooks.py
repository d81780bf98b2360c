"""What retail adds to a run: a judge that is called during each episode, and the check of a suite for a chat."""

from errands.core.errors import InputError
from errands.core.suite import Suite
from errands.models.endpoints import Endpoint
from errands.runs.hooks import RunHooks
from errands.runs.options import RunOptions


class RetailHooks(RunHooks):
    def for_suite(self, suite: Suite) -> RunOptions:
        if self.options.chat and not all(task.chat_only for task in suite.tasks):
            raise InputError(
                "the suite's tasks need the store's tools, which an assistant that only chats does not have; "
                "compose one with --chat-only, or leave out the suite"
            )
        return self.options

    def models(self) -> dict[str, Endpoint]:
        return super().models() | ({"judge": self.options.judge} if self.options.judge else {})
