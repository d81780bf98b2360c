"""A task: one errand, with all that is needed to grade it."""

from typing import Protocol, runtime_checkable

import msgspec

from errands.core.codec import JsonObject, plain


@runtime_checkable
class Task(Protocol):
    """What a task of any kind has."""

    @property
    def id(self) -> str: ...

    @property
    def family(self) -> str:
        """The group of like tasks that a report counts it in."""

    @property
    def request(self) -> str:
        """What the person asks for."""

    @property
    def solution(self) -> list[JsonObject]:
        """The reference play: a list of `{"name", "args"}`."""

    def to_dict(self) -> JsonObject:
        """The whole task, answers included, in JSON's own types."""


class BaseTask(msgspec.Struct, frozen=True, kw_only=True):
    """A task to subclass. Add the fields that the environment and the checks need: the agent sees none of them."""

    id: str = ""  # The composer sets it to a digest of the rest.
    family: str = "default"
    request: str
    solution: list[JsonObject]

    def to_dict(self) -> JsonObject:
        fields: JsonObject = plain(self)
        return fields
