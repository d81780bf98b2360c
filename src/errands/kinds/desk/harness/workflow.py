"""The harness at the desk: plan, do each subtask, write the answer, then verify and repair."""

import posixpath
from collections.abc import Collection
from pathlib import Path

import msgspec

from errands.agents.harness.endings import (
    FINISH,
    SUBMIT_PLAN,
    CodeChecks,
    Findings,
    RequirementCheck,
    WorkPlan,
    WorkReport,
)
from errands.agents.harness.model import BudgetedModel, OutOfSteps
from errands.agents.harness.prompting import Brief, bullets, phrase, phrases_beside, prompt
from errands.agents.harness.stage import HarnessStage, StageContext
from errands.agents.messages import said
from errands.core.agent import AgentEpisode
from errands.core.codec import JsonObject, plain
from errands.kinds.desk.harness.observations import FOLDER, KeptObservations
from errands.kinds.desk.harness.verifier import VerifierStage, affordable
from errands.models.errors import RequestError

_PROMPTS = Path(__file__).with_name("prompts")
_FILE_READERS = ("read_file", "list_files", "view_image")
_NOT_DELIVERED = ("work/", "inputs/", "earlier/", FOLDER)
_PLANNING_TURNS, _VERIFY_TURNS = 40, 200
_GIST = 160
_MOST_FILES_LISTED = 100
_MOST_FILES_NAMED = 1000  # The episode's limit for one call. All of output/ is delivered, named or not.

_phrase = phrases_beside(__file__)


class _CurrentResult(msgspec.Struct, frozen=True):
    """What the person would get if the work stopped now."""

    answer: str = ""
    promised: tuple[str, ...] = ()


class _BeforeRepair(msgspec.Struct, frozen=True):
    """How things stood before a repair."""

    snapshot: str | None
    draft: _CurrentResult
    findings: Findings


