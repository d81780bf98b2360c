"""The shop at the terminal: its episodes as text, and the short commands with which a person plays one."""

import re

from errands.catalog.money import figure
from errands.cli.display import Display
from errands.cli.terminal import Styled, count, line, table
from errands.core.codec import JsonObject, decode
from errands.core.episode import Episode
from errands.core.kind import Kind
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import describe, in_force
from errands.kinds.shop.task.situation import Choice

_SHORT_NAMES = {
    "say": "message",
    "ask": "message",
    "add": "add_to_cart",
    "remove": "remove_from_cart",
    "stock": "inspect_stock",
    "cart": "inspect_cart",
    "order": "place_test_order",
    "abstain": "place_test_order",
}
_WORD = re.compile(r'(?:"[^"]*"|\S)+')  # Only double quotes group words, since names have apostrophes.
_HELP = [
    ["say What size do you need?", "write to the shopper"],
    ["search rain jacket", "search; add page=2 for more"],
    ['filter category="rain jackets" max_price=80', "list by price; also brand, in_stock, sort, page"],
    ["view 3, compare 1 2 3", "open products, by the numbers shown"],
    ["add 12, remove 12, stock 12, cart", "use the cart; check a price and its stock"],
    ["order 12", "end the episode; to justify: order 12 price=49.95 in_stock=true color=red"],
    ["abstain 12", "nothing fits, and this comes closest"],
    ["rules, help, quit", "these cost no call"],
]
_MAX_ROWS = 40
_WHEN = {
    "stated": "in the request",
    "hinted": "hinted at; told if asked",
    "on_question": "told only if asked",
    "on_transition": "after a change of mind",
}


class RowNumbers:
    """Numbers the variants that a player has been shown, so that nobody has to type an id."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], str] = {}

    def number(self, product_id: str, sku: str) -> Styled:
        return self._numbers.setdefault((product_id, sku), str(len(self._numbers) + 1)), "cyan"

    def ids(self, word: str) -> list[str]:
        """The product id and SKU that a number stands for. Any other word is a product id."""
        return next((list(ids) for ids, number in self._numbers.items() if number == word), [word])


class ShopDisplay(Display):
    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self._rows = RowNumbers()

    def show_catalog(self, info: JsonObject) -> None:
        show_catalog_info(info)

    def show_task(self, task: ShopTask) -> None:
        line(("Shopper: ", "bold magenta"), task.goal_text)
        show_needs(task)

    def show_gist(self, seen: JsonObject, indent: int) -> None:
        show_gist(seen, indent)

    def show_answer(self, task: ShopTask) -> None:
        show_answer(task)

    def show_secrets(self, task: ShopTask) -> None:
        show_needs(task)

    def show_opening(self, episode: Episode) -> None:
        line(("Shopper: ", "bold magenta"), episode.request)
        line()
        self.show_help(episode)

    def show_help(self, episode: Episode) -> None:
        table([[(command, "cyan"), meaning] for command, meaning in _HELP])

    def obey(self, episode: Episode, word: str, rest: str) -> None:
        tools, word = {spec["function"]["name"]: spec["function"] for spec in episode.tools}, word.lower()
        if (name := _SHORT_NAMES.get(word, word)) not in tools:
            if word not in ("", "help"):
                line((f"`{word}` is no command. To write to the shopper, start with `say`.", "red"))
            return self.show_help(episode)
        args = _arguments(name, rest, list(tools[name]["parameters"]["properties"]), self._rows)
        seen = episode.call(name, **args, **({"abstain": True} if word == "abstain" else {}))
        return show_observation(seen, self._rows)


def _arguments(name: str, rest: str, parameters: list[str], rows: RowNumbers) -> JsonObject:
    if rest.startswith("{"):
        whole: JsonObject = decode(rest)
        return whole
    if name == "message":
        return {"content": rest}
    words = [word.replace('"', "") for word in _WORD.findall(rest)]
    pairs = [pair for word in words if (pair := re.fullmatch(r"([\w ]+)=(.*)", word))]
    named: JsonObject = {pair[1]: pair[2] for pair in pairs}
    bare = [word for word in words if word not in (pair[0] for pair in pairs)]
    if name in ("search", "filter"):
        return ({parameters[0]: " ".join(bare)} if bare else {}) | named
    if name == "compare":
        return {"product_ids": [rows.ids(word)[0] for word in " ".join(bare).replace(",", " ").split()]}
    ids = rows.ids(bare[0]) if len(bare) == 1 else bare
    args: JsonObject = dict(zip(parameters, ids, strict=False))
    claims = [
        {"field": key, "value": named.pop(key)}
        for key in list(named)
        if key not in parameters and "justification" in parameters
    ]
    return args | named | ({"justification": {"claims": claims}} if claims else {})


def show_observation(seen: JsonObject, rows: RowNumbers) -> None:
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
    show_gist(seen, indent=0)


def show_needs(task: ShopTask) -> None:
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


def show_answer(task: ShopTask) -> None:
    last = task.solution[-1]["args"] if task.solution else {}
    if "product_id" in last:
        move = "abstains, and names" if last.get("abstain") else "orders"
        line(f"The reference play {move} {last['product_id']}::{last['sku']}, in {count(len(task.solution), 'call')}.")


def show_gist(seen: JsonObject, indent: int) -> None:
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


def show_catalog_info(info: JsonObject) -> None:
    rows: list[list[Styled]] = [
        [("Category", "bold"), ("Listings", "bold"), ("Attributes to ask about (values)", "bold")]
    ]
    for name, listings in list(info["categories"].items())[:_MAX_ROWS]:
        usable = ", ".join(f"{key} ({len(values)})" for key, values in info["attributes"].get(name, {}).items())
        rows.append([name[:40], f"{listings:,}", usable or ("none", "dim")])
    line()
    table(rows, right=(1,), indent=0)
    if (more := len(info["categories"]) - _MAX_ROWS) > 0:
        line((f"and {more:,} smaller ones, which --json lists", "dim"))
    line(("Only values that a shopper would ask for by name are counted. The others are on sale too.", "dim"))
    line()
    line(("Task families: ", "bold"), ", ".join(info["families"]) or "none")
    for family, reason in info["unsupported"].items():
        line(f"No {family} tasks: {reason}.", indent=2)
    if info["advice"]:
        line()
        line(("To make more tasks possible:", "bold"))
    for text in info["advice"]:
        line(text, indent=2)
