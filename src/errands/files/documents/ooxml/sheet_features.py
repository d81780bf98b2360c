"""What a sheet has besides cells: merges, tables, rules, comments, charts and pictures."""

from collections.abc import Iterator

from errands.files.documents.builder import abridged, one_line
from errands.files.documents.ooxml.addresses import address, letters
from errands.files.documents.ooxml.cell_styles import CellStyles
from errands.files.documents.ooxml.graphics import Graphics
from errands.files.documents.ooxml.package import Element, Package, attribute, number, text_in

_MOST = 200
_LAST_COLUMN = 16_384


def layout(root: Element, part: str, package: Package, styles: CellStyles) -> Iterator[str]:
    """Lines for a sheet's merges, columns, panes, tables, links, validations and conditional formats."""
    columns = root.findall("cols/col")
    frozen = (attribute(root, ".//pane", "state") or "").startswith("frozen")
    rows, across = (int(number(attribute(root, ".//pane", split))) for split in ("ySplit", "xSplit"))
    listed = {
        "Merged": [merge.get("ref", "") for merge in root.iterfind("mergeCells/mergeCell")],
        "Hidden columns": [_columns(column) for column in columns if column.get("hidden") in ("1", "true")],
        "Column widths": [
            f"{_columns(column)} {number(column.get('width')):.0f}"
            for column in columns
            if column.get("customWidth") in ("1", "true")
        ],
        "Panes frozen at": [address(rows + 1, min(across, _LAST_COLUMN) + 1)] if frozen else [],
        "Filter": [entry.get("ref", "") for entry in root.iterfind("autoFilter")],
        "Tables": [_table(package.tree(name)) for name in package.linked(part, "table")],
        "Pivot tables": [_pivot(package.tree(name)) for name in package.linked(part, "pivotTable")],
        "Links": [
            f"{link.get('ref')} {package.target(part, link.get('r-id')) or link.get('location')}"
            for link in root.iterfind("hyperlinks/hyperlink")
        ],
        "Printed header and footer": [entry.text for entry in root.iterfind("headerFooter/*") if entry.text],
    }
    yield from (f"{name}: {one_line(abridged(entries, _MOST))}" for name, entries in listed.items() if entries)
    for check in root.iter("dataValidation"):
        yield f"Validation of {_where(check)}: {_rule(check)}"
    for block in root.iter("conditionalFormatting"):
        for rule in block.iterfind("cfRule"):
            text_style = styles.conditional(rule.get("dxfId"))
            yield f"Conditional format of {_where(block)}: {_rule(rule)}{f' gives {text_style}' if text_style else ''}"


def comments(part: str, package: Package) -> Iterator[str]:
    """A line for each of a sheet's comments."""
    threaded = package.first(part, "threadedComment").findall("threadedComment")
    for comment in threaded:
        yield f"Comment on {comment.get('ref')}: {one_line(comment.findtext('text') or '')}"
    root = package.first(part, "comments")
    authors = {str(n): author.text for n, author in enumerate(root.iterfind("authors/author"))}
    repeated = {comment.get("ref") for comment in threaded}  # A thread is saved again as a note, for older programs.
    for comment in root.iterfind("commentList/comment"):
        if comment.get("ref") not in repeated:
            author = authors.get(comment.get("authorId", ""))
            yield f"Comment on {comment.get('ref')}{f' by {author}' if author else ''}: {text_in(comment)}"


def drawings(part: str, package: Package, graphics: Graphics) -> Iterator[str]:
    """Lines for a sheet's charts, pictures and text boxes, each with the cell that it is anchored at."""
    for name in package.linked(part, "drawing"):
        for anchor in package.tree(name).iter("twoCellAnchor", "oneCellAnchor", "absoluteAnchor"):
            row, column = (int(number(anchor.findtext(f"from/{side}"), -1)) + 1 for side in ("row", "col"))
            place = f"At {address(row, column)}: " if row and column <= _LAST_COLUMN else ""
            boxes = [f"[Text box: {text}]" for text in map(text_in, anchor.iter("txBody")) if text]
            for line in [*graphics.lines(anchor, name), *boxes]:
                yield line if line.startswith(" ") else place + line


def _columns(entry: Element) -> str:
    first, last = (letters(min(int(number(entry.get(end))), _LAST_COLUMN)) for end in ("min", "max"))
    return first if first == last else f"{first}:{last}"


def _table(root: Element) -> str:
    style = attribute(root, "tableStyleInfo", "name")
    return f"{root.get('displayName')} {root.get('ref')}{f' ({style})' if style else ''}"


def _pivot(root: Element) -> str:
    return f"{root.get('name')} {attribute(root, 'location', 'ref')}"


def _where(element: Element) -> str:
    return element.get("sqref") or element.findtext("sqref") or ""


def _rule(element: Element) -> str:
    formulas = ("".join(entry.itertext()) for entry in element.iterchildren("formula", "formula1", "formula2", "f"))
    return one_line(" ".join([element.get("type", ""), element.get("operator", ""), *formulas]))
