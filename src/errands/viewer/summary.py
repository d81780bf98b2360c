"""A run's report, arranged for drawing. The figures are those that the terminal prints."""

from collections.abc import Sequence
from typing import NamedTuple

from errands.core.checks import check_group
from errands.core.codec import JsonObject
from errands.runs.brief import BriefResult
from errands.runs.records import Result
from errands.runs.statistics import Interval
from errands.viewer.episodes import Episodes, Selection, reasons_of, status_of
from errands.viewer.level_plot import LevelPlot
from errands.viewer.opened import OpenedRun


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
    cost: float | None  # What it took from a rubric's score.
    is_mild: bool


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
    """A run's figures, failures and checks. A kind whose episodes do not simply pass or fail has a subclass."""

    failures_unit = "Episodes"

    def __init__(self, opened: OpenedRun, whole: JsonObject | None = None) -> None:
        """`whole` is the report of several runs together, of which this is the first."""
        self._is_busy, self.is_whole = opened.is_busy, whole is not None  # Before the report, which may then be final.
        self.opened, self.report = opened, whole or opened.report.get()
        self.wording = opened.kind.wording

    @property
    def measures(self) -> list[Headline]:
        """The headline first. An archive may record passes, rewards, both or neither."""
        report = self.report
        both = [Headline("Pass rate", report["pass_rate"]), Headline("Mean reward", report["reward"], 2)]
        return [each for each in both if each.value["mean"] is not None]

    @property
    def level_plot(self) -> LevelPlot | None:
        return LevelPlot(self.report) if "levels" in self.report else None

    @property
    def planned(self) -> int:
        manifest = self.opened.manifest
        is_open = manifest.agent.kind == "external" or manifest.origin or self.is_whole
        return int(self.report["episodes"] if is_open else manifest.suite.tasks * manifest.settings.repeats)

    @property
    def state(self) -> str:
        """One of "running", "unfinished" and ""."""
        if self.is_whole or self.opened.manifest.origin:
            return ""
        return "running" if self._is_busy else "unfinished" if self.report["unscored"] else ""

    @property
    def failures(self) -> list[Failing]:
        """The costliest first."""
        found = self.losses()
        longest = max((episodes if cost is None else cost for _, episodes, cost in found), default=0) or 1
        return [
            Failing(
                name,
                words.meaning,
                words.advice,
                episodes,
                (episodes if cost is None else cost) / longest,
                cost,
                words.is_mild,
            )
            for name, episodes, cost in found
            for words in [self.wording.failure(name)]
        ]

    @property
    def checks(self) -> list[CheckCount]:
        """The most often failed first."""
        counts = [
            CheckCount(
                name,
                self.wording.check(name),
                each["failed"],
                each["passed"] + each["failed"],
                each["passed_when_triggered"] + each["failed"],
                each.get("advisory", 0),
            )
            for name, each in self.report.get("checks", {}).items()
            if (each["passed"] or each["failed"]) and (each != self.report["checks"].get(self.wording.twins.get(name)))
        ]
        return sorted(counts, key=lambda each: -each.failed)

    @property
    def breakdowns(self) -> dict[str, list[Group]]:
        """By heading. One with a single group would only repeat the headline."""
        found = self.groups()
        return {heading: groups for heading, groups in found.items() if len(groups) > 1}

    @property
    def has_charts(self) -> bool:
        return bool(self.failures or self.breakdowns or self.checks or self.report["errors"])

    def losses(self) -> list[tuple[str, int, float | None]]:
        """Each sort of failure, with its episodes and what it cost the score."""
        causes = self.report["causes"].items()
        return [(name, cause["episodes"], None) for name, cause in causes if name != "infrastructure"]

    def groups(self) -> dict[str, list[Group]]:
        return {"By family": self._families()}

    def _families(self) -> list[Group]:
        measure = "reward" if self.measures and self.measures[0].digits else "pass_rate"
        return [
            Group(name, self.wording.families.get(name, ""), _passes(each, measure), each[measure], {"family": name})
            for name, each in self.report["families"].items()
        ]


def _passes(family: JsonObject, measure: str) -> str:
    return f"{family['passed']:,}/{family['episodes']:,}" if measure == "pass_rate" else f"{family['episodes']:,}"


class EpisodeLine(NamedTuple):
    """An episode in a list."""

    result: Result
    status: str
    request: str
    reason: str
    step: int | None  # At which it went wrong.


def lines_of(
    opened: OpenedRun, episodes: Episodes, rows: Sequence[BriefResult], selection: Selection | None = None
) -> list[EpisodeLine]:
    """Each with the reason that the selection asks for, by its check or its words, or else what went wrong first."""
    return [_line(opened, result, selection or Selection()) for result in episodes.in_full(rows)]


def _line(opened: OpenedRun, result: Result, selection: Selection) -> EpisodeLine:
    verdict, check, reasons = result.verdict, selection.check, reasons_of(opened.kind, result)
    faults = [name for name in verdict.reasons if name not in verdict.advisory]
    faults = [name for name in faults if check_group(name) == check] or faults
    name = check if check in verdict.checks else min(faults, key=lambda name: verdict.steps.get(name, 0), default="")
    if not check:
        name = max(
            [name, *reasons],
            key=lambda name: sum(word in f"{name} {reasons.get(name, '')}".casefold() for word in selection.words),
        )
    reason = reasons.get(name) or reasons.get("") or opened.kind.plain_reason(next(iter(verdict.remarks.values()), ""))
    status = status_of(opened.run, result)
    return EpisodeLine(result, status, opened.wording(result.task_id).label, reason, verdict.steps.get(name))
