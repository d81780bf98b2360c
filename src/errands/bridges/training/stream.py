"""A stream: certified tasks of one kind, without end.

It composes a small suite, a batch, whenever it needs more. A task's id names its batch, and a batch depends only on the
stream's arguments. So any task can be started later, or in another process, while only a few batches are kept.
"""

import hashlib
import logging
import re
import threading
from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, Self

from msgspec.structs import replace

from errands.bridges.training.levels import AutoLevel
from errands.catalog.options import READING
from errands.catalog.suite import CatalogSuite
from errands.core.codec import digest
from errands.core.composing import compose_suite
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.options import option_fields, parse_options
from errands.core.pickling import pack_kind, unpack_kind
from errands.core.suite import Suite
from errands.core.task import Task

AUTO = "auto"
_BATCHES_KEPT = 12
_TASKS_REMEMBERED = 20_000  # No task repeats one of this many before it.
_BARREN_BATCHES = 8  # After this many in a row with nothing new, the kind is taken to have no more.
_ID = re.compile(r"(?P<own>.+)\.(?P<level>\d{1,4})\.(?P<batch>\d{1,12})", re.DOTALL)

log = logging.getLogger(__name__)


class Stream:
    """An iterator of fresh tasks. Threads may share it, and a pickled copy goes on from the same place."""

    def __init__(
        self, kind: Kind, seed: int, level: object, avoided: Sequence[Suite], keywords: Mapping[str, Any]
    ) -> None:
        """`keywords` are the kind's other options. No task is the same as one in `avoided`."""
        self.definition, self.kind, self.seed = kind, kind.name, seed
        self._levels = _levels(kind, level)
        self._auto = AutoLevel(len(self._levels), seed) if level == AUTO else None
        self._keywords = dict(keywords)
        if avoided and "disjoint_from" in option_fields(kind.options):  # The kind knows more ways to be alike.
            self._keywords["disjoint_from"] = list(avoided)
        self._avoided = {_fingerprint(suite, task) for suite in avoided for task in suite.tasks}
        self._recent: OrderedDict[bytes, None] = OrderedDict()
        self._waiting: dict[int, deque[str]] = defaultdict(deque)  # For each level's place, the ids not yet drawn.
        self._batches_begun: dict[int, int] = defaultdict(int)
        self._drawn, self._is_repeating = 0, False
        self._open()
        for at in range(len(self._levels)):
            self._options(at, 0, None)  # A wrong option is refused now, and not in the middle of training.

    def __repr__(self) -> str:
        return f"<{self.kind} stream, seed {self.seed}>"

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        with self._drawing:
            at = self._next_level()
            self._drawn += 1
            return self.task(self._waiting[at].popleft())

    def task(self, task_id: str) -> Any:
        """The task that was, or would be, drawn with this id."""
        suite, own_id = self.locate(task_id)
        return replace(suite.task(own_id), id=task_id)

    def start(self, task: Task | str) -> Episode:
        """Begin an episode of a task, given as itself or by its id. It may be started any number of times."""
        suite, own_id = self.locate(task)
        return suite.start(own_id)

    def report(self, task: Task | str, reward: float | None) -> None:
        """Say how an episode went, for `level="auto"`. A reward of 1 is a pass, and None is passed over."""
        at = self._address(task)[0]
        if reward is not None and not (isinstance(reward, Real) and 0 <= float(reward) <= 1):
            raise InputError(f"a reward is a number from 0 to 1, not {reward!r:.80}; pass verdict.reward")
        if self._auto and reward is not None:
            with self._adapting:
                self._auto.report(at, passed=reward >= 1)

    def locate(self, task: Task | str) -> tuple[Suite, str]:
        """The batch that holds a task, and the task's id there."""
        at, number, own_id = self._address(task)
        suite = self._batch(at, number)
        if not any(each.id == own_id for each in suite.tasks):
            raise _strange(task)
        return suite, own_id

    def first_batch(self) -> Suite:
        """For what all the tasks share, such as their tools. Nothing is drawn."""
        return self._batch(0, 0)

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_batch", "_drawing", "_adapting", "_composing", "_shared")
        state = {name: value for name, value in vars(self).items() if name not in rebuilt}
        return state | {"definition": pack_kind(self.definition)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, definition=unpack_kind(state["definition"]))
        self._open()

    def _open(self) -> None:
        self._drawing, self._adapting, self._composing = threading.Lock(), threading.Lock(), threading.Lock()
        self._batch = lru_cache(_BATCHES_KEPT + len(self._levels))(self._compose)
        self._shared: dict[str, Any] = {}  # The options with which later batches use the first one's open catalog.

    def _address(self, task: Task | str) -> tuple[int, int, str]:
        found = _ID.fullmatch(str(getattr(task, "id", task)))
        if not found or int(found["level"]) >= len(self._levels):
            raise _strange(task)
        return int(found["level"]), int(found["batch"]), found["own"]

    def _next_level(self) -> int:
        """The place of a level that has a task waiting."""
        while True:
            with self._adapting:
                at = self._auto.choose() if self._auto else self._drawn % len(self._levels)
            try:
                if not self._waiting[at]:
                    self._refill(at)
            except InputError as error:
                if not (self._auto and at):
                    raise
                log.warning(f"The stream stays below level {self._levels[at]}: {error}")
                with self._adapting:
                    self._auto.stop_below(at)
            else:
                return at

    def _refill(self, at: int) -> None:
        repeats: list[str] = []
        for _ in range(_BARREN_BATCHES):
            suite = self._batch(at, number := self._batches_begun[at])
            self._batches_begun[at] += 1
            for task in suite.tasks:
                if (mark := _fingerprint(suite, task)) not in self._avoided:
                    (repeats if mark in self._recent else self._waiting[at]).append(f"{task.id}.{at}.{number}")
                    self._recent[mark] = None
            while len(self._recent) > _TASKS_REMEMBERED:
                self._recent.popitem(last=False)
            if self._waiting[at]:
                return
        if not repeats:
            raise InputError(f"every {self.kind} task that was drawn is in `disjoint_from`; give a smaller suite")
        if not self._is_repeating:
            log.warning(f"No more new {self.kind} tasks were found, so the stream repeats earlier ones.")
        self._is_repeating = True
        self._waiting[at] += repeats

    def _compose(self, at: int, number: int) -> Suite:
        """A kind or a catalog that cannot give a whole batch gives a smaller one."""
        size = self.definition.stream_batch
        with self._composing:
            while True:
                try:
                    suite = compose_suite(self.definition, self._options(at, number, size))
                    break
                except InputError:
                    if not (size := (size or self.definition.default_tasks) // 4):
                        raise
            if isinstance(suite, CatalogSuite) and not self._shared:
                self._shared = {"catalog": suite.catalog.for_reuse(), **dict.fromkeys(READING)}
        return suite

    def _options(self, at: int, number: int, size: int | None) -> Any:
        seed = int(digest(["stream", self.seed, self._levels[at], number])[:12], 16)  # Nobody's test suite has it.
        own = {"n": size, "seed": seed, self.definition.level_option: self._levels[at]}
        with self.definition.own_code("checking the options"):
            return parse_options(self.definition.options, self._keywords | self._shared | own)


def _levels(kind: Kind, level: object) -> list[Any]:
    """The values of the kind's level option that the stream composes with. None is the kind's default."""
    field = option_fields(kind.options).get(kind.level_option)
    if field is None:
        if level is not None:
            raise InputError(f"{kind.name} tasks have no levels; leave out `level`")
        return [None]
    if level == AUTO:
        if not kind.levels:
            raise InputError(f"the kind {kind.name} lists no `levels` to choose among; list them, or give a level")
        return [*kind.levels]
    if level is None:
        return [*field.default] if isinstance(field.default, tuple) and field.default else [None]
    if isinstance(level, str):
        return [int(each) if each.strip().isdecimal() else each.strip() for each in level.split(",")]
    if not (levels := [*level] if isinstance(level, list | tuple | range) else [level]):
        raise InputError("`level` names no level; name one, or leave it out")
    return levels


def _fingerprint(suite: Suite, task: Any) -> bytes:
    """Of all but the id, which may name the seed."""
    return hashlib.sha256(suite.encode_task(replace(task, id=""))).digest()[:12]


def _strange(task: object) -> InputError:
    name = getattr(task, "id", task)
    return InputError(f"the stream has no task {name!r:.80}; give one from a stream with the same arguments")
