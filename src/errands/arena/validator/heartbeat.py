"""Keeping a lease alive while its run is played and uploaded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from errands.arena.client import Client, Unreachable
from errands.arena.shapes import Lease, Refusal
from errands.core.progress import Advance, display

_BEATS_A_LEASE = 4


@contextmanager
def keeping(client: Client, lease: Lease) -> Iterator[None]:
    """Once the lease has ended, its refusal is raised at the end of the next episode, so no more is spent on it."""
    stop, ended, shown = threading.Event(), list[Refusal](), display.get()

    def beat() -> None:
        while not ended and not stop.wait(lease.seconds / _BEATS_A_LEASE):
            try:
                client.heartbeat(lease.id)
            except Unreachable:
                continue  # A server that comes back extends every lease.
            except Refusal as refusal:
                if refusal.status != 429:
                    ended.append(refusal)

    @contextmanager
    def watched(label: str, total: int | None) -> Iterator[Advance]:
        with shown(label, total) if shown else nullcontext(lambda: None) as show_step:

            def advance() -> None:
                if ended:
                    raise ended[0]
                show_step()

            yield advance

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    before = display.set(watched)
    try:
        yield
    finally:
        display.reset(before)
        stop.set()
