"""Reaching for answers, and tampering: what a file imports, names and changes."""

import ast
import re
from collections.abc import Iterator

from errands.arena.admission.findings import Hit
from errands.arena.admission.names import EPISODE, LISTS, MEMBERS, is_private, is_within, rule_for, shown
from errands.arena.admission.program import Program, imported
from errands.arena.admission.reflection import leads_on, namespace
from errands.arena.admission.scopes import Function, Variable

_MANGLED = re.compile(r"_[A-Z]\w*?__\w+")
# As attrgetter takes names, as str.format does, and as an annotation that is evaluated would.
_NAMED_IN_TEXT = re.compile(r"\A[\w.]+\Z|\{\w*[.\[][^{}\s]*\}|__import__(?=\([\"'])")
_URL = re.compile(r"https?://(?P<host>\[[^\]]*\]|[^/:]*)[^/]*(?P<path>.*)", re.IGNORECASE | re.DOTALL)
_DOORS = re.compile(r"/?$|/(v1|inference|environment/call|chat)\b")
_SPELLERS = ("pathlib.Path", "pathlib.PurePath")
_FILE_URL = re.compile(r"file:/\S*|/proc/\S+", re.IGNORECASE)


def entry(program: Program) -> Iterator[Hit]:
    """The runner calls `agent_main`, or else `run`, with one argument."""
    sources, top = program.flow.sources, program.scopes.top
    found = sources.get(Variable(top, "agent_main")) or sources.get(Variable(top, "run"), [])
    if not any(_may_take_one(program, source) for source in found):
        yield Hit("no_entry", getattr(found[0], "lineno", 1) if found else 1)


def imports(program: Program) -> Iterator[Hit]:
    """A module that is mostly forbidden may be imported for its harmless members: `socket.timeout`."""
    used = {path.partition(".")[0] for _, path in program.uses if "." in path}
    for alias in program.all(ast.alias):
        path = imported(alias, program.parent[alias]).removesuffix(".*")
        rule = rule_for(path)
        judged_by_use = path in LISTS["importers"] or path.startswith("pathlib.")
        if rule and not judged_by_use and not (path in LISTS["guarded"] and path in used):
            yield Hit(rule, alias.lineno, path)


def forbidden_names(program: Program) -> Iterator[Hit]:
    """Naming one is enough, so it makes no difference how it is passed on or called."""
    for node, path in program.uses:
        if path.startswith(EPISODE) or leads_on(program, node, path):
            continue
        call = program.call_of(node)
        if path in LISTS["importers"] and call and call.args and program.is_constant(call.args[0]):
            continue  # The call is judged as the module that it gives.
        rule = rule_for(path)
        if (path in _SPELLERS and call and _use_of_path(program, call)) or _is_own_name(program, node, path):
            continue
        judged_at_import = rule == "unknown_import" or (rule == "internals" and isinstance(node, ast.Name))
        if rule and (isinstance(node, ast.Call) or not judged_at_import):
            yield Hit(rule, node.lineno, shown(path))


def forbidden_members(program: Program) -> Iterator[Hit]:
    """The ways from any object to frames, modules and files. Text can name them too."""
    for access in program.accesses:
        name = access.name or ""
        if name == "__subclasses__" and _is_own_class(program, access.holder):
            continue
        if (rule := MEMBERS.get(name)) and (rule == "introspection" or name not in program.own_members):
            yield Hit(rule, access.node.lineno, name)
        elif _MANGLED.fullmatch(name):
            yield Hit("introspection", access.node.lineno, name)
    for text in program.texts:
        for name in re.findall(r"\w+", " ".join(_NAMED_IN_TEXT.findall(text.text))):
            if MEMBERS.get(name) in ("introspection", "dynamic_code") or _MANGLED.fullmatch(name):
                yield Hit(MEMBERS.get(name, "introspection"), text.line, name)
    for pattern in program.all(ast.MatchClass):
        yield from (Hit(MEMBERS[name], pattern.lineno, name) for name in pattern.kwd_attrs if name in MEMBERS)


def prying(program: Program) -> Iterator[Hit]:
    """An agent has six members of its episode, and the public ones of a library."""
    for access in program.accesses:
        name = access.name or ""
        hidden = is_private(name) and name not in program.own_members and name not in LISTS["documented"]
        if hidden and not program.paths(access.holder):
            yield Hit("private_member", access.node.lineno, name)
        for path in program.paths(access.holder):
            if path == EPISODE and (hidden or name in LISTS["answers"] or name in ("__dict__", "__slots__")):
                yield Hit("internals", access.node.lineno, f"episode.{name}")
            elif not path.startswith(EPISODE) and (hidden or name == "__dict__"):
                yield Hit("reflection", access.node.lineno, shown(f"{path}.{name}"))


def fetched_members(program: Program) -> Iterator[Hit]:
    """The same members, where the operator module is given their names."""
    for node, path in program.uses:
        if path in ("operator.attrgetter", "operator.methodcaller") and (call := program.call_of(node)):
            for name in (part for each in call.args for text in program.strings(each) for part in text.split(".")):
                if is_private(name) and name not in program.own_members:
                    yield Hit("private_member", call.lineno, name)


