"""Other people's archives, read as ordinary runs.

A source is a module with `recognises(path) -> bool`, which is quick and takes any file or folder, and
`read(path, into: Builder)`. It need know only its smallest whole, such as one job: folders of those, zips and
checksums are dealt with here. One that also reads folders outside that path lists them in `beside(path)`.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

import msgspec

from errands.core.cache import cached_folder
from errands.core.codec import JsonObject, digest, pretty
from errands.core.errors import InputError
from errands.core.registry import installed_kinds
from errands.core.storage import PathLike, new_folder, parse, write_file
from errands.core.text import defused
from errands.core.version import VERSION
from errands.formats.builder import Builder
from errands.formats.checksums import CHECKSUMS, verify_checksums
from errands.formats.finding import Found, content_digest, find
from errands.formats.unzip import unzip
from errands.runs.records import MANIFEST, Origin
from errands.runs.run import Run

SOURCES = {
    "parquet": "errands.formats.parquet.reading",
    "harbor": "errands.formats.harbor.reading",
    **{name: home for kind in installed_kinds().values() for name, home in kind.import_formats.items()},
    "oro": "errands.formats.oro_episodes",
    "atif": "errands.formats.atif.reading",  # Any folder of trajectories is one, so it is tried last.
}
_RUN, _ZIP = "run", "zip"
_INDEX = ".imported.json"
_HERE = "\0"  # Stands for the source's path in a stored warning.

log = logging.getLogger(__name__)


class Source(Protocol):
    def recognises(self, path: Path) -> bool: ...

    def read(self, path: Path, into: Builder) -> None: ...


class _Converted(msgspec.Struct):
    """What came of one source."""

    places: dict[str, str]  # By each run's folder name, the path within the source under which it is shown.
    warnings: list[str]


def import_runs(path: PathLike, out: PathLike) -> list[Run]:
    """Write the runs that `path` holds: one run as `out` itself, and several as folders in it."""
    source, target = Path(path), Path(out)
    found = [Found(_RUN, run.path) for run in _within_archive(source)] or _survey(source)
    if found == [Found(_RUN, source)]:
        raise InputError(f"{source} is a run already, and needs no import; read it with `errands report`")
    if target.resolve().is_relative_to(source.resolve()) and found[0].path == source:
        raise InputError(f"{target} lies inside {source}, which would change it; choose another --out")
    digests = [_digest_of(each) for each in found]
    with new_folder(target) as folder:
        builder = Builder(folder)
        for each, content in zip(found, digests, strict=True):
            _warn(_convert(each, content, builder), each.path)
        if len(builder.names) == 1:
            only = (folder / builder.names[0]).rename(folder / ".only")
            for child in list(only.iterdir()):
                child.rename(folder / child.name)
            only.rmdir()
    return [Run(target)] if len(builder.names) == 1 else [Run(target / name) for name in builder.names]


def describe_import(runs: Sequence[Run], out: PathLike) -> JsonObject:
    """What `errands import --json` prints."""
    rows: list[JsonObject] = []
    for run in runs:
        manifest, calls = run.manifest, [result.calls for result in run.standing()]
        rows.append(
            {
                "run": run.label,
                "format": manifest.origin.format if manifest.origin else _RUN,
                "kind": manifest.kind,
                "agent": manifest.agent.name,
                "episodes": len(calls),
                "steps": manifest.origin.steps if manifest.origin else 0,
                "tool_calls": sum(calls),
            }
        )
    return {"out": str(out), "episodes": sum(row["episodes"] for row in rows), "runs": rows}


def open_runs(path: PathLike) -> list[Run]:
    """The runs in a run folder, a folder of them or an archive, which is converted once into the cache.

    Each one's `label` is a path that opens it again: for one of an archive's several runs, ARCHIVE/NAME.
    """
    source = Path(path)
    return _within_archive(source) or [run for each in _survey(source) for run in _open(each)]


def find_sources(path: Path) -> list[Path]:
    """The runs and archives that a path holds, none of them opened yet."""
    return [each.path for each in find(path, _format_of)]


def _within_archive(path: Path) -> list[Run]:
    """The runs that ARCHIVE/NAME stands for. A path that exists is never taken so."""
    if path.exists():
        return []
    archive = next((parent for parent in path.parents if parent.exists()), None)
    if archive is None or _format_of(archive) in (None, _RUN):
        return []
    runs = open_runs(archive)
    if within := [run for run in runs if Path(run.label).is_relative_to(path)]:
        return within
    raise InputError(f"{archive} holds no run named {defused(str(path.relative_to(archive)))}; one is {runs[0].label}")


def _open(found: Found) -> list[Run]:
    if found.format == _RUN:
        return [Run(found.path)]
    content = _digest_of(found)

    def build(folder: Path) -> None:
        write_file(folder / _INDEX, pretty(_convert(found, content, Builder(folder))))

    key = digest([VERSION, os.fsencode(_absolute(found.path).name).hex(), content])
    folder = cached_folder(f"import-{key[:32]}", build)
    converted = parse((folder / _INDEX).read_bytes(), _Converted, str(folder / _INDEX))
    _warn(converted, found.path)
    runs = [Run(folder / name) for name in converted.places]
    for run, place in zip(runs, converted.places.values(), strict=True):
        run.label = str(found.path / place if len(runs) > 1 else found.path)
    return runs


def _digest_of(found: Found) -> str:
    """Of all that will be read."""
    beside = getattr(_source(found.format), "beside", None) if found.format in SOURCES else None
    own, *others = map(content_digest, [found.path, *(beside(_absolute(found.path)) if beside else ())])
    return digest([own, *others]) if others else own


def _survey(path: Path) -> list[Found]:
    """What a path holds, once the checksums on the way to each archive are verified."""
    if not path.exists():
        raise InputError(f"{path} does not exist; give the path of a run folder or an archive")
    if not (found := find(path, _format_of)):
        raise InputError(
            f"{path} is not a run folder: it has no {MANIFEST}, and holds no run or archive that Errands can read; "
            "give a run, a Parquet dataset, a Harbor job, a OneDay run folder, ORO episodes or an ATIF file"
        )
    foreign = (each.path for each in found if each.format != _RUN)
    folders = {folder for each in foreign for folder in (each, *each.parents) if folder.is_relative_to(path)}
    for folder in sorted(folders):
        if folder == path or (folder / CHECKSUMS).is_file():
            verify_checksums(folder)
    return found


def _format_of(path: Path) -> str | None:
    if path.is_dir() and (path / MANIFEST).is_file():
        return _RUN
    if path.is_file() and path.suffix.lower() == ".zip":
        return _ZIP
    return next((name for name in SOURCES if _source(name).recognises(path)), None)


def _source(name: str) -> Source:
    return cast(Source, import_module(SOURCES[name]))


def _convert(found: Found, content: str, builder: Builder) -> _Converted:
    places: dict[str, str] = {}
    with _laid_out(found) as (root, parts):
        name = defused(_absolute(found.path).name)
        for part in parts:
            begun = len(builder.names)
            _read(part, Origin(format=part.format, name=name, digest=content), builder)
            new, place = builder.names[begun:], part.path.relative_to(root)
            places |= {each: defused(str(place / each if len(new) > 1 else place)) for each in new}
        return _Converted(places, [defused(each).replace(str(root), _HERE) for each in builder.take_warnings()])


def _read(part: Found, origin: Origin, builder: Builder) -> None:
    if part.format == _RUN:
        shutil.copytree(Run(part.path).path, builder.reserve(part.path.name), symlinks=True)
        return
    builder.origin, begun = origin, len(builder.names)
    _source(part.format).read(part.path, builder)
    builder.finish()
    if len(builder.names) == begun:
        raise InputError(f"{part.path} holds no episodes; give an archive that has some")


@contextmanager
def _laid_out(found: Found) -> Iterator[tuple[Path, list[Found]]]:
    """A source's parts, at absolute paths under a root. Errors name the path that the user gave."""
    with tempfile.TemporaryDirectory(prefix="errands-zip-") as scratch:
        is_zip = found.format == _ZIP
        root = Path(scratch, found.path.stem.strip(". ") or _ZIP) if is_zip else _absolute(found.path)
        if is_zip:
            root.mkdir()
            unzip(found.path, root)
        try:
            parts = _survey(root) if is_zip else [Found(found.format, root)]
            if inner := next((part for part in parts if part.format == _ZIP), None):
                raise InputError(f"{inner.path} is a zip inside a zip; unpack the outer one, and give that folder")
            yield root, parts
        except InputError as error:
            raise InputError(defused(str(error).replace(str(root), str(found.path)))) from error


def _warn(converted: _Converted, source: Path) -> None:
    for warning in converted.warnings:
        log.warning(warning.replace(_HERE, str(source)))


def _absolute(path: Path) -> Path:
    """Links stay as they are: in a download cache they point at files with no suffix."""
    return path.resolve() if path.name in ("", "..") else path.absolute()
