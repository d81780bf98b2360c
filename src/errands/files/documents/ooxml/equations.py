"""Office equations (OMML, ECMA-376 part 1, 22.1) as one line of plain notation, such as `(p/q)^3` or `[1, 2; 3, 4]`."""

import re
from collections.abc import Callable, Iterable

from lxml import etree
from lxml.etree import _Element as Element

_ATOM = re.compile(r"\d+(\.\d+)?|[^\W\d_]|[∞\u2032*+\u2212-]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0307": "dot"}
_ACCENTS |= {"\u0308": "ddot", "\u20d7": "vec"} | dict.fromkeys("\u0304\u0305\u00af", "overline")
_CHANGES = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}


def write_out_equations(root: Element) -> None:
    """Turn each equation in a tree without namespaces into an ordinary run of text."""
    for equation in root.findall(".//oMath"):
        follows = any(True for _ in equation.itersiblings("oMath", preceding=True))
        is_display = follows and any(True for _ in equation.iterancestors("oMathPara"))
        text = "\n" * is_display + _linear(equation)
        equation.clear(keep_tail=True)
        equation.tag = "r"
        etree.SubElement(equation, "t").text = text


def grouped(text: str) -> str:
    """An operand, in brackets unless it is one number, one letter or in brackets already."""
    depth, opener = 0, text[:1]
    for place, char in enumerate(text if opener in _CLOSERS else "", 1):
        depth += (char == opener) - (char == _CLOSERS[opener])
        if not depth:
            return text if place == len(text) else f"({text})"
    return text if _ATOM.fullmatch(text) else f"({text})"


def joined(pieces: Iterable[tuple[str, str]]) -> str:
    """Pieces side by side, each with its sort: "text", "fraction" or "other". Nothing runs into its neighbour."""
    line, last = "", "text"
    given = [(text, sort) for text, sort in pieces if text]
    for text, sort in given:
        shown = f"({text})" if sort == "fraction" and len(given) > 1 else text
        is_touching = line[-1:].isalnum() and shown[0].isalnum() and (sort, last) != ("text", "text")
        line, last = line + " " * is_touching + shown, sort
    return line


def _linear(holder: Element | None) -> str:
    sorts = {"r": "text", "t": "text", "f": "fraction"}
    return "" if holder is None else joined((_piece(each), sorts.get(str(each.tag), "other")) for each in holder)


def _piece(node: Element) -> str:
    tag = str(node.tag)
    if tag in ("t", "delText"):
        return node.text or ""
    if tag in _CHANGES:
        return (text := _linear(node)) and f"[{_CHANGES[tag]}: {text}]"
    return "" if tag.endswith("Pr") else _STRUCTURES.get(tag, _linear)(node)


def _part(node: Element, name: str) -> str:
    return _linear(node.find(name)).strip()


def _setting(node: Element, name: str, default: str = "") -> str:
    """One of a structure's properties. A switch that has no value is on."""
    found = node.find(f"{node.tag!s}Pr/{name}")
    return default if found is None else found.get("val", "" if name.lower().endswith("chr") else "on")


def _is_on(node: Element, name: str, default: str = "off") -> bool:
    return _setting(node, name, default) not in ("0", "false", "off")


def _scripts(node: Element) -> str:
    shown = (
        (mark, _part(node, name)) for mark, name in (("_", "sub"), ("^", "sup")) if not _is_on(node, f"{name}Hide")
    )
    return "".join(mark + grouped(text) for mark, text in shown if text)


def _base(node: Element) -> str:
    """A script belongs to all of its base, but a function's name needs no brackets."""
    base = _part(node, "e")
    is_name = base.isalpha() and any(True for _ in node.iterancestors("fName"))
    return base if is_name or not base else grouped(base)


def _fraction(node: Element) -> str:
    top, bottom = grouped(_part(node, "num")), grouped(_part(node, "den"))
    return f"{top} atop {bottom}" if _setting(node, "type") == "noBar" else f"{top}/{bottom}"


def _delimited(node: Element) -> str:
    inside = _setting(node, "sepChr", "|").join(map(_linear, node.iterfind("e")))
    return _setting(node, "begChr", "(") + inside + _setting(node, "endChr", ")")


def _root(node: Element) -> str:
    degree = "" if _is_on(node, "degHide") else _part(node, "deg")
    return f"root({degree}, {_part(node, 'e')})" if degree else f"√({_part(node, 'e')})"


def _accent(node: Element) -> str:
    mark = _setting(node, "chr") or "\u0302"
    return f"{_ACCENTS[mark]}({_part(node, 'e')})" if mark in _ACCENTS else grouped(_part(node, "e")) + mark


def _boxed(node: Element) -> str:
    is_struck = any(_is_on(node, f"strike{way}") for way in ("H", "V", "BLTR", "TLBR"))
    return f"{'cancel' if is_struck else 'boxed'}({_part(node, 'e')})"


def _matrix(node: Element) -> str:
    return "[" + "; ".join(", ".join(map(_linear, row.iterfind("e"))) for row in node.iterfind("mr")) + "]"


_STRUCTURES: dict[str, Callable[[Element], str]] = {
    **dict.fromkeys(("sSub", "sSup", "sSubSup"), lambda node: _base(node) + _scripts(node)),
    "sPre": lambda node: f"({_scripts(node)} {_base(node)})",
    "f": _fraction,
    "d": _delimited,
    "rad": _root,
    "acc": _accent,
    "borderBox": _boxed,
    "m": _matrix,
    "bar": lambda node: f"{'overline' if _setting(node, 'pos') == 'top' else 'underline'}({_part(node, 'e')})",
    "nary": lambda node: f"{_setting(node, 'chr') or '∫'}{_scripts(node)} ({_part(node, 'e')})",
    "func": lambda node: f"{_part(node, 'fName')} {grouped(_part(node, 'e'))}",
    "limLow": lambda node: f"{_base(node)}_{grouped(_part(node, 'lim'))}",
    "limUpp": lambda node: f"{_base(node)} with {grouped(_part(node, 'lim'))} above",
    "groupChr": lambda node: f"{_setting(node, 'chr', '⏟')}({_part(node, 'e')})",
    "eqArr": lambda node: "; ".join(_linear(row).replace("&", " ") for row in node.iterfind("e")),
    "phant": lambda node: _part(node, "e") if _is_on(node, "show", "on") else "",
}
