"""A Harbor job, read as a run for each of its agents and models."""

import os
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.core.verdict import Verdict
from errands.formats.atif.conversations import usage_of
from errands.formats.atif.model import Metrics, Trajectory
from errands.formats.atif.reading import read_trajectory
from errands.formats.atif.reading import recognises as is_atif
from errands.formats.atif.tracks import tracks_of
from errands.formats.builder import NO_VERDICT, Builder, Draft, Heading
from errands.formats.evidence import Evidence, read_own
from errands.formats.finding import files_under
from errands.formats.foreign import count_of, fields_of, load_json, moment_of, name_of, number_of, seconds_between
from errands.formats.harbor import ARTIFACTS, CONFIG, EVIDENCE, RESULT, TRAJECTORY
from errands.models.usage import Usage
from errands.runs.recorded import GENERIC, NO_FAMILY, RecordedTask
from errands.runs.records import Result

_AGENTS_FAULT = re.compile(r"Agent(?!Setup)|ContextLength|OutputLength")
_GLANCE = 20  # Subfolders to look at. A job's are nearly all trials.
_MAX_PARTS = 100  # Of a trajectory that goes on in other files.


class TrialAgent(NamedTuple):
    name: str
    model: str | None
    version: str | None
    options: str


class TrialFiles:
    """A trial's result and configuration. One that never ended has no result."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.result = folder, json_in(folder / RESULT)
        self._config = fields_of(self.result.get("config")) or json_in(folder / CONFIG)
        task = fields_of(self._config.get("task"))
        from_path = (name_of(task.get("path")) or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
        name = name_of(self.result.get("task_name") or task.get("name") or from_path)
        self.task_name = name or folder.name.partition("__")[0]
        self.source = name_of(self.result.get("source") or task.get("source")) or NO_FAMILY

    @property
    def identity(self) -> TrialAgent:
        info, configured = fields_of(self.result.get("agent_info")), fields_of(self._config.get("agent"))
        model = fields_of(info.get("model_info"))
        told = "/".join(filter(None, map(name_of, (model.get("provider"), model.get("name")))))
        options = sorted(fields_of(configured.get("kwargs")).items())
        return TrialAgent(
            name_of(configured.get("name") or info.get("name") or configured.get("import_path")) or "unknown",
            name_of(configured.get("model_name")) or told or None,
            None if info.get("version") == "unknown" else name_of(info.get("version")),
            " ".join(f"{name}={encode(value).decode()}" for name, value in options),
        )


class JobIndex:
    """The agents and tasks of a job. Names alone may be ambiguous: two datasets can each have a task called `1`."""

    def __init__(self, job: str, trials: Iterable[TrialFiles]) -> None:
        self._job = job
        self._agents: dict[TrialAgent, None] = {}
        self._sources: defaultdict[str, set[str]] = defaultdict(set)
        for trial in trials:
            self._sources[trial.task_name] |= {trial.source} - {NO_FAMILY}
            self._agents[trial.identity] = None

    def task_id(self, trial: TrialFiles) -> str:
        return f"{trial.source}/{trial.task_name}" if len(self._sources[trial.task_name]) > 1 else trial.task_name

    def heading(self, trial: TrialFiles) -> Heading:
        identity = self._fullest(trial.identity)
        namesakes = [each for each in map(self._fullest, self._agents) if each[:2] == identity[:2]]
        parts = [
            identity.name,
            identity.version if len({each.version for each in namesakes}) > 1 else None,
            identity.options[:100] if len({each.options for each in namesakes}) > 1 else None,
        ]
        version = str(uuid.uuid5(uuid.NAMESPACE_URL, f"harbor:{encode(identity).decode()}"))
        agent = " ".join(filter(None, parts))
        return Heading(name=self._job, kind=GENERIC, agent=agent, model=identity.model, agent_version_id=version)

    def _fullest(self, identity: TrialAgent) -> TrialAgent:
        """A trial that failed early may not know its agent's version or model."""
        alike = (each for each in self._agents if (each.name, each.options) == (identity.name, identity.options))
        fitting = [
            each for each in alike if identity.model in (None, each.model) and identity.version in (None, each.version)
        ]
        return identity if identity.version else max(fitting, key=lambda each: (bool(each.version), bool(each.model)))


