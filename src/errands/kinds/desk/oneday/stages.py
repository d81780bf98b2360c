"""The `trajectory` of a rollout line: the conversations of a task's stages, in order."""

from collections.abc import Iterator

from errands.core.codec import JsonObject
from errands.formats.atif.conversations import messages_of
from errands.formats.exchanges import AGENT, Exchange, calls_in, exchanges_in
from errands.formats.foreign import fields_of, iso, items_of, name_of, text_of
from errands.formats.published import PublishedEpisode
from errands.models.usage import Usage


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
