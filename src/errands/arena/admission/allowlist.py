"""What a submission may import, name and change. The lists are in `names.toml`."""

import ast
import re
from collections.abc import Iterator

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import LISTS, NAMES, Function, Submission, Variable, last_name, member

_LIBRARIES = {name: rule for rule, names in NAMES["libraries"].items() for name in names}
_MEMBERS = {name: rule for rule, names in NAMES["members"].items() for name in names}
_MANGLED = re.compile(r"_[A-Z]\w*?__\w+")
# As attrgetter takes names, as str.format does, and as an annotation that is evaluated would.
_NAMED_IN_TEXT = re.compile(r"\A[\w.]+\Z|\{\w*[.\[][^{}\s]*\}|__import__(?=\([\"'])")


def entry(file: Submission) -> Iterator[Hit]:
    """The runner calls `agent_main`, or else `run`, with one argument."""
    found = _definitions(file, "agent_main") or _definitions(file, "run")
    if not any(map(_may_take_one_argument, found)):
        yield Hit("no_entry", getattr(found[0], "lineno", 1) if found else 1)


def imports(file: Submission) -> Iterator[Hit]:
    """A module that is mostly forbidden may be imported for its harmless members: `socket.timeout`."""
    used = {path.partition(".")[0] for _, path in file.uses if "." in path}
    for alias in file.all(ast.alias):
        path = file.imported(alias).removesuffix(".*")
        is_judged_by_use = path in {"pathlib.Path", *LISTS["importers"]} or (path in LISTS["guarded"] and path in used)
        if (rule := _rule_for(path)) and not is_judged_by_use:
            yield Hit(rule, alias.lineno, path)


def library_names(file: Submission) -> Iterator[Hit]:
    """Naming one is enough, so it makes no difference how it is passed on or called."""
    modules = {alias.name for each in file.all(ast.Import) for alias in each.names}
    for node, path in file.uses:
        rule, shown = _rule_for(path), path.removeprefix("builtins.")
        if not rule and (path in LISTS["guarded"] or (path in modules and _is_handed_on(file, node))):
            yield Hit("reflection", node.lineno, path)  # A module that is passed around gives up all its members.
        elif path in LISTS["reflective"] and not _is_plain_reflection(file, node):
            yield Hit("reflection", node.lineno, shown)
        elif rule in ("unknown_import", "internals") and isinstance(node, ast.Name):
            continue  # It was judged where it was imported.
        elif rule and not _is_own_file_name(file, node):
            yield Hit(rule, node.lineno, shown)


def members(file: Submission) -> Iterator[Hit]:
    """An agent may use public members, the usual special ones, and whatever its own classes define."""
    own = {name for scope, name in file.bindings if isinstance(scope, ast.ClassDef)}
    own |= {each.attr for each in file.all(ast.Attribute) if isinstance(each.ctx, ast.Store)}
    classes = {each.name for each in file.all(ast.ClassDef)}
    for node in file.all(ast.expr):
        holder, name = member(node) or (node, "")
        if name == "__subclasses__" and isinstance(holder, ast.Name) and holder.id in classes:
            continue
        if (rule := _member_rule(name)) and (rule == "introspection" or name not in own):
            yield Hit(rule, node.lineno, name)
        elif name.startswith("_") and name not in own and name not in LISTS["special"]:
            yield Hit("private_member", node.lineno, name)
    in_patterns = ((name, each.lineno) for each in file.all(ast.MatchClass) for name in each.kwd_attrs)
    for text, line in (*file.texts, *in_patterns):
        for name in re.findall(r"\w+", " ".join(_NAMED_IN_TEXT.findall(text))):
            if (rule := _member_rule(name)) in ("introspection", "dynamic_code"):
                yield Hit(rule, line, name)


def episode_members(file: Submission) -> Iterator[Hit]:
    """The episode is the first parameter of `run`, and any other parameter that is called `episode`."""
    runs = (each for each in _definitions(file, "run") if isinstance(each, Function))
    episodes: set[Variable] = {
        (run, first.arg) for run in runs for first in [*run.args.posonlyargs, *run.args.args][:1]
    }
    episodes |= {(scope, name) for scope, name in file.bindings if name == "episode" and isinstance(scope, Function)}
    for each in file.all(ast.Assign):
        if isinstance(each.value, ast.Name) and file.variable(each.value) in episodes:
            episodes |= {file.variable(target) for target in each.targets if isinstance(target, ast.Name)}
    for node in file.all(ast.Name):
        if file.variable(node) not in episodes:
            continue
        use = file.parent[node]
        holder, name = member(use) or (None, "")
        if isinstance(use, ast.Attribute) and not isinstance(use.ctx, ast.Load):
            yield Hit("patching", node.lineno, f"episode.{name}")
        elif holder is node and (name in LISTS["answers"] or (name.startswith("_") and name != "__class__")):
            yield Hit("internals", node.lineno, f"episode.{name}")
        elif isinstance(use, ast.Call) and not holder and use.args[:1] == [node]:
            rule = {"vars": "internals", "getattr": "reflection", "setattr": "patching"}.get(last_name(use.func))
            if rule:
                yield Hit(rule, node.lineno, f"{last_name(use.func)}(episode)")