def json_in(path: Path) -> JsonObject:
    return fields_of(load_json(path.read_bytes(), str(path))) if path.is_file() else {}


def recognises(path: Path) -> bool:
    return path.is_dir() and (_is_trial(path) or any(map(_is_trial, islice(_subfolders(path), _GLANCE))))


def read(path: Path, into: Builder) -> None:
    names = ["."] if _is_trial(path) else sorted(each.name for each in _subfolders(path) if _was_begun(each))
    index, drafts = JobIndex(path.name, (TrialFiles(path / name) for name in names)), dict[object, Draft]()
    with progress(f"Reading {path.name}", len(names)) as advance:
        for name in names:
            _Trial(TrialFiles(path / name), into).add_to(drafts, index)
            advance()


def _was_begun(folder: Path) -> bool:
    return (folder / RESULT).is_file() or (folder / CONFIG).is_file()


def _subfolders(path: Path) -> Iterator[Path]:
    with os.scandir(path) as entries:
        yield from (Path(entry) for entry in entries if entry.is_dir() and not entry.name.startswith("."))


def _is_trial(folder: Path) -> bool:
    """A job has files of the same names as a trial's, and its result may list its trials."""
    if not os.access(folder / RESULT, os.R_OK) or not (folder / RESULT).is_file():
        return False
    with (folder / RESULT).open("rb") as file:
        start = file.read(64 * 1024).replace(b"\0", b"")
    is_job = b'"n_total_trials"' in start or b'"trial_results"' in start
    return not is_job and (b'"task_name"' in start or b'"trial_name"' in start or (folder / TRAJECTORY).is_file())


