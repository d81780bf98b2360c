"""Code that a validator never runs: under `if __name__ == "__main__":` or `if TYPE_CHECKING:`.

Authors try their agents out there, with Errands' own API and with files.
"""

import ast
from collections.abc import Iterator

from errands.arena.admission.names import LISTS
from errands.arena.admission.program import Program

EXCUSED = frozenset({"internals", "files", "paths", "unknown_import", "clock", "host", "fixed_address"})


def dormant_lines(program: Program) -> set[int]:
    opens_top = any(path == "builtins.globals" for _, path in program.uses)
    if "__name__" in program.scopes.top.bound or opens_top:
        return set()
    guards = (each for each in program.tree.body if isinstance(each, ast.If) and _is_never_true(program, each.test))
    lines = {line for guard in guards for line in _lines(guard.body)}
    awake = {name.id for name in program.all(ast.Name) if name.lineno not in lines} | LISTS["entries"]
    called = {name.id for name in program.all(ast.Name) if name.lineno in lines} - awake
    for function in program.tree.body:
        if isinstance(function, ast.FunctionDef) and function.name in called and not function.decorator_list:
            header = max((getattr(node, "end_lineno", 0) for node in ast.walk(function.args)), default=0)
            lines.update(line for line in _lines(function.body) if line > max(header, function.lineno))
    return lines


def docstring_lines(program: Program) -> set[int]:
    """Docstrings are as good as comments, unless the file reads them."""
    named = {each.id for each in program.all(ast.Name)} | {each.name for each in program.accesses}
    if named & {"__doc__", "getdoc"}:
        return set()
    return {each.lineno for each in program.all(ast.Expr) if isinstance(each.value, ast.Constant)}


def _is_never_true(program: Program, test: ast.expr) -> bool:
    match test:
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[ast.Constant(value="__main__")]):
            return True
        case ast.Name():
            return len(program.assigned_to(test)) == 1 and program.paths(test) == ["typing.TYPE_CHECKING"]
    return False


def _lines(body: list[ast.stmt]) -> Iterator[int]:
    yield from range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
