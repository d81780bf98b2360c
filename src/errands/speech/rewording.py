"""Having a model reword what a customer says. The kind decides whether a rewording still says the same."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from errands.core.agent import Chat

T = TypeVar("T")
ATTEMPTS = 2
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]*)["\u201d]')

log = logging.getLogger(__name__)


class RewordingFault(NamedTuple):
    kind: str  # For counting.
    detail: str  # For the model: a clause that follows "because".


class Rewriter:
    def __init__(self, chat: Chat, system: str, again: str) -> None:
        """`again` is what the model is told of a fault, with `{fault}` in it."""
        self._chat, self._system, self._again = chat, system, again
        self._kept = 0
        self._refusals: Counter[str] = Counter()  # The texts left as they were, by the kind of their last fault.

    def reword(self, text: str, accept: Callable[[str], T | RewordingFault]) -> T | None:
        """What `accept` makes of the first rewording in which it finds no fault."""
        messages = [{"role": "system", "content": self._system}, {"role": "user", "content": text}]
        for _ in range(ATTEMPTS):
            wording = _wording(self._chat(messages).get("content"))
            if not isinstance(outcome := accept(wording), RewordingFault):
                self._kept += 1
                return outcome
            kind, again = outcome.kind, self._again.format(fault=outcome.detail)
            messages = [*messages, {"role": "assistant", "content": wording}, {"role": "user", "content": again}]
        self._refusals[kind] += 1
        return None

    def conclude(self, texts: str) -> dict[str, int]:
        """Log and return how many were kept and refused. `texts` is what they are called."""
        why = ", ".join(f"{count} {kind}" for kind, count in self._refusals.most_common())
        counts = f"The writer's wording was kept for {self._kept} {texts} and refused for {self._refusals.total()}"
        ending = f" ({why}), which stay as they were." if why else "."
        log.log(logging.INFO if self._kept else logging.WARNING, counts + ending)
        return {"kept": self._kept, "refused": self._refusals.total()}


def _wording(content: object) -> str:
    """A reply without the model's reasoning, or quotes around the whole."""
    text = _THINKING.sub("", content).strip() if isinstance(content, str) else ""
    quoted = _QUOTED.fullmatch(text)
    return (quoted[1] if quoted else text).replace("\u2019", "'")
