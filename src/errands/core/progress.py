"""Long work says how far it has come. Nothing is shown unless the command line asks for it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[], object]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Advance]:
    """Yields a function to call after each step."""
    if show := display.get():
        with show(label, total) as advance:
            yield advance
    else:
        yield lambda: None
