"""The groups by which a desk score is broken down."""

from errands.core.data import load_data
from errands.kinds.desk.task import DeskTask

# Each tag's usual values, in the order in which they are shown.
TAGS = load_data(__file__, "breakdowns.toml", dict[str, tuple[str, ...]])
BREAKDOWNS = TAGS | {"attachments": ("with", "without")}
HEADINGS = load_data(__file__, "headings.toml", dict[str, str])


def groups_of(task: DeskTask, breakdown: str) -> tuple[str, ...]:
    """A task may be in several groups of one breakdown, or in none."""
    if breakdown == "family":
        return (task.family,)
    if breakdown == "attachments":
        return ("with",) if task.attachments else ("without",)
    return task.tags.get(breakdown, ())
