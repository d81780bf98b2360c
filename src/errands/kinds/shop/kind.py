"""The shop as a kind of errand."""

from typing import Annotated, Any

from errands.catalog.options import CatalogOptions
from errands.core.codec import JsonObject
from errands.core.kind import Kind, lazy, wording_beside
from errands.core.options import Option

_PUBLIC = ("task_id", "id", "family", "difficulty", "goal_text", "max_calls", "request")


class ShopOptions(CatalogOptions, frozen=True, kw_only=True):
    difficulty: Annotated[
        str | None, Option("easy, standard or hard. Default: standard, or easy if the catalog gives no other.", "LEVEL")
    ] = None


def _own(path: str) -> Any:
    return lazy(f"errands.kinds.shop.{path}")


class Shop(Kind):
    """One shopper, who has not said all that they need, and one item to order."""

    name = "shop"
    rules = _own("task.model:RULES")
    composer_version = _own("compose.composer:COMPOSER_VERSION")
    default_tasks = 90
    options = ShopOptions
    level_option = "difficulty"
    levels = ("easy", "standard", "hard")
    exports_dialogue = False  # Stored runs must give the chats that they gave.
    uses = frozenset({"shopper"})
    datasets = ("oro",)
    wording = wording_beside(__file__)

    task_type = _own("task.model:ShopTask")
    event_type = _own("events:Event")
    environment = _own("store.store:Store")
    suite_type = _own("suite:ShopSuite")
    compose = _own("composing:compose_shop")
    describe_catalog = _own("catalog_info:catalog_info")
    grade = _own("grader.grade:grade")
    regrader = _own("regrading:regrader")
    cause = _own("grader.grade:cause_of")
    unchecked = _own("grader.grade:unordered_checks")
    plain_reason = _own("pages.scenes:keyless")

    baseline = _own("baseline:run")
    harness = _own("harness.workflow:ShopWorkflow")
    audit = _own("audit.attack:ShopAudit")
    task_index = _own("pages.tasks:ShopTaskIndex")
    pages = _own("pages.view:ShopPages")
    display = _own("cli.display:ShopDisplay")

    def briefing(self, task: Any) -> str:
        turns = task.options.max_turns
        limit = f"\n\n(You have {turns} turns. Calls that are sent together are one turn.)" if turns else ""
        return f"{task.request}{limit}"

    def public_fields(self, document: JsonObject) -> JsonObject:
        return {name: value for name, value in document.items() if name in _PUBLIC}


SHOP = Shop()
