"""`compose --like`, for shop and retail."""

import json
import random
import shlex
from collections import Counter
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

import errands
from errands.core.errors import InputError
from errands.kinds.retail.model.goals import Answer, Choose
from errands.runs.compare import gate_failures
from tests.support import command
from tests.support.shelves import catalog_of, kettles, listing, opened

EXAMPLES = Path(__file__).parents[2] / "examples"


def changed(folder, catalog, keys, **changes):
    """The catalog, with these variants changed. Each is a product's id and a SKU."""

    def variants(each):
        return tuple(replace(own, **changes) if (each.id, own.sku) in keys else own for own in each.variants)

    return catalog_of(folder, [replace(each, variants=variants(each)) for each in catalog])


def kettle_store(folder):
    return catalog_of(folder, [replace(each, title=f"{each.id.upper()} Kettle") for each in kettles(70)])


def kept(old, new):
    return [task for task in new.tasks if (task.id, task.request) in {(each.id, each.request) for each in old.tasks}]


@pytest.mark.parametrize("options", [{"kind": "shop", "difficulty": "easy"}, {"kind": "retail", "level": "1,2,4"}])
def test_most_tasks_pair_after_29_variants_of_a_real_store_sell_out(shared, tmp_path, options):
    catalog = opened(shared / "data/catalogs/shopify/snowdevil.csv")
    old = errands.compose(42, catalog=catalog, **options)
    stocked = [(each.id, own.sku) for each in old.catalog for own in each.variants if own.in_stock]
    newer = changed(tmp_path, old.catalog, random.Random(0).sample(stocked, 29), in_stock=False)
    new = errands.compose(like=old, catalog=newer)
    assert Counter(task.family for task in new.tasks) == Counter(task.family for task in old.tasks)
    comparison = errands.compare(*(errands.run(s, "oracle", out=tmp_path / n) for s, n in ((old, "a"), (new, "b"))))
    assert comparison["pairs"][0]["tasks"] == len(kept(old, new))
    assert [run["pass_rate"]["mean"] for run in comparison["runs"]] == [1, 1]
    assert gate_failures(comparison, 0) == []
    assert "not comparable" not in str(comparison["warnings"])


@pytest.mark.parametrize(("kind", "options"), [("shop", {"n": 18}), ("retail", {"n": 14, "level": "2,8"})])
def test_every_task_is_kept_as_it_is_on_the_same_catalog(kind, options):
    old = errands.compose(kind=kind, **options)
    assert errands.compose(like=old, catalog=old.catalog).digest == old.digest


def test_a_new_product_that_fits_a_kept_shop_task_is_a_right_answer(tmp_path):
    old = errands.compose(4, catalog=kettle_store(tmp_path), difficulty="easy", families="clarify")
    twins = [replace(each, id=f"new-{each.id}") for each in old.catalog]
    new = errands.compose(like=old, catalog=catalog_of(tmp_path, [*old.catalog, *twins]))
    assert len(kept(old, new)) == 4
    for task in old.tasks:
        calls = [
            call | {"args": call["args"] | {"product_id": f"new-{call['args']['product_id']}"}}
            if "product_id" in call["args"]
            else call
            for call in task.solution
        ]
        assert new.play(task.id, calls).verdict().correct


def test_a_hand_written_task_is_kept_while_it_can_be_solved_and_is_never_replaced(tmp_path, caplog):
    catalog = kettle_store(tmp_path)

    def task(color):
        predicates = [{"kind": "category", "value": "Kettles"}, {"kind": "attribute", "key": "color", "value": color}]
        predicates.append({"kind": "budget", "max": 100, "currency": "USD"})
        situation = {"requirements": [{"id": each["kind"], "predicate": each} for each in predicates]}
        return {
            "task_id": color,
            "family": "own",
            "goal_text": f"A {color} kettle, up to $100.",
            "situation": situation,
        }

    (tmp_path / "tasks.json").write_text(json.dumps([task("Black"), task("Blue")]))
    old = errands.compose(tasks=tmp_path / "tasks.json", catalog=catalog)
    gone = {(each.id, "v0") for each in catalog if each.facts["Color"] == "Blue" or each.id == "k0"}
    new = errands.compose(like=old, catalog=changed(tmp_path, catalog, gone, in_stock=False))
    assert [each.id for each in new.tasks] == ["Black"]
    assert "with none in its place: Blue." in caplog.text
    new.require_solved("Black")


