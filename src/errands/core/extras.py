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
        raise missing_extra(extra, what, error.name or "a library") from error


def missing_extra(extra: str, what: str, libraries: str) -> MissingExtraError:
    """Errands is installed from its checkout. The name alone, in a package index, could be anybody's."""
    return MissingExtraError(
        f"{what} needs {libraries}, from errands[{extra}]; in its checkout, run: pip install '.[{extra}]'"
    )
