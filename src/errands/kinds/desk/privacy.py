"""What is published of desk tasks that work on a user's own files."""

from typing import Any

from msgspec.structs import replace

from errands.core.ledger import CLOSING, Entry
from errands.formats.attachments import Privacy, known_stage, unnamed
from errands.formats.withholding import WITHHELD, withhold_task
from errands.kinds.desk.grading import Collected, Finished, StageStart
from errands.runs.recorded import RecordedTask


class DeskPrivacy(Privacy):
    def task_ids(self) -> set[str]:
        """The tasks that hold a user's files. Those of the built-in suite are made up, so they do not count."""
        from errands.kinds.desk.samples.compose import FAMILIES

        return {
            task.id
            for task in self.run.suite.tasks
            if (task.attachments or task.drafts or task.earlier)
            and not (
                (task.family in FAMILIES or task.key)
                and task.criteria
                and all(each.check is not None for each in task.criteria)
            )
        }

    def task(self, task_id: str) -> RecordedTask:
        """The task without its rubric's words, its reference, and the results that it refines."""
        task = self.run.suite.task(task_id)
        earlier = tuple(replace(each, answer=WITHHELD) for each in task.earlier)
        task = replace(task, earlier=earlier, drafts=unnamed(task.drafts), work=())
        recorded = RecordedTask(id=task.id, family=task.family, request=task.briefing, document=task.to_dict())
        return withhold_task(recorded, self.run.kind)

    def observation(self, entry: Entry[Any]) -> object:
        """An observation without its content. Those that grading parses keep their shape."""
        stage = StageStart(known_stage(entry.observed().get("stage")))
        shaped = {"report_stage": stage, "finish": Finished(WITHHELD), CLOSING: Collected()}
        return shaped.get(entry.name) or super().observation(entry)
