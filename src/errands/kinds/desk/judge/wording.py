"""The judge's words, which are all in data files."""

from functools import cache
from pathlib import Path
from string import Template

from errands.core.data import load_data


def prompt(name: str, /, **values: object) -> str:
    """Fill the file `prompts/NAME.md`."""
    return _template(name).substitute(values).strip()


def phrase(name: str, /, **values: object) -> str:
    """Fill an entry of `phrases.toml`."""
    return Template(_phrases()[name]).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((Path(__file__).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8"))


@cache
def _phrases() -> dict[str, str]:
    return load_data(__file__, "phrases.toml", dict[str, str])
