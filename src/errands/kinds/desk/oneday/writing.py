"""A desk run as OneDayAgent's six-part folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec.structs import replace

from errands.core import storage
from errands.core.codec import JsonObject, encode, plain
from errands.core.kind import Kind
from errands.files.workspace import OUTPUT
from errands.formats.builder import safe_name
from errands.formats.evidence import PublishedRun
from errands.formats.foreign import iso, moment_of
from errands.formats.published import PublishedEpisode
from errands.formats.writer import Options, place_files
from errands.kinds.desk.oneday.records import BY_CODE, trajectory_of
from errands.kinds.desk.scoring import RubricScoring
from errands.kinds.desk.suite import recorded_task
from errands.kinds.desk.task import BREAKDOWNS, TAGS, DeskTask, groups_of

STAMP = "%Y%m%d_%H%M%S"


def holds(kind: Kind) -> bool:
    return kind.scoring is RubricScoring


def writing(folder: Path, options: Options) -> "nullcontext[OneDayWriter]":
    return nullcontext(OneDayWriter(folder, is_bundle=options.runs > 1))


class OneDayWriter:
    def __init__(self, folder: Path, *, is_bundle: bool) -> None:
        self._folder, self._is_bundle = folder, is_bundle
        self._run: _RunFolder | None = None
        self._counts = {"runs": 0, "rollouts": 0, "criteria": 0}

    def add(self, episode: PublishedEpisode) -> None:
        run = episode.run
        self._run = self._run or _RunFolder(self._folder / run.name if self._is_bundle else self._folder, run)
        self._counts["criteria"] += self._run.add(episode)
        self._counts["rollouts"] += 1

    def end_run(self) -> None:
        run, self._run = self._run, None
        if run:
            run.finish()
            self._counts["runs"] += 1

    def finish(self) -> JsonObject:
        return self._counts


class _RunFolder:
    def __init__(self, folder: Path, run: PublishedRun) -> None:
        self._folder, self._run = folder, run
        self._stamp = _stamp(moment_of(run.manifest.created) or 0)
        model = run.manifest.settings.model
        self._rollouts = f"{safe_name(model.model if model else run.manifest.agent.name)}_{self._stamp}"
        self._tasks: dict[str, _Scored] = {}
        (folder / self._rollouts).mkdir(parents=True)
        self._append(f"auto_score_{self._stamp}.jsonl", b"")

    def add(self, episode: PublishedEpisode) -> int:
        """Returns how many of its criteria were scored."""
        task, result = recorded_task(episode.task), episode.result
        # Two tries at a task can begin in the same second.
        stamps = (_stamp(episode.started + later) for later in count())
        task_ts = next(each for each in stamps if not (self._folder / deliverables_folder(task.id, each)).exists())
        (folder := self._folder / deliverables_folder(task.id, task_ts)).mkdir()
        files = [f"{folder.name}/{name}" for name in place_files(episode, folder, without=f"{OUTPUT}/")]
        evidence = episode.whole_evidence
        line = {
            **_task_fields(task),
            "question": episode.task.request,
            "prediction": result.delivery.answer if result.delivery else "",
            "time_cost": result.seconds,
            "result_files": files,
            "task_ts": task_ts,
            "trajectory": trajectory_of(episode),
            "errands": replace(evidence, attempt=evidence.attempt and replace(evidence.attempt, ledger=episode.ledger)),
        }
        self._append(f"{self._rollouts}/rollout{result.repeat + 1}.jsonl", encode(line) + b"\n")
        scores = [encode(each) + b"\n" for each in self._score_lines(task, episode)]
        self._append(f"auto_score_{self._stamp}.jsonl", b"".join(scores))
        self._append(f"run_{self._stamp}.log", _log_line(episode).encode())
        if result.verdict.reward is not None:
            groups = [(name, value) for name in BREAKDOWNS for value in groups_of(task, name)]
            scored = self._tasks.setdefault(task.id, _Scored(groups))
            scored.rewards.append(result.verdict.reward)
            scored.seconds.append(result.seconds)
        return len(scores)

    def finish(self) -> None:
        self._append(f"auto_score_{self._stamp}.txt", "".join(f"{line}\n" for line in self._summary()).encode())
        settings = _flattened("", {**plain(self._run.manifest), "id": self._run.id})
        self._append("env_snapshot.txt", "".join(f"{line}\n" for line in settings).encode())

    def _score_lines(self, task: DeskTask, episode: PublishedEpisode) -> Iterator[JsonObject]:
        """An agent's error earns nothing. An unscored episode has no lines."""
        result, judge = episode.result, self._run.manifest.settings.judge
        if result.verdict.reward is None:
            return
        is_marked = result.delivery and result.verdict.outcome == "completed"
        marks = {mark.index: mark for mark in result.delivery.marks} if result.delivery and is_marked else {}
        for index, criterion in enumerate(task.criteria):
            mark = marks.get(index)
            yield {
                "question_id": task.id,
                "agent_name": self._run.manifest.agent.name,
                "method": judge.model if judge and criterion.check is None else BY_CODE,
                "criterion_content": criterion.content,
                "criterion_score": int(bool(mark and mark.satisfied)),
                "satisfied": bool(mark and mark.satisfied),
                "reasoning": mark.reasoning if mark else f"The agent did not finish: {result.error}",
                **({"rollout": result.repeat + 1} if result.repeat else {}),
            }

    def _summary(self) -> Iterator[str]:
        if not self._tasks:
            yield "No task has a score."
            return
        yield f"Average score: {100 * fmean(fmean(each.rewards) for each in self._tasks.values()):.2f}"
        yield f"Tasks scored: {len(self._tasks)} of {self._run.manifest.suite.tasks}"
        yield f"Average time: {fmean(s for each in self._tasks.values() for s in each.seconds):.1f} s"
        groups: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for each in self._tasks.values():
            for name, value in each.groups:
                groups[name][value].append(fmean(each.rewards))
        for name in filter(groups.__contains__, BREAKDOWNS):
            yield from ("", f"By {name}:")
            for value, scores in sorted(groups[name].items()):
                yield f"  {value}: {100 * fmean(scores):.2f} (n={len(scores)})"

    def _append(self, name: str, data: bytes) -> None:
        with storage.writing(path := self._folder / name), path.open("ab") as file:
            file.write(data)


