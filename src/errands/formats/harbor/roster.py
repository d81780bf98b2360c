"""Who played what in a Harbor job. A name alone may not tell: two datasets can each have a task called `1`."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import JsonObject, encode
from errands.formats.builder import Heading
from errands.formats.foreign import fields_of, load_json, name_of
from errands.formats.harbor.layout import CONFIG, RESULT
from errands.runs.recorded import GENERIC, NO_FAMILY


class Player(NamedTuple):
    name: str
    model: str | None
    version: str | None
    options: str


class Papers:
    """A trial's result and configuration. One that never ended has no result."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.result = folder, json_in(folder / RESULT)
        self._config = fields_of(self.result.get("config")) or json_in(folder / CONFIG)
        task = fields_of(self._config.get("task"))
        from_path = (name_of(task.get("path")) or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
        name = name_of(self.result.get("task_name") or task.get("name") or from_path)
        self.task_name = name or folder.name.partition("__")[0]
        self.source = name_of(self.result.get("source") or task.get("source")) or NO_FAMILY

    @property
    def player(self) -> Player:
        info, configured = fields_of(self.result.get("agent_info")), fields_of(self._config.get("agent"))
        model = fields_of(info.get("model_info"))
        told = "/".join(filter(None, map(name_of, (model.get("provider"), model.get("name")))))
        options = sorted(fields_of(configured.get("kwargs")).items())
        return Player(
            name_of(configured.get("name") or info.get("name") or configured.get("import_path")) or "unknown",
            name_of(configured.get("model_name")) or told or None,
            None if info.get("version") == "unknown" else name_of(info.get("version")),
            " ".join(f"{name}={encode(value).decode()}" for name, value in options),
        )


class Roster:
    def __init__(self, job: str, trials: Iterable[Papers]) -> None:
        self._job = job
        self._players: dict[Player, None] = {}
        self._sources: defaultdict[str, set[str]] = defaultdict(set)
        for trial in trials:
            self._sources[trial.task_name] |= {trial.source} - {NO_FAMILY}
            self._players[trial.player] = None

    def task_id(self, trial: Papers) -> str:
        return f"{trial.source}/{trial.task_name}" if len(self._sources[trial.task_name]) > 1 else trial.task_name

    def heading(self, trial: Papers) -> Heading:
        player = self._fullest(trial.player)
        namesakes = [each for each in map(self._fullest, self._players) if each[:2] == player[:2]]
        parts = [
            player.name,
            player.version if len({each.version for each in namesakes}) > 1 else None,
            player.options[:100] if len({each.options for each in namesakes}) > 1 else None,
        ]
        version = str(uuid.uuid5(uuid.NAMESPACE_URL, f"harbor:{encode(player).decode()}"))
        agent = " ".join(filter(None, parts))
        return Heading(name=self._job, kind=GENERIC, agent=agent, model=player.model, agent_version_id=version)

    def _fullest(self, player: Player) -> Player:
        """A trial that failed early may not know its agent's version or model."""
        alike = (each for each in self._players if (each.name, each.options) == (player.name, player.options))
        fitting = [
            each for each in alike if player.model in (None, each.model) and player.version in (None, each.version)
        ]
        return player if player.version else max(fitting, key=lambda each: (bool(each.version), bool(each.model)))


def json_in(path: Path) -> JsonObject:
    return fields_of(load_json(path.read_bytes(), str(path))) if path.is_file() else {}
