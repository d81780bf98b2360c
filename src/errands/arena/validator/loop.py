"""A validator's main loop: claim a lease, keep it alive, play its run, and upload that."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TypeVar

from errands.arena.client import TOKEN_VARIABLE, Client, Unreachable
from errands.arena.regrading import Forged
from errands.arena.rules import LONGEST_WAIT
from errands.arena.shapes import Lease, LeaseOutcome, Refusal, RunProgress
from errands.arena.validator.playing import LeaseRunner, ValidatorOptions
from errands.core.cache import cache_root
from errands.core.codec import digest
from errands.core.errors import ErrandsError, InputError
from errands.core.progress import Advance, display
from errands.runs.lock import RunLock
from errands.sandbox import require_sandbox

T = TypeVar("T")
_LONGEST_PAUSE = 30.0
_BEATS_A_LEASE, _LONGEST_BEAT = 4, 5.0  # A beat also carries the progress that entrants see.

log = logging.getLogger(__name__)


def validate(
    client: Client, options: ValidatorOptions, *, poll: float = 5.0, until_idle: bool = False
) -> list[LeaseOutcome]:
    """Work until interrupted, or with `until_idle` until the arena has nothing for this validator."""
    if not 0 < poll <= LONGEST_WAIT:
        raise InputError(f"--poll must be a number of seconds above 0, not {poll!r}")
    require_sandbox()
    # One that is meant to keep running may well start before its arena does.
    about = client.about() if until_idle else _with_retries(client.about, poll)
    me = _with_retries(client.me, poll)
    if not me or me.role != "validator":
        raise InputError(f"this takes a validator's token; put the one from the arena's operator in {TOKEN_VARIABLE}")
    options.settings(about.rules.conditions, 1)  # If a model is lacking, say so before any work is claimed.
    folder = cache_root() / "validator" / digest([about.id, me.name])[:16]
    folder.mkdir(parents=True, exist_ok=True)
    folder.parent.chmod(0o700)  # It holds other people's code, and a race's answers.
    lock = RunLock(folder, f"the validator {me.name} is running here already; give that one more --jobs")
    log.info(f"Validating for {about.name} as {me.name}.")
    runner, delivered = LeaseRunner(folder, client, options), []
    try:
        while (lease := _with_retries(client.claim, poll)) or not until_idle:
            if not lease:
                time.sleep(poll)
            elif delivery := _work(client, runner, lease, poll):
                delivered.append(delivery)
    finally:
        lock.release()
    return delivered


def _work(client: Client, runner: LeaseRunner, lease: Lease, poll: float) -> LeaseOutcome | None:
    """None if the lease ended first. What was played is kept, in case the same work comes back."""
    label = f"Version {lease.version}, {f'race {lease.race}' if lease.race else 'qualifying'}"
    log.info(f"{label}: playing.")
    try:
        with heartbeats(client, lease):
            delivery = _deliver(client, runner, lease, poll)
    except Refusal as refusal:
        if refusal.status not in (404, 409):
            raise
        log.warning(f"{label}: {refusal}")
        return None
    except Exception as error:  # The fault is this machine's, so the next run would meet it too.
        with suppress(ErrandsError):  # Then the lease lapses by itself.
            client.give_up(lease.id, f"the validator stopped: {error}")
        runner.discard(lease)
        raise
    runner.discard(lease)
    level = logging.INFO if delivery.state == "accepted" else logging.WARNING
    log.log(level, f"{label}: {delivery.state}" + (f": {delivery.reason}" if delivery.reason else "."))
    return delivery


def _deliver(client: Client, runner: LeaseRunner, lease: Lease, poll: float) -> LeaseOutcome:
    try:
        lines = _with_retries(lambda: runner.play(lease), poll)
        return _with_retries(lambda: client.upload(lease.id, lines), poll)
    except Forged as fault:
        reason = f"the run does not replay on its own validator: {fault}"
    except Refusal as refusal:
        if refusal.status != 413:
            raise
        reason = f"the run is too large to upload: {refusal}"
    return _with_retries(lambda: client.give_up(lease.id, reason), poll)


def _with_retries(call: Callable[[], T], pause: float) -> T:
    """Each call of a validator's is safe to repeat, so it is repeated for as long as the arena is away."""
    while True:
        try:
            return call()
        except (Unreachable, Refusal) as error:
            if isinstance(error, Refusal) and error.status != 429:
                raise
            log.warning(f"{error}. Trying again in {pause:g} s.")
        time.sleep(pause)
        pause = max(pause, min(2 * pause, _LONGEST_PAUSE))


@contextmanager
def heartbeats(client: Client, lease: Lease) -> Iterator[None]:
    """Once the lease has ended, its refusal is raised at the end of the next episode, so no more is spent on it."""
    stop, ended, shown = threading.Event(), list[Refusal](), display.get()
    progress = RunProgress()

    def beat() -> None:
        while not ended and not stop.wait(min(lease.seconds / _BEATS_A_LEASE, _LONGEST_BEAT)):
            try:
                client.heartbeat(lease.id, progress)
            except Unreachable:
                continue  # A server that comes back extends every lease.
            except Refusal as refusal:
                if refusal.status != 429:
                    ended.append(refusal)

    @contextmanager
    def watched(label: str, total: int | None) -> Iterator[Advance]:
        nonlocal progress
        progress = RunProgress(0, total or 0)
        with shown(label, total) if shown else nullcontext(lambda: None) as show_step:

            def advance() -> None:
                nonlocal progress
                if ended:
                    raise ended[0]
                progress = RunProgress(progress.done + 1, progress.total)
                show_step()

            yield advance

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    before = display.set(watched)
    try:
        yield
    finally:
        display.reset(before)
        stop.set()