class _Scored(msgspec.Struct):
    groups: list[tuple[str, str]]
    rewards: list[float] = []
    seconds: list[float] = []


def deliverables_folder(task_id: str, task_ts: str) -> str:
    return f"{safe_name(task_id)}_{task_ts}"


def _task_fields(task: DeskTask) -> JsonObject:
    return {
        "question_id": task.id,
        "title": task.title,
        "description": task.request,
        "attachment_filenames": [file.path for file in task.attachments],
        "score_criteria": [
            {"content": each.content, "score": int(each.weight) if each.weight.is_integer() else each.weight}
            for each in task.criteria
        ],
        "reference_answer_description": task.reference.description,
        "reference_answer_attachment_filenames": [file.path for file in task.reference.files],
        **{name: ", ".join(task.tags.get(name, ())) for name in TAGS},
    }


def _log_line(episode: PublishedEpisode) -> str:
    result = episode.result
    score = "unscored" if result.verdict.reward is None else f"score {result.verdict.reward:.3f}"
    error = re.sub(r"\s+", " ", f": {result.error}") if result.error else ""
    work = f"{result.calls} calls in {result.seconds:.1f} s"
    which = f"{iso(episode.started)} {result.task_id} rollout {result.repeat + 1}"
    return f"{which} {result.verdict.outcome}, {work}, {score}{error}\n"


def _flattened(prefix: str, fields: JsonObject) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(f"{prefix}{name}_", value)
        elif value is not None and name != "key_variable":
            yield f"{prefix}{name}".upper() + f"={encode(value).decode().strip(chr(34))}"


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(STAMP)
