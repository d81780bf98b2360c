"""A person plays an episode at the terminal."""

import re
from contextlib import suppress

import msgspec

from errands.cli.terminal import count, line, table
from errands.core.codec import JsonObject, decode
from errands.core.episode import Episode
from errands.core.protocols import Task
from errands.kinds.shop.cli.display import Rows, show_answer, show_needs, show_observation, show_verdict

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


def play_at_terminal(task: Task, episode: Episode) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives `input` history and editing

    rows = Rows()
    line(("Shopper: ", "bold magenta"), episode.request)
    line()
    table([[(command, "cyan"), meaning] for command, meaning in _HELP])
    while not episode.done:
        try:
            word, _, rest = (
                input(f"\n{count(episode.max_calls - len(episode.ledger), 'call')} left> ").strip().partition(" ")
            )
        except EOFError:
            break
        if word.lower() in ("quit", "exit"):
            break
        _obey(episode, word.lower(), rest.strip(), rows)
    line()
    show_verdict(verdict := episode.verdict())
    show_needs(task)
    if verdict.reward != 1:
        show_answer(task)


def _obey(episode: Episode, word: str, rest: str, rows: Rows) -> None:
    tools = {spec["function"]["name"]: spec["function"] for spec in episode.tools}
    name = _SHORT_NAMES.get(word, word)
    if word == "rules":
        for tool in tools.values():
            line((f"{tool['name']}: ", "cyan"), tool["description"])
    elif name not in tools:
        if word not in ("", "help"):
            line((f"`{word}` is no command. To write to the shopper, start with `say`.", "red"))
        table([[(command, "cyan"), meaning] for command, meaning in _HELP])
    else:
        try:
            args = _arguments(name, rest, list(tools[name]["parameters"]["properties"]), rows)
        except msgspec.DecodeError as error:
            line((f"That cannot be read: {error}", "red"))
            return
        show_observation(episode.call(name, **args, **({"abstain": True} if word == "abstain" else {})), rows)


def _arguments(name: str, rest: str, parameters: list[str], rows: Rows) -> JsonObject:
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
