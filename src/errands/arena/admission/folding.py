"""What an expression may be, where that follows from constants alone: `"ev" + "al"`, or a name bound to it."""

import ast
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from errands.arena.admission.flow import ELSEWHERE, Flow, Place
from errands.arena.admission.operations import FUNCTIONS, MAX_LENGTH, METHODS, OPERATORS, size
from errands.arena.admission.reading import Unreadable

Values: TypeAlias = tuple[Any, ...]  # The possibilities. A list or a set among them is held as a tuple.
Loop: TypeAlias = Mapping[str, Any]  # The variable of a comprehension that is being unrolled.

UNKNOWN: Any = object()
_ANYTHING: Values = (UNKNOWN,)
_MAX_CHOICES = 64
_MAX_DEPTH = 40
_MAX_UNROLLED = 2_000
_MAX_WORK = 60_000_000  # In characters handled. A step counts as many.
_STEP = 40


class Folder:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._known: dict[Place, Values] = {}
        self._depth = self._work = 0

    def values(self, place: Place, loop: Loop | None = None) -> Values:
        """Never empty. UNKNOWN is among them unless they are all that there can be."""
        self._spend(_STEP)
        if not loop and place in self._known:
            return self._known[place]
        if self._depth > _MAX_DEPTH:
            return _ANYTHING
        if not loop:
            self._known[place] = _ANYTHING  # For a value that is made from itself.
        self._depth += 1
        found = _few(self._fold(place, loop or {}))
        self._depth -= 1
        if not loop:
            self._known[place] = found
        return found

    def _fold(self, place: Place, loop: Loop) -> Sequence[Any]:
        match place:
            case ast.Constant():
                return (place.value,)
            case ast.Name() if place.id in loop:
                return (loop[place.id],)
            case ast.List() | ast.Tuple() | ast.Set() if not any(isinstance(each, ast.Starred) for each in place.elts):
                return self._apply(lambda *items: items, place.elts, loop)
            case ast.Starred():
                wholes = self.values(place.value, loop)
                return [item for whole in wholes for item in (whole if isinstance(whole, tuple) else _ANYTHING)]
            case ast.BinOp() if operation := OPERATORS.get(type(place.op).__name__):
                return self._apply(operation, [place.left, place.right], loop)
            case ast.UnaryOp(op=ast.USub()):
                return self._apply(lambda number: -number, [place.operand], loop)
            case ast.JoinedStr():
                return self._apply(lambda *parts: "".join(parts), place.values, loop)
            case ast.FormattedValue(format_spec=None):
                return self._apply(FUNCTIONS["str"], [place.value], loop)
            case ast.Subscript(slice=ast.Slice(lower=lower, upper=upper, step=step)):
                parts = [place.value, *(each or ast.Constant(None) for each in (lower, upper, step))]
                return self._apply(lambda whole, *ends: whole[slice(*ends)], parts, loop)
            case ast.Subscript() if not isinstance(place.value, ast.Dict):
                return self._apply(lambda whole, index: whole[index], [place.value, place.slice], loop)
            case ast.ListComp(generators=[source]) | ast.GeneratorExp(generators=[source]):
                return self._unroll(place.elt, source, loop)
            case ast.Call() if place not in self._flow.sources:
                return self._call(place, loop)
            case ast.Attribute():  # Any object may have an attribute of this name.
                return [*self._gather(place), UNKNOWN]
        return self._gather(place)

    def _gather(self, place: Place) -> list[Any]:
        # A junction with no source is an argument that no call passes, or an attribute that nothing sets.
        sources = self._flow.sources.get(place, ())
        fed = (each for each in sources if isinstance(each, ast.AST) or each is ELSEWHERE or each in self._flow.sources)
        return [value for source in fed for value in self.values(source)]

    def _call(self, call: ast.Call, loop: Loop) -> Sequence[Any]:
        match call.func, call.args:
            case _ if call.keywords:
                return _ANYTHING
            case ast.Name(id="map"), [ast.Name(id="chr"), codes]:
                return self._apply(lambda numbers: tuple(map(chr, numbers)), [codes], loop)
            case ast.Attribute(value=text, attr=name), _ if name in METHODS and self.values(text, loop) != _ANYTHING:
                return self._apply(METHODS[name], [text, *call.args], loop)
            case ast.Name(id=name) | ast.Attribute(attr=name), [_, *_] if name in FUNCTIONS:
                return self._apply(FUNCTIONS[name], call.args, loop)
        return _ANYTHING

    def _unroll(self, element: ast.expr, source: ast.comprehension, loop: Loop) -> Sequence[Any]:
        if source.ifs or loop or not isinstance(source.target, ast.Name):
            return _ANYTHING
        match self.values(source.iter):
            case [str() | bytes() | tuple() as items] if len(items) <= _MAX_UNROLLED:
                results = [self.values(element, {source.target.id: item}) for item in items]
                if all(len(result) == 1 and result != _ANYTHING for result in results):
                    return (self._bounded(tuple(result[0] for result in results)),)
        return _ANYTHING

    def _apply(self, operation: Callable[..., Any], operands: Sequence[ast.expr], loop: Loop) -> Sequence[Any]:
        choices = [self.values(operand, loop) for operand in operands]
        if _ANYTHING in choices:
            return _ANYTHING
        results = []
        for arguments in itertools.islice(itertools.product(*choices), _MAX_CHOICES + 1):
            try:
                usable = UNKNOWN not in arguments and self._bounded(arguments) is not UNKNOWN
                results.append(self._bounded(operation(*arguments)) if usable else UNKNOWN)
            except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError):
                results.append(UNKNOWN)
        return [*results, UNKNOWN] if len(results) > _MAX_CHOICES else results

    def _bounded(self, value: Any) -> Any:
        self._spend((length := size(value)) + (len(value) * _STEP if isinstance(value, tuple) else _STEP))
        return value if length <= MAX_LENGTH else UNKNOWN

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise Unreadable("too_large", 1, "builds more text than can be checked")


def _few(values: Sequence[Any]) -> Values:
    distinct = tuple(dict.fromkeys(values))
    return (*distinct[:_MAX_CHOICES], UNKNOWN) if len(distinct) > _MAX_CHOICES else distinct or _ANYTHING
