"""What an episode with a workspace left behind, as a run stores it."""

import msgspec

from errands.files.workspace import StoredFile


class Mark(msgspec.Struct, frozen=True):
    """The finding on one criterion. A penalty is satisfied when its fault happened."""

    index: int  # The criterion's position, from 0.
    satisfied: bool
    reasoning: str


class Delivery(msgspec.Struct, frozen=True, kw_only=True):
    answer: str = ""
    files: tuple[StoredFile, ...] = ()
    problems: tuple[str, ...] = ()  # Sentences about files that were promised or made, and are not among `files`.
    finished: bool = False  # The agent said that it was done.
    verified: bool | None = None  # None if no verification came to a verdict.
    stopped: bool = False  # A budget cut the work short.
    faults: tuple[str, ...] = ()  # Sentences in which the agent owns that the work has failed.
    stages: tuple[str, ...] = ()
    marks: tuple[Mark, ...] = ()  # On the criteria that are decided so far, in their order.

    @property
    def is_complete(self) -> bool:
        return self.finished and not (self.stopped or self.problems or self.faults) and self.verified is not False
