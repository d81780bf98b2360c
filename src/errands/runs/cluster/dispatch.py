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
from errands.models.meter import Caps
from errands.runs.agents import code_of, locate
from errands.runs.cluster.connection import Cluster
from errands.runs.cluster.node import MeterActor, NodeResult, NodeSetup, NodeWorker, pack, unpack
from errands.runs.dealer import Dealer
from errands.runs.journal import discard_journal, journal_files
from errands.runs.records import Job, Result, keeps_journals
from errands.runs.schedule import Schedule
from errands.runs.withheld import suite_folder
from errands.runs.worker import WorkerSetup
from errands.runs.writer import RunWriter

_JOBS_AHEAD = 4  # Of an agent that waits on no model, so that a worker does not wait for the next.
# A built-in agent with no model takes less time than a trip through the cluster, so its jobs go in batches.
_BATCHES_AHEAD = 2
_BATCH_SECONDS = 0.25
_LARGEST_BATCH = 100
_TICK = 1.0  # Seconds.
_PATIENCE = 30.0
_MAX_FAILED_STARTS = 3  # For each place in the pool.

log = logging.getLogger(__name__)


def on_ray(cluster: Cluster, writer: RunWriter, assignment: WorkerSetup, schedule: Schedule, jobs: int) -> None:
    """Play the schedule with one worker for each core of the cluster, and no more than `jobs` episodes at once."""
    meter_actor = _meter_actor(writer, assignment)
    pool = _WorkerPool(writer, schedule, assignment, ray.put(_setup(cluster, writer, assignment)), meter_actor)
    count = min(jobs, cluster.cores)
    try:
        for index in range(count):
            pool.add(len(range(index, jobs, count)))
        pool.drain()
        if meter_actor:
            assignment.meter.add(ray.get(meter_actor.added.remote()))  # A judge goes on under the same caps.
    except RayError as error:
        raise ErrandsError(f"the cluster failed: {_cause(error)}; run `errands resume {writer.run.path}`") from error
    finally:
        pool.close()


def _meter_actor(writer: RunWriter, assignment: WorkerSetup) -> Any:
    """None if there is nothing to meter, since an actor is a process that takes seconds to start."""
    settings = assignment.settings
    if not (settings.endpoints or settings.judge or settings.image_model) and settings.caps == Caps():
        return None
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    meter_actors: Any = ray.remote(MeterActor).options(num_cpus=0, scheduling_strategy=here)
    return meter_actors.remote(settings.caps, writer.run.usage())


