"""Making a conversation shorter without a model."""

from errands.core.codec import JsonObject, encode

_KEPT_SHARE = 0.6
_SHORTEST_CLIP = 400  # Characters. What a person said is mostly shorter, and so stays whole.


def prune(turns: list[JsonObject], note: str, mark: str) -> list[JsonObject] | None:
    """The turns at about 60% of their size, or None if they cannot get shorter. A call stays with its result.

    Old results are clipped first, and end with `mark`. Then old rounds go, and `note` takes their place. The last
    round is clipped only when it is all that is left.
    """
    notice = {"role": "user", "content": note}
    rounds = _rounds([turn for turn in turns if turn != notice])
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
    longest = max((len(text) for turn in turns if isinstance(text := turn.get("content"), str)), default=0)
    clipped = _clipped(turns, max(longest // 2, _SHORTEST_CLIP), mark)
    return clipped if _size(clipped) < _size(turns) else None


def _rounds(turns: list[JsonObject]) -> list[list[JsonObject]]:
    """Each assistant message, with all that follows it."""
    rounds: list[list[JsonObject]] = []
    for turn in turns:
        if turn["role"] == "assistant" or not rounds:
            rounds.append([])
        rounds[-1].append(turn)
    return rounds


def _clipped(turns: list[JsonObject], length: int, mark: str) -> list[JsonObject]:
    return [
        {**turn, "content": text[:length] + mark}
        if isinstance(text := turn.get("content"), str) and len(text) > length + len(mark)
        else turn
        for turn in turns
    ]


def _size(turns: list[JsonObject]) -> int:
    return len(encode(turns))
