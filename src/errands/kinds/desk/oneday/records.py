"""Two parts of a OneDayAgent run: its `auto_score` files, and the `trajectory` of each rollout line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.formats.atif.conversations import messages_of
from errands.formats.builder import Builder
from errands.formats.exchanges import AGENT, Exchange, calls_in, exchanges_in
from errands.formats.foreign import count_of, fields_of, iso, items_of, name_of, number_of, text_of, truth_of
from errands.formats.published import PublishedEpisode
from errands.formats.spill import Spill
from errands.kinds.desk.task import DeskTask
from errands.models.usage import Usage
from errands.runs.delivery import Mark
from errands.runs.judgements import Vote

BY_CODE = "code"  # The `method` of a criterion that no judge decided.


class _Finding(NamedTuple):
    method: str
    content: str
    satisfied: bool | None
    reasoning: str
    score: float | None


class ScoreFiles:
    """A run's `auto_score` files. `satisfied` counts, since `criterion_score` is 0 or 1 in some, a weight in others."""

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


def trajectory_of(episode: PublishedEpisode) -> JsonObject:
    """A stage is a conversation with the model. With no model there is one, made from the ledger."""
    manifest, result = episode.run.manifest, episode.result
    conversations = _conversations(episode) or [messages_of(episode.environment.steps)]
    system = next((each for each in conversations[0][:1] if each.get("role") == "system"), {})
    usage, model = result.usage or Usage(), manifest.settings.model
    stages = [_stage(messages[1:] if messages[0] == system else messages) for messages in conversations]
    if result.delivery and result.delivery.answer and not stages[-1]["answer"]:
        stages[-1]["answer"] = result.delivery.answer
    return {
        "guid": episode.id,
        "system_message": {
            "token_cost": {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens},
            "role": "system",
            "content": text_of(system.get("content")),
            "tool_specs": episode.environment.agent.tool_definitions,
        },
        "conversations": stages,
        "ext_info": {
            "type": manifest.settings.harness.mode if manifest.settings.harness else manifest.agent.kind,
            "model": model.model if model else None,
            "agent": manifest.agent.name,
            "task_description": episode.task.request,
            "task_seed": episode.task.id,
        },
        "create_time": iso(episode.started),
    }


def exchanges_of(trajectory: JsonObject, started: float) -> list[Exchange]:
    """Only the names of a stage's parts are published, so each may be a text, a message, or a list of those."""
    text = text_of(fields_of(trajectory.get("system_message")).get("content"))
    conversations = []
    for stage in map(fields_of, items_of(trajectory.get("conversations"))):
        messages = [*_messages(stage.get("questions"), "user"), *_messages(stage.get("solutions"), "assistant")]
        said = {text_of(message.get("content")) for message in messages}
        messages += [
            each for each in _messages(stage.get("answer"), "assistant") if text_of(each["content"]) not in said
        ]
        if text and not any(message["role"] == "system" for message in messages):
            messages.insert(0, {"role": "system", "content": text})
        conversations.append(messages)
    return exchanges_in(conversations, model_of(trajectory) or "", started)


def model_of(trajectory: JsonObject) -> str | None:
    return name_of(fields_of(trajectory.get("ext_info")).get("model"))


def _conversations(episode: PublishedEpisode) -> list[list[JsonObject]]:
    conversations: list[list[JsonObject]] = []
    ends: dict[int, list[JsonObject]] = {}  # Each conversation, by its last exchange.
    for number, each in enumerate(episode.exchanges):
        if each.call.role != AGENT or each.call.failure:
            continue
        if (messages := None if each.follows is None else ends.pop(each.follows, None)) is None:
            conversations.append(messages := [])
        messages += [*each.sent, *filter(None, [each.call.reply])]
        ends[number] = messages
    return [messages for messages in conversations if messages]


def _stage(messages: list[JsonObject]) -> JsonObject:
    asked = next((at for at, message in enumerate(messages) if message.get("role") == "assistant"), len(messages))
    last = next((message for message in reversed(messages) if message.get("role") == "assistant"), {})
    ending = [text_of(fields_of(call.get("function")).get("arguments")) for call in calls_in(last)]
    return {
        "questions": messages[:asked],
        "solutions": messages[asked:],
        "answer": text_of(last.get("content")) or "\n".join(ending),
    }


def _messages(given: object, role: str) -> Iterator[JsonObject]:
    for each in items_of(given):
        if isinstance(each, list):
            yield from _messages(each, role)
        elif isinstance(each, dict) and each.keys() & {"role", "content", "tool_calls"}:
            yield {**each, "role": name_of(each.get("role")) or role, "content": each.get("content")}
        elif each:
            yield {"role": role, "content": text_of(each)}
