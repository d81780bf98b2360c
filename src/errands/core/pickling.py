"""Suites and kinds as pickles hold them: by value, so that another process or machine needs none of their files."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from errands.core.cache import cached_folder
from errands.core.codec import digest
from errands.core.kind import Kind, import_name
from errands.core.registry import find_kind
from errands.core.user_code import UserFile

PackedFile: TypeAlias = tuple[UserFile, bytes]
PackedKind: TypeAlias = Kind | PackedFile


def pack_kind(kind: Kind) -> PackedKind:
    """The classes in a user's file cannot be imported by name, so its code stands for them."""
    return (kind.file, kind.file.code()) if kind.file else kind


def unpack_kind(packed: PackedKind) -> Kind:
    if isinstance(packed, Kind):
        return find_kind(packed)
    return find_kind(_approved(packed))


def pack_suite(suite: Any) -> tuple[Any, ...]:
    """What `Suite.__reduce__` returns. It holds the files of the suite's folder."""
    with tempfile.TemporaryDirectory() as scratch:
        suite.save(folder := Path(scratch, "suite"))
        files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    name = f"suite-{digest([suite.digest, files['suite.json'].decode()])[:32]}"
    return unpack_suite, (name, files, pack_kind(suite.definition), [(file, file.code()) for file in suite.checks])


def unpack_suite(name: str, files: Mapping[str, bytes], packed: PackedKind, checks: list[PackedFile]) -> Any:
    """The files go to the cache, where all the workers of a machine share them."""

    def write(folder: Path) -> None:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    for check in checks:
        _approved(check)
    kind = unpack_kind(packed)
    return import_name("errands.core.suite:suite_type")(kind).load(kind, cached_folder(name, write))


def _approved(packed: PackedFile) -> Path:
    """A copy of the file, which may be run here: whoever loads a pickle already trusts it to run code."""
    file, code = packed

    def write(folder: Path) -> None:
        (folder / file.folder_name).mkdir()
        (folder / file.folder_name / file.name).write_bytes(code)

    path = cached_folder(f"unpickled-{digest(file)[:32]}", write) / file.folder_name / file.name
    UserFile.approve(path)
    return path
