"""From the options of `errands compose` to a suite of the built-in desk tasks."""

from errands.core.extras import needs_extra
from errands.core.kind import ComposeOptions
from errands.kinds.desk.suite import DeskSuite


def compose_samples(options: ComposeOptions) -> DeskSuite:
    """By default, two tasks from each template."""
    with needs_extra("desk", "composing desk tasks"):
        from errands.kinds.desk.samples.compose import FAMILIES, compose_desk

        return compose_desk(options.n or 2 * len(options.families or FAMILIES), options.seed, options.families)
