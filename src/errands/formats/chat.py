"""Episodes as chats to fine-tune on: JSON Lines of `messages` and `tools`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from errands.core import storage
from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.formats.atif.conversations import messages_of
from errands.formats.exchanges import AGENT, calls_in
from errands.formats.foreign import fields_of, text_of
from errands.formats.published import PublishedEpisode
from errands.formats.writer import Options
from errands.models.replies import reasoning_of
from errands.runs.recorded import GENERIC


def holds(kind: Kind) -> bool:
    return not kind.delivers_files and kind.name != GENERIC


@contextmanager
def writing(folder: Path, options: Options) -> Iterator["ChatWriter"]:
    with storage.writing(path := folder / "chat.jsonl"), path.open("wb") as file:
        yield ChatWriter(file, options.min_reward)


class ChatWriter:
    def __init__(self, file: IO[bytes], min_reward: float | None) -> None:
        self._file, self._min_reward = file, min_reward
        self._counts = {"chats": 0, "left_out": 0}

    def add(self, episode: PublishedEpisode) -> None:
        verdict = episode.result.verdict
        is_good = self._min_reward is None or (verdict.reward is not None and verdict.reward >= self._min_reward)
        is_kept = is_good and verdict.outcome == "completed" and bool(episode.ledger)
        if is_kept:
            tools = episode.environment.agent.tool_definitions
            self._file.write(encode({"messages": chat_of(episode), "tools": tools}) + b"\n")
        self._counts["chats" if is_kept else "left_out"] += 1

    def end_run(self) -> None:
        self._file.flush()

    def finish(self) -> JsonObject:
        if not self._counts["chats"]:
            least = "" if self._min_reward is None else f" and a reward of at least {self._min_reward:g}"
            fix = "lower --min-reward, or export" if least else "export"
            raise InputError(f"no completed episode has a tool call{least}; {fix} a run of `--agent oracle`")
        return self._counts


def chat_of(episode: PublishedEpisode) -> list[JsonObject]:
    """The ledger's calls and results. A model that made just those calls adds its system prompt and its words."""
    messages = messages_of(episode.environment.steps)
    turns = [message for message in messages if message["role"] == "assistant"]
    asked = [each for each in episode.exchanges if each.call.role == AGENT and calls_in(each.call.reply or {})]
    replies = [each.call.reply or {} for each in asked]
    if not replies or [*map(_called, replies)] != [*map(_called, turns)]:
        return messages
    for turn, reply in zip(turns, replies, strict=True):
        turn["content"] = text_of(reply.get("content")) or None
        if (reasoning := reasoning_of(reply)) and reasoning not in (turn["content"] or ""):
            turn["reasoning_content"] = reasoning
    first = asked[0]
    while first.follows is not None:
        first = episode.exchanges[first.follows]
    prompts = [each for each in first.sent if each.get("role") in ("system", "developer")]
    return [*({"role": "system", "content": text_of(each.get("content"))} for each in prompts), *messages]


def _called(message: JsonObject) -> list[object]:
    return [fields_of(call.get("function")).get("name") for call in calls_in(message)]