def _setup(cluster: Cluster, writer: RunWriter, assignment: WorkerSetup) -> NodeSetup:
    run, agent, settings = writer.run, assignment.agent, assignment.settings
    _, root = locate(agent)
    suite = suite_folder(run.path)
    code = [path for path in code_of(agent) if Path(os.path.normpath(path)).is_relative_to(root)]
    code = [path for path in code if path.resolve() not in assignment.hidden]
    keys = {name: os.environ[name] for name in settings.key_variables if name and name in os.environ}
    return NodeSetup(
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


class _RemoteWorker:
    """A worker, as the writer sees it."""

    def __init__(self, threads: int, failed_starts: int, setup: Any, meter_actor: Any) -> None:
        self.threads, self.failed_starts = threads, failed_starts
        workers: Any = ray.remote(NodeWorker).options(num_cpus=1, max_concurrency=threads)
        self.actor = workers.remote()
        self.preparing: Any = self.actor.prepare.remote(setup, meter_actor)  # None once it is ready.
        self.under_way: dict[Any, list[Job]] = {}
        self.batch_size = 1

    def jobs(self) -> list[Job]:
        return [job for batch in self.under_way.values() for job in batch]

    def awaited(self) -> list[Any]:
        return [self.preparing] if self.preparing else list(self.under_way)


class _WorkerPool:
    def __init__(
        self, writer: RunWriter, schedule: Schedule, assignment: WorkerSetup, setup: Any, meter_actor: Any
    ) -> None:
        self._writer, self._schedule, self._setup, self._meter_actor = writer, schedule, setup, meter_actor
        self._workers: list[_RemoteWorker] = []
        self._dealer = Dealer(schedule)
        agent, settings = assignment.agent, assignment.settings
        self._has_journals = keeps_journals(agent, settings)
        self._in_batches = agent.kind == "builtin" and not (settings.chat or meter_actor)
        self._ahead = _BATCHES_AHEAD if self._in_batches else 1 if settings.endpoints else _JOBS_AHEAD

    def add(self, threads: int, failed_starts: int = 0) -> None:
        self._workers.append(_RemoteWorker(threads, failed_starts, self._setup, self._meter_actor))

    def drain(self) -> None:
        """A worker gets no job until it is ready, so one that waits for a node holds nothing up."""
        heard = asked = time.monotonic()
        while self._top_up() or len(self._dealer):
            if lost := dict(self._receive(1)):
                self._replace(lost | dict(self._receive(None)))  # The workers of a node go together, as one fault.
            if (now := time.monotonic()) - asked > _TICK:
                asked = now
                self._pass_on_news()
            if not all(worker.preparing for worker in self._workers):
                heard = now
            elif now - heard > _PATIENCE:
                heard = now
                log.warning("No worker is ready yet. The cluster may have no free core, or be copying the suite.")
        self._pass_on_news()

    def close(self) -> None:
        """Idle workers clear up after themselves. An interrupted run's are killed, and their agents with them."""
        idle = [worker.actor.close.remote() for worker in self._workers if not worker.awaited()]
        with suppress(RayError):
            ray.wait(idle, num_returns=len(idle), timeout=_PATIENCE)
            for actor in filter(None, (*(worker.actor for worker in self._workers), self._meter_actor)):
                ray.kill(actor)

    def _top_up(self) -> bool:
        """Keep every worker busy, and say whether any is. The last batches are smaller, so that all end together."""
        folder = self._writer.run.path
        places = sum(worker.threads for worker in self._workers) * self._ahead
        for worker in self._workers:
            room = 0 if worker.preparing else worker.threads * self._ahead
            while len(worker.under_way) < room:
                size = min(worker.batch_size, len(self._schedule) // places + 1)
                if not (jobs := self._dealer.deal(worker.jobs(), size)):
                    break
                journals = [path for job in jobs for path in journal_files(folder, job)] if self._has_journals else []
                worker.under_way[worker.actor.play.remote(jobs, pack(folder, journals))] = jobs
        return any(worker.under_way for worker in self._workers)

    def _receive(self, count: int | None) -> Iterator[tuple[_RemoteWorker, str]]:
        """Take `count` answers, or all that come within a tick. Yields the workers that are lost, with the cause."""
        workers = {answer: worker for worker in self._workers for answer in worker.awaited()}
        answers, _ = ray.wait(list(workers), num_returns=count or len(workers), timeout=_TICK)
        for answer in answers:
            worker = workers[answer]
            try:
                value = ray.get(answer)
            except RayTaskError:  # It is alive, and has met a defect.
                raise
            except RayError as error:
                yield worker, _cause(error)
                continue
            if not worker.preparing:
                seconds = [self._save(*each).seconds for each in zip(worker.under_way.pop(answer), value, strict=True)]
                if self._in_batches:
                    worker.batch_size = _next_batch_size(seconds)
            elif value:
                raise ErrandsError(f"a node of the cluster cannot play this run: {value}")
            else:
                worker.preparing, worker.failed_starts = None, 0

    def _save(self, job: Job, played: NodeResult) -> Result:
        assert played.outcome
        result, is_fatal = played.outcome
        with self._writer.writing():
            if not result.is_scored:
                discard_journal(self._writer.run.path, job)
            unpack(played.files, self._writer.run.path)
        self._schedule.attempt(job, played.line)
        self._schedule.result(result, is_fatal)
        return result

    def _replace(self, lost: dict[_RemoteWorker, str]) -> None:
        if jobs := [job for worker in lost for job in worker.jobs()]:
            self._dealer.lost(jobs, "a worker of the cluster was lost")
        for worker, cause in lost.items():
            failed_starts = worker.failed_starts + bool(worker.preparing)
            if failed_starts >= _MAX_FAILED_STARTS:
                raise ErrandsError(f"no worker starts on the cluster: {cause}; install Errands on every node")
            self._workers.remove(worker)
            self.add(worker.threads, failed_starts)

    def _pass_on_news(self) -> None:
        for line in ray.get(self._meter_actor.news.remote()) if self._meter_actor else ():
            log.warning(line)


def _next_batch_size(seconds: list[float]) -> int:
    """From the times of the last batch's episodes. It at most doubles, since a few quick ones prove little."""
    fitting = int(_BATCH_SECONDS * len(seconds) / max(sum(seconds), 1e-6))
    return max(1, min(fitting, 2 * len(seconds), _LARGEST_BATCH))


def _cause(error: RayError) -> str:
    """The last line of what Ray says, which follows a traceback."""
    return str(error).strip().rpartition("\n")[2].strip()[:300]
