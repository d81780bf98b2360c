"""Playing a run on a Ray cluster, whose nodes share no files with the machine that writes the run."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from errands.core.extras import needs_extra
from errands.runs.options import RunOptions


class Cluster(NamedTuple):
    cores: int
    environ: Mapping[str, str]  # What its workers must have put back in their environment.


def cluster_for(settings: RunOptions) -> AbstractContextManager[Cluster | None]:
    """The run's cluster, joined for as long as the block lasts. A local run has none."""
    if settings.executor == "local":
        return nullcontext()
    with needs_extra("ray", "--executor ray"):
        from errands.runs.cluster.connection import connected
    return connected(settings.address)
