"""One meter for a whole cluster."""

from typing import Any

import ray

from errands.core.errors import FatalError
from errands.models.meter import Caps, Meter
from errands.models.usage import Usage


class Clerk:
    """An actor that keeps the run's meter, and holds the workers' news of retries until the writer asks."""

    def __init__(self, caps: Caps, spent: Usage) -> None:
        self._meter = Meter(caps, spent)
        self._added = Usage()
        self._news: list[str] = []

    def add(self, usage: Usage) -> None:
        self._meter.add(usage)
        self._added += usage

    def added(self) -> Usage:
        return self._added

    def objection(self) -> str | None:
        try:
            self._meter.check()
        except FatalError as error:
            return str(error)
        return None

    def take_turn(self) -> float:
        return self._meter.take_turn()

    def tell(self, line: str) -> None:
        self._news.append(line)

    def news(self) -> list[str]:
        news, self._news = self._news, []
        return news


class ClerksMeter(Meter):
    """A worker's view of the clerk's meter. It is for runs that have a cap."""

    def __init__(self, caps: Caps, clerk: Any) -> None:
        self.caps, self._clerk = caps, clerk

    def add(self, usage: Usage) -> None:
        ray.get(self._clerk.add.remote(usage))

    def check(self) -> None:
        if objection := ray.get(self._clerk.objection.remote()):
            raise FatalError(objection)

    def take_turn(self) -> float:
        return float(ray.get(self._clerk.take_turn.remote())) if self.caps.rpm else 0.0
