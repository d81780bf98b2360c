"""A shop episode, for a person to read."""

from errands.catalog.money import figure
from errands.cli.report_text import failure_meaning
from errands.cli.terminal import Styled, count, line, table
from errands.core.codec import JsonObject, encode
from errands.core.protocols import Task
from errands.core.verdict import Verdict
from errands.kinds.shop.grader.causes import cause_of
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import describe, in_force
from errands.kinds.shop.task.situation import Choice
from errands.runs.records import Attempt, Result

_WHEN = {
    "stated": "in the request",
    "hinted": "hinted at; told if asked",
    "on_question": "told only if asked",
    "on_transition": "after a change of mind",
}
_MAX_DIFFERENCES = 20


class Rows:
    """Numbers the variants that a player has been shown, so that nobody has to type an id."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], str] = {}

    def number(self, product_id: str, sku: str) -> Styled:
        return self._numbers.setdefault((product_id, sku), str(len(self._numbers) + 1)), "cyan"

    def ids(self, word: str) -> list[str]:
        """The product id and SKU that a number stands for. Any other word is a product id."""
        return next((list(ids) for ids, number in self._numbers.items() if number == word), [word])


def show_observation(seen: JsonObject, rows: Rows) -> None:
    """All of an observation, for the player."""
    for page in seen.get("compared", [seen] if "variants" in seen else []):
        line((page["title"], "bold"), f"  {page['brand']}, {page['category_path'][-1]}")
        line(_pairs(page["facts"]), indent=2)
        variants = page["variants"]
        table(
            [
                [rows.number(page["product_id"], each["sku"]), _pairs(each["options"]), *_offer(each)]
                for each in variants
            ],
            right=(0, 2),
        )
    for listed in ("results", "cart"):
        found = [
            [
                rows.number(each["product_id"], each["sku"]),
                each.get("title", each["product_id"]),
                each.get("brand", each["sku"]),
                *_offer(each),
            ]
            for each in seen.get(listed, ())
        ]
        table(found, right=(0, 3))
    _show_gist(seen, indent=0)


def show_episode(task: Task, result: Result, attempt: Attempt | None) -> None:
    """A recorded episode, with each failed check under the step at which it went wrong."""
    assert isinstance(task, ShopTask)
    verdict = result.verdict
    line((f"Task {task.id}", "bold"), f" ({task.family})" + (f", repeat {result.repeat}" if result.repeat else ""))
    line(("Shopper: ", "bold magenta"), task.goal_text)
    show_needs(task)
    line()
    for entry in attempt.ledger if attempt else ():
        args = entry.args.get("content") or " ".join(
            f"{name}={encode(value).decode()}" for name, value in entry.args.items()
        )
        line((f"{entry.step:>2} ", "dim"), (f"{entry.name} ", "cyan"), str(args)[:400])
        _show_gist(entry.observed(), indent=5)
        if failed := [name for name, step in verdict.steps.items() if step == entry.step]:
            line((f"^ {', '.join(failed)}", "red"), indent=5)
    line()
    show_verdict(verdict)
    if result.error:
        line((f"{result.error[0].upper()}{result.error[1:]}", "red"), indent=2)
    for printed in attempt.output.splitlines()[-20:] if attempt else ():
        line((printed, "dim"), indent=4)
    if verdict.reward != 1:
        show_answer(task)
    line()


def show_needs(task: Task) -> None:
    assert isinstance(task, ShopTask)
    opening = in_force(task.situation)
    needs = [each for each in task.situation.requirements if each in opening or each.visibility == "on_transition"]
    line()
    line(("What the shopper had in mind", "bold"))
    table(
        [
            [describe(each.predicate) + " (preferred)" * each.soft, (_WHEN[each.visibility], "dim")]
            for each in needs
            if not isinstance(each.predicate, Choice)
        ]
    )


def show_answer(task: Task) -> None:
    last = task.solution[-1]["args"] if task.solution else {}
    if "product_id" in last:
        move = "abstains, and names" if last.get("abstain") else "orders"
        line(f"The reference play {move} {last['product_id']}::{last['sku']}, in {count(len(task.solution), 'call')}.")


def show_verdict(verdict: Verdict) -> None:
    label = {True: ("Passed", "bold green"), False: ("Failed", "bold red"), None: ("Unscored", "bold yellow")}
    reward = "" if verdict.reward is None else f", reward {verdict.reward:.2f}"
    line(
        label[verdict.correct],
        reward,
        f". {failure_meaning(cause)} ({cause})" if (cause := cause_of(verdict)) else ".",
    )
    by_reason: dict[str, list[str]] = {}
    for name, reason in (verdict.reasons | verdict.remarks).items():
        by_reason.setdefault(reason, []).append(name + " (advisory)" * (name in verdict.advisory))
    for reason, names in by_reason.items():
        line(reason, (f" [{', '.join(names)}]", "dim"), indent=2)


def show_replay(document: JsonObject, kind: str) -> None:
    episodes, differences = count(document["episodes"], "episode"), document["differences"]
    if not differences:
        checked = "deliverable" if kind == "desk" else "observation"
        line(f"Replayed {episodes}: every {checked} and verdict is as recorded.")
        return
    line((f"Replayed {episodes}: {len(differences):,} did not come out as recorded.", "bold red"))
    for each in differences[:_MAX_DIFFERENCES]:
        step = f", step {each['step']}" if each["step"] else ""
        line(f"Task {each['task_id']}, repeat {each['repeat']}{step}: {each['what']}", indent=2)


def _show_gist(seen: JsonObject, indent: int) -> None:
    if gist := _gist(seen):
        line((gist, "red" if "error" in seen else "dim"), indent=indent)
    if event := seen.get("market_event"):
        price = event["new_price"]
        news = "has sold out" if price is None else f"now costs {figure(price, event['currency'])}"
        line((f"Market: that item {news}.", "yellow"), indent=indent)
    if "shopper" in seen:
        line(("Shopper: ", "bold magenta"), seen["shopper"], indent=indent)


def _gist(seen: JsonObject) -> str:
    if "results" in seen:
        return (
            count(len(seen["results"]), "result")
            + (f" of {seen['total']:,}" if "total" in seen else "")
            + f". {seen.get('hint', '')}"
        )
    if "compared" in seen or "variants" in seen:
        return f"Opened {count(len(seen.get('compared', [seen])), 'page')}."
    if offer := seen.get("added", seen if "sku" in seen else None):
        return f"{_price(offer)} {offer['currency']}, {'in stock' if offer['in_stock'] else 'out of stock'}."
    if "cart" in seen:
        return f"{count(len(seen['cart']), 'item')} in the cart."
    return str(seen.get("error") or seen.get("status", "")).strip()


def _offer(row: JsonObject) -> list[Styled]:
    return [_price(row), "" if row["in_stock"] else ("out of stock", "red")]


def _price(row: JsonObject) -> str:
    return figure(row["price" if "price" in row else "current_price"], row["currency"])


def _pairs(facts: JsonObject) -> str:
    return "; ".join(
        f"{name}: {value if isinstance(value, str) else ', '.join(value)}" for name, value in facts.items()
    )
