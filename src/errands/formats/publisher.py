"""Choosing the runs of an export, and removing what may not be published: keys, a user's own files, perhaps answers."""

import hashlib
import io
import logging
import os
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from msgspec.structs import replace

from errands.core.codec import JsonObject, digest
from errands.core.errors import InputError
from errands.files.workspace import FileStore
from errands.formats.attachments import privacy_of, private_evidence, private_result
from errands.formats.builder import safe_name
from errands.formats.evidence import FORMAT_VERSION, Evidence, PublishedRun, is_placeable
from errands.formats.exchanges import AGENT, exchanges_of
from errands.formats.published import PublishedEpisode
from errands.formats.scrub_files import scrub_file
from errands.formats.withholding import withhold_entry, withhold_evidence, withhold_result, withhold_task
from errands.models.scrub import LOCAL_PATHS
from errands.runs.judgements import Judgements
from errands.runs.recorded import RecordedSuite, RecordedTask
from errands.runs.records import FILES, VERDICTS, Manifest, Result
from errands.runs.run import Run
from errands.runs.secrets import scrubber_for
from errands.runs.standing import LatestResults

RULE = "Versions that have a complete run are ranked by the SHA-256 of `SEED:AGENT_VERSION_ID`, lowest first."

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, runs: Sequence[Run], scratch: Path, *, answers: bool, attachment_content: bool) -> None:
        """Deliverables that the scrub changes are kept in `scratch`."""
        self.scrubber, self._shows_attachments = scrubber_for(runs), attachment_content
        self.withheld_episodes = 0  # Those on a user's own attachments.
        self.answers, self._changed = answers, FileStore(scratch)
        self.has_disclosed = False  # An imported run may have no answers to give.
        self._names = {"provenance", "harbor"}

    def heading(self, run: Run) -> PublishedRun:
        manifest = run.manifest
        name = safe_name(self.scrubber.text(Path(os.path.abspath(run.label)).name), self._names)  # noqa: PTH100
        self._names.add(name.casefold())
        return PublishedRun(
            format_version=FORMAT_VERSION,
            id=published_id(manifest),
            name=name,
            agent_version_id=agent_version_id(manifest),
            manifest=self.scrubber.record(self._without_places(manifest)),
        )

    def episodes(self, run: Run, heading: PublishedRun) -> Iterator[PublishedEpisode]:
        """In the order of task id and repeat."""
        judgements, task_id = Judgements(run.path), None
        privacy = privacy_of(run)
        private = set() if self._shows_attachments else privacy.task_ids()
        for *earlier, result in LatestResults(run.path / VERDICTS).attempts():
            if result.task_id != task_id:
                task_id, is_private = result.task_id, result.task_id in private
                task = self.scrubber.record(privacy.task(task_id)) if is_private else self._task(run, task_id)
                task_sha256 = digest([task.id, task.request, task.document])
            attempt = run.attempt(result)
            result, files = (result, {}) if is_private else self._with_files(run, result)
            evidence = Evidence(
                format_version=FORMAT_VERSION,
                result=replace(result, offset=None),
                earlier=tuple(replace(each, offset=None) for each in earlier),
                votes=tuple(replace(vote, offset=None, notes={}) for vote in judgements.on(result.job)),
                attempt=attempt and replace(attempt, ledger=(), inference=()),
            )
            ledger, track = (attempt.ledger, attempt.inference) if attempt else ((), ())
            if is_private:
                evidence, ledger, track = private_evidence(evidence), tuple(map(privacy.entry, ledger)), ()
                self.withheld_episodes += 1
            evidence = self.scrubber.record(evidence if self.answers else withhold_evidence(evidence))
            judged = self._judged(run, evidence)
            judged = private_result(judged) if is_private else judged
            if judged.verdict != evidence.result.verdict:
                evidence = replace(evidence, judged=judged.verdict)
            # A shopper's model is told what the shopper has in mind.
            exchanges = exchanges_of(track, only=None if self.answers else AGENT)
            self.has_disclosed = self.answers and (
                self.has_disclosed
                or task != withhold_task(task, run.kind)
                or evidence != withhold_evidence(evidence)
                or (not is_private and any(entry != withhold_entry(entry) for entry in ledger))
                or any(call.role != AGENT for call in track)
            )
            clean_files = judged.delivery.files if judged.delivery else ()
            yield PublishedEpisode(
                heading,
                task,
                task_sha256,
                evidence,
                judged,
                self.scrubber.records(ledger if self.answers else [*map(withhold_entry, ledger)]),
                self.scrubber.records([*exchanges]),
                {file: files[file.sha256] for file in clean_files if file.sha256 in files and is_placeable(file)},
            )

    def _without_places(self, manifest: Manifest) -> Manifest:
        agent = manifest.agent
        target = PurePath(agent.target).name if agent.kind == "file" else agent.target
        self.scrubber.removed[LOCAL_PATHS] += bool(agent.folder) + (target != agent.target)
        settings = replace(manifest.settings, address=None)
        return replace(manifest, agent=replace(agent, target=target, folder=None), settings=settings)

    def _task(self, run: Run, task_id: str) -> RecordedTask:
        suite, kind = run.suite, run.kind
        if isinstance(suite, RecordedSuite):
            task = suite.records[suite.task(task_id).id]
        else:
            own = suite.task(task_id)
            tools = [] if kind.delivers_files else suite.start(task_id).tools  # Those depend on the run's options.
            task = RecordedTask(
                id=task_id, family=own.family, request=kind.briefing(own), document=own.to_dict(), tools=tools
            )
        task = task if self.answers else withhold_task(task, run.kind)
        # Apart, since tools speak of passwords, and that would bring a closer look at all of every task.
        return replace(self.scrubber.record(replace(task, tools=[])), tools=[*self.scrubber.records(task.tools)])

    def _judged(self, run: Run, evidence: Evidence) -> Result:
        if not (evidence.votes and (judging := run.scoring.judging(evidence.votes))):
            return evidence.result
        judged = judging(evidence.result)
        return judged if self.answers else withhold_result(judged)

    def _with_files(self, run: Run, result: Result) -> tuple[Result, dict[str, Path]]:
        """The result with its deliverables scrubbed, and where each is, by its hash."""
        if not result.delivery:
            return result, {}
        store, files, places = FileStore(run.path / FILES), list(result.delivery.files), {}
        for index, file in enumerate(files):
            if fault := store.fault(file):
                log.warning(f"{run.label}: the deliverable {file.path!r} of {result.task_id} {fault}, and is left out")
                continue
            data = store.locate(file).read_bytes()
            clean = scrub_file(data, self.scrubber)
            files[index] = file if clean is data else self._changed.add(file.path, io.BytesIO(clean))
            places[files[index].sha256] = (store if clean is data else self._changed).locate(files[index])
        return replace(result, delivery=replace(result.delivery, files=tuple(files))), places


