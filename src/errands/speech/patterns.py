"""Regular expressions that are kept in a data file."""

import re
from collections.abc import Mapping

from errands.core.data import load_data


class Patterns(dict[str, re.Pattern[str]]):
    """Patterns by key, with case ignored. Each is compiled when it is first used, since most runs use few of them."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources

    def __missing__(self, key: str) -> re.Pattern[str]:
        self[key] = re.compile(self.sources[key], re.IGNORECASE)
        return self[key]


def load_patterns(file: str, **parts: str) -> Patterns:
    """The patterns of a TOML file in this folder.

    Line breaks are ignored, and "<key>" stands for an earlier pattern or for one of `parts`.
    """
    for key, text in load_data(__file__, file, dict[str, str]).items():
        parts[key] = re.sub(r"(?<!\?P)<(\w+)>", lambda used: f"(?:{parts[used[1]]})", text.replace("\n", ""))
    return Patterns(parts)
