"""Checks: the yes-or-no findings that a verdict is made of, a kind's own or a user's."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import msgspec
from msgspec.structs import replace

from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.user_code import UserFile, user_errors
from errands.core.verdict import Verdict

FAILED_CHECK = "failed_check"  # The failure of a check that names none.
USER_PREFIX = "check:"
DECISION = "decision:"  # Such checks are a task's own, and a report counts them as one.


class Check(msgspec.Struct, frozen=True):
    """Whether one thing went right. If it did not: why, at which step, and what sort of failure that is."""

    ok: bool
    reason: str = ""
    step: int = 0  # 0 if no one step is to blame.
    failure: str = FAILED_CHECK
    triggered: bool = True  # False if it passed only because its event never happened.

    @classmethod
    def passed(cls) -> "Check":
        return cls(True)

    @classmethod
    def failed(cls, reason: str, step: int = 0, failure: str = FAILED_CHECK) -> "Check":
        return cls(False, reason, step, failure)


def check_group(name: str) -> str:
    return "decision" if name.startswith(DECISION) else name


CheckFunction: TypeAlias = Callable[[Any, Ledger], Check | bool]


def with_checks(verdict: Verdict, checks: Mapping[str, Check | bool]) -> Verdict:
    """The verdict with more checks, each of which must pass. One that awaits a judge still has no score."""
    found = {name: _as_check(name, check) for name, check in checks.items()}
    missed = {name: check for name, check in found.items() if not check.ok}
    verdict = replace(
        verdict,
        checks=verdict.checks | {name: check.ok for name, check in found.items()},
        reasons=verdict.reasons | {name: check.reason or f"It failed {name}." for name, check in missed.items()},
        steps=verdict.steps | {name: check.step for name, check in missed.items() if check.step},
        untriggered=(*verdict.untriggered, *(name for name, check in found.items() if not check.triggered)),
    )
    if not missed or verdict.correct is None:
        return verdict
    failure = next(iter(missed.values())).failure if verdict.correct else verdict.failure
    return replace(verdict, correct=False, reward=0.0, failure=failure)


def run_checks(checks: Mapping[str, CheckFunction], task: Any, ledger: Ledger) -> dict[str, Check]:
    """What a user's own checks find in one episode."""
    found = {}
    for name, check in checks.items():
        with user_errors(name):
            found[name] = _as_check(name, check(task, ledger))
    return found


def user_checks_of(verdict: Verdict) -> dict[str, Check]:
    """What a user's own checks found."""
    return {
        name: Check(ok, verdict.reasons.get(name, ""), verdict.steps.get(name, 0))
        for name, ok in verdict.checks.items()
        if name.startswith(USER_PREFIX)
    }


def load_checks(files: Iterable[UserFile]) -> dict[str, CheckFunction]:
    """Each function `check_NAME(task, ledger)` of the files, as `check:NAME`. A plain `check` takes its file's name."""
    checks: dict[str, CheckFunction] = {}
    for file in files:
        module = file.module()
        found = {
            USER_PREFIX + (file.name.removesuffix(".py") if name == "check" else name.removeprefix("check_")): function
            for name, function in vars(module).items()
            if name.partition("_")[0] == "check" and inspect.isfunction(function)
            if function.__module__ == module.__name__
        }
        if not found:
            raise InputError(f"{file.name} has no check; define check_NAME(task, ledger), which returns True or False")
        for name, function in found.items():
            if name in checks:
                raise InputError(f"{file.name}: another file has a check named {name} too; rename one")
            if len(inspect.signature(function).parameters) != 2:
                raise InputError(f"{file.name}: {function.__name__} must take two arguments, task and ledger")
        checks |= found
    return checks


def _as_check(name: str, found: object) -> Check:
    if isinstance(found, bool):
        return Check(found)
    if not isinstance(found, Check):
        raise InputError(f"{name} gave {found!r:.80}; a check must return True, False or a Check")
    if not (isinstance(found.reason, str) and isinstance(found.step, int) and isinstance(found.failure, str)):
        raise InputError(f"{name} gave {found!r:.80}; give a Check text as its reason and a whole number as its step")
    return found if isinstance(found.ok, bool) else replace(found, ok=bool(found.ok))
