"""The `auto_score` files of a OneDayAgent run, each of which is one judge's work."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.desk.scoring import Mark
from errands.desk.task import DeskTask
from errands.formats.builder import Builder
from errands.formats.foreign import count_of, name_of, text_of, truth_of
from errands.formats.spill import Spill
from errands.runs.judgements import Vote


class Scores:
    """Truth comes from `satisfied`, since `criterion_score` is 0 or 1 in some files and the weight in others."""

    def __init__(self, lines: Spill, into: Builder) -> None:
        self._lines, self._into = lines, into
        self._judges: dict[Path, str] = {}  # Oldest first.

    @property
    def judge(self) -> str | None:
        """That of the latest file."""
        return next(reversed(self._judges.values()), None)

    def add(self, file: Path, lines: Iterable[tuple[str, JsonObject]]) -> None:
        methods = Counter[str]()
        for place, line in lines:
            if not (task_id := name_of(line.get("question_id"))):
                raise InputError(f"{place} has no `question_id`; add it")
            finding = [
                text_of(line.get("criterion_content")),
                truth_of(line.get("satisfied")),
                text_of(line.get("reasoning")),
            ]
            self._lines.add([len(self._judges), task_id, max(count_of(line.get("rollout")) - 1, 0)], finding)
            methods[name_of(line.get("method")) or "unknown"] += 1
        if methods:
            self._judges[file] = methods.most_common(1)[0][0]

    def votes(self, task: DeskTask, repeat: int) -> Iterator[Vote]:
        """One from each judge, out of its latest file that has the whole rubric."""
        done: set[str] = set()
        for number, (file, judge) in reversed([*enumerate(self._judges.items())]):
            if judge in done or not (findings := self._lines.all([number, task.id, repeat])):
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
        findings = self._lines.all([len(self._judges) - 1, task_id, repeat])
        return [{"content": content or "(not recorded)", "score": 1} for content, _, _ in findings]


def _matched(task: DeskTask, findings: list[list[object]]) -> tuple[Mark, ...]:
    """Lines go to criteria by their words, and otherwise by their order. Of a task scored twice, the last count."""
    wanted = [_words(criterion.content) for criterion in task.criteria]
    waiting: dict[str, list[list[object]]] = {words: [] for words in wanted}
    for finding in findings:
        waiting.setdefault(_words(finding[0]), []).append(finding)
    if all(len(waiting[words]) >= times for words, times in Counter(wanted).items()):
        findings = [waiting[words].pop() for words in reversed(wanted)][::-1]
    if len(findings) != len(wanted) or any(satisfied is None for _, satisfied, _ in findings):
        return ()
    return tuple(Mark(index, bool(satisfied), str(why)) for index, (_, satisfied, why) in enumerate(findings))


def _words(content: object) -> str:
    return " ".join(str(content).split())
