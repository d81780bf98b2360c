"""Verifying a published race from its seed and its calls. It needs no server and trusts no score."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from errands.arena.archive import (
    CATALOG,
    COHORT,
    EXCLUDED,
    FORMAT_VERSION,
    MANIFEST,
    RACE,
    ArchivedEpisode,
    RaceRecord,
    plays_path,
)
from errands.arena.cohort import commitment, compose_cohort
from errands.arena.regrading import MAX_UNSCORED
from errands.arena.shapes import Race, RaceEntry
from errands.arena.standings import Entrant, RunScores, Standings, standings, title_reason
from errands.catalog.catalog import Catalog
from errands.catalog.suite import CatalogSuite
from errands.core.codec import plain
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.progress import progress
from errands.core.registry import installed_kinds
from errands.core.storage import read_lines, read_manifest, require_vacant
from errands.core.suite import Suite
from errands.core.text import count, defused
from errands.core.version import VERSION
from errands.formats.checksums import verify_checksums
from errands.formats.parquet.reading import files_of, rows_of
from errands.formats.unzip import unzip
from errands.runs.grading import result_of
from errands.runs.records import Attempt, Result
from errands.runs.suites import load_suite

_HEX = re.compile("[0-9a-f]{1,64}")
_ROUNDING = 1e-9  # Another machine's mathematics library may differ in the last digits.


class ArchiveCheck(msgspec.Struct, frozen=True):
    name: str
    passed: bool | None  # None if this release cannot check it.
    message: str


class Verification(msgspec.Struct, frozen=True, kw_only=True):
    """`cohort` and `standings` are as rebuilt. With another cohort than the published one there are no standings.

    `note` and `dropped` are what the operator did to the race, as recorded.
    """

    verified: bool
    arena: str
    race: int
    checks: tuple[ArchiveCheck, ...]
    cohort: str
    standings: Standings | None
    note: str | None
    dropped: tuple[RaceEntry, ...]
    title_reason: str | None


def verify(archive: Path, noted: str | None = None, out: Path | None = None) -> Verification:
    """`noted` is the commitment as it was published when the race opened. The cohort is saved to `out`."""
    if noted is not None and not re.fullmatch("[0-9a-fA-F]{64}", noted := noted.strip()):
        raise InputError("--commitment takes the 64 hexadecimal digits that were published when the race opened")
    if out:
        require_vacant(out)
    with _unpacked(archive) as top, tempfile.TemporaryDirectory(prefix="errands-") as scratch:
        folder = top / RACE
        record = _read_record(folder)
        race = record.race
        checks = [_files(top), _commitment(race, noted)]
        is_ours = race.terms.composer_version == (kind := _kind(folder, race, Path(scratch))).composer_version
        cohort, found = _composed(folder, race, Path(scratch)) if is_ours else _archived(top, race, kind, Path(scratch))
        checks.append(found)
        rebuilt = None
        if found.passed is not False:
            entrants = _entrants(folder, race, cohort)
            rebuilt = standings(entrants, race.champion, by_effort=bool(race.terms.tie_break))
            checks.append(_standings(record, rebuilt))
        if out:
            cohort.save(out)
    return Verification(
        verified=all(check.passed is not False for check in checks),
        arena=record.arena,
        race=race.id,
        checks=tuple(checks),
        cohort=cohort.digest if found.passed is False else race.cohort or "",
        standings=rebuilt,
        note=race.note,
        dropped=tuple(entry for entry in race.entries if entry.dropped),
        title_reason=title_reason(rebuilt, race.champion) if rebuilt else None,
    )


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    """An archive's folder, or a zip of it."""
    if not archive.exists():
        raise InputError(f"{archive} does not exist; give the folder that `errands arena publish` wrote")
    with tempfile.TemporaryDirectory(prefix="errands-") as scratch:
        tops = [archive]
        if archive.is_file():
            unzip(archive, Path(scratch))
            tops = [Path(scratch), *sorted(Path(scratch).iterdir())]
        if not (top := next((each for each in tops if (each / RACE / MANIFEST).is_file()), None)):
            raise InputError(f"{archive} has no {RACE}/{MANIFEST}; give the folder that `errands arena publish` wrote")
        yield top


