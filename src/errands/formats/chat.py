"""Episodes as chats to fine-tune on: JSON Lines of `messages` and `tools`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from errands.core import storage
from errands.core.codec import JsonObject, decode, encode
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.tools import Tool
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
        messages = _as_dialogue(messages, episode.run.manifest.definition)
        turns = [message for message in messages if calls_in(message)]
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


def _as_dialogue(messages: list[JsonObject], kind: Kind) -> list[JsonObject]:
    """A call that only says something becomes a plain reply, and the answer a user turn, as `Episode.say` has them."""
    tool = next((each for each in kind.environment.tools().values() if each.answer), None)
    if tool is None or not kind.exports_dialogue:
        return messages
    turns: list[JsonObject] = []
    for message in messages:
        text = _said(turns[-1], tool) if message["role"] == "tool" else None
        if text and "error" not in (observation := decode(message["content"])):
            turns[-1] = {"role": "assistant", "content": text}
            turns.append({"role": "user", "content": tool.user_turn(observation)})
        else:
            turns.append(message)
    return turns[:-1] if turns[-1]["role"] == "user" else turns  # Fine-tuning services refuse a last user turn.


def _said(message: JsonObject, tool: Tool) -> str | None:
    """The text, if the message is one call of the tool for talking, with no other argument."""
    if _called(message) != [tool.name]:
        return None
    args = decode(calls_in(message)[0]["function"]["arguments"])
    text = args.get(tool.parameters["required"][0])
    return text.strip() if len(args) == 1 and isinstance(text, str) else None


def _called(message: JsonObject) -> list[object]:
    return [fields_of(call.get("function")).get("name") for call in calls_in(message)]
