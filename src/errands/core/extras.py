"""Optional dependencies: what to tell a user who lacks one."""

from collections.abc import Iterator
from contextlib import contextmanager

from errands.core.errors import InputError


class MissingExtraError(InputError):
    """The fault lies in the installation, not in what was given."""


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Around the imports of an extra's libraries. `what` is the command or feature that needs them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{what} needs {error.name}, which is in the extra `{extra}`: pip install 'errands[{extra}]'"
        ) from error
