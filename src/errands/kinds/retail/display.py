"""Retail at the terminal: a visit as a conversation, and the short commands with which a person plays one."""

from errands.cli.display import Display
from errands.cli.terminal import line
from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.kinds.retail.model.task import RetailTask

_MOST_DECISIONS = 40
_WORDS_FOR = {"say": "content", "message": "content", "search": "query", "account": "query", "help": "query"}


class RetailDisplay(Display):
    def show_catalog(self, info: JsonObject) -> None:
        line()
        line(("Retail families, tried at levels 1, 4 and 16:", "bold"))
        for family, found in info["retail"].items():
            line((f"{family}: ", "cyan"), ", ".join(map(str, found["levels"])) or "none", indent=2)
            for reason in dict.fromkeys(found["unsupported"].values()):
                levels = [level for level, why in found["unsupported"].items() if why == reason]
                line(f"Not {', '.join(levels)}: {reason}.", indent=4)

    def show_gist(self, seen: JsonObject, indent: int) -> None:
        if "shopper" in seen:
            line(("Customer: ", "magenta"), seen["shopper"], indent=indent)
        else:
            super().show_gist(seen, indent)

    def show_answer(self, task: RetailTask) -> None:
        line(("Its decisions", "bold"))
        for decision in task.decisions[:_MOST_DECISIONS]:
            line((f"{decision.id} ", "dim"), decision.text, (f" That is {decision.where}.", "dim"), indent=2)
        if (more := len(task.decisions) - _MOST_DECISIONS) > 0:
            line((f"and {more} more", "dim"), indent=2)

    def show_help(self, episode: Episode) -> None:
        super().show_help(episode)
        line("Plain words follow say, search, account and help: `say What size?`, `help returns`. `?` shows this list.")
        line('Lists take JSON: quote {"lines": [{"sku": "AB-1", "quantity": 2}]}')

    def obey(self, episode: Episode, word: str, rest: str) -> None:
        if word == "?":
            self.show_help(episode)
        elif word == "view" and not rest.startswith("{"):
            self.show_observation(episode.call("view", product_ids=rest.split()))
        elif word == "say" or (word in _WORDS_FOR and rest and not rest.startswith("{") and "=" not in rest):
            self.show_observation(episode.call("message" if word == "say" else word, **{_WORDS_FOR[word]: rest}))
        else:
            super().obey(episode, word, rest)

    def show_observation(self, seen: JsonObject) -> None:
        if "shopper" in seen:
            self.show_gist(seen, 0)
        else:
            super().show_observation(seen)
