"""The errors that Errands raises on purpose. Each message is one line that a user can act on."""

from collections.abc import Iterable


class ErrandsError(Exception):
    """Work could not be finished. The command line prints the message and exits with status 1."""


class InputError(ErrandsError, ValueError):
    """A file, flag or argument is wrong. The message names the place, the cause and the fix. Exit status 2."""


class InfrastructureError(ErrandsError):
    """Our fault or a provider's, never the agent's: the episode is retried, then left unscored."""


class FatalError(InfrastructureError):
    """No further episode can succeed (a wrong key, a spent cap), so the run stops and can be resumed."""


class ToolError(Exception):
    """A tool call that cannot be carried out. The agent sees the message, and the episode goes on."""


def unknown(what: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of a fixed few."""
    return InputError(f"unknown {what} {given!r}; choose from {', '.join(known)}")


def require_at_least(name: str, value: object, least: int) -> None:
    """Refuse a count that is too small, or not a whole number."""
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
