"""Editing a conversation's messages: moving pictures out of tool results, and shortening it without a model.

Endpoints take pictures only in user messages, never in a tool's result.
"""

import re

import msgspec

from errands.core.codec import JsonObject, decode, encode
from errands.core.pictures import take_pictures

_KEPT_SHARE = 0.6
_SHORTEST_CLIP = 400  # Characters. What a person said is mostly shorter, and so stays whole.
_CLOSING_TAG = re.compile(r"\n</\w{1,30}>\Z")


def said(reply: JsonObject) -> str:
    """What a reply says in plain text, without its reasoning."""
    content = reply.get("content")
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "").rpartition("</think>")[2].strip()


def take_images(result: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """A tool message with labels in place of its pictures, and the pictures."""
    if '"images"' not in result["content"]:
        return result, []
    observation, images = take_pictures(decode(result["content"]))
    return {**result, "content": encode(observation).decode()} if images else result, images


def image_message(images: list[JsonObject], caption: str) -> JsonObject:
    """The user message that shows pictures. Their labels stay in the results, since a file may have chosen them."""
    urls = [f"data:{image['media_type']};base64,{image['data']}" for image in images]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": "user", "content": [{"type": "text", "text": caption}, *parts]}


def count_images(message: JsonObject) -> int:
    content = message.get("content")
    return sum(part.get("type") == "image_url" for part in content) if isinstance(content, list) else 0


def without_images(messages: list[JsonObject], note: str) -> list[JsonObject]:
    return [{**message, "content": note} if count_images(message) else message for message in messages]


def prune(turns: list[JsonObject], note: str, mark: str) -> list[JsonObject] | None:
    """The turns at about 60% of their size, or None if they cannot get shorter. A call stays with its result.

    Old results, arguments and pictures are clipped first, and marked with `mark`. Then old rounds go, and `note` takes
    their place. The last round is clipped only when it is all that is left.
    """
    notice = {"role": "user", "content": note}
    rounds = split_rounds([turn for turn in turns if turn != notice])
    sizes = [_size(round_) for round_ in rounds]
    target = _size(turns) * _KEPT_SHARE
    for index in range(len(rounds) - 1):
        if sum(sizes) > target:
            rounds[index] = _clipped(rounds[index], _SHORTEST_CLIP, mark)
            sizes[index] = _size(rounds[index])
    first = 0
    while first < len(rounds) - 1 and sum(sizes[first:]) > target:
        first += 1
    kept = [turn for round_ in rounds[first:] for turn in round_]
    pruned = [notice, *kept] if first or notice in turns else kept
    if _size(pruned) < _size(turns):
        return pruned
    length = max((len(text) for turn in turns for text in _texts(turn)), default=0)
    while True:
        length = max(length // 2, _SHORTEST_CLIP)
        if _size(clipped := _clipped(turns, length, mark)) < _size(turns):
            return clipped
        if length == _SHORTEST_CLIP:
            return None


def split_rounds(turns: list[JsonObject]) -> list[list[JsonObject]]:
    """Each assistant message, with all that follows it."""
    rounds: list[list[JsonObject]] = []
    for turn in turns:
        if turn["role"] == "assistant" or not rounds:
            rounds.append([])
        rounds[-1].append(turn)
    return rounds


def _texts(turn: JsonObject) -> list[str]:
    arguments = [call["function"]["arguments"] for call in turn.get("tool_calls") or () if "function" in call]
    return [text for text in (turn.get("content"), *arguments) if isinstance(text, str)]


def _clipped(turns: list[JsonObject], length: int, mark: str) -> list[JsonObject]:
    return [_clipped_turn(turn, length, mark) for turn in turns]


def _clipped_turn(turn: JsonObject, length: int, mark: str) -> JsonObject:
    clipped = dict(turn)
    if count_images(turn):
        clipped["content"] = mark.strip()
    elif isinstance(turn.get("content"), str):
        clipped["content"] = _clip(turn["content"], length, mark)
    if turn.get("tool_calls"):
        clipped["tool_calls"] = [_clipped_call(call, length, mark) for call in turn["tool_calls"]]
    return clipped


def _clipped_call(call: JsonObject, length: int, mark: str) -> JsonObject:
    """Each argument is clipped by itself, so that what was JSON still is."""
    text = call.get("function", {}).get("arguments", "")
    if len(text) <= length:
        return call
    try:
        args = msgspec.convert(decode(text), dict[str, object])
    except (msgspec.MsgspecError, RecursionError):
        text = _clip(text, length, mark)
    else:
        short = {name: _clip(value, length, mark) if isinstance(value, str) else value for name, value in args.items()}
        text = encode(short).decode()
    return {**call, "function": {**call["function"], "arguments": text}}


def _clip(text: str, length: int, mark: str) -> str:
    """A closing tag on the last line stays, so that what was fenced still is."""
    ending = mark + (tag.group() if (tag := _CLOSING_TAG.search(text[-40:])) else "")
    return text[:length] + ending if len(text) > length + len(ending) else text


def _size(turns: list[JsonObject]) -> int:
    return len(encode(turns))