class _Trial:
    def __init__(self, files: TrialFiles, into: Builder) -> None:
        self._files, self._folder, self._result, self._into = files, files.folder, files.result, into
        self._environment = self._trajectory()
        others = sorted((self._folder / "agent").glob("*inference*.json"))
        self._tracks = tracks_of(self._environment, self._read(others[0]) if others else None)

    def add_to(self, drafts: dict[object, Draft], index: JobIndex) -> None:
        own = read_own(json_in(self._folder / EVIDENCE), Evidence, str(self._folder / EVIDENCE))
        heading = own.run.heading if own and own.run else index.heading(self._files)
        key = (heading.run_id, heading.agent_version_id)
        draft = drafts[key] = drafts.get(key) or self._into.begin(heading)
        draft.add_task(task := (own and own.task) or self._task(index))
        draft.steps += len(self._environment.steps) if self._environment else 0
        verdict, error = self._verdict()
        if own and own.run and own.verdict.reward == verdict.reward:
            ledger, track, _ = self._tracks
            own.restore(draft, ledger, track, lambda file: self._folder / ARTIFACTS / file.path)
            return
        timing = fields_of(self._result.get("agent_execution")) or self._result
        result = Result(
            task_id=task.id,
            repeat=own.result.repeat if own else draft.next_repeat(task.id),
            family=task.family,
            verdict=verdict,
            error=error,
            seconds=seconds_between(timing.get("started_at"), timing.get("finished_at")),
            usage=self._usage(),
        )
        output = name_of(fields_of(self._result.get("exception_info")).get("exception_traceback")) or ""
        draft.add(*self._tracks.behind(result, moment_of(timing.get("started_at")), output))

    def _task(self, index: JobIndex) -> RecordedTask:
        return RecordedTask(
            id=index.task_id(self._files),
            family=self._files.source,
            request=self._environment.request if self._environment else "",
            tools=self._environment.agent.tool_definitions if self._environment else [],
        )

    def _verdict(self) -> tuple[Verdict, str | None]:
        """A reward that is missing is not 0. One that is there stands, even after an exception."""
        if not self._result:
            return Verdict.of_error("environment_error"), f"the trial has no {RESULT}, so it never ended"
        given = fields_of(fields_of(self._result.get("verifier_result")).get("rewards"))
        rewards = {name: number for name, value in given.items() if (number := number_of(value)) is not None}
        reward = (
            rewards.pop("reward", None) if "reward" in given or len(given) != 1 else next(iter(rewards.values()), None)
        )
        exception = fields_of(self._result.get("exception_info"))
        kind, message = name_of(exception.get("exception_type")), name_of(exception.get("exception_message")) or ""
        error = f"{kind}: {message.partition(chr(10))[0][:300]}".removesuffix(": ") if kind else None
        if kind and _AGENTS_FAULT.search(kind) and not reward:
            return Verdict.of_error("agent_error"), error
        if reward is not None:
            correct = rewards["correct"] >= 1 if "correct" in rewards else reward >= 1
            return Verdict(correct=correct, reward=reward, metrics=rewards), error
        if rewards:
            self._into.warn(self._folder / RESULT, "has several rewards and none named `reward`, so it is unscored")
        return Verdict.of_error("environment_error") if kind else NO_VERDICT, error

    def _usage(self) -> Usage | None:
        stated = fields_of(self._result.get("agent_result"))
        metrics = Metrics(
            prompt_tokens=count_of(stated.get("n_input_tokens")),
            completion_tokens=count_of(stated.get("n_output_tokens")),
            cached_tokens=count_of(stated.get("n_cache_tokens")),
            cost_usd=number_of(stated.get("cost_usd")),
        )
        if not (metrics.prompt_tokens or metrics.completion_tokens or metrics.cost_usd):
            return None
        return usage_of(metrics, self._tracks.usage.calls if self._tracks.usage else 1)

    def _trajectory(self) -> Trajectory | None:
        """With the parts in which it goes on, and those of a task that has several steps."""
        waiting = self._first_parts()
        parts: dict[Path, Trajectory] = {}
        while waiting and len(parts) < _MAX_PARTS:
            if (path := waiting.pop(0)) not in parts and path.is_file() and (part := self._read(path)):
                parts[path] = part
                if re.fullmatch(r"(\./)?\w[\w.-]{0,200}", name := part.continued_trajectory_ref or ""):
                    waiting.insert(0, path.parent / name)
        if len(parts) < 2:
            return next(iter(parts.values()), None)
        first, steps = next(iter(parts.values())), [step for part in parts.values() for step in part.steps]
        return Trajectory(schema_version=first.schema_version, agent=first.agent, steps=steps)

    def _first_parts(self) -> list[Path]:
        steps = sorted(each for each in self._folder.glob("steps/*") if each.is_dir())
        own = [self._folder / TRAJECTORY] if (self._folder / TRAJECTORY).is_file() else []
        found = [*own, *filter(None, map(self._trajectory_in, steps))]
        found = found or list(filter(None, [self._trajectory_in(self._folder)]))
        if not found and self._result:
            self._into.warn(self._folder, f"has no ATIF trajectory, at {TRAJECTORY} or elsewhere, so it shows no steps")
        return found

    def _trajectory_in(self, folder: Path) -> Path | None:
        """Some agents leave theirs among the artifacts, or under another name."""
        if (folder / TRAJECTORY).is_file():
            return folder / TRAJECTORY
        files = (each for each in files_under(folder) if not each.is_symlink() and each.name not in (RESULT, CONFIG))
        found = sorted(
            filter(is_atif, files),
            key=lambda path: (path.stem != "trajectory", folder / "agent" not in path.parents, len(str(path))),
        )
        if len(found) > 1:
            self._into.warn(folder, f"has no {TRAJECTORY} but several ATIF files; {found[0].name} is taken as its own")
        return found[0] if found else None

    def _read(self, path: Path) -> Trajectory | None:
        try:
            return read_trajectory(path, self._into)
        except InputError as error:
            self._into.pass_over(path, error)
            return None