def published_id(manifest: Manifest) -> str:
    """An imported run keeps the id that its archive gave it."""
    return (manifest.origin and manifest.origin.run_id) or manifest.id


def agent_version_id(manifest: Manifest) -> str:
    """The same for runs of one agent's code on one model, with the same harness settings."""
    if manifest.origin and manifest.origin.agent_version_id:
        return manifest.origin.agent_version_id
    settings = manifest.settings
    version = digest([manifest.agent.digest, settings.model and settings.model.model, settings.harness])
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"errands:agent:{version}"))


def sample(runs: Sequence[Run], agents: int | None, seed: int) -> tuple[list[Run], JsonObject]:
    """The runs that are kept, and the record of how they were chosen."""
    if agents is None:
        versions = list(dict.fromkeys(agent_version_id(run.manifest) for run in runs))
        return list(runs), {"rule": "Every run that was given.", "kept": versions}
    complete = [run for run in runs if not run.scoring.totals()["unscored"]]
    if not complete:
        raise InputError("--sample-agents keeps complete runs, and each has unscored episodes; finish one first")
    ranks = {version: _rank(seed, version) for version in (agent_version_id(run.manifest) for run in complete)}
    kept = sorted(ranks, key=ranks.__getitem__)[:agents]
    record = {
        "rule": RULE,
        "seed": seed,
        "sample_agents": agents,
        "candidates": sorted(ranks),
        "kept": kept,
        "incomplete_runs": len(runs) - len(complete),
    }
    return [run for run in complete if agent_version_id(run.manifest) in kept], record


def _rank(seed: int, version: str) -> str:
    return hashlib.sha256(f"{seed}:{version}".encode()).hexdigest()
