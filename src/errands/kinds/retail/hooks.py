"""What retail adds to a run: the judge is called during each episode, as the customer's model is."""

from errands.models.endpoints import Endpoint
from errands.runs.hooks import RunHooks


class RetailHooks(RunHooks):
    def models(self) -> dict[str, Endpoint]:
        return super().models() | ({"judge": self.options.judge} if self.options.judge else {})
