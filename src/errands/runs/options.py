"""From the options that a user gave to the settings of a run."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import msgspec

from errands.core.errors import InputError
from errands.core.limits import require_counts
from errands.core.protocols import Agent
from errands.core.storage import PathLike
from errands.models.endpoints import resolve_endpoint
from errands.models.meter import Caps
from errands.runs.records import DEFAULT_TIMEOUT, DESK_TIMEOUT, HarnessSettings, Settings

JOBS_WITH_A_MODEL = 4
_HARNESS_OPTIONS = HarnessSettings.__struct_fields__


class Choices(msgspec.Struct, frozen=True, kw_only=True):
    """None means that the option was left out."""

    kind: str
    agent: Agent | PathLike | None = None
    model: str | None = None
    base_url: str | None = None
    allow_models: Sequence[str] = ()
    shopper: str | None = None
    repeats: int = 1
    jobs: int | None = None
    executor: str = "local"
    address: str | None = None
    timeout: float | None = None
    sandbox: bool | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    rpm: float | None = None
    mode: str | None = None
    context_window: int | None = None
    repair_rounds: int | None = None
    max_steps: int | None = None
    web: bool = False
    searxng: str | None = None
    image_model: str | None = None
    judge: str | None = None
    votes: int | None = None

    def __post_init__(self) -> None:
        require_counts(repeats=self.repeats, jobs=self.jobs, votes=self.votes, max_tokens=self.max_tokens)
        require_counts(context_window=self.context_window, repair_rounds=self.repair_rounds, max_steps=self.max_steps)

    @property
    def isolates(self) -> bool:
        """Whether the agent gets a process of its own. A function needs none, unless it is limited or sent away."""
        is_limited = self.jobs is not None or self.timeout is not None or bool(self.sandbox)
        return not callable(self.agent) or is_limited or self.executor != "local"

    def chosen_agent(self) -> Agent | str:
        if self.agent is not None:
            return self.agent if callable(self.agent) else os.fspath(self.agent)
        if self.kind == "desk" or self._harness_options():
            return "harness"
        return "react" if self.model else "baseline"

    def settings(self) -> Settings:
        if self.votes is not None and not self.judge:
            raise InputError("--votes is given, but no judge; name one with --judge")
        waits_on_models = self.isolates and (self.model or self.shopper)
        return Settings(
            model=resolve_endpoint(self.model, self.base_url) if self.model else None,
            allowed_models=tuple(resolve_endpoint(name, self.base_url) for name in self.allow_models),
            shopper=resolve_endpoint(self.shopper, self.base_url) if self.shopper else None,
            repeats=self.repeats,
            jobs=self.jobs if self.jobs is not None else JOBS_WITH_A_MODEL if waits_on_models else 1,
            executor=self.executor,
            address=self.address,
            timeout=default_timeout(self.kind) if self.timeout is None else self.timeout,
            sandbox=self.sandbox,
            caps=Caps(max_cost=self.max_cost, max_tokens=self.max_tokens, rpm=self.rpm),
            harness=self._harness(),
            web=self.web or self.searxng is not None,
            searxng=None if self.searxng is None else _searxng(self.searxng),
            image_model=resolve_endpoint(self.image_model, self.base_url) if self.image_model else None,
            judge=resolve_endpoint(self.judge, self.base_url) if self.judge else None,
            votes=1 if self.votes is None else self.votes,
        )

    def _harness_options(self) -> dict[str, Any]:
        return {name: value for name in _HARNESS_OPTIONS if (value := getattr(self, name)) is not None}

    def _harness(self) -> HarnessSettings | None:
        given = self._harness_options()
        if self.chosen_agent() == "harness":
            from errands.agents.harness import Harness

            return msgspec.convert(Harness(**given), HarnessSettings, from_attributes=True)
        if given:
            flags = ", ".join(f"--{name.replace('_', '-')}" for name in given)
            raise InputError(f"only the harness takes {flags}; leave that out, or use --agent harness")
        return None


def default_timeout(kind: str) -> float:
    return DESK_TIMEOUT if kind == "desk" else DEFAULT_TIMEOUT


def _searxng(url: str) -> str:
    """No message repeats the address, which may hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("--searxng is not an http or https address; write it like http://127.0.0.1:8888")
    if "@" in parts.netloc or parts.query:
        raise InputError("--searxng holds a password or a query, which a run would store; give the address alone")
    return url
