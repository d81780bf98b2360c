"""What a run does around desk episodes: it gives them settings, copies out their files, and has them judged."""

import logging
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.core.codec import digest
from errands.core.ledger import Entry
from errands.core.suite import Suite
from errands.kinds.desk.grading import for_judge
from errands.kinds.desk.handover import announce, lay_out
from errands.kinds.desk.judging import judge_episodes, with_judge_named
from errands.kinds.desk.settings import DeskSettings, require_desk
from errands.models.meter import Meter
from errands.models.recorder import ImageAccount
from errands.runs.hooks import EpisodeResources, RunHooks
from errands.runs.options import RunOptions
from errands.runs.records import FILES, WORKSPACE, AgentInfo, Job
from errands.runs.withheld import suite_folder
from errands.runs.writer import RunWriter

log = logging.getLogger(__name__)


class DeskHooks(RunHooks):
    def check(self, agent: AgentInfo) -> None:
        require_desk(sandbox=self.options.sandbox is not False)
        if self.options.sandbox is False:
            log.warning(
                "With --no-sandbox, the agent's code runs as you. It can read your files and reach the network."
            )

    def for_suite(self, suite: Suite) -> RunOptions:
        """A run names a judge only if its score rests on one."""
        if any(task.key and task.family == "webpage" for task in suite.tasks):
            from errands.kinds.desk.hard.webpage.key import require_browser

            require_browser()  # Before any episode is paid for.
        is_needed = any(map(for_judge, suite.tasks))
        if is_needed and not self.options.judge:
            log.warning(
                "These tasks need a judge, and none is named: they stay unscored until you run `errands judge`."
            )
        if self.options.judge and not is_needed:
            log.warning("No criterion of these tasks needs a judge, so it will not be asked.")
            return replace(self.options, judge=None, votes=1)
        return self.options

    def before_resume(self, writer: RunWriter) -> RunOptions:
        return with_judge_named(writer, self.options)

    def equip(self, resources: EpisodeResources) -> DeskSettings:
        options = self.options
        return DeskSettings(
            suite=suite_folder(resources.folder),
            deliverables=resources.folder / FILES,
            snapshots=resources.snapshots,
            leftovers=self.leftovers(resources.folder, resources.agent, resources.job),
            only_work=resources.agent.kind != "command",
            sandbox=options.sandbox is not False,
            hidden=resources.hidden,
            web=options.web,
            searxng=options.searxng,
            image_model=options.image_model,
            image_account=ImageAccount(resources.meter, resources.recorder),
            time_left=resources.time_left,
        )

    def announce(self, entry: Entry[Any]) -> None:
        announce(entry)

    def after_play(self, writer: RunWriter, meter: Meter) -> None:
        if self.options.hands_over:
            with writer.writing():
                lay_out(writer.run)
        judge_episodes(writer, meter, self.options.jobs)

    def leftovers(self, run: Path, agent: AgentInfo, job: Job) -> Path | None:
        """Where files outside `output/` are kept: `work/` for a later `--from`, and all that a command leaves."""
        if self.options.hands_over:
            return run / WORKSPACE
        if agent.kind != "command":  # Its tools tell it where deliverables go.
            return None
        task_id, repeat = job
        name = task_id if re.fullmatch(r"[\w-]{1,100}", task_id, re.ASCII) else digest(task_id)[:12]
        return run / WORKSPACE / f"{name}-{repeat}"
