"""A tiny errand for testing agents that use a model: find a kettle and order it."""

from errands.core.environment import Effect, Environment
from errands.core.episode import Episode
from errands.core.tools import Tool
from errands.core.verdict import Verdict


def _tool(name, description, argument):
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return Tool(name, description, schema)


SEARCH = _tool("search", "Search the shop.", "query")
ORDER = _tool("order", "Order a product. This ends the errand.", "product")


class Counter(Environment):
    def __init__(self, max_calls, found):
        self.max_calls = max_calls
        self._found = found

    def act(self, name, args, step, group):
        if name == "order":
            return Effect({"ordered": args["product"]}, ends=True)
        return Effect({"found": self._found(args["query"], step)})


def grade(ledger):
    correct = any(entry.observed().get("ordered") == "kettle-1" for entry in ledger)
    return Verdict(correct=correct, reward=float(correct))


def start(max_calls=50, found=lambda query, step: f"{query}-1"):
    return Episode("I need a kettle.", Counter(max_calls, found), {"search": SEARCH, "order": ORDER}, grade)
