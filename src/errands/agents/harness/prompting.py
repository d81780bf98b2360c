"""The harness's prompts: filling its templates and short phrases, within a budget of tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from string import Template

import msgspec

from errands.agents.harness.tokens import count, cut, fair_share
from errands.core.data import load_data
from errands.models.fence import fence, without_tag

PROMPTS = Path(__file__).with_name("prompts")


def prompt(name: str | Path, /, **values: object) -> str:
    """Fill the file `prompts/NAME.md`, or a workflow's own, given as its path without `.md`."""
    return _fill(_template(name), values)


def phrases_beside(file: str) -> Callable[..., str]:
    """A function that fills an entry of the `phrases.toml` beside a module. `file` is the module's `__file__`."""
    templates = {name: Template(text) for name, text in load_data(file, "phrases.toml", dict[str, str]).items()}
    return lambda name, /, **values: _fill(templates[name], values)


phrase = phrases_beside(__file__)


def shorten(text: str, tokens: int) -> str:
    return cut(text, tokens, phrase("gap"))


def shorten_all(texts: Sequence[str], tokens: int) -> list[str]:
    """The texts within a total. Only the longest are cut."""
    limit = fair_share([count(text) + 1 for text in texts], tokens)
    return [shorten(text, limit - 1) for text in texts]


def bullets(items: Iterable[str]) -> list[str]:
    return [f"- {item}" for item in items]


class Brief(msgspec.Struct, frozen=True):
    """What a stage is told after the request: a template and the lines for its blanks. Those in `data` are fenced."""

    template: str | Path
    text: dict[str, list[str]] = {}
    data: dict[str, list[str]] = {}

    def render(self, tokens: int) -> str:
        """The brief, with its blanks cut to this many tokens in all."""
        blanks = self.text | self.data
        limit = fair_share([sum(count(line) + 1 for line in lines) for lines in blanks.values()], tokens)
        filled = {name: "\n".join(shorten_all(lines, limit)) for name, lines in blanks.items()}
        return prompt(self.template, **{name: self._marked(name, text) for name, text in filled.items()})

    def _marked(self, name: str, text: str) -> str:
        if not text.strip():
            return phrase("nothing")
        return fence(text) if name in self.data else without_tag(text)


def _fill(template: Template, values: dict[str, object]) -> str:
    """A blank with no value is an error, and so is a value with no blank."""
    if unused := values.keys() - template.get_identifiers():
        raise KeyError(f"the template has no blank for {sorted(unused)}")
    return template.substitute(values)


@cache
def _template(name: str | Path) -> Template:
    return Template((PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip())