def test_a_retail_item_is_chosen_again_when_the_first_choice_sells_out(tmp_path):
    old = errands.compose(8, kind="retail", families="consult", level="1,2", catalog=kettle_store(tmp_path))
    picks = {pick[:2] for task in old.tasks for pick in (*task.plan.picks, *task.plan.recommended.values())}
    new = errands.compose(like=old, catalog=changed(tmp_path, old.catalog, picks, in_stock=False))
    assert sum(task.plan != old.task(task.id).plan for task in kept(old, new)) >= 4
    for task in new.tasks:
        new.require_solved(task.id)


def test_a_retail_task_whose_answer_has_changed_is_replaced(tmp_path):
    catalog = kettle_store(tmp_path)
    old = errands.compose(40, kind="retail", chat_only=True, level=2, catalog=catalog)
    everything = {(each.id, "v0") for each in catalog}
    new = errands.compose(
        like=old, catalog=changed(tmp_path, catalog, everything, price=catalog.listing("k0").lowest_price / 4)
    )

    def hangs_on_a_price(task):
        prices = [goal.form.sort == "money" for goal in task.goals_of(Answer)]
        return any(prices + [goal.mode == "none" for goal in task.goals_of(Choose)])

    assert any(map(hangs_on_a_price, old.tasks))
    assert not any(map(hangs_on_a_price, kept(old, new)))
    assert [task.chat_only for task in new.tasks] == [True] * 40


def test_products_may_be_gone_and_new_tasks_keep_to_the_merchants_rules(tmp_path):
    old = errands.compose(7, kind="retail", level=4, store=EXAMPLES / "store.toml", out=tmp_path / "old")
    history = {line.product_id for task in old.tasks for order in task.layer.account.orders for line in order.lines}
    gone = {*sorted(history)[::8], next(task for task in old.tasks if task.plan.picks).plan.picks[0].product_id}
    gone |= {task.plan.picks[0].product_id for task in old.tasks if task.family == "basket"}
    others = [each for each in old.catalog if each.id not in gone]
    new = errands.compose(like=tmp_path / "old", catalog=catalog_of(tmp_path, others))
    assert 0 < len(kept(old, new)) < len(new.tasks) == 7
    assert {task.layer.rates for task in new.tasks} == {old.tasks[0].layer.rates}
    for task in new.tasks:
        episode = new.start(task.id)
        episode.call("account")
        assert "shopper" in episode.call("message", content="Hello!")


def test_options_that_the_suite_settles_are_refused(small_suite, tmp_path):
    euros = catalog_of(tmp_path, [listing("a")], "EUR")
    for words, options in [
        ("name that with --catalog", {}),
        ("leave out -n, --difficulty", {"catalog": small_suite.catalog, "n": 3, "difficulty": "easy"}),
        ("another kind", {"catalog": small_suite.catalog, "kind": "retail"}),
        ("give --currency", {"catalog": euros}),
        ("export of the same store", {"catalog": catalog_of(tmp_path, [listing("a")])}),
    ]:
        with pytest.raises(InputError, match=words):
            errands.compose(like=small_suite, **options)


def test_the_example_workflow_passes_an_agent_that_is_no_worse(tmp_path):
    rows = [f"{each.id},{each.title},Kettles,{each.lowest_price} USD,{each.facts['Color']}" for each in kettles()]
    (tmp_path / "products_export.csv").write_text("\n".join(["id,title,category,price,color", *rows]))
    agent = command.agent_file(tmp_path, "def run(episode):\n    episode.say('Hello!')\n")
    options = {"kind": "retail", "catalog": tmp_path / "products_export.csv", "level": 1, "families": "advise"}
    errands.run(agent=agent, n=2, out=tmp_path / "baseline", **options)
    steps = yaml.safe_load((EXAMPLES / "github_workflow.yml").read_text())["jobs"]["errands"]["steps"]
    for number, step in enumerate(step["run"] for step in steps if step.get("run", "").startswith("errands ")):
        command.errands(*shlex.split(step.replace("$GITHUB_STEP_SUMMARY", f"{number}.md"))[1:], cwd=tmp_path)
    assert "is met" in (tmp_path / "3.md").read_text()
    assert {path.name for path in (tmp_path / "results").iterdir()} == {"episodes.xml", "gate.xml"}
