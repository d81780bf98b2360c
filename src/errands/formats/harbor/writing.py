"""Each run as a Harbor job, and each episode as a trial."""

import math
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from errands.core.codec import JsonObject, encode, pretty
from errands.core.kind import Kind
from errands.core.storage import write_file
from errands.formats.builder import safe_name
from errands.formats.evidence import PublishedRun
from errands.formats.foreign import iso
from errands.formats.harbor import ARTIFACTS, CONFIG, EVIDENCE, INFERENCE, RESULT, TRAJECTORY
from errands.formats.published import PublishedEpisode
from errands.formats.writer import Options, place_files
from errands.models.usage import Usage
from errands.runs.records import Result

_EXCEPTIONS = {"agent_error": "AgentError", "environment_error": "EnvironmentError"}


def holds(kind: Kind) -> bool:
    return True


def writing(folder: Path, options: Options) -> "nullcontext[HarborWriter]":
    return nullcontext(HarborWriter(folder))


class HarborWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._job: _Job | None = None
        self._counts = {"jobs": 0, "trials": 0}

    def add(self, episode: PublishedEpisode) -> None:
        self._job = self._job or _Job(episode.run, episode.started)
        name = f"{safe_name(episode.task.id[:40])}__{episode.id[:8]}"
        folder = self._folder / episode.run.name / name
        for part in ("agent", "verifier"):
            (folder / part).mkdir(parents=True)
        for path, content in _trial_files(episode, name):
            write_file(folder / path, content)
        list(place_files(episode, folder / ARTIFACTS))
        self._job.add(episode, name)
        self._counts["trials"] += 1

    def end_run(self) -> None:
        job, self._job = self._job, None
        if job:
            write_file(self._folder / job.run.name / CONFIG, pretty(job.config()))
            write_file(self._folder / job.run.name / RESULT, pretty(job.result()))
            self._counts["jobs"] += 1

    def finish(self) -> JsonObject:
        return self._counts


class _Job:
    """What a job's own files say of its trials."""

    def __init__(self, run: PublishedRun, started: float) -> None:
        self.run, self._started, self._finished = run, started, started
        self._trials, self._usage = 0, Usage()
        self._by_reward: defaultdict[float, list[str]] = defaultdict(list)
        self._by_exception: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, episode: PublishedEpisode, name: str) -> None:
        verdict = episode.result.verdict
        self._trials += 1
        self._usage += episode.result.usage or Usage()
        self._started, self._finished = min(self._started, episode.started), max(self._finished, episode.finished)
        if verdict.reward is not None:
            self._by_reward[verdict.reward].append(name)
        if verdict.outcome in _EXCEPTIONS:
            self._by_exception[_EXCEPTIONS[verdict.outcome]].append(name)

    def config(self) -> JsonObject:
        settings = self.run.manifest.settings
        return {
            "job_name": self.run.name,
            "jobs_dir": ".",
            "n_attempts": settings.repeats,
            "n_concurrent_trials": settings.jobs,
            "environment": _ENVIRONMENT,
            "agents": [_agent_config(self.run)],
            "datasets": [{"path": _dataset(self.run)}],
        }

    def result(self) -> JsonObject:
        scored, errors = (sum(map(len, names.values())) for names in (self._by_reward, self._by_exception))
        total = math.fsum(reward * len(names) for reward, names in self._by_reward.items())
        evaluation = {
            "n_trials": scored,
            "n_errors": errors,
            "metrics": [{"mean": total / scored}] if scored else [],
            "reward_stats": {"reward": {str(reward): names for reward, names in self._by_reward.items()}},
            "exception_stats": self._by_exception,
        }
        label = "__".join([*filter(None, _agent_config(self.run).values()), _dataset(self.run)])
        return {
            "id": _job_id(self.run),
            "started_at": iso(self._started),
            "updated_at": iso(self._finished),
            "finished_at": iso(self._finished),
            "n_total_trials": self._trials,
            "stats": {
                "n_completed_trials": self._trials,
                "n_errored_trials": errors,
                "evals": {label: evaluation},
                **_tokens(self._usage),
            },
        }


