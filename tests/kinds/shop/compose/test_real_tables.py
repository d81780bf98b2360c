"""From a file as a store or a scraper left it, to tasks that make sense."""

import csv
import json

import pytest

from errands.catalog.sources import open_catalog
from errands.kinds.shop.audit.attack import STRATEGIES, ShopAudit
from errands.kinds.shop.audit.trial import KnownAnswers
from errands.kinds.shop.compose.composer import compose
from errands.kinds.shop.task.situation import Attribute
from tests.support.shelves import COLORS, LIDS, composed

FILES = {
    "magento/luma_products.csv": {"size", "gender", "performance fabric"},
    "tables/monitor.csv": {"refresh rate", "response time", "screen size"},
    "tables/headphones.jsonl": {"wireless", "microphone", "type"},
}
DIRECTIONS = dict.fromkeys(("refresh rate", "screen size", "resolution"), "at_least") | {"response time": "at_most"}


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_sixty_sensible_tasks_that_pass_the_audit(shared, name):
    suite = composed(shared / "data/catalogs" / name, 60, 0, "standard")
    rows = ShopAudit(
        suite, STRATEGIES, KnownAnswers()
    ).rows()  # Learning another seed would take several times as long.
    assert rows["oracle"]["passed"] == 60
    assert [strategy for strategy, row in rows.items() if not row["ok"]] == []
    needs = [
        (task, each)
        for task in suite.tasks
        for each in task.situation.requirements
        if type(each.predicate) is Attribute
    ]
    assert FILES[name] <= {need.predicate.key for _, need in needs}
    for task, need in needs:
        key = need.predicate.key
        assert key != "frequency response"
        assert need.predicate.comparison == DIRECTIONS.get(key, "equals")
        assert not (need.hidden and need.predicate.value in ("Yes", "No"))
        if key == "gender":
            said = json.dumps(task.to_dict()["situation"] | {"requirements": None})
            assert need.visibility == "stated"
            assert "gender" not in said
            assert "revision" not in said


def test_the_stores_own_books_reach_neither_a_page_nor_a_task(tmp_path):
    private = ["Supplier ID", "GTIN", "Image URL", "Warehouse address", "Unit cost", "SEO title", "meta_keywords"]
    with (tmp_path / "kettles.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["title", "price", "Color", "Lid", *private])
        rows.writerows(
            [f"Kettle {n}", 20 + n, COLORS[n % 5], LIDS[n % 7], *[f"secret {LIDS[n % 6]}"] * 7] for n in range(35)
        )
    suite = compose(open_catalog(tmp_path / "kettles.csv"), 4, 0, "easy", ["clarify", "justify"])
    for task in suite.tasks:
        episode = suite.start(task.id)
        assert episode.call("search", query="secret")["results"] == []
        seen = [episode.call(call["name"], **call["args"]) for call in task.solution]
        assert "Lid" in str(seen)
        assert "secret" not in str([seen, task.to_dict()]).lower()
