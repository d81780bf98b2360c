"""Jupyter notebooks: each cell, with what it printed and drew. Nothing is run."""

import re
from typing import Any, TypeAlias

import msgspec

from errands.files.documents import limits, pictures
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import InputFile
from errands.files.documents.text import decode
from errands.files.errors import damaged, too_large

Lines: TypeAlias = str | list[str]

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_TEXT_TYPES = ("text/markdown", "text/plain", "text/latex", "text/html")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif")


class _Output(msgspec.Struct):
    text: Lines = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class _Cell(msgspec.Struct):
    cell_type: str
    source: Lines = ""
    input: Lines = ""  # Where format 3 kept code.
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, Any]] | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell] = []
    worksheets: "list[_Notebook]" = []


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read each cell's source and outputs."""
    if len(source.data) > limits.NOTEBOOK_BYTES:
        raise too_large(limits.NOTEBOOK_BYTES)
    try:
        notebook = msgspec.json.decode(decode(source.data)[0], type=_Notebook)
    except msgspec.DecodeError as error:
        raise damaged(f"it is not a valid notebook: {error}") from error
    cells = [cell for sheet in (notebook, *notebook.worksheets) for cell in sheet.cells]
    if not cells:
        builder.note_empty("has no cells")
    for number, cell in enumerate(cells, 1):
        code = _joined(cell.source or cell.input)
        builder.write(f"[cell {number}, {cell.cell_type}]", f"```\n{code}\n```" if cell.cell_type == "code" else code)
        for name, bundle in (cell.attachments or {}).items():
            _write_bundle(bundle, f"Cell {number}, {name}", builder)
        for position, output in enumerate(cell.outputs, 1):
            builder.write("[output]")
            if text := _joined(output.text) or "\n".join(output.traceback) or f"{output.ename} {output.evalue}".strip():
                builder.write(_COLOURS.sub("", text))
            _write_bundle(output.data, f"Cell {number}, output {position}", builder)
        builder.write("")


def _write_bundle(bundle: dict[str, Any], label: str, builder: DocumentBuilder) -> None:
    """One result comes in several forms. The plainest text is enough, and the picture."""
    text = next((_joined(bundle[kind]) for kind in _TEXT_TYPES if kind in bundle), None)
    picture = next((_joined(bundle[kind]) for kind in _PICTURE_TYPES if kind in bundle), None)
    if text:
        builder.write(_COLOURS.sub("", text))
    if picture:
        builder.write(f"[picture: {label}]")
        pictures.embed_base64(picture, label, builder)
    elif unread := [kind for kind in bundle if kind not in _TEXT_TYPES]:
        builder.note(f"{label} is not shown as {unread[0]}.")


def _joined(lines: object) -> str:
    return ("".join(map(str, lines)) if isinstance(lines, list) else str(lines)).rstrip("\n")
