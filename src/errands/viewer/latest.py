"""Values that are worked out in the background, and again when what they were made from has changed."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, Generic, Self, TypeVar

T = TypeVar("T")

_QUICK = 0.25  # Seconds of work that a page waits for, rather than show what it had before.
_REST = 3  # After slower work, how many times as long to leave the processor to the run itself.
_STRIDE = 1000  # Items that unhurried work gets through between two looks at whether it is in the way.
_LONGEST_PAUSE = 3.0  # Seconds.
_awaited: set[Future[Any]] = set()  # Work under way that a page may be waiting for.


class Latest(Generic[T]):
    """A cached result of `make`, computed again in the background when `stamp` changes. It is thread-safe."""

    def __init__(
        self, make: Callable[[], T], stamp: Callable[[], Hashable] = lambda: None, *, is_awaited: bool = True
    ) -> None:
        self._make, self._stamp, self._is_awaited = make, stamp, is_awaited
        self._guard = threading.Lock()
        self._newest: Future[T] | None = None
        self._finished: Future[T] | None = None
        self._made_from: Hashable = None
        self._rest_until: float | None = None  # None while the work is quick.

    def get(self) -> T:
        """Up to date, unless that is slow and there is an earlier value."""
        return self._best().result()

    def begin(self) -> Self:
        """Start computing if the value is out of date, and return at once."""
        self._best()
        return self

    def is_ready(self, patience: float) -> bool:
        """Whether `get` has an answer within so many seconds. The work goes on either way."""
        return not wait([self._best()], max(patience, 0.0)).not_done

    def last_finished(self) -> Future[T] | None:
        """The last work that has ended, with no waiting. More is begun if that is out of date."""
        self._best()
        return self._finished

    def fresh(self) -> T:
        """Up to date, however long that takes."""
        wait([self._begun(resting=False)])  # Work that is under way may have begun before the change.
        return self._begun(resting=False).result()

    def _best(self) -> Future[T]:
        newest = self._begun(resting=self._rest_until is not None and time.monotonic() < self._rest_until)
        return self._finished if self._finished and self._rest_until is not None else newest

    def _begun(self, *, resting: bool) -> Future[T]:
        stamp = self._stamp()
        with self._guard:
            if self._newest is None or (self._newest.done() and stamp != self._made_from and not resting):
                self._newest, self._made_from = Future(), stamp
                if self._is_awaited:
                    _awaited.add(self._newest)
                    self._newest.add_done_callback(_awaited.discard)
                threading.Thread(target=self._work, args=(self._newest,), daemon=True).start()
            return self._newest

    def _work(self, future: Future[T]) -> None:
        try:
            settle = partial(future.set_result, self._make())
        except Exception as error:
            settle = partial(future.set_exception, error)
        cost = time.thread_time()
        self._finished, self._rest_until = future, time.monotonic() + _REST * cost if cost > _QUICK else None
        settle()


def giving_way(items: Iterable[T]) -> Iterator[T]:
    """The items, with pauses while there is other work, and until its page is drawn. Threads share one processor."""
    for number, item in enumerate(items):
        if not number % _STRIDE and _awaited:
            wait(_awaited.copy(), _LONGEST_PAUSE)
            time.sleep(_QUICK)
        yield item
