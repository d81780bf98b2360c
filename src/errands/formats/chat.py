"""Episodes as chats to fine-tune on: JSON Lines of `messages` and `tools`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from errands.agents.messages import said
from errands.core import storage
from errands.core.codec import JsonObject, decode, encode
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.tools import Tool
from errands.formats.atif.conversations import messages_of
from errands.formats.exchanges import AGENT, Exchange, calls_in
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
    """The ledger's calls and results. A model that made those calls adds its system prompt, words and reasoning.

    What a model said in a plain reply stays one, and the answer is a user turn, as `Episode.say` has them.
    """
    kind = episode.run.manifest.definition
    tool = next((each for each in kind.environment.tools().values() if each.answer), None)
    messages = messages_of(episode.environment.steps)
    asked = [each for each in episode.exchanges if each.call.role == AGENT and each.call.reply]
    behind = _exchanges_behind(messages, asked, tool)
    chat = _system_prompts(behind[min(behind)], episode.exchanges) if behind else []
    for at, message in enumerate(messages):
        reply = behind[at].call.reply if at in behind else None
        if reply:
            message |= _words(reply)
        if tool and message["role"] == "tool" and (text := _said(chat[-1], tool)):
            observation, asker = decode(message["content"]), behind.get(at - 1)
            is_talk = kind.exports_dialogue and "error" not in observation
            if not calls_in(asker.call.reply or {}) if asker else is_talk:
                del chat[-1]["tool_calls"]
                chat[-1]["content"] = chat[-1]["content"] or text
                message = {"role": "user", "content": tool.user_turn(observation)}
        chat.append(message)
    return chat[:-1] if chat[-1]["role"] == "user" else chat  # Fine-tuning services refuse a last user turn.


def _exchanges_behind(messages: list[JsonObject], asked: list[Exchange], tool: Tool | None) -> dict[int, Exchange]:
    """By the place of an assistant's turn, the model call that it came from. Empty if other code chose the calls.

    A plain reply may have reached nobody, and an agent's code may say things that no model did.
    """
    turns = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    behind, start = dict[int, Exchange](), 0
    for at in turns:
        names, text = _called(messages[at]), tool and _said(messages[at], tool)
        for number in range(start, len(asked)):
            reply = asked[number].call.reply or {}
            made = _called(reply)[: len(names) if at == turns[-1] else None]  # None is carried out after the end.
            if made == names if made else text and said(reply) == text:
                behind[at], start = asked[number], number + 1
            if made or at in behind:
                break
        if at not in behind and not text:
            return {}
    return behind


def _words(reply: JsonObject) -> JsonObject:
    content, reasoning = text_of(reply.get("content")), reasoning_of(reply)
    is_apart = reasoning and reasoning not in content
    return {"content": content or None, **({"reasoning_content": reasoning} if is_apart else {})}


def _system_prompts(exchange: Exchange, exchanges: Sequence[Exchange]) -> list[JsonObject]:
    while exchange.follows is not None:
        exchange = exchanges[exchange.follows]
    prompts = [each for each in exchange.sent if each.get("role") in ("system", "developer")]
    return [{"role": "system", "content": text_of(each.get("content"))} for each in prompts]


def _said(message: JsonObject, tool: Tool) -> str | None:
    """The text, if the message is one call of the tool for talking, with no other argument."""
    if _called(message) != [tool.name]:
        return None
    args = decode(calls_in(message)[0]["function"]["arguments"])
    text = args.get(tool.parameters["required"][0])
    return text.strip() if len(args) == 1 and isinstance(text, str) else None


def _called(message: JsonObject) -> list[object]:
    return [fields_of(call.get("function")).get("name") for call in calls_in(message)]
