"""What a kind does around the playing of a run. By default, nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from errands.core.kind import Kind
from errands.core.ledger import Entry
from errands.core.suite import Suite
from errands.models.endpoints import Endpoint
from errands.models.meter import Meter
from errands.models.recorder import Recorder
from errands.runs.options import RunOptions
from errands.runs.records import AgentInfo, Job
from errands.runs.writer import RunWriter


class EpisodeResources(NamedTuple):
    """What the run has for one episode."""

    job: Job
    agent: AgentInfo
    folder: Path  # The run's.
    snapshots: Path | None  # Where a workspace's state outlives the process.
    hidden: Sequence[Path]  # What a sandbox must not show.
    meter: Meter
    recorder: Recorder
    time_left: Callable[[], float]


class RunHooks:
    """The steps of a run that a kind can change. Name a subclass in `Kind.run_hooks`."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options

    def check(self, agent: AgentInfo) -> None:
        """Raise InputError unless this agent can play with these options, on this machine."""

    def for_suite(self, suite: Suite) -> RunOptions:
        """The options to store, now that the tasks are known."""
        return self.options

    def before_resume(self, writer: RunWriter) -> RunOptions:
        """The options to store, when a run goes on with these."""
        return self.options

    def models(self) -> dict[str, Endpoint]:
        """The chat models that an environment may call, by their roles."""
        return {"shopper": self.options.shopper} if self.options.shopper else {}

    def equip(self, resources: EpisodeResources) -> object:
        """The `extras` of an episode's context."""
        return None

    def leftovers(self, run: Path, agent: AgentInfo, job: Job) -> Path | None:
        """A folder of the run in which an episode keeps files that are not its deliverables."""
        return None

    def announce(self, entry: Entry[Any]) -> None:
        """Told of each new entry of a run that hands its result over."""

    def after_play(self, writer: RunWriter, meter: Meter) -> None:
        """Finish the run, once every episode has been played."""


def hooks_for(kind: Kind, options: RunOptions) -> RunHooks:
    hooks: RunHooks = (kind.run_hooks or RunHooks)(options)
    return hooks