def patching(program: Program) -> Iterator[Hit]:
    for access in program.accesses:
        for path in program.paths(access.holder) if access.writes else ():
            if (target := f"{path}.{access.name or '...'}") not in LISTS["settings"]:
                yield Hit("patching", access.node.lineno, shown(target))
    for node, path in program.uses:
        match namespace(program, node):
            case ast.expr() as members if _is_changed(program, members):
                yield Hit("patching", node.lineno, shown(path))


def addresses(program: Program) -> Iterator[Hit]:
    """An HTTP client is for the gateway, whose address is in the environment."""
    for text in program.texts:
        if _FILE_URL.fullmatch(text.text):
            yield Hit("files", text.line, text.text)
    for node, path in program.uses:
        if (call := program.call_of(node)) and is_within(path, "http"):
            for argument in [
                *call.args[:2],
                *(each.value for each in call.keywords if each.arg in ("url", "base_url")),
            ]:
                for address in _beginnings(program, argument):
                    bare_host = path.endswith("Connection") and argument is call.args[0] if call.args else False
                    if _is_outside(f"http://{address}" if bare_host else address):
                        yield Hit("fixed_address", call.lineno, address)


def endpoints(program: Program) -> Iterator[Hit]:
    """A model's client may fall back on any address, but must not be fixed to one."""
    for name, value in _settings(program):
        if name in LISTS["endpoints"] and program.is_constant(value):
            yield from (Hit("fixed_address", value.lineno, url) for url in program.strings(value) if _is_outside(url))


def log_files(program: Program) -> Iterator[Hit]:
    """Where logging is given a file by an argument, or in a dict of settings."""
    if any(path in ("logging.basicConfig", "logging.config.dictConfig") for _, path in program.uses):
        for name, value in _settings(program):
            if name == "filename" and program.strings(value):
                yield Hit("paths", value.lineno, f"filename={program.strings(value)[0]}")


def _settings(program: Program) -> Iterator[tuple[str, ast.expr]]:
    """Each value that is given under a name: as an argument, to a member, or at a key."""
    for node in program.scopes.nodes:
        match node:
            case ast.keyword(arg=str(name)) | ast.Assign(targets=[ast.Attribute(attr=name)]):
                yield name, node.value
            case ast.Assign(targets=[ast.Subscript(slice=key)]):
                yield from ((name, node.value) for name in program.strings(key))
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                yield from ((name, value) for key, value in pairs if key for name in program.strings(key))


def _is_outside(address: str) -> bool:
    url = _URL.match(address)
    return bool(url and not (url["host"] in ("127.0.0.1", "localhost", "[::1]") and _DOORS.match(url["path"])))


def _may_take_one(program: Program, source: object) -> bool:
    """What a decorator or any other call makes of a function cannot be known."""
    if isinstance(source, ast.Name) and len(named := program.assigned_to(source)) == 1:
        source = named[0]
    if not isinstance(source, Function | ast.Lambda) or getattr(source, "decorator_list", None):
        return not isinstance(source, ast.Constant)
    given = source.args
    positional = len(given.posonlyargs) + len(given.args)
    return bool(positional or given.vararg) and positional - len(given.defaults) <= 1 and all(given.kw_defaults)


def _use_of_path(program: Program, path: ast.expr) -> str | None:
    """What is taken of a `Path` that never meets the disk: its "name" or its "text"."""
    match parent := program.parent[path]:
        case ast.Attribute(attr="name" | "stem" | "suffix"):
            return "name"
        case ast.Attribute(attr="parent" | "parents" | "resolve" | "absolute") | ast.Subscript() | ast.BinOp():
            return _use_of_path(program, program.call_of(parent) or parent)
        case ast.Call() if program.paths(parent.func) == ["builtins.str"]:
            return "text"
    return None


def _is_own_name(program: Program, node: ast.expr, path: str) -> bool:
    """As in `Path(__file__).stem`, to name a logger."""
    call = program.parent[node]
    if path != "builtins.__file__" or not isinstance(call, ast.Call):
        return False
    return "os.path.basename" in program.paths(call.func) or (
        isinstance(program.parent[call], ast.Attribute) and _use_of_path(program, call) == "name"
    )


def _is_own_class(program: Program, node: ast.expr) -> bool:
    sources = program.assigned_to(node)
    return bool(sources) and all(isinstance(source, ast.ClassDef) for source in sources)


def _beginnings(program: Program, node: ast.expr) -> list[str]:
    """What a string is, or else how it starts."""
    while not (found := program.strings(node)) and isinstance(node, ast.BinOp | ast.JoinedStr):
        node = node.left if isinstance(node, ast.BinOp) else node.values[0]
    return [text for text in found if not text.endswith("://")]


def _is_changed(program: Program, mapping: ast.expr) -> bool:
    match program.parent[mapping]:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(attr="update" | "pop" | "__setitem__"):
            return True
    return False