def _read_record(folder: Path) -> RaceRecord:
    record = read_manifest(folder, RACE, RaceRecord, FORMAT_VERSION)
    race = record.race
    names = [race.seed or "", *race.terms.excluded, *(each.id for entry in race.entries for each in entry.deliveries)]
    if not (race.standings and race.cohort and all(map(_HEX.fullmatch, names))):  # Some of them name files.
        raise InputError(f"{folder / MANIFEST} is not the record of a closed race; get the archive again")
    return record


def _kind(folder: Path, race: Race, scratch: Path) -> Kind:
    """One that is not installed comes with the cohort."""
    return installed_kinds().get(race.terms.kind) or _suite(folder, folder / COHORT, scratch).definition


def _composed(folder: Path, race: Race, scratch: Path) -> tuple[Suite, ArchiveCheck]:
    """The cohort that the seed gives."""
    catalog = Catalog(folder / CATALOG) if race.terms.catalog else None
    excluded = [_suite(folder, folder / EXCLUDED / digest, scratch) for digest in race.terms.excluded]
    cohort = compose_cohort(race.seed or "", race.terms, [entry.digest for entry in race.entries], catalog, excluded)
    if cohort.digest != race.cohort and (folder / COHORT).is_dir():
        # A later release may describe the tools in other words, which the digest covers too.
        played = _suite(folder, folder / COHORT, scratch)
        is_alike = [task.to_dict() for task in played.tasks] == [task.to_dict() for task in cohort.tasks]
        cohort = played if is_alike and played.basis == cohort.basis and not played.checks else cohort
    is_same = cohort.digest == race.cohort
    tasks = f"the {count(len(cohort.tasks), 'task')}" if is_same else "other tasks than those that were"
    return cohort, ArchiveCheck("cohort", is_same, f"The seed and the frozen versions give {tasks} played.")


def _archived(top: Path, race: Race, kind: Kind, scratch: Path) -> tuple[Suite, ArchiveCheck]:
    """The cohort as the archive has it, for a race whose composer this release does not have."""
    folder = top / RACE
    if (folder / COHORT).is_dir():
        cohort = _suite(folder, folder / COHORT, scratch)
        is_same = cohort.digest == race.cohort
    else:  # Release 0.1 kept the tasks in the dataset alone, without the order that their digest needs.
        catalog = Catalog(folder / CATALOG)
        cohort = _dataset_suite(top, catalog, kind)
        is_same = len(cohort.tasks) == race.terms.tasks and catalog.digest == race.terms.catalog
    if not is_same:
        return cohort, ArchiveCheck("cohort", False, "The archive has other tasks than those that were played.")
    message = (
        f"That the seed gave these {count(len(cohort.tasks), 'task')} is not checked: they are from composer version "
        f"{race.terms.composer_version}, and this release has {kind.composer_version}. "
        "They were taken from the archive."
    )
    return cohort, ArchiveCheck("cohort", None, message)


def _dataset_suite(top: Path, catalog: Catalog, kind: Kind) -> Suite:
    documents = {place: str(row.get("task")).encode() for place, row in rows_of(files_of(top, "tasks"), ["task"])}
    return (kind.suite_type or CatalogSuite).from_documents(kind, catalog, documents)


def _suite(folder: Path, source: Path, scratch: Path) -> Suite:
    """A suite in the archive. One with no catalog of its own has the race's."""
    if not source.is_dir():
        raise InputError(f"{source} is missing, and the cohort cannot be composed without it; get the archive again")
    suite = shutil.copytree(source, Path(tempfile.mkdtemp(dir=scratch), "suite"))
    if (folder / CATALOG).is_dir() and not (suite / CATALOG).is_dir():
        (suite / CATALOG).symlink_to((folder / CATALOG).resolve())
    try:
        return load_suite(suite)
    except InputError as error:
        raise InputError(str(error).replace(str(suite), str(source))) from error


