"""What must not reach a run folder, or be published from one, whoever repeats it."""

import os
from collections.abc import Sequence

from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber
from errands.runs.options import RunOptions
from errands.runs.run import Run


def redactor_for(settings: RunOptions) -> Redactor:
    """Knows the run's own keys, and the other secrets in the environment."""
    return Redactor.of_environment(settings.key_variables)


def scrubber_for(runs: Sequence[Run]) -> Scrubber:
    """The scrubber of everything that is published from these runs: an export, or a page to share."""
    keys = Redactor.of_environment({name for run in runs for name in run.manifest.settings.key_variables})
    folders = [str(place) for run in runs for place in (run.path.resolve(), run.manifest.agent.folder) if place]
    return Scrubber(keys, [os.path.expanduser("~"), *folders])  # noqa: PTH111 - Path.home() may raise.
