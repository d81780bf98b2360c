"""Looking up a run's tasks, and their titles and requests."""

from collections.abc import Iterator
from typing import NamedTuple

from errands.core.task import Task
from errands.runs.run import Run


class TaskText(NamedTuple):
    title: str = ""
    request: str = ""

    @property
    def label(self) -> str:
        return self.title or self.request


class TaskIndex:
    """By default the whole suite is read. A kind whose suites are large reads less, in a subclass."""

    def __init__(self, run: Run) -> None:
        self._suite = run.suite

    def text(self, task_id: str) -> TaskText:
        task = self.task(task_id)
        return TaskText(getattr(task, "title", ""), task.request)

    def texts(self) -> Iterator[tuple[str, TaskText]]:
        """Those of all the tasks, each with its id."""
        return ((task.id, self.text(task.id)) for task in self._suite.tasks)

    def task(self, task_id: str) -> Task:
        task: Task = self._suite.task(task_id)
        return task


def open_tasks(run: Run) -> TaskIndex:
    index: TaskIndex = ((None if run.manifest.origin else run.kind.task_index) or TaskIndex)(run)
    return index
