"""What every hard family provides: a drawn task, and the sealed key by which its answers are checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from random import Random
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec

from errands.core.codec import JsonObject
from errands.files.workspace import OUTPUT
from errands.kinds.desk.samples.content.model import CannotCheck
from errands.kinds.desk.samples.template import new_document, saved

T = TypeVar("T")

NOTHING_EXTRA = "nothing_extra"

Faults: TypeAlias = dict[str, list[str]]  # What is wrong, by the id of a decision or the name of another check.


class NoRoom(Exception):
    """A task has run out of people, places or days, and is drawn again."""


class AnswerKey(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True, tag_field="type", tag=str.lower):
    """The right outcome of a task, as plain data."""

    def read(self, deliverables: Mapping[str, Path]) -> Any:
        """The answer that these files give. Raises CannotCheck, with a whole sentence, if they give none."""
        raise NotImplementedError

    def faults(self, answer: Any) -> Faults:
        raise NotImplementedError


class DrawnDecision(NamedTuple):
    """A fact that changes the right outcome."""

    id: str
    text: str
    where: str  # Where the fact lies, to follow "The fact is in".


@dataclass(frozen=True, kw_only=True)
class HardDraft:
    """A task as a family draws it."""

    title: str
    request: str
    attachments: dict[str, bytes]
    deliverables: tuple[str, ...]
    key: AnswerKey
    decisions: Sequence[DrawnDecision]
    penalties: dict[str, str]  # The fault that each of the key's other checks looks for.
    answer: Callable[[str | None], Any]  # As the key reads it: the right one, or one that ignores this decision.
    play: Callable[[str | None], JsonObject]  # The call that delivers that answer.

    def is_certified(self) -> bool:
        """Whether the right answer passes, and each answer that ignores one decision fails that decision."""
        return not self.key.faults(self.answer(None)) and all(
            decision.id in self.key.faults(self.answer(decision.id)) for decision in self.decisions
        )


def delivered(wanted: str, deliverables: Mapping[str, Path]) -> Path:
    """The file of that name, or else the only one of its type."""
    suffix = PurePosixPath(wanted).suffix
    names = sorted((name for name in deliverables if name.lower().endswith(suffix)), key=lambda name: (len(name), name))
    named = [name for name in names if PurePosixPath(name).name.lower() == wanted]
    if not named and len(names) != 1:
        raise CannotCheck("was not delivered")
    return deliverables[(named or names)[0]]


def read_delivered(wanted: str, deliverables: Mapping[str, Path], read: Callable[[Path], T]) -> T:
    """Raises CannotCheck with a sentence that names the file."""
    try:
        return read(delivered(wanted, deliverables))
    except CannotCheck as fault:
        raise CannotCheck(f"{wanted} {fault}") from fault


def write_call(name: str, content: str) -> JsonObject:
    return {"name": "write_file", "args": {"path": f"{OUTPUT}/{name}", "content": content}}


def say(rng: Random, phrasings: Sequence[str], **values: object) -> str:
    """One of several ways to say a thing, filled in."""
    return rng.choice(phrasings).format(**values)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_turn(rng: Random, choices: Sequence[T], count: int) -> list[T]:
    """Random choices, of which none comes again until all have come."""
    rounds = -(-count // len(choices))
    return [choice for _ in range(rounds) for choice in rng.sample(choices, len(choices))][:count]


def as_manual(rng: Random, stem: str, title: str, sections: Mapping[str, Sequence[str]]) -> dict[str, bytes]:
    """A document of headed paragraphs, in Word or in Markdown, with its file's name."""
    if rng.random() < 0.4:
        parts = [f"# {title}", *(part for heading, body in sections.items() for part in (f"## {heading}", *body))]
        return {f"{stem}.md": ("\n\n".join(parts) + "\n").encode()}
    document = new_document()
    document.add_heading(title, 0)
    for heading, body in sections.items():
        document.add_heading(heading, 1)
        for paragraph in body:
            document.add_paragraph(paragraph)
    return {f"{stem}.docx": saved(document.save)}
