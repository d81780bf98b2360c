"""Regular expressions that are kept in a data file."""

import re

from errands.core.data import load_data


def load_patterns(file: str, **parts: str) -> dict[str, re.Pattern[str]]:
    """The patterns of a TOML file in this folder, by key.

    Case and line breaks are ignored, and "<key>" stands for an earlier pattern or for one of `parts`.
    """
    patterns = {}
    for key, text in load_data(__file__, file, dict[str, str]).items():
        parts[key] = re.sub(r"(?<!\?P)<(\w+)>", lambda used: f"(?:{parts[used[1]]})", text.replace("\n", ""))
        patterns[key] = re.compile(parts[key], re.IGNORECASE)
    return patterns