# With nothing here, Harbor would say that the job ran in Docker.
_ENVIRONMENT = {"type": None, "import_path": "errands"}


def _trial_files(episode: PublishedEpisode, name: str) -> Iterator[tuple[str, bytes]]:
    run, result = episode.run, episode.result
    config = {
        "task": {"path": safe_name(episode.task.id), "source": _dataset(run)},
        "trial_name": name,
        "trials_dir": run.name,
        "agent": _agent_config(run),
        "environment": _ENVIRONMENT,
        "job_id": _job_id(run),
    }
    yield CONFIG, pretty(config)
    yield RESULT, pretty(_trial_result(episode, name, config))
    yield TRAJECTORY, episode.environment_json
    if episode.inference_json:
        yield INFERENCE, episode.inference_json
    yield EVIDENCE, encode(episode.whole_evidence)
    yield "verifier/test-stdout.txt", "".join(f"{line}\n" for line in _findings(result)).encode()
    if result.verdict.reward is not None:
        yield "verifier/reward.json", pretty({"reward": result.verdict.reward})


def _trial_result(episode: PublishedEpisode, name: str, config: JsonObject) -> JsonObject:
    run, result, attempt = episode.run, episode.result, episode.evidence.attempt
    times = {"started_at": iso(episode.started), "finished_at": iso(episode.finished)}
    model, reward = config["agent"]["model_name"], result.verdict.reward
    exception = {
        "exception_type": _EXCEPTIONS.get(result.verdict.outcome),
        "exception_message": result.error or "",
        "exception_traceback": attempt.output if attempt else "",
        "occurred_at": times["finished_at"],
    }
    return {
        "id": episode.id,
        "task_name": episode.task.id,
        "trial_name": name,
        "trial_uri": f"{run.name}/{name}",
        "task_id": {"path": config["task"]["path"]},
        "source": _dataset(run),
        "task_checksum": episode.task_sha256,
        "config": config,
        "agent_info": {
            "name": run.manifest.agent.name,
            "version": run.agent_version_id,
            "model_info": {"name": model} if model else None,
        },
        "agent_result": _tokens(result.usage or Usage()),
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": exception if exception["exception_type"] else None,
        "agent_execution": times,
        **times,
    }


def _findings(result: Result) -> Iterator[str]:
    verdict = result.verdict
    label = {True: "Passed", False: "Failed", None: "Unscored"}[verdict.correct]
    reward = "" if verdict.reward is None else f", reward {verdict.reward:g}"
    yield f"{label}{reward}" + (f" ({verdict.failure})" if verdict.failure else "")
    yield from filter(None, [result.error])
    for name, passed in verdict.checks.items():
        step = f" at step {verdict.steps[name]}" if name in verdict.steps else ""
        yield f"{'ok  ' if passed else 'FAIL'} {name}{step}" + (
            f": {why}" if (why := verdict.reasons.get(name)) else ""
        )
    for name, value in verdict.metrics.items():
        yield f"{value:.2f} {name}" + (f": {why}" if (why := verdict.remarks.get(name)) else "")


def _tokens(usage: Usage) -> JsonObject:
    counts = {
        "n_input_tokens": usage.input_tokens,
        "n_cache_tokens": usage.cached_tokens,
        "n_output_tokens": usage.output_tokens,
        "cost_usd": usage.cost,
    }
    return counts if usage.calls else {}


def _agent_config(run: PublishedRun) -> JsonObject:
    model = run.manifest.settings.model
    return {"name": run.manifest.agent.name, "model_name": model.model if model else None}


def _dataset(run: PublishedRun) -> str:
    return f"errands-{run.manifest.kind}-{run.manifest.suite.digest[:12]}"


def _job_id(run: PublishedRun) -> str:
    """Harbor wants a UUID, and an imported run's id may be any text."""
    try:
        return str(uuid.UUID(run.id))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, run.id))
