"""What admission knows of Python's libraries."""

import sys

from errands.core.data import load_data

_DATA = load_data(__file__, "names.toml", dict[str, dict[str, str]])
_LIBRARIES = {name: rule for rule, names in _DATA["libraries"].items() for name in names.split()}

MEMBERS = {name: rule for rule, names in _DATA["members"].items() for name in names.split()}
LISTS = {title: frozenset(names.split()) for title, names in _DATA["lists"].items()}
EPISODE = "<episode>"  # Stands where a module's name would, in the path of the agent's argument.


def rule_for(path: str) -> str | None:
    """The rule that a dotted name breaks, if any."""
    keys = [path]
    while "." in path:
        path = path.rpartition(".")[0]
        keys += [f"{path}.*", path]
    rule = next((_LIBRARIES[key] for key in keys if key in _LIBRARIES), "unknown_import")
    return None if rule == "allowed" else rule


def member_of(path: str, name: str) -> str:
    """The path of a member. A module that is reached through another goes by its own name."""
    module = name.strip("_")
    # Outside the standard library such a name is as likely the library's own: `openai.types`.
    is_carried = name != module or module in ("os", "sys") or path.partition(".")[0] in sys.stdlib_module_names
    if module in LISTS["carried"] and is_carried and path != EPISODE:
        return "builtins" if module == "bltns" else module
    return f"{path}.{name}"


def is_within(path: str, title: str) -> bool:
    """Whether a path is, or lies under, one in a list."""
    return any(path == name or path.startswith(f"{name}.") for name in LISTS[title])


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def shown(path: str) -> str:
    return path.removeprefix("builtins.").replace(EPISODE, "episode")
