"""The archive of a closed race, from which anyone can check its standings. This is the layout of its `race/` folder."""

from pathlib import Path

import msgspec

from errands.arena.shapes import Race
from errands.core.calls import Call
from errands.core.verdict import Outcome
from errands.core.version import VERSION

FORMAT_VERSION = 2
RACE, MANIFEST, CATALOG, COHORT, EXCLUDED, PLAYS = "race", "race.json", "catalog", "cohort", "excluded", "plays"


class RaceRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `race/race.json`. `race` is what the arena's API says of it."""

    format_version: int = FORMAT_VERSION
    errands_version: str = VERSION
    arena: str
    race: Race


class ArchivedEpisode(msgspec.Struct, frozen=True):
    """A line of a file in `race/plays/`: an episode's calls, grouped as they were sent. It holds no score."""

    task_id: str
    outcome: Outcome
    calls: tuple[list[Call], ...]


def plays_path(folder: Path, run_id: str) -> Path:
    return folder / PLAYS / f"{run_id}.jsonl"
