"""Model calls as ATIF steps, and back: a step for each message, with tool results under the step that called."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, encode, plain
from errands.formats.atif.model import OURS, AtifStep, AtifToolCall, CallResult, Metrics, Observation, Trajectory, ours
from errands.formats.exchanges import Exchange, bare_call, calls_in
from errands.formats.foreign import fields_of, iso, moment_of, name_of, text_of, unquoted
from errands.models.replies import reasoning_of
from errands.models.track import Inference
from errands.models.usage import Usage


class _Noted(msgspec.Struct, omit_defaults=True):
    """The `extra.errands` of a model's reply."""

    call: Inference
    follows: int | None = None  # The step whose conversation this one goes on with.
    tools: list[JsonObject] | None = None  # If they changed.


def conversation_steps(exchanges: Sequence[Exchange]) -> list[AtifStep]:
    steps: list[AtifStep] = []
    places: list[int] = []  # The number of each exchange's last step.
    for number, each in enumerate(exchanges):
        follows = None if each.follows is None else places[each.follows]
        asker = steps[follows - 1] if follows else None
        for message in each.sent:
            if message.get("role") == "assistant":
                steps.append(asker := replace(_reply_step(message), is_copied_context=True))
            elif not (asker and _attach(message, asker)):
                is_system = message.get("role") in ("system", "developer")
                steps.append(
                    AtifStep(source="system" if is_system else "user", message=text_of(message.get("content")))
                )
        if each.call.reply or each.call.failure:
            noted = _Noted(replace(each.call, reply=None), follows, each.tools if number else None)
            steps.append(_call_step(each.call, noted))
        places.append(len(steps))
    return steps


def conversation_of(trajectory: Trajectory, started: float) -> list[Exchange]:
    """Each of the agent's steps is a model call that was sent all the steps before it."""
    exchanges: list[Exchange] = []
    replies: dict[int, tuple[int, AtifStep]] = {}  # By the number of its step: a reply's exchange.
    model, sent, last = trajectory.agent.model_name or "", list[JsonObject](), None
    for step in trajectory.steps:
        if step.source != "agent" or step.is_copied_context:
            sent += [_message(step), *_results(step)]
            continue
        noted = _noted(step) or _Noted(_foreign_call(step, model, started), last)
        follows, asker = replies.get(noted.follows or 0, (None, None))
        exchanges.append(
            Exchange(
                call=replace(noted.call, reply=None if noted.call.failure else _message(step)),
                follows=follows,
                sent=[*(_results(asker) if asker else ()), *sent],
                tools=noted.tools if exchanges else trajectory.agent.tool_definitions,
            )
        )
        replies[last := step.step_id], sent = (len(exchanges) - 1, step), []
    follows, asker = replies.get(last or 0, (None, None))
    if left := [*(_results(asker) if asker else ()), *sent]:
        exchanges.append(Exchange(call=bare_call(model, started), follows=follows, sent=left))
    return exchanges


def _attach(message: JsonObject, asker: AtifStep) -> bool:
    """Put a tool's message under the step that called. A request that is tried again brings it a second time."""
    call_id = name_of(message.get("tool_call_id"))
    answered = {result.source_call_id for result in asker.results}
    ids = [call.tool_call_id for call in asker.tool_calls]
    call_id = call_id or next((each for each in ids if each not in answered), None)
    if message.get("role") != "tool" or call_id not in ids:
        return False
    if call_id not in answered:
        result = CallResult(source_call_id=call_id, content=text_of(message.get("content")))
        asker.observation = Observation([*asker.results, result])
    return True


def _call_step(call: Inference, noted: _Noted) -> AtifStep:
    usage = call.usage
    metrics = Metrics(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cached_tokens=usage.cached_tokens,
        cost_usd=usage.cost,
    )
    return replace(
        _reply_step(call.reply or {}),
        timestamp=iso(started) if (started := moment_of(call.started)) else None,
        model_name=call.model or None,
        metrics=metrics if usage.calls else None,
        extra={OURS: plain(noted)},
    )


def _reply_step(reply: JsonObject) -> AtifStep:
    calls = [_tool_call(call, number) for number, call in enumerate(calls_in(reply), 1)]
    message = text_of(reply.get("content"))
    return AtifStep(source="agent", message=message, reasoning_content=reasoning_of(reply), tool_calls=calls)


def _tool_call(call: JsonObject, number: int) -> AtifToolCall:
    function = fields_of(call.get("function") or call.get("custom") or call)
    given = function.get("arguments", function.get("input")) or {}
    arguments = unquoted(given)
    return AtifToolCall(
        tool_call_id=name_of(call.get("id")) or f"call{number}",
        function_name=name_of(function.get("name")) or "unnamed",
        arguments=fields_of(arguments),
        extra=None if isinstance(arguments, dict) else {OURS: {"arguments": text_of(given)}},
    )


def _noted(step: AtifStep) -> _Noted | None:
    try:
        return msgspec.convert(ours(step), _Noted)
    except msgspec.ValidationError:
        return None


def _foreign_call(step: AtifStep, model: str, started: float) -> Inference:
    call = bare_call(step.model_name or model, moment_of(step.timestamp) or started)
    return replace(call, usage=usage_of(step.metrics)) if step.metrics else call


def usage_of(metrics: Metrics, calls: int = 1) -> Usage:
    return Usage(
        calls=calls,
        input_tokens=metrics.prompt_tokens,
        output_tokens=metrics.completion_tokens,
        cached_tokens=metrics.cached_tokens,
        cost=metrics.cost_usd,
        unpriced_calls=calls if metrics.cost_usd is None else 0,
    )


def _message(step: AtifStep) -> JsonObject:
    message: JsonObject = {"role": "assistant" if step.source == "agent" else step.source, "content": step.message}
    if step.reasoning_content:
        message["reasoning_content"] = step.reasoning_content
    if step.tool_calls:
        message |= {"content": step.message or None, "tool_calls": [openai_call(call) for call in step.tool_calls]}
    return message


def openai_call(call: AtifToolCall) -> JsonObject:
    arguments = text_of(ours(call).get("arguments")) or encode(call.arguments).decode()
    return {
        "id": call.tool_call_id,
        "type": "function",
        "function": {"name": call.function_name, "arguments": arguments},
    }


def _results(step: AtifStep) -> list[JsonObject]:
    """What answers no call, such as a terminal's screen, reached the model as a user's message."""
    return [
        {"role": "tool", "tool_call_id": each.source_call_id, "content": each.content}
        if each.source_call_id
        else {"role": "user", "content": each.content}
        for each in step.results
    ]


def messages_of(steps: Sequence[AtifStep]) -> list[JsonObject]:
    """The steps as one chat."""
    return [message for step in steps for message in (_message(step), *_results(step))]
