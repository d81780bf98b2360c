"""Handing a run's jobs to the cluster's workers, and writing down what they send back."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from msgspec.structs import replace
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from errands.core.codec import digest
from errands.core.errors import ErrandsError
from errands.core.version import VERSION
from errands.runs.agents import code_of, locate
from errands.runs.cluster.caps import Clerk
from errands.runs.cluster.connection import Cluster
from errands.runs.cluster.file_transfer import pack, unpack
from errands.runs.cluster.node import Briefing, NodeWorker, Played
from errands.runs.journal import discard_journal, journal_files
from errands.runs.records import Job
from errands.runs.schedule import Schedule
from errands.runs.withheld import suite_folder
from errands.runs.worker import Assignment
from errands.runs.writer import RunWriter

_QUICK_JOBS_AHEAD = 4  # An episode with no model takes less time than a trip through the cluster.
_TICK = 1.0  # Seconds.
_PATIENCE = 30.0
_MAX_FAILED_STARTS = 3  # For each place in the pool.

log = logging.getLogger(__name__)


def on_ray(cluster: Cluster, writer: RunWriter, assignment: Assignment, schedule: Schedule, jobs: int) -> None:
    """Play the schedule with one worker for each core of the cluster, and no more than `jobs` episodes at once."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    clerks: Any = ray.remote(Clerk).options(num_cpus=0, scheduling_strategy=here)
    clerk = clerks.remote(assignment.settings.caps, writer.run.usage())
    pool = _Pool(writer, schedule, ray.put(_briefing(cluster, writer, assignment)), clerk)
    count = min(jobs, cluster.cores)
    try:
        for index in range(count):
            pool.add(len(range(index, jobs, count)))
        pool.drain(1 if assignment.settings.endpoints else _QUICK_JOBS_AHEAD)
        assignment.meter.add(ray.get(clerk.added.remote()))  # A judge goes on under the same caps.
    except RayError as error:
        raise ErrandsError(f"the cluster failed: {_cause(error)}; run `errands resume {writer.run.path}`") from error
    finally:
        pool.close()


def _briefing(cluster: Cluster, writer: RunWriter, assignment: Assignment) -> Briefing:
    run, agent, settings = writer.run, assignment.agent, assignment.settings
    _, root = locate(agent)
    suite = suite_folder(run.path)
    code = [path for path in code_of(agent) if Path(os.path.normpath(path)).is_relative_to(root)]
    code = [path for path in code if path.resolve() not in assignment.hidden]
    keys = {name: os.environ[name] for name in settings.key_variables if name and name in os.environ}
    return Briefing(
        version=VERSION,
        suite_digest=digest([run.manifest.suite.digest, run.manifest.kind_file]),
        suite=pack(suite, [suite], by_reference=True),
        agent=replace(agent, target=Path(agent.target).name) if agent.kind == "file" else agent,
        code=pack(root, code, by_reference=True),
        pickled=assignment.pickled,
        settings=settings,
        environ={**cluster.environ, **keys},
        hidden=list(assignment.hidden),
        needs_mask=agent.kind != "builtin" and not settings.sandbox and bool(run.manifest.was_isolated),
    )


class _Member:
    """A worker, as the writer sees it."""

    def __init__(self, threads: int, failed_starts: int, briefing: Any, clerk: Any) -> None:
        self.threads, self.failed_starts = threads, failed_starts
        workers: Any = ray.remote(NodeWorker).options(num_cpus=1, max_concurrency=threads)
        self.actor = workers.remote()
        self.preparing: Any = self.actor.prepare.remote(briefing, clerk)  # None once it is ready.
        self.under_way: dict[Any, Job] = {}

    def awaited(self) -> list[Any]:
        return [self.preparing] if self.preparing else list(self.under_way)


class _Pool:
    def __init__(self, writer: RunWriter, schedule: Schedule, briefing: Any, clerk: Any) -> None:
        self._writer, self._schedule, self._briefing, self._clerk = writer, schedule, briefing, clerk
        self._members: list[_Member] = []

    def add(self, threads: int, failed_starts: int = 0) -> None:
        self._members.append(_Member(threads, failed_starts, self._briefing, self._clerk))

    def drain(self, ahead: int) -> None:
        """A worker gets no job until it is ready, so one that waits for a node holds nothing up."""
        heard = asked = time.monotonic()
        while self._top_up(ahead) or len(self._schedule):
            if lost := dict(self._receive(1)):
                self._replace(lost | dict(self._receive(None)))  # The workers of a node go together, as one fault.
            if (now := time.monotonic()) - asked > _TICK:
                asked = now
                self._pass_on_news()
            if not all(member.preparing for member in self._members):
                heard = now
            elif now - heard > _PATIENCE:
                heard = now
                log.warning("No worker is ready yet. The cluster may have no free core, or be copying the suite.")
        self._pass_on_news()

    def close(self) -> None:
        """Idle workers clear up after themselves. An interrupted run's are killed, and their agents with them."""
        idle = [member.actor.close.remote() for member in self._members if not member.awaited()]
        with suppress(RayError):
            ray.wait(idle, num_returns=len(idle), timeout=_PATIENCE)
            for actor in (*(member.actor for member in self._members), self._clerk):
                ray.kill(actor)

    def _top_up(self, ahead: int) -> bool:
        """Keep every worker busy, and say whether any is."""
        folder = self._writer.run.path
        for member in self._members:
            room = 0 if member.preparing else member.threads * ahead
            while len(member.under_way) < room and (job := self._schedule.take()):
                member.under_way[member.actor.play.remote(job, pack(folder, journal_files(folder, job)))] = job
        return any(member.under_way for member in self._members)

    def _receive(self, count: int | None) -> Iterator[tuple[_Member, str]]:
        """Take `count` answers, or all that come within a tick. Yields the workers that are lost, with the cause."""
        members = {answer: member for member in self._members for answer in member.awaited()}
        answers, _ = ray.wait(list(members), num_returns=count or len(members), timeout=_TICK)
        for answer in answers:
            member = members[answer]
            try:
                value = ray.get(answer)
            except RayTaskError:  # It is alive, and has met a defect.
                raise
            except RayError as error:
                yield member, _cause(error)
                continue
            if not member.preparing:
                self._save(member.under_way.pop(answer), value)
            elif value:
                raise ErrandsError(f"a node of the cluster cannot play this run: {value}")
            else:
                member.preparing, member.failed_starts = None, 0

    def _save(self, job: Job, played: Played) -> None:
        assert played.outcome
        result, is_fatal = played.outcome
        with self._writer.writing():
            if not result.is_scored:
                discard_journal(self._writer.run.path, job)
            unpack(played.files, self._writer.run.path)
        self._schedule.attempt(job, played.line)
        self._schedule.result(result, is_fatal)

    def _replace(self, lost: dict[_Member, str]) -> None:
        if jobs := [job for member in lost for job in member.under_way.values()]:
            self._schedule.lost(jobs, "a worker of the cluster was lost")
        for member, cause in lost.items():
            failed_starts = member.failed_starts + bool(member.preparing)
            if failed_starts >= _MAX_FAILED_STARTS:
                raise ErrandsError(f"no worker starts on the cluster: {cause}; install Errands on every node")
            self._members.remove(member)
            self.add(member.threads, failed_starts)

    def _pass_on_news(self) -> None:
        for line in ray.get(self._clerk.news.remote()):
            log.warning(line)


def _cause(error: RayError) -> str:
    """The last line of what Ray says, which follows a traceback."""
    return str(error).strip().rpartition("\n")[2].strip()[:300]
