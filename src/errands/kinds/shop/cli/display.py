"""The shop at the terminal: its episodes, and the short commands with which a person plays one."""

import re

from errands.cli.display import Display
from errands.cli.terminal import line, table
from errands.core.codec import JsonObject, decode
from errands.core.episode import Episode
from errands.core.kind import Kind
from errands.kinds.shop.cli import text
from errands.kinds.shop.task.model import ShopTask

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


class ShopDisplay(Display):
    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self._rows = text.Rows()

    def show_catalog(self, info: JsonObject) -> None:
        text.show_catalog_info(info)

    def show_task(self, task: ShopTask) -> None:
        line(("Shopper: ", "bold magenta"), task.goal_text)
        text.show_needs(task)

    def show_gist(self, seen: JsonObject, indent: int) -> None:
        text.show_gist(seen, indent)

    def show_answer(self, task: ShopTask) -> None:
        text.show_answer(task)

    def show_secrets(self, task: ShopTask) -> None:
        text.show_needs(task)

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
        return text.show_observation(seen, self._rows)


def _arguments(name: str, rest: str, parameters: list[str], rows: text.Rows) -> JsonObject:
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
