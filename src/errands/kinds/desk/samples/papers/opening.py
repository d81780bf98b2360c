"""Opening a deliverable. It may be hostile, so its size is bounded before any library sees it."""

import io
import warnings
from pathlib import Path

from msgspec.structs import replace

from errands.files.zips import ZipArchive
from errands.kinds.desk.samples.papers import drawings, office, plain, sheets
from errands.kinds.desk.samples.papers.model import MAX_BYTES, MAX_CELLS, MAX_CHARS, MAX_LINES, Paper, Unopened

_MAX_PARTS, _MAX_TAGS = 1000, 400_000
_PACKAGES = {".xlsx": sheets.read_xlsx, ".docx": office.read_docx, ".pptx": office.read_pptx}
_FILES = {".csv": plain.read_csv, ".md": plain.read_markdown} | dict.fromkeys(drawings.SUFFIXES, drawings.read_picture)


def open_paper(path: Path, suffix: str) -> Paper:
    """Raises Unopened, and nothing else."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise Unopened("is larger than 20 MB")
        with warnings.catch_warnings(action="ignore"):
            paper = _read_package(data, suffix) if suffix in _PACKAGES else _FILES[suffix](data)
    except Unopened:
        raise
    except Exception as error:  # The libraries raise errors of every kind on a damaged file.
        raise Unopened(f"does not open as a {suffix} file") from error
    cells = sum(len(row) for grid in paper.grids for row in grid.rows)
    if len(paper.lines) > MAX_LINES or cells > MAX_CELLS or sum(len(line.text) for line in paper.lines) > MAX_CHARS:
        raise Unopened("holds far more than was asked for")
    return paper


def _read_package(data: bytes, suffix: str) -> Paper:
    parts = _unpack(data)
    paper = _PACKAGES[suffix](data)
    charts = drawings.charts(parts, paper.grids)
    return replace(paper, charts=charts, pictures=drawings.pictures(parts), asides=office.asides(parts))


def _unpack(data: bytes) -> dict[str, bytes]:
    archive = ZipArchive(io.BytesIO(data))
    if len(archive.members) > _MAX_PARTS or archive.size > MAX_BYTES:
        raise Unopened("unpacks to more than 20 MB or 1,000 parts")
    parts = {member.filename: archive.read(member) for member in archive.members}
    markup = [part.replace(b"\0", b"") for part in parts.values() if b"<" in part[:64]]
    if any(b"<!ENTITY" in part for part in markup):
        raise Unopened("declares XML entities")
    if sum(part.count(b"<") for part in markup) > _MAX_TAGS:
        raise Unopened("holds far more than was asked for")
    return parts