class DeskWorkflow:
    def __init__(self, episode: AgentEpisode, model: BudgetedModel, irreversible: Collection[str] = ()) -> None:
        self._episode, self._model = episode, model
        self._context = StageContext(episode, model, KeptObservations(episode))
        described = {tool["function"]["name"]: tool["function"]["description"] for tool in episode.tools}
        self._all_tools = {name: described[name] for name in affordable(described, model.limit) if name != "finish"}
        self._plan = WorkPlan.whole()
        self._reports: list[str] = []
        self._draft = _CurrentResult()
        self._findings: Findings | None = None  # Of the draft as it stands.
        self._failures: list[str] = []
        self._undone: list[str] = []
        self._ran_out = False  # A subtask reached its limit of turns.
        self._today = ""
        self._is_unseen = False  # The verifier's model takes no pictures.

    def run(self, *, plans: bool, verifies: bool, repair_rounds: int) -> None:
        stopped = None
        try:
            if plans:
                self._make_plan()
            for index in range(len(self._plan.subtasks)):
                self._do_subtask(index, alone=not plans)
            if plans:
                self._synthesise()
            if verifies:
                self._verify_and_repair(repair_rounds)
        except OutOfSteps as error:
            stopped = str(error)
        if not self._model.steps and self._model.refusal:
            raise self._model.refusal  # No request was ever accepted, so there is no work to report.
        self._finish(verifies, stopped)

    def _begin(self, stage: str, **labels: str) -> None:
        if self._episode.done:
            raise OutOfSteps("the episode's tool calls ran out")
        self._model.require_step()
        self._today = self._episode.call("report_stage", stage=stage, **labels).get("today", "")

    def _system(self, name: str) -> str:
        return self._dated(prompt(_PROMPTS / name, ground_rules=prompt(_PROMPTS / "ground_rules")))

    def _dated(self, system: str) -> str:
        """A stage that is resumed from a ledger with no date is asked as it was then, so its answers are kept."""
        return f"{system}\n\n{_phrase('today', date=self._today)}" if self._today else system

    def _note(self, kind: str, detail: object) -> None:
        self._episode.call("report_note", kind=kind, detail=plain(detail))

    def _make_plan(self) -> None:
        self._begin("planning")
        tools = [f"- `{name}`: {description}" for name, description in self._all_tools.items()]
        brief = Brief(_PROMPTS / "planning", {"tools": tools}, {"files": self._files()})
        stage = HarnessStage(self._context, _FILE_READERS, SUBMIT_PLAN)
        self._plan = stage.run(self._system("planning_system"), brief, _PLANNING_TURNS) or WorkPlan.whole()
        self._note("plan", self._plan)

    def _do_subtask(self, index: int, *, alone: bool) -> None:
        subtask = self._plan.subtasks[index]
        self._begin("subtask", title=subtask.title)
        stage = HarnessStage(self._context, self._all_tools, FINISH)
        report = stage.run(self._system("work_system"), self._direct_brief() if alone else self._subtask_brief(index))
        if report is None:
            report = WorkReport(_phrase("subtask_failed", title=subtask.title, why=stage.failure))
            self._failures.append(report.summary)
            self._ran_out |= stage.failure == phrase("out_of_turns")
            self._note("subtask_failed", {"title": subtask.title, "reason": stage.failure})
        self._reports.append(_phrase("report", number=index + 1, title=subtask.title, summary=report.summary))
        answer = report.summary if len(self._plan.subtasks) == 1 else "\n\n".join(self._reports)
        self._draft = _CurrentResult(answer, _promises(self._draft.promised + report.files))

    def _direct_brief(self) -> Brief:
        return Brief(
            _PROMPTS / "direct", {"answer_style": [prompt(_PROMPTS / "answer_style")]}, {"files": self._files()}
        )

    def _subtask_brief(self, index: int) -> Brief:
        subtasks = self._plan.subtasks
        outline = [f"{number}. {each.title}" for number, each in enumerate(subtasks, 1)]
        text = {
            "requirements": self._plan.listed_requirements(),
            "outline": outline,
            "subtask": [outline[index], subtasks[index].goal],
        }
        return Brief(_PROMPTS / "subtask", text, {"reports": self._reports, "files": self._files()})

    def _synthesise(self) -> None:
        """If the model gives no answer, the subtasks' own summaries stand."""
        self._begin("synthesis")
        data = {"reports": self._reports, "files": self._files("output/")}
        brief = Brief(_PROMPTS / "synthesis", {"requirements": self._plan.listed_requirements()}, data)
        system = prompt(_PROMPTS / "synthesis_system", answer_style=prompt(_PROMPTS / "answer_style"))
        memory = self._context.memory(self._dated(system), brief, [])
        try:
            answer = said(memory.ask(memory.opening()))
        except RequestError:
            return
        self._draft = _CurrentResult(answer or self._draft.answer, self._draft.promised)

    def _verify_and_repair(self, rounds: int) -> None:
        self._findings = self._verify()
        for _ in range(rounds):
            if not (self._findings.faults and self._try_repair(self._findings)):
                break  # A repair that changed nothing would only be asked the same again.

    def _verify(self, before_repair: str | None = None) -> Findings:
        self._begin("verify")
        checks = self._check()
        stage = VerifierStage(self._context, checks.files)
        data = {
            "answer": [self._draft.answer],
            "files": self._files("output/", "inputs/", "earlier/", "downloads/"),
            "changes": self._episode.call("list_changes", since=before_repair).get("changes", []),
            "pictures": stage.labels,
            "earlier": bullets(self._findings.review_faults if self._findings else ()),
            "problems": bullets(checks.problems),
            "notes": bullets(checks.unchecked + checks.notes),
        }
        planned = self._plan.requirements
        numbered = [f"{number}. {each}" for number, each in enumerate(planned, 1)]
        brief = Brief(_PROMPTS / "verify", {"requirements": numbered or self._plan.listed_requirements()}, data)
        review = stage.run(self._system("verify_system"), brief, _VERIFY_TURNS)
        findings, self._is_unseen = Findings(checks, review and review.covering(planned)), stage.is_blind
        found = {"passed": findings.passed, "problems": checks.problems, "unchecked": checks.unchecked}
        self._note("verification", found | plain(findings.review or {}))
        return findings

    def _try_repair(self, before: Findings) -> bool:
        """Repair, verify again, and say whether that changed anything.

        A repair that the budget cuts short is judged by the mechanical checks alone.
        """
        self._begin("repair", title=_gist(before.faults))
        saved = _BeforeRepair(self._episode.call("save_snapshot").get("snapshot"), self._draft, before)
        try:
            self._repair(before)
            after = self._verify(saved.snapshot)
        except OutOfSteps:
            self._keep_or_undo(Findings(self._check(), before.review), saved)
            raise
        has_other_files = after.checks.digest != before.checks.digest
        self._keep_or_undo(after, saved)
        return has_other_files or len(after.faults) < len(before.faults)  # A new answer counts if it has helped.

    def _keep_or_undo(self, after: Findings, saved: _BeforeRepair) -> None:
        why = _why_worse(saved.findings, after)
        if why and "error" not in self._episode.call("restore_snapshot", snapshot=saved.snapshot):
            self._draft = saved.draft
            self._undone.append(_phrase("undone", why=why, faults=" ".join(after.faults) or phrase("nothing")))
            self._note("repair_undone", {"reason": why, "faults": after.faults})
        else:
            self._findings = after

    def _repair(self, findings: Findings) -> None:
        text = {
            "requirements": self._plan.listed_requirements(),
            "faults": bullets(findings.review_faults),
            "suggestions": bullets(findings.suggestions),
            "answer_style": [prompt(_PROMPTS / "answer_style")],
        }
        data = {
            "problems": bullets(findings.checks.problems),
            "undone": self._undone,
            "reports": self._reports,
            "answer": [self._draft.answer],
            "files": self._files(),
        }
        report = HarnessStage(self._context, self._all_tools, FINISH).run(
            self._system("work_system"), Brief(_PROMPTS / "repair", text, data)
        )
        if report:
            answer = report.summary.strip() or self._draft.answer
            self._draft = _CurrentResult(answer, _promises(report.files) or self._draft.promised)

    def _check(self) -> CodeChecks:
        """Checks that could not be run have not passed."""
        seen = self._episode.call("check_files", files=list(self._draft.promised[:_MOST_FILES_NAMED]))
        return CodeChecks((seen["error"],)) if "error" in seen else msgspec.convert(seen, CodeChecks)

    def _files(self, *folders: str) -> list[str]:
        found = self._episode.call("list_files").get("files", ())
        files = [each for each in found if each["path"].startswith(folders or "") and FOLDER not in each["path"]]
        files.sort(key=lambda each: not each["path"].startswith(("inputs/", "output/")))
        lines = [f"{each['path']} ({each['bytes']:,} bytes)" for each in files[:_MOST_FILES_LISTED]]
        return [*lines, _phrase("more_files", count=len(files) - len(lines))] if len(files) > len(lines) else lines

    def _finish(self, verifies: bool, stopped: str | None) -> None:
        """The answer says what is known to be wrong, whatever the model wrote."""
        findings = self._findings or Findings(self._check(), None)
        verified = False if stopped else findings.passed
        is_failed = verified is False
        sections = [
            _phrase("stopped", why=stopped) if stopped else "",
            self._draft.answer,
            *(failure for failure in self._failures if is_failed and failure not in self._draft.answer),
            _phrase("no_verdict") if verifies and not stopped and not findings.review else "",
            _section("faults", findings.faults),
            _section("unchecked", findings.checks.unchecked if is_failed else findings.unchecked),
            _section("check_notes", findings.checks.notes + (_phrase("unseen"),) * self._is_unseen),
        ]
        summary = "\n\n".join(filter(None, sections)) or _phrase("no_answer")
        verdict: JsonObject = {"verified": verified} if verifies else self._plain_failure(findings.checks)
        if verifies and (requirements := _requirements(findings)):
            verdict["requirements"] = plain(requirements)
        files = list(findings.checks.files[:_MOST_FILES_NAMED])
        cut_short = bool(stopped) or (self._ran_out and is_failed)
        self._episode.call("finish", summary=summary, files=files, stopped=cut_short, **verdict)

    def _plain_failure(self, checks: CodeChecks) -> JsonObject:
        """What shows with no verifier that the work has failed. One subtask may have made up for another."""
        nothing_finished = len(self._failures) == len(self._plan.subtasks)
        faults = [*(self._failures if nothing_finished else ()), *checks.problems]
        return {"faults": faults[:_MOST_FILES_NAMED]} if faults else {}


