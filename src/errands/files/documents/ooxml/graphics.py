"""Pictures, charts, diagrams and embedded files in Excel, Word and PowerPoint files."""

import re
from collections.abc import Iterator

from errands.files.documents.archive_limits import load_member
from errands.files.documents.builder import abridged, one_line
from errands.files.documents.ooxml.package import Element, Package, attribute, text_in
from errands.files.documents.ooxml.text_styles import with_remarks
from errands.files.documents.ooxml.theme import Theme
from errands.files.errors import BombError, UnreadableError

_MOST_POINTS = 200
_SERIES_DATA = {"cat": "categories", "xVal": "x", "val": "values", "yVal": "y", "bubbleSize": "sizes"}
_SIDES = {"b": "bottom", "t": "top", "l": "left", "r": "right", "tr": "top right"}


class Graphics:
    """Describes the graphics of one file as text, and adds its pictures to the document."""

    def __init__(self, package: Package, theme: Theme) -> None:
        self._package = package
        self._theme = theme
        self._pictures: dict[str, str] = {}  # A logo on every page is shown once.

    def lines(self, holder: Element, part: str) -> Iterator[str]:
        """Describe each graphic under an element, except those inside a nested text box."""
        about = attribute(holder, ".//docPr", "descr") or attribute(holder, ".//cNvPr", "descr")
        for node in holder.iter("blip", "imagedata", "chart", "relIds", "oleObj", "OLEObject"):
            if next(node.iterancestors("txbxContent"), None) is not next(holder.iterancestors("txbxContent"), None):
                continue
            target = self._package.target(part, node.get("r-embed") or node.get("r-dm") or node.get("r-id"))
            try:
                yield from self._graphic(node, target, about)
            except BombError:
                raise
            except UnreadableError as error:
                yield "[a graphic that could not be read]"
                self._package.builder.note_fault(f"has a graphic that {str(error).partition(';')[0]}")

    def _graphic(self, node: Element, target: str, about: str | None) -> Iterator[str]:
        if node.tag == "chart":
            yield from self._chart(self._package.tree(target))
        elif node.tag == "relIds":
            texts = filter(None, map(text_in, self._package.tree(target).iter("pt")))
            yield f"[Diagram: {' | '.join(texts)}]"
        elif node.tag in ("oleObj", "OLEObject"):
            yield f"[Embedded object: {node.get('progId') or node.get('ProgID') or 'unknown'}]"
            self._package.builder.note("Embedded objects were not opened.")
        elif self._package.archive.find(target):
            yield f"[{self._picture(target)}{f': {one_line(about)}' if about else ''}]"
        elif target or node.get("r-link"):
            yield "[a picture that is not in the file]"

    def _picture(self, name: str) -> str:
        from errands.files.documents import pictures

        if name not in self._pictures:
            self._pictures[name] = f"Picture {len(self._pictures) + 1}"
            data = load_member(self._package.archive, self._package.member(name))
            pictures.embed(data, self._pictures[name], self._package.builder)
        return self._pictures[name]

    def _chart(self, root: Element) -> Iterator[str]:
        plots = [plot for plot in root.iterfind("chart/plotArea/*") if str(plot.tag).endswith("Chart")]
        newer = root.findall("chart/plotArea/plotAreaRegion/series")  # Waterfalls, treemaps and the like.
        kinds = [*map(_plot_kind, plots), *dict.fromkeys(series.get("layoutId", "") for series in newer)]
        yield f"[Chart ({' and '.join(kinds)}): {_title(root.find('chart/title')) or 'no title'}]"
        for axis in root.iterfind("chart/plotArea/*[title]"):
            yield f"  {'value' if axis.tag == 'valAx' else 'category'} axis: {_title(axis.find('title'))}"
        if root.find("chart/legend") is not None:
            yield f"  legend: {_SIDES.get(attribute(root, 'chart/legend/legendPos') or 'r', 'shown')}"
        said = ""
        for series in (series for plot in plots for series in plot.iterfind("ser")):
            colour = self._theme.colour(next(series.iterfind("spPr//solidFill"), None))
            labels = "data labels" if attribute(series, "dLbls/showVal") in ("1", "true") else ""
            yield with_remarks(f"  series: {self._data(series.find('tx')) or 'unnamed'}", [colour, labels])
            for data in series.iterchildren(*_SERIES_DATA):
                line = f"    {_SERIES_DATA[str(data.tag)]}: {self._data(data)}"
                if line != said:  # Series mostly share their categories.
                    yield line
                said = line if data.tag == "cat" else said
        for data in root.iterfind("chartData/data/*"):
            yield f"  {data.get('type', 'data')}: {self._data(data)}"

    def _data(self, holder: Element | None) -> str:
        """The values that the chart saved, and the cells that they come from."""
        if holder is None:
            return ""
        values = [_tidy(point.findtext("v") or point.text or "") for point in holder.iter("pt")]
        if len(values) > _MOST_POINTS:
            self._package.builder.note(f"Only the first {_MOST_POINTS} points of a chart's series are listed.")
        cells = holder.findtext(".//f")
        shown = abridged(values, _MOST_POINTS) or holder.findtext(".//v") or ""
        return one_line(f"{shown} (={cells})" if cells else shown)


def _plot_kind(plot: Element) -> str:
    name = str(plot.tag).removesuffix("Chart")
    if attribute(plot, "barDir") == "col":
        name = name.replace("bar", "column")
    grouping = attribute(plot, "grouping") or ""
    stacked = {"stacked": "stacked ", "percentStacked": "100% stacked "}.get(grouping, "")
    return stacked + name.replace("3D", " 3D")


def _title(title: Element | None) -> str:
    return "" if title is None else text_in(title) or one_line(title.findtext(".//v") or title.findtext(".//f") or "")


def _tidy(value: str) -> str:
    """Charts save 4.4 as 4.4000000000000004."""
    return f"{float(value):.15g}" if re.fullmatch(r"-?\d+\.\d{13,}(E-?\d+)?", value) else value
