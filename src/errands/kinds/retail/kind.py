"""Retail as a kind of errand."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec.structs import replace

from errands.catalog.options import CatalogOptions
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.kind import Kind, lazy, wording_beside
from errands.core.options import Option
from errands.core.verdict import Outcome, Verdict

MAX_LEVEL = 256
LEVELS, CHAT_LEVELS = (1, 2, 4, 8, 16), (1, 2, 4)
_CHAT_ONLY = "Compose only what an assistant with no tools can do, by default at levels 1,2,4."
_LEVEL = "How many decisions a task has, from 1 to 256. The tasks take a list in turn. Default: 1,2,4,8,16."


class RetailOptions(CatalogOptions, frozen=True, kw_only=True):
    level: Annotated[tuple[int, ...], Option(_LEVEL, "K,K", commas=True)] = LEVELS
    chat_only: Annotated[bool, Option(_CHAT_ONLY)] = False
    store: Annotated[Path | None, Option("Your store's return rules, shipping rates and offers.", "FILE.toml")] = None
    reviews: Annotated[Path | None, Option("An export of reviews, to show on product pages.", "FILE")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.level or not all(1 <= each <= MAX_LEVEL for each in self.level):
            raise InputError(f"--level takes whole numbers from 1 to {MAX_LEVEL}, such as 1,4,16")


def _own(path: str) -> Any:
    return lazy(f"errands.kinds.retail.{path}")


class Retail(Kind):
    """A customer's whole visit: advice, baskets, reorders and returns, with consent and truth."""

    name = "retail"
    rules = _own("model.task:RULES")
    composer_version = _own("compose.composer:COMPOSER_VERSION")
    default_tasks = 70
    timeout = 3600.0
    options = RetailOptions
    levels = (1, 2, 4, 8, 16, 32, 64, 128, MAX_LEVEL)
    stream_batch = 21  # Three of each family.
    uses = frozenset({"shopper", "judge", "chat"})
    wording = wording_beside(__file__)

    task_type = _own("model.task:RetailTask")
    event_type = _own("model.events:AnyEvent")
    environment = _own("store.environment:RetailStore")
    suite_type = _own("suite:RetailSuite")
    compose = _own("composing:compose_retail")
    describe_catalog = _own("catalog_info:catalog_info")
    run_hooks = _own("hooks:RetailHooks")
    grade = _own("grader.grade:grade")
    baseline = _own("baseline:run")
    audit = _own("audit.attack:RetailAudit")
    display = _own("display:RetailDisplay")
    pages = _own("pages.view:RetailPages")
    protocols: ClassVar = {"ucp": "errands.kinds.retail.ucp.bindings:ucp_app"}

    def verdict_of_error(self, task: Any, outcome: Outcome) -> Verdict:
        return replace(Verdict.of_error(outcome), metrics={"level": task.level, "progress": 0.0})

    def public_fields(self, document: JsonObject) -> JsonObject:
        return {name: document[name] for name in ("id", "family", "level", "request", "max_calls") if name in document}


RETAIL = Retail()