def _why_worse(before: Findings, after: Findings) -> str | None:
    """Why a repair is to be undone, if it is. What code has counted weighs more than what a model has."""
    if after.passed is not False:
        return None
    more_problems = len(after.checks.problems) - len(before.checks.problems)
    more_faults = len(after.review_faults) - len(before.review_faults) if before.review and after.review else 0
    if more_problems > 0:
        return _phrase("worse_checks")
    if len(after.checks.files) < len(before.checks.files) and more_faults >= 0:
        return _phrase("worse_files")
    if more_problems == 0 and more_faults > 0:
        return _phrase("worse_review")
    return None


def _requirements(findings: Findings) -> list[RequirementCheck]:
    """What code has found, and then the verifier's entries."""
    sound = _phrase("sound_files")
    return [
        *(RequirementCheck(sound, "not_met", each) for each in findings.checks.problems),
        *(RequirementCheck(sound, "unchecked", each) for each in findings.checks.unchecked),
        *(findings.review.requirements if findings.review else ()),
    ]


def _gist(faults: tuple[str, ...]) -> str:
    first = faults[0] if len(faults[0]) <= _GIST else f"{faults[0][:_GIST]}..."
    return _phrase("more_faults", first=first, count=len(faults) - 1) if len(faults) > 1 else first


def _section(heading: str, items: tuple[str, ...]) -> str:
    return "\n".join([_phrase(heading), *bullets(items)]) if items else ""


def _promises(files: tuple[str, ...]) -> tuple[str, ...]:
    """The files that are meant for the person, each once."""
    paths = (posixpath.normpath(file.strip()) for file in files if file.strip())
    return tuple(dict.fromkeys(path for path in paths if not path.startswith(_NOT_DELIVERED)))
