"""Native charts, whose values can be read, and pictures, which can only be seen to exist."""

import io
import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from errands.kinds.desk.samples.papers.model import Chart, Grid, Paper
from errands.kinds.desk.samples.papers.values import number

SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_PICTURES = 8

_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_PAGE_LINKS = re.compile(r"(word|ppt/slides|xl/drawings)/_rels/(.+)\.rels")
_LEAST_SIDE, _MAX_PIXELS, _MAX_SERIES, _MAX_CHARTS = 200, 40_000_000, 20, 20


def charts(parts: Mapping[str, bytes], grids: Sequence[Grid]) -> tuple[Chart, ...]:
    from defusedxml.ElementTree import fromstring

    roots = [fromstring(part) for part in _shown(parts, "chart")]
    plots = [(plot, root) for root in roots for plot in root.iterfind(f".//{_C}plotArea/*")]
    plots = [(plot, root) for plot, root in plots if plot.tag.endswith("Chart")]
    return tuple(_chart(plot, root, grids) for plot, root in plots[:_MAX_CHARTS])


def _chart(plot: Any, root: Any, grids: Sequence[Grid]) -> Chart:
    owners = {part: series for series in plot.iter() for part in series}
    values, labels = [], []
    titles = ["".join(run.text or "" for run in title.iter(f"{_A}t")) for title in root.iter(f"{_C}title")]
    for part in [*plot.iter(f"{_C}val"), *plot.iter(f"{_C}yVal")][:_MAX_SERIES]:
        name = " ".join(text for _, text in _points(owners[part].find(f"{_C}tx"), grids))
        categories = dict(_points(owners[part].find(f"{_C}cat"), grids)[::-1])
        points = [(at, value) for at, text in _points(part, grids) if (value := number(text)) is not None]
        values.append(tuple(value for _, value in points))
        # A bar that is a series of its own is labelled in the legend.
        labels.append(tuple(f"{categories.get(at, '')} {name if len(points) == 1 else ''}" for at, _ in points))
        titles.append(name)
    kind = plot.tag.removeprefix(_C).removesuffix("Chart").removesuffix("3D")
    return Chart(kind, tuple(values), tuple(labels), tuple(titles))


def _points(part: Any, grids: Sequence[Grid]) -> list[tuple[str, str]]:
    """Each position with its text. A workbook's chart shows the cells that it points at. Any other carries its own."""
    if part is None:
        return []
    sheet, _, area = part.findtext(f".//{_C}f", "").rpartition("!")
    points = [(at.get("idx", ""), v.text or "") for at in part.iter() for v in at.iterfind(f"{_C}v")]
    for grid in grids:
        if grid.title == sheet.strip("'").replace("''", "'") and (edges := _edges(area)):
            left, top, right, bottom = edges
            cells = [cell for row in grid.rows[top - 1 : bottom] for cell in row[left - 1 : right]]
            points = [(str(at), cell) for at, cell in enumerate(cells)]
    return points[:1000]


def _edges(area: str) -> list[int]:
    from openpyxl.utils import range_boundaries

    is_area = re.fullmatch(r"\$?[A-Z]{1,3}\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?", area)
    return [edge or 1 for edge in range_boundaries(area)] if is_area else []


def pictures(parts: Mapping[str, bytes]) -> int:
    return sum(map(_shows_something, _shown(parts, "image")[:MAX_PICTURES]))


def _shown(parts: Mapping[str, bytes], kind: str) -> list[bytes]:
    """The parts that a page uses. A chart that was taken off its slide may well stay in the package."""
    from defusedxml.ElementTree import fromstring

    names = set()
    for name, links in parts.items():
        if page := _PAGE_LINKS.fullmatch(name):
            used = set(re.findall(rb':(?:id|embed)="([^"]{1,40})"', parts.get(f"{page[1]}/{page[2]}", b"")))
            for link in fromstring(links):
                if link.get("Type", "").endswith(f"/{kind}") and link.get("Id", "").encode() in used:
                    names.add(posixpath.normpath(posixpath.join("/", page[1], link.get("Target", "")))[1:])
    return [parts[name] for name in sorted(names) if name in parts]


def read_picture(data: bytes) -> Paper:
    return Paper(pictures=int(_shows_something(data)))


def _shows_something(data: bytes) -> bool:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            if min(image.size) < _LEAST_SIDE or image.width * image.height > _MAX_PIXELS:
                return False
            return image.convert("L").entropy() > 0.1
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
