"""`--like`: a retail task on a newer catalog. It keeps its id, its words and its goals, if all still hold.

An item to choose is chosen again. Anything else must be as it was, but for variants that have sold out: those
cannot give a better outcome than the reference play's, which is played again.
"""

import re
from collections.abc import Sequence, Set
from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.model import Listing
from errands.catalog.terms import attribute_kind
from errands.catalog.values import Match, mentions
from errands.core.codec import JsonObject, encode, plain
from errands.core.errors import ToolError
from errands.kinds.retail.compose.certify import require_decisive
from errands.kinds.retail.compose.draft import Rejected
from errands.kinds.retail.compose.pool import Pool, item_name
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Action, Answer, Choose, Need
from errands.kinds.retail.model.needs import fit
from errands.kinds.retail.model.task import Pick, Plan, RetailTask
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from errands.speech.answers import YES


class TaskCarrier:
    def __init__(self, before: Storefront, now: Storefront) -> None:
        self._front, self._before, self._now = now, Pool(before.catalog), Pool(now.catalog)

    def carried(self, task: RetailTask) -> RetailTask | None:
        """None if it no longer earns its certificates."""
        try:
            task = self._without_lost_orders(task)
            self._require_unchanged(task)
            swaps: list[tuple[Item, Item]] = []
            for goal in task.goals_of(Choose):
                task = self._chosen_again(task, goal, swaps)
            require_decisive(task, self._front)
            return self._played_again(task, swaps)
        except (Rejected, ToolError):
            return None

    # What must be as it was

    def _without_lost_orders(self, task: RetailTask) -> RetailTask:
        """An order that decides nothing loses its lines of products that are gone."""
        account, deciding, exists = task.layer.account, _deciding_orders(task), self._now.catalog.listing
        orders = (
            each if each.id in deciding else replace(each, lines=tuple(n for n in each.lines if exists(n.product_id)))
            for each in account.orders
        )
        account = replace(account, orders=tuple(each for each in orders if each.lines))
        return replace(task, layer=replace(task.layer, account=account))

    def _require_unchanged(self, task: RetailTask) -> None:
        layer, chosen = task.layer, {goal.id for goal in task.goals_of(Choose)}
        named = encode([task.goals, task.decisions, task.plan, task.surprises, layer.account.notes]).decode()
        plans = (task.plan, *(each.slip for each in task.decisions))
        picks = (pick for plan in plans for goal, own in plan.lines.items() if goal not in chosen for pick in own)
        orders = (each for each in layer.account.orders if each.id in _deciding_orders(task))
        opened = (each for call in task.solution for each in call["args"].get("product_ids", ()))
        fixed = {
            *(pick.product_id for pick in picks),
            *(line.product_id for order in orders for line in order.lines),
            *(item.product_id for note in layer.account.notes for item in note.items),
            *(key.rpartition("::")[0] for key in layer.sold_out),
            *layer.facts,
            *layer.packs,
            *({*opened} - {pick.product_id for goal in chosen if (pick := _pick(task.plan, goal))}),
        }
        if not all(map(self._now.catalog.listing, (*fixed, *layer.sponsored))):
            raise Rejected("a product is gone")
        for product_id in fixed:
            old, new = self._before.catalog.listing(product_id), self._now.catalog.listing(product_id)
            if not (old and new and _is_as_good(old, new, named)):
                raise Rejected("a product has changed")
            if self._before.is_nameable(old) and not self._now.is_nameable(new):
                raise Rejected("a product's name now fits another")
            if questions := task.goals_of(Answer):
                self._require_same_answers(questions, old, new)

    def _require_same_answers(self, questions: list[Answer], old: Listing, new: Listing) -> None:
        if self._before.catalog.description(old.id) != self._now.catalog.description(new.id):
            raise Rejected("a description may now say otherwise")
        stock = {variant.sku: variant.in_stock for variant in new.variants}
        for goal in questions:
            for variant in (each for each in old.variants if item_name(old, each) in goal.question):
                if variant.sku not in stock or ("stock" in goal.words and stock[variant.sku] != (goal.right == YES)):
                    raise Rejected("an answer has changed")

    # Items to choose

    def _chosen_again(self, task: RetailTask, goal: Choose, swaps: list[tuple[Item, Item]]) -> RetailTask:
        things = (each for each in self._now.things if each.category and each.category.category == goal.category)
        if not (thing := next(things, None)) or (goal.mode == "none" and thing.category and thing.category.horizon):
            raise Rejected("its category is gone, or too large to judge")
        items = [item for item in thing.items if item.key not in task.layer.sold_out]
        needs = tuple(self._with_doubts(need, items) for need in goal.needs)
        task = replace(task, goals=tuple(replace(goal, needs=needs) if each is goal else each for each in task.goals))
        if pick := _pick(task.plan, goal.id):
            task = replace(task, plan=task.plan | _taking(goal, right := _nearest(items, pick, needs)))
            listing = self._before.catalog.listing(pick.product_id)
            assert listing
            swaps.append((next(Item.of(listing, each) for each in listing.variants if each.sku == pick.sku), right))
        elif any(all(fit(need, item) is not Match.NO for need in needs) for item in items):
            raise Rejected("something fits now")
        decisions = []
        for decision in task.decisions:
            if missed := next((need for need in needs if need.id == decision.need), None):
                missing = [item for item in items if fit(missed, item) is Match.NO]
                slip = _nearest(missing, _pick(decision.slip, goal.id), [each for each in needs if each is not missed])
                decision = replace(decision, slip=_taking(goal, slip))
            decisions.append(decision)
        return replace(task, decisions=tuple(decisions))

    def _with_doubts(self, need: Need, items: list[Item]) -> Need:
        """A product whose description has come to meet a need is not marked wrong."""
        kind, before, now = attribute_kind(need.topic), self._before.catalog, self._now.catalog
        if need.test != "is" or kind == "size":
            return need
        silent = (item for item in items if need.topic not in map(str.lower, item.options))
        changed = (
            name
            for name in dict.fromkeys(item.product_id for item in silent if fit(need, item) is Match.NO)
            if (text := now.description(name)) != before.description(name) and mentions(text, need.value, kind)
        )
        return replace(need, also=(*need.also, *changed))

    # The reference play

    def _played_again(self, task: RetailTask, swaps: list[tuple[Item, Item]]) -> RetailTask:
        """With the items that were chosen again, and the totals that those come to."""
        episode, money = RetailSuite(self._front, [task]).start(task.id), self._now.money
        swaps = [(old, new) for old, new in swaps if old != new]
        words = {
            item_name(self._before.listing(old), old): item_name(self._now.listing(new), new) for old, new in swaps
        }
        words |= {money(old.price): money(new.price) for old, new in swaps}
        calls, seen, total = list[JsonObject](), "", None
        for call in task.solution:
            args = _swapped(call["args"], swaps)
            if swaps and "total" in args:
                words[money(Decimal(str(args["total"])))], args["total"] = money(Decimal(str(total))), total
            if "content" in args:
                args["content"] = _reworded(args["content"], words)
            if any(new.product_id in args.get("product_ids", ()) and new.product_id not in seen for _, new in swaps):
                raise Rejected("the reference play's search no longer shows what it takes")
            observation = episode.call(call["name"], **args)
            if "error" in observation and call["name"] != "checkout":
                raise Rejected("the reference play is refused")
            calls.append({"name": call["name"], "args": args})
            seen += encode(observation).decode() if swaps else ""
            total = observation["total"] if call["name"] == "quote" else total
        if episode.verdict().reward != 1:
            raise Rejected("the reference play fails")
        return replace(task, solution=plain(calls))


