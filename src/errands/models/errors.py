"""How a model call can fail. A failure that the caller did not cause is an InfrastructureError or a FatalError."""

from typing import Literal, TypeAlias

import msgspec

from errands.core.errors import ErrandsError, FatalError, InfrastructureError


class RequestError(ErrandsError):
    """The request itself is wrong, so sending it again cannot help. It is the agent's to handle."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said  # The provider's own words, if it refused the request for something other than its length.


class ContextOverflow(RequestError):
    """The request does not fit the model's context."""


class EpisodeClosed(ErrandsError):
    """The episode was over before the call was answered."""


FailureKind: TypeAlias = Literal["overflow", "request", "closed", "fatal", "infrastructure"]

# A subclass comes before its base.
_ERRORS: dict[FailureKind, type[ErrandsError]] = {
    "overflow": ContextOverflow,
    "request": RequestError,
    "closed": EpisodeClosed,
    "fatal": FatalError,
    "infrastructure": InfrastructureError,
}


class Failure(msgspec.Struct, frozen=True):
    """One of these errors as a value, to be stored or sent to another process."""

    kind: FailureKind
    message: str

    @classmethod
    def of(cls, error: ErrandsError) -> "Failure":
        kinds = (kind for kind, family in _ERRORS.items() if isinstance(error, family))
        return cls(next(kinds, "infrastructure"), str(error))

    def error(self) -> ErrandsError:
        """The error again, ready to be raised."""
        return _ERRORS[self.kind](self.message)
