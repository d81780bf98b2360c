"""Playing a run on a Ray cluster, whose nodes share no files with the machine that writes the run."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from errands.core.extras import needs_extra
from errands.runs.options import RunOptions

if TYPE_CHECKING:
    from errands.runs.cluster.connection import Cluster


def cluster_for(settings: RunOptions) -> AbstractContextManager["Cluster | None"]:
    """The run's cluster, joined for as long as the block lasts. A local run has none."""
    if settings.executor == "local":
        return nullcontext()
    with needs_extra("ray", "--executor ray"):
        from errands.runs.cluster.connection import connected
    return connected(settings.address)
