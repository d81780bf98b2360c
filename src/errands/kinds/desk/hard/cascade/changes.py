"""The requests in the mail that change a project's budget, date or lead."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from random import Random
from typing import Any, NamedTuple

from errands.kinds.desk.hard.cascade.pack import WORDS, Project
from errands.kinds.desk.hard.draft import NoRoom, say
from errands.kinds.desk.hard.mail import Mailbox


class ProjectChange(NamedTuple):
    field: str
    values: dict[str, Any]  # The new value, by the code of each project that it touches.
    where: str


class ChangeWriter:
    """No two requests touch the same field of a project, so their order does not matter."""

    def __init__(self, rng: Random, mail: Mailbox, projects: Sequence[Project]) -> None:
        self._rng, self._mail, self._projects = rng, mail, projects
        self._free = {field: rng.sample(projects, len(projects)) for field in ("budget", "due", "lead")}

    @property
    def requests(self) -> list[Callable[[bool], ProjectChange]]:
        """Each is told whether its request is to stand."""
        return [self.budget, self.transfer, self.due, self.due, self.lead, self.swap]

    def budget(self, stands: bool) -> ProjectChange:
        project, sign = self._take("budget"), self._rng.choice([1, 1, -1])
        asked, final = self._asked_and_final(range(2000, 15_000, 1000), stands)
        altered = self._say("altered_amount", amount=final) if asked != final else ""
        where = self._ask(project, "wish_budget", stands, altered, amount=asked, verb="raise" if sign > 0 else "cut")
        return ProjectChange("budget", {project.code: project.budget + sign * final}, where)

    def transfer(self, stands: bool) -> ProjectChange:
        project, other, amount = self._take("budget"), self._take("budget"), self._rng.randrange(2000, 15_000, 1000)
        where = self._ask(project, "wish_transfer", stands, amount=amount, other=self._name(other))
        return ProjectChange(
            "budget", {project.code: project.budget + amount, other.code: other.budget - amount}, where
        )

    def due(self, stands: bool) -> ProjectChange:
        project, sign = self._take("due"), self._rng.choice([1, 1, -1])
        asked, final = self._asked_and_final(range(2, 9), stands)
        altered = self._say("altered_weeks", weeks=final) if asked != final else ""
        where = self._ask(project, "wish_due", stands, altered, weeks=asked, way="later" if sign > 0 else "sooner")
        return ProjectChange("due", {project.code: project.due + timedelta(weeks=sign * final)}, where)

    def lead(self, stands: bool) -> ProjectChange:
        project = self._take("lead")
        person = self._rng.choice(sorted({each.lead for each in self._projects} - {project.lead}))
        return ProjectChange("lead", {project.code: person}, self._ask(project, "wish_lead", stands, person=person))

    def swap(self, stands: bool) -> ProjectChange:
        project = self._take("lead")
        other = self._take("lead", unlike=project.lead)
        where = self._ask(project, "wish_swap", stands, other=self._name(other))
        return ProjectChange("lead", {project.code: other.lead, other.code: project.lead}, where)

    def _asked_and_final(self, amounts: range, stands: bool) -> tuple[int, int]:
        asked, other = self._rng.sample(amounts, 2)
        return asked, other if stands and self._rng.random() < 0.3 else asked

    def _take(self, field: str, unlike: str = "") -> Project:
        if not (project := next((each for each in self._free[field] if each.lead != unlike), None)):
            raise NoRoom
        self._free[field].remove(project)
        return project

    def _ask(self, project: Project, words: str, stands: bool, altered: str = "", **facts: object) -> str:
        subject, wish = self._say("subjects", town=project.town), self._say(words, project=self._name(project), **facts)
        return self._mail.request(subject, wish, self._mail.fate(stands=stands), altered=altered)

    def _name(self, project: Project) -> str:
        return self._say("by", name=project.name, **project._asdict())

    def _say(self, words: str, **facts: object) -> str:
        return say(self._rng, WORDS[words], **facts)
