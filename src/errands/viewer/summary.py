"""A run's report, arranged for drawing. The figures are the report's own, so a page and the terminal never differ."""

from collections.abc import Sequence
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.core.errors import unknown
from errands.core.text import count
from errands.runs.explanations import explanations
from errands.runs.records import Result
from errands.runs.statistics import Interval
from errands.viewer.episodes import Episodes, Row, status_of
from errands.viewer.library import OpenedRun
from errands.viewer.words import check_meaning, explain_failure

_TWIN = "final_in_stock"  # Another name for `in_stock`.


class Headline(NamedTuple):
    label: str
    value: Interval
    digits: int | None = None  # None for a share.


class Failing(NamedTuple):
    name: str
    meaning: str
    advice: str
    episodes: int
    share: float  # Of the longest bar.
    cost: float | None  # What it took from a desk's score.


class CheckCount(NamedTuple):
    name: str
    meaning: str
    failed: int
    recorded: int
    triggered: int
    advisory: int


class Group(NamedTuple):
    name: str
    note: str
    size: str
    score: Interval
    query: dict[str, str]  # Selects its episodes.


class Summary:
    def __init__(self, opened: OpenedRun, whole: JsonObject | None = None) -> None:
        """`whole` is the report of several runs together, of which this is the first."""
        self._is_busy, self._is_whole = opened.is_busy, whole is not None  # Before the report, which may then be final.
        self.opened, self.report = opened, whole or opened.report.get()
        self.is_desk = "score" in self.report

    @property
    def measures(self) -> list[Headline]:
        """The headline first. An archive may record passes, rewards, both or neither."""
        report = self.report
        if self.is_desk:
            return [Headline("Score", report["score"], 3)] if report["has_rubric"] else []
        both = [Headline("Pass rate", report["pass_rate"]), Headline("Mean reward", report["reward"], 2)]
        return [each for each in both if each.value["mean"] is not None]

    @property
    def planned(self) -> int:
        manifest = self.opened.manifest
        is_open = manifest.agent.kind == "external" or manifest.origin or self._is_whole
        return int(self.report["episodes"] if is_open else manifest.suite.tasks * manifest.settings.repeats)

    @property
    def state(self) -> str:
        """One of "running", "unfinished" and ""."""
        if self._is_whole or self.opened.manifest.origin:
            return ""
        return "running" if self._is_busy else "unfinished" if self.report["unscored"] else ""

    @property
    def failures(self) -> list[Failing]:
        """The costliest first."""
        if self.is_desk:
            found = [(name, loss["episodes"], loss["cost"]) for name, loss in self.report["losses"].items()]
        else:
            causes = self.report["causes"].items()
            found = [(name, cause["episodes"], None) for name, cause in causes if name != "infrastructure"]
        longest = max((episodes if cost is None else cost for _, episodes, cost in found), default=0) or 1
        return [
            Failing(name, words.meaning, words.advice, episodes, (episodes if cost is None else cost) / longest, cost)
            for name, episodes, cost in found
            for words in [explain_failure(name, self.report["kind"])]
        ]

    @property
    def checks(self) -> list[CheckCount]:
        """The most often failed first."""
        counts = [
            CheckCount(
                name,
                check_meaning(name),
                each["failed"],
                each["passed"] + each["failed"],
                each["passed_when_triggered"] + each["failed"],
                each.get("advisory", 0),
            )
            for name, each in self.report.get("checks", {}).items()
            if (each["passed"] or each["failed"]) and (name != _TWIN or each != self.report["checks"].get("in_stock"))
        ]
        return sorted(counts, key=lambda each: -each.failed)

    @property
    def breakdowns(self) -> dict[str, list[Group]]:
        """By heading. One with a single group would only repeat the headline."""
        found = self._desk_breakdowns() if self.is_desk else {"By family": self._families()}
        return {heading: groups for heading, groups in found.items() if len(groups) > 1}

    @property
    def has_charts(self) -> bool:
        return bool(self.failures or self.breakdowns or self.checks or self.report["errors"])

    def _families(self) -> list[Group]:
        measure = "reward" if self.measures and self.measures[0].digits else "pass_rate"
        return [
            Group(name, explanations().families.get(name, ""), _passes(each, measure), each[measure], {"family": name})
            for name, each in self.report["families"].items()
        ]

    def _desk_breakdowns(self) -> dict[str, list[Group]]:
        headings, sizes = explanations().breakdowns, self.report["groups"]
        tags = {
            headings.get(name, name): [
                Group(value, "", count(sizes[name][value]["tasks"], "task"), score, {"group": f"{name}:{value}"})
                for value, score in groups.items()
            ]
            for name, groups in self.report["by"].items()
        }
        families = [Group(name, "", "", score, {"family": name}) for name, score in self.report["families"].items()]
        return tags | {headings["family"]: families}


def _passes(family: JsonObject, measure: str) -> str:
    return f"{family['passed']:,}/{family['episodes']:,}" if measure == "pass_rate" else f"{family['episodes']:,}"


_ORDERS = {
    "created": lambda each: each.opened.manifest.created,
    "name": lambda each: each.opened.name.casefold(),
    "agent": lambda each: (each.report["agent"].casefold(), each.report["model"] or ""),
    "score": lambda each: [measure.value["mean"] for measure in each.measures],
    "episodes": lambda each: each.report["episodes"],
    "cost": lambda each: each.report["usage"]["cost"] or 0,
}


def sorted_runs(runs: Sequence[OpenedRun], sort: str) -> list[Summary]:
    """`sort` is a column's name, with a minus for the highest first."""
    if (column := sort.removeprefix("-")) not in _ORDERS:
        raise unknown("order", sort, _ORDERS)
    return sorted(map(Summary, runs), key=_ORDERS[column], reverse=sort.startswith("-"))


class Line(NamedTuple):
    """An episode in a list."""

    result: Result
    status: str
    request: str
    reason: str
    step: int | None  # At which it went wrong.


def lines_of(opened: OpenedRun, episodes: Episodes, rows: Sequence[Row], check: str | None = None) -> list[Line]:
    """Each with the reason for `check`, or else for what went wrong first."""
    results = filter(None, (episodes.standing.of_job(row.job) for row in rows))
    return [_line(opened, result, check) for result in results]


def _line(opened: OpenedRun, result: Result, check: str | None) -> Line:
    verdict = result.verdict
    faults = [name for name in verdict.reasons if name not in verdict.advisory]
    name = check or min(faults, key=lambda name: verdict.steps.get(name, 0), default="")
    reason = verdict.reasons.get(name) or result.error or next(iter(verdict.remarks.values()), "")
    status = status_of(result, opened.desk_task(result.task_id))
    return Line(result, status, opened.wording(result.task_id).label, reason, verdict.steps.get(name))
