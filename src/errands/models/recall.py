"""The answers in a saved inference track, so that an episode that is played again pays for none of them twice."""

from collections import defaultdict, deque

from errands.core.codec import JsonObject, digest, plain
from errands.models.track import Inference

_LASTING = ("overflow", "request")  # The same request would fail so again. Any other fault may have passed.


class Recall:
    """Each answer is given once, to the very request that it answered."""

    def __init__(self) -> None:
        self._answers: defaultdict[str, deque[Inference]] = defaultdict(deque)

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(self, record: Inference, request: JsonObject) -> None:
        if record.failure is None or record.failure.kind in _LASTING:
            self._answers[_key(record.role, record.model, request)].append(record)

    def answer(self, role: str, model: str, request: JsonObject) -> JsonObject | None:
        """The response that this request got, if it got one. Raises the error that it got instead."""
        key = _key(role, model, request)
        if key not in self._answers:
            return None
        record = self._answers[key].popleft()
        if not self._answers[key]:
            del self._answers[key]
        if record.failure:
            raise record.failure.error()
        replies = enumerate(plain([record.reply, *record.other_replies]))
        choices = [{"index": n, "message": reply, "finish_reason": record.finish_reason} for n, reply in replies]
        return {"model": model, "choices": choices}


def _key(role: str, model: str, request: JsonObject) -> str:
    return digest([role, model, sorted((name, value) for name, value in request.items() if name != "model")])