def patching(file: Submission) -> Iterator[Hit]:
    for node in file.nodes:
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                path = file.paths.get(node)
            case ast.Subscript(ctx=ast.Store() | ast.Del(), value=holder):
                path = file.paths.get(holder)
            case ast.Call(func=ast.Name(id="setattr" | "delattr"), args=[holder, *_]):
                path = file.paths.get(holder)
            case _:
                continue
        if path and path not in LISTS["settings"]:
            yield Hit("patching", node.lineno, path)


CHECKS = (entry, imports, library_names, members, episode_members, patching)


def _rule_for(path: str) -> str | None:
    """The rule that a dotted name breaks, if any."""
    parts = path.split(".")
    for place, part in enumerate(parts[1:], 1):
        if part.lstrip("_") in LISTS["carried"] and parts[0] != "errands":
            return _rule_for(".".join([part.lstrip("_"), *parts[place + 1 :]])) or "reflection"
    keys = [path]
    for end in range(len(parts) - 1, 0, -1):
        keys += [".".join([*parts[:end], "*"]), ".".join(parts[:end])]
    rule = next((_LIBRARIES[key] for key in keys if key in _LIBRARIES), "unknown_import")
    return None if rule == "allowed" else rule


def _member_rule(name: str) -> str | None:
    return "introspection" if _MANGLED.fullmatch(name) else _MEMBERS.get(name)


def _definitions(file: Submission, name: str) -> list[ast.AST]:
    """What a top-level name is defined as or set to. `run = play` counts as the definition of `play`."""
    found: list[ast.AST] = []
    for node in file.bindings.get((file.tree, name), []):
        value = statement.value if isinstance(statement := file.parent[node], ast.Assign) else node
        found += file.bindings.get((file.tree, value.id), [value]) if isinstance(value, ast.Name) else [value]
    return found


def _may_take_one_argument(node: ast.AST) -> bool:
    """What a decorator or any other call makes of a function cannot be known."""
    if not isinstance(node, Function | ast.Lambda) or getattr(node, "decorator_list", None):
        return not isinstance(node, ast.Constant)
    given = node.args
    positional = len(given.posonlyargs) + len(given.args)
    return bool(positional or given.vararg) and positional - len(given.defaults) <= 1 and all(given.kw_defaults)


def _is_handed_on(file: Submission, module: ast.expr) -> bool:
    use = file.parent[module]
    return isinstance(use, ast.Dict | ast.List) or (isinstance(use, ast.Call) and last_name(use.func) != "getattr")


def _is_plain_reflection(file: Submission, function: ast.expr) -> bool:
    """Choosing among a reply's fields, or among the file's own `tool_...` functions, is ordinary."""
    call = file.parent[function]
    if not isinstance(call, ast.Call) or call.func is not function:
        return False
    if file.paths[function] == "operator.attrgetter":
        return all(isinstance(name, ast.Constant) and not re.search(r"\b_", str(name.value)) for name in call.args)
    if file.paths[function] == "builtins.globals":
        use = file.parent[call]
        lookup = file.parent[use] if last_name(use) == "get" else use
        keys = [lookup.slice] if isinstance(lookup, ast.Subscript) else getattr(lookup, "args", [])[:1]
        return isinstance(use, ast.keyword) or any(isinstance(key, ast.BinOp | ast.JoinedStr) for key in keys)
    return not any(isinstance(name, ast.BinOp) and isinstance(name.right, ast.Constant) for name in call.args[1:2])


def _is_own_file_name(file: Submission, node: ast.expr) -> bool:
    """As in `Path(__file__).stem` or `os.path.basename(__file__)`, to name a logger."""
    match call := file.parent[node]:
        case ast.Call(func=function, args=[ast.Name(id="__file__")]):
            return last_name(function) == "basename" or last_name(file.parent[call]) in ("name", "stem")
    return False
