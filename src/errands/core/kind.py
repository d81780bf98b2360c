"""A kind of errand: the one plug-in that says how its tasks are made, played and graded."""

import random
from collections.abc import Callable, Mapping, Set
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec

from errands.core.checks import Check, with_checks
from errands.core.codec import JsonObject
from errands.core.environment import Environment
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.limits import require_counts
from errands.core.options import Option
from errands.core.task import BaseTask
from errands.core.user_code import UserFile, user_errors
from errands.core.verdict import Outcome, Verdict
from errands.core.wording import Wording


class ComposeOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How a suite is composed. A kind adds its own options in a subclass."""

    n: Annotated[int | None, Option("How many tasks to compose. The default depends on the kind.", "N", "-n")] = None
    seed: Annotated[int, Option("The same seed gives the same tasks.", "SEED")] = 0
    families: Annotated[tuple[str, ...] | None, Option("Compose only these families.", "A,B", commas=True)] = None

    def __post_init__(self) -> None:
        require_counts(n=self.n)
        if self.families == ():
            raise InputError("--families names no family; name one, or leave it out")


def lazy(path: str) -> Any:
    """A class attribute that is imported from "module:name" when it is first used, so that commands start quickly."""
    return _Lazy(lambda: import_name(path))


def import_name(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(module), name) if name else import_module(module)


def wording_beside(file: str) -> Any:
    """A class attribute that is read from `wording.toml` when it is first used. `file` is the module's `__file__`."""
    return _Lazy(lambda: import_name("errands.core.data:load_data")(file, "wording.toml", Wording))


class _Lazy:
    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = load

    def __get__(self, instance: object, owner: object) -> Any:
        return self._value

    @cached_property
    def _value(self) -> Any:
        return self._load()


class Kind:
    """Subclass it, set `name`, `task_type` and `environment`, and write `make_task` and `checks`.

    Everything else has a default.
    """

    name: str
    rules = 1  # Raise it when grading changes. Stored suites name theirs, and must be graded as they were.
    composer_version = 1  # Raise it when a seed gives other tasks.
    default_tasks = 20
    options: type[ComposeOptions] = ComposeOptions
    task_type: Any = BaseTask
    event_type: Any = Any  # Of the events in its ledgers.
    environment: type[Environment] = Environment
    wording = Wording()  # What its families, failures and checks mean, for reports.
    delivers_files = False  # Its episodes have a workspace, and are scored on what they leave there.

    timeout = 600.0  # The agent's seconds for an episode, by default.
    uses: ClassVar[Set[str]] = frozenset()  # The run options that only some kinds take, such as "shopper" or "web".
    # One that uses "chat" has an option `chat_only`, to compose what an assistant that only chats can do.
    compose: Any = None  # A function from options to a suite, in place of drawing each task with `make_task`.
    baseline: Any = None  # An agent that needs no model: a function of an episode.
    regrader: Any = None  # From an imported task's id and document, a function from a ledger to its possible verdicts.
    default_agent: str | None = None  # If not `react` with a model, and `baseline` without.

    # For training
    level_option = "level"  # The option that says how hard a task is.
    levels: ClassVar[tuple[int | str, ...]] = ()  # The values of it that `level="auto"` chooses among, easiest first.
    stream_batch: int | None = None  # How many tasks a stream composes at a time, if not a suite of the default size.
    exports_dialogue = True  # A chat export has what is said to the person as plain replies, and not as tool calls.

    # What it changes in the layers above. Each is a subclass of the class named, or None for that class itself.
    suite_type: Any = None  # core.suite.Suite
    harness: Any = None  # agents.harness.conversation.ConversationWorkflow
    run_hooks: Any = None  # runs.hooks.RunHooks
    scoring: Any = None  # runs.scoring.Scoring
    privacy: Any = None  # formats.attachments.Privacy
    audit: Any = None  # audit.attack.Audit
    task_index: Any = None  # viewer.tasks.TaskIndex
    pages: Any = None  # viewer.kind_pages.KindPages
    display: Any = None  # cli.display.Display

    # What it adds to them, each by name and as "module:name".
    commands: ClassVar[Mapping[str, str]] = {}
    export_formats: ClassVar[Mapping[str, str]] = {}
    import_formats: ClassVar[Mapping[str, str]] = {}
    # Other protocols that `errands serve` speaks for an episode, each at its `NAME_url`. Each is a function from a
    # `SharedEpisode`, its suite, its task's id and that URL to an ASGI application.
    protocols: ClassVar[Mapping[str, str]] = {}
    datasets: ClassVar[tuple[str, ...]] = ()  # The publishers whose archives hold errands of this kind.

    file: UserFile | None = None  # The file that it was loaded from, if it is not installed.

    def __repr__(self) -> str:
        return f"<kind {self.name}>"

    def own_code(self, part: str) -> AbstractContextManager[None]:
        """A block that calls the kind's code. If that is a user's file, an exception in it is bad input."""
        return user_errors(f"{part} of the kind {self.name}") if self.file else nullcontext()

    # Composing

    def make_task(self, rng: random.Random, options: Any) -> Any:
        """Draw one task, using no randomness but `rng`. Return None to draw again."""
        raise InputError(f"the kind {self.name} cannot make tasks; give it a method make_task(rng, options)")

    # Playing

    def briefing(self, task: Any) -> str:
        """All that the agent is told at the start."""
        return str(task.request)

    # Grading

    def checks(self, task: Any, ledger: Ledger) -> Mapping[str, Check | bool]:
        """What must hold, by name. It may read nothing but the task and the ledger."""
        raise InputError(f"the kind {self.name} cannot grade; give it a method checks(task, ledger)")

    def grade(self, task: Any, ledger: Ledger) -> Verdict:
        """By default the reward is 1 if every check passes, and 0 if not."""
        if (checks := self.checks(task, ledger)) in (None, {}):
            raise InputError(f"the kind {self.name} gave no check, so every episode would pass; return at least one")
        if not isinstance(checks, Mapping):
            raise InputError(f"checks of the kind {self.name} gave {checks!r:.80}; return a dict of checks by name")
        return with_checks(Verdict(correct=True, reward=1.0), checks)

    def verdict_of_error(self, task: Any, outcome: Outcome) -> Verdict:
        """The verdict on an episode that the agent, or a fault outside it, broke off."""
        return Verdict.of_error(outcome)

    def delivery(self, ledger: Ledger) -> Any:
        """The files and the answer that an episode left behind, if it is of a kind that delivers files."""
        return None

    # Summing up

    def cause(self, verdict: Verdict) -> str | None:
        """What a report says went wrong. It may tell apart mistakes that are one `failure` in the verdict."""
        return verdict.failure

    def unchecked(self, verdict: Verdict) -> Set[str]:
        """The checks that are false only because there was nothing to check."""
        return frozenset()

    def plain_reason(self, reason: str) -> str:
        """A check's reason, as a page shows it."""
        return reason

    # Other people's files, and ours for other people

    def foreign_suite(self, path: Path) -> Callable[[], Any] | None:
        """A function that reads the suite at `path`, if that is in another layout which this kind knows."""
        return None

    def public_fields(self, document: JsonObject) -> JsonObject:
        """What an export with no answers keeps of `task.to_dict()`."""
        return {name: value for name, value in document.items() if name in ("id", "family", "request")}

    def task_from_record(self, record: Any) -> Any:
        """An imported task, as reports and pages get it."""
        return record

    def describe_catalog(self, catalog: Any) -> JsonObject:
        """What `errands catalog info` adds for this kind."""
        return {}