def _entrants(folder: Path, race: Race, cohort: Suite) -> list[Entrant]:
    racing = [entry for entry in race.entries if not entry.dropped]
    accepted = {entry.version: [each for each in entry.deliveries if each.state == "accepted"] for entry in racing}
    entrants = []
    with progress("Regrading", sum(map(len, accepted.values()))) as advance:
        for entry in racing:
            runs = {}
            for run in accepted[entry.version]:
                runs[run.validator] = _regrade(plays_path(folder, run.id), cohort)
                advance()
            entrants.append(Entrant(entry.name, entry.version, entry.public, runs))
    return entrants


def _regrade(path: Path, cohort: Suite) -> RunScores:
    """Every task must be there once, or a run could leave out those that it failed."""
    plays = [play for _, play in read_lines(path, ArchivedEpisode)]
    if sorted(play.task_id for play in plays) != sorted(task.id for task in cohort.tasks):
        raise InputError(f"{path} does not have one line for each task of the cohort; get the archive again")
    scores = RunScores.of(_replayed(play, cohort) for play in plays)
    if scores.unscored > MAX_UNSCORED * len(plays):
        raise InputError(f"{path} has more unscored episodes than an arena accepts; get the archive again")
    return scores


def _replayed(play: ArchivedEpisode, cohort: Suite) -> Result:
    episode = cohort.start(play.task_id)
    for calls in play.calls:
        episode.send(calls)
    outcome = "completed" if episode.done else play.outcome  # What was played to its end is graded, whatever is said.
    attempt = Attempt(task_id=play.task_id, repeat=0, outcome=outcome, started=0, seconds=0, ledger=episode.ledger)
    return result_of(cohort, attempt)


def _files(top: Path) -> ArchiveCheck:
    try:
        checked = verify_checksums(top)
    except InputError as error:
        return ArchiveCheck("files", False, str(error).partition("; ")[0] + ".")
    if not checked:
        return ArchiveCheck("files", False, "The archive has no checksums.")
    return ArchiveCheck("files", True, f"{count(checked, 'file')} match their checksums.")


def _commitment(race: Race, noted: str | None) -> ArchiveCheck:
    found = commitment(race.seed or "", race.terms)
    for whose, claimed in (("the archive's", race.commitment), ("the one that you gave", noted)):
        if claimed is not None and claimed.lower() != found:
            return ArchiveCheck(
                "commitment", False, f"The seed and the terms give the commitment {found}, not {whose}."
            )
    whose = "the one that you gave" if noted else "the archive's; compare it with the one from when the race opened"
    return ArchiveCheck("commitment", True, f"The seed and the terms give the commitment {found}, which is {whose}.")


def _standings(record: RaceRecord, rebuilt: Standings) -> ArchiveCheck:
    if difference := next(_differences(plain(record.race.standings), plain(rebuilt), "standings"), None):
        release = record.errands_version
        hint = "" if release == VERSION else f" It was published by Errands {defused(release)}; try that release."
        return ArchiveCheck("standings", False, f"{difference}.{hint}")
    runs = count(sum(row.runs for row in rebuilt.leaderboard), "run")
    return ArchiveCheck("standings", True, f"Playing and grading {runs} again gives the published standings.")


def _differences(published: object, rebuilt: object, place: str) -> Iterator[str]:
    match published, rebuilt:
        case dict(), dict():
            for key in rebuilt:
                yield from _differences(published.get(key), rebuilt[key], f"{place}.{key}")
        case list(), list() if len(published) == len(rebuilt):
            for index, pair in enumerate(zip(published, rebuilt, strict=True)):
                yield from _differences(*pair, f"{place}[{index}]")
        case float(), float() if abs(published - rebuilt) < _ROUNDING:
            pass
        case _ if published != rebuilt:
            yield f"{place} is published as {str(published)[:80]}, and the calls give {str(rebuilt)[:80]}"
