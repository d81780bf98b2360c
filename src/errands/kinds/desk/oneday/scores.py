"""The `auto_score` files of a OneDayAgent run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.formats.builder import Builder
from errands.formats.foreign import count_of, name_of, number_of, text_of, truth_of
from errands.formats.spill import Spill
from errands.kinds.desk.task import DeskTask
from errands.runs.delivery import Mark
from errands.runs.judgements import Vote

BY_CODE = "code"  # The `method` of a criterion that no judge decided.


class _Finding(NamedTuple):
    method: str
    content: str
    satisfied: bool | None
    reasoning: str
    score: float | None


class Scores:
    """Truth comes from `satisfied`, since `criterion_score` is 0 or 1 in some files and the weight in others."""

    def __init__(self, lines: Spill, into: Builder) -> None:
        self.task_ids: set[str] = set()
        self._lines, self._into = lines, into
        self._sittings: list[tuple[Path, str]] = []  # Each judge of each file. The one whose scores count comes last.

    @property
    def judge(self) -> str | None:
        """The one that has most lines in the latest file."""
        return self._sittings[-1][1] if self._sittings else None

    def add(self, file: Path, lines: Iterable[tuple[str, JsonObject]]) -> None:
        methods = Counter[str]()
        for place, line in lines:
            if not (task_id := name_of(line.get("question_id"))):
                raise InputError(f"{place} has no `question_id`; add it")
            finding = _Finding(
                name_of(line.get("method")) or "unknown",
                text_of(line.get("criterion_content")),
                truth_of(line.get("satisfied")),
                text_of(line.get("reasoning")),
                number_of(line.get("criterion_score")),
            )
            self._lines.add([str(file), task_id, max(count_of(line.get("rollout")) - 1, 0)], finding)
            self.task_ids.add(task_id)
            methods[finding.method] += 1
        judges = [name for name, _ in methods.most_common() if name != BY_CODE or len(methods) == 1]
        self._sittings += [(file, judge) for judge in reversed(judges)]

    def votes(self, task: DeskTask, repeat: int) -> Iterator[Vote]:
        """One from each judge, out of its latest file that has the whole rubric."""
        done: set[str] = set()
        for file, judge, findings in self._findings(task.id, repeat):
            if judge in done:
                continue
            if marks := _matched(task, findings):
                done.add(judge)
                yield Vote(task_id=task.id, repeat=repeat, judge=judge, marks=marks)
            else:
                self._into.warn(file, f"does not decide every criterion of {task.id}, so it gives that task no score")

    def marks(self, task: DeskTask, repeat: int) -> tuple[Mark, ...]:
        return next((vote.marks for vote in self.votes(task, repeat)), ())

    def rubric(self, task_id: str, repeat: int) -> list[JsonObject]:
        """For a rollout line that has none."""
        findings = next((findings for _, _, findings in self._findings(task_id, repeat)), [])
        return [{"content": each.content or "(not recorded)", "score": each.score or 1} for each in findings]

    def _findings(self, task_id: str, repeat: int) -> Iterator[tuple[Path, str, list[_Finding]]]:
        for file, judge in reversed(self._sittings):
            lines = map(_Finding._make, self._lines.all([str(file), task_id, repeat]))
            if findings := [each for each in lines if each.method in (judge, BY_CODE)]:
                yield file, judge, findings


def _matched(task: DeskTask, findings: list[_Finding]) -> tuple[Mark, ...]:
    """Lines go to criteria by their words, and otherwise by their order. Of a task scored twice, the last count."""
    wanted = [tuple(criterion.content.split()) for criterion in task.criteria]
    waiting: defaultdict[tuple[str, ...], list[_Finding]] = defaultdict(list)
    for finding in findings:
        waiting[tuple(finding.content.split())].append(finding)
    if all(len(waiting[words]) >= times for words, times in Counter(wanted).items()):
        findings = [waiting[words].pop() for words in reversed(wanted)][::-1]
    if len(findings) != len(wanted) or any(each.satisfied is None for each in findings):
        return ()
    return tuple(Mark(index, bool(each.satisfied), each.reasoning) for index, each in enumerate(findings))