def _deciding_orders(task: RetailTask) -> Set[str]:
    sources = (source for each in task.decisions for source in each.sources if source.startswith("order:"))
    return {*(source.removeprefix("order:") for source in sources), *(goal.order_id for goal in task.goals_of(Action))}


def _is_as_good(old: Listing, new: Listing, named: str) -> bool:
    """Whether its page says the same, and no variant whose SKU is `named` has come back into stock."""
    if (old.title, old.brand, old.category_path, old.facts) != (new.title, new.brand, new.category_path, new.facts):
        return False
    earlier = {variant.sku: variant for variant in old.variants}
    return all(
        (was.options, was.price) == (variant.options, variant.price)
        and (was.in_stock or not variant.in_stock or f'{variant.sku}"' not in named)
        for variant in new.variants
        if (was := earlier.get(variant.sku))
    )


def _pick(plan: Plan, goal: str) -> Pick | None:
    return plan.recommended.get(goal) or next(iter(plan.lines.get(goal, ())), None)


def _taking(goal: Choose, item: Item) -> Plan:
    pick = Pick(item.product_id, item.sku, goal.quantity)
    return Plan(recommended={goal.id: pick}) if goal.mode == "recommend" else Plan(lines={goal.id: (pick,)})


def _nearest(items: list[Item], pick: Pick | None, needs: Sequence[Need]) -> Item:
    """Of the items that meet the needs, the one that was picked before, or else the cheapest."""
    fitting = [item for item in items if all(fit(need, item) is Match.YES for need in needs)]
    if not fitting:
        raise Rejected("no item meets the needs")
    return next((item for item in fitting if pick and (item.product_id, item.sku) == pick[:2]), fitting[0])


def _swapped(args: JsonObject, swaps: list[tuple[Item, Item]]) -> JsonObject:
    lines = {(old.product_id, old.sku): {"product_id": new.product_id, "sku": new.sku} for old, new in swaps}
    ids, args = {old.product_id: new.product_id for old, new in swaps}, dict(args)
    if "lines" in args:
        args["lines"] = [line | lines.get((line["product_id"], line["sku"]), {}) for line in args["lines"]]
    if "product_ids" in args:
        args["product_ids"] = [ids.get(each, each) for each in args["product_ids"]]
    return args


def _reworded(text: str, words: dict[str, str]) -> str:
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?:{pattern})(?!\.?\d)", lambda found: words[found[0]], text) if words else text
