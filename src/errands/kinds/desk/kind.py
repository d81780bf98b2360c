"""The desk as a kind of errand."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec.structs import replace

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.kind import ComposeOptions, Kind, import_name, lazy, wording_beside
from errands.core.options import Option
from errands.core.verdict import Outcome, Verdict

_PACKAGE = "errands.kinds.desk"
_PUBLIC = ("id", "family", "title", "request", "attachments", "earlier", "drafts", "tags", "level")
_MAX_LEVEL = 64
_LEVEL = f"Compose hard tasks with this many decisions, from 1 to {_MAX_LEVEL}. The tasks take a list in turn."


class DeskOptions(ComposeOptions, frozen=True, kw_only=True):
    level: Annotated[tuple[int, ...] | None, Option(_LEVEL, "K,K", commas=True)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level is not None and not (self.level and all(1 <= each <= _MAX_LEVEL for each in self.level)):
            raise InputError(f"--level takes whole numbers from 1 to {_MAX_LEVEL} for desk tasks, such as 4,16,64")


def _own(path: str) -> Any:
    return lazy(f"{_PACKAGE}.{path}")


class Desk(Kind):
    """A long request and its attachments, to be turned into files that are scored by a rubric."""

    name = "desk"
    rules = _own("task:RULES")
    timeout = 6 * 3600.0
    uses = frozenset({"web", "searxng", "image_model", "judge", "votes"})
    delivers_files = True
    default_agent = "harness"
    options = DeskOptions
    levels = (1, 2, 4, 8, 16, 32, _MAX_LEVEL)
    wording = wording_beside(__file__)

    task_type = _own("task:DeskTask")
    environment = _own("environment:DeskEnvironment")
    suite_type = _own("suite:DeskSuite")
    compose = _own("samples.compose:compose_samples")
    task_from_record = _own("suite:recorded_task")
    grade = _own("grading:grade")
    delivery = _own("grading:delivery_of")

    harness = _own("harness.workflow:DeskWorkflow")
    run_hooks = _own("hooks:DeskHooks")
    scoring = _own("scoring:RubricScoring")
    privacy = _own("privacy:DeskPrivacy")
    pages = _own("pages.desk_pages:DeskPages")
    display = _own("cli.display:DeskDisplay")

    commands: ClassVar = {name: f"{_PACKAGE}.cli.commands:{name}" for name in ("do", "read", "judge")}
    export_formats: ClassVar = {"oneday": f"{_PACKAGE}.oneday.writing"}
    import_formats: ClassVar = {"oneday": f"{_PACKAGE}.oneday.reading"}

    def briefing(self, task: Any) -> str:
        return str(task.briefing)

    def verdict_of_error(self, task: Any, outcome: Outcome) -> Verdict:
        """A task with no rubric has no score, not even 0."""
        verdict = Verdict.of_error(outcome)
        if task.level and verdict.reward is not None:
            return replace(verdict, metrics={"level": float(task.level), "progress": 0.0})
        return verdict if task.criteria else replace(verdict, correct=None, reward=None)

    def foreign_suite(self, path: Path) -> Callable[[], Any] | None:
        oneday = import_name(f"{_PACKAGE}.oneday.tasks")
        data = oneday.oneday_data(path)
        return (lambda: oneday.load_oneday(data)) if data else None

    def public_fields(self, document: JsonObject) -> JsonObject:
        """The weights stay, since the score is made of them."""
        criteria = [
            {"content": "(withheld)", "weight": each["weight"], **({"check": {}} if "check" in each else {})}
            for each in document.get("criteria", ())
        ]
        return {name: value for name, value in document.items() if name in _PUBLIC} | {"criteria": criteria}


DESK = Desk()
