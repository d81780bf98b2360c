"""Playing one lease, with the runner that `errands run` uses."""

import hashlib
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from errands.arena.client import Client
from errands.arena.regrading import UploadLine, Void, lost_attempt, regrade, upload_lines
from errands.arena.rules import Conditions
from errands.arena.shapes import Lease
from errands.core.codec import JsonObject, digest, encode
from errands.core.errors import InputError
from errands.core.limits import require_counts
from errands.core.suite import Suite, read_suite_manifest
from errands.core.verdict import Verdict
from errands.models.endpoints import Endpoint
from errands.models.meter import Meter
from errands.runs.options import JOBS_WITH_A_MODEL, RunOptions
from errands.runs.players.python import UnloadableAgent
from errands.runs.run import Run
from errands.runs.runner import resume_run, start_run
from errands.runs.suites import load_suite

_KEPT_SECONDS = 7 * 86_400
_TO_FINISH = "start the validator again"


class ValidatorOptions(NamedTuple):
    """A validator's models and limits. The arena only names a model: its address and key are the validator's."""

    models: Sequence[Endpoint] = ()
    jobs: int | None = None
    rpm: float | None = None

    def settings(self, conditions: Conditions, tasks: int) -> RunOptions:
        require_counts(jobs=self.jobs)
        offered = {endpoint.model: endpoint for endpoint in self.models}
        if missing := [name for name in conditions.models if name not in offered]:
            flags = " ".join(f"--model {name}" for name in missing)
            raise InputError(f"the arena lets agents call models, at your cost; say where each is served with {flags}")
        models = [_with_options(offered[name], conditions.model_options) for name in conditions.models]
        caps = replace(conditions.caps(tasks), rpm=self.rpm)
        for endpoint in models:
            try:
                Meter(caps).require_price(endpoint)
            except InputError as error:  # Its advice is to change flags that only the operator has.
                raise InputError(
                    f"the arena limits what a run may cost, and {endpoint.model} has no known price here; "
                    "give a --model whose provider states prices, or ask the operator to limit tokens instead"
                ) from error
        return RunOptions(
            model=models[0] if models else None,
            allowed_models=tuple(models[1:]),
            jobs=self.jobs if self.jobs is not None else JOBS_WITH_A_MODEL if models else 1,
            timeout=conditions.timeout,
            sandbox=True,
            caps=caps,
        )


def _with_options(endpoint: Endpoint, fixed: JsonObject) -> Endpoint:
    """A validator may add to the arena's parameters, as its provider needs, but change none."""
    own = endpoint.options or {}
    if clash := next((name for name in fixed if own.get(name, fixed[name]) != fixed[name]), None):
        raise InputError(f"the arena sets {clash} to {encode(fixed[clash]).decode()} for all; leave yours out")
    return replace(endpoint, options=own | fixed) if fixed else endpoint


class LeaseRunner:
    """Fetches and plays leases in a folder of the cache, all of which is hidden from the sandbox."""

    def __init__(self, folder: Path, client: Client, options: ValidatorOptions) -> None:
        self._folder, self._client, self._options = folder, client, options
        self._suite: Suite | None = None

    def play(self, lease: Lease) -> Callable[[], Iterator[bytes]]:
        """Play the run, or what is left of it after a kill or a lapsed lease. Returns what gives its upload.

        Raises Forged if the server would: a damaged disk, or a key taken out of a ledger, must not look like fraud.
        """
        self._forget_the_old()
        suite, work = self._fetch_suite(lease), self._work_folder(lease)
        settings = self._options.settings(lease.conditions, len(suite.tasks))
        agent, out = self._fetch_agent(lease, work / "agent"), work / "run"
        try:
            if out.exists():
                run = resume_run(Run(out), settings, str(agent), isolate=True, to_finish=_TO_FINISH)
            else:
                run = start_run(
                    suite.definition, lambda: suite, agent, settings, out, isolate=True, to_finish=_TO_FINISH
                )
        except UnloadableAgent as error:
            return partial(_all_lost, suite, str(error))
        with suppress(Void):  # That is for the server to say.
            deque(regrade(suite, lease.conditions, upload_lines(run)), maxlen=0)
        return partial(upload_lines, run)

    def discard(self, lease: Lease) -> None:
        shutil.rmtree(self._work_folder(lease), ignore_errors=True)

    def _work_folder(self, lease: Lease) -> Path:
        """An agent can see its own path, so that must not tell a race from qualifying."""
        return self._folder / f"run-{digest([lease.version, lease.agent, lease.suite, lease.conditions])[:32]}"

    def _fetch_agent(self, lease: Lease, folder: Path) -> Path:
        """In a folder of its own, since the sandbox shows an agent the code beside it."""
        source = self._client.leased_source(lease.id)
        if hashlib.sha256(source).hexdigest() != lease.agent:
            raise InputError(f"the file of version {lease.version} does not match its digest; tell the operator")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "agent.py").write_bytes(source)
        return folder / "agent.py"

    def _fetch_suite(self, lease: Lease) -> Suite:
        folder = self._folder / f"suite-{digest(lease.suite)[:32]}"
        if not folder.exists():
            self._client.leased_suite(lease.id, folder)
        folder.touch()
        if not (self._suite and self._suite.digest == lease.suite):
            try:
                self._suite = load_suite(folder)
                if self._suite.digest != lease.suite:
                    raise InputError("the suite that the arena sent does not match its digest; tell the operator")
            except InputError:
                if not _awaits_trust(folder):
                    shutil.rmtree(folder, ignore_errors=True)
                raise
        return self._suite

    def _forget_the_old(self) -> None:
        for path in self._folder.iterdir():
            if path.is_dir() and path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(path, ignore_errors=True)


def _awaits_trust(suite: Path) -> bool:
    """The error then tells the validator to read the kind's file in this folder."""
    with suppress(InputError):
        return bool((file := read_suite_manifest(suite).kind_file) and not file.is_approved)
    return False


def _all_lost(suite: Suite, error: str) -> Iterator[bytes]:
    for task in suite.tasks:
        yield encode(UploadLine(lost_attempt(task.id, error, time.time()), Verdict.of_error("agent_error"))) + b"\n"
