"""The harness's workflow for an errand that is one conversation: its subtasks and repairs share that one too.

The planner and the verifier get none of the episode's tools, since every call counts and may change things.
"""

from collections.abc import Collection
from typing import NamedTuple

from errands.agents.harness.endings import (
    FINISH,
    SUBMIT_PLAN,
    SUBMIT_VERDICT,
    CodeChecks,
    Findings,
    WorkPlan,
    WorkReport,
)
from errands.agents.harness.memory import Observations
from errands.agents.harness.model import BudgetedModel
from errands.agents.harness.prompting import PROMPTS, Brief, bullets, phrase, prompt
from errands.agents.harness.stage import HarnessStage, StageContext
from errands.core.agent import AgentEpisode
from errands.core.calls import Call, make_call, unpack_tool_call
from errands.core.codec import JsonObject, decode, encode

_MAX_ARGUMENT_BYTES = 256 * 1024
_THINKING_TURNS = 10


class AnsweredCall(NamedTuple):
    """A call, and the observation that it returned."""

    call: Call
    seen: JsonObject

    def line(self, step: int) -> str:
        return f"{step}. {self.call.name} {encode(self.call.args).decode()} -> {encode(self.seen).decode()}"


class ConversationWorkflow:
    """Plans, then works in one conversation. A kind may subclass it for prompts and checks of its own."""

    prompts = PROMPTS

    def __init__(self, episode: AgentEpisode, model: BudgetedModel, irreversible: Collection[str]) -> None:
        self.irreversible = irreversible
        self._context = StageContext(episode, model, Observations())

    def run(self, *, plans: bool, verifies: bool, repair_rounds: int) -> None:
        """Play the episode. Raises OutOfSteps if the budget runs out, since there is no answer to report that in."""
        plan = WorkPlan.whole()
        if plans:
            brief = Brief(self.prompts / "planning", {"rules": self.rules()})
            stage = HarnessStage(self._context, (), SUBMIT_PLAN)
            plan = stage.run(prompt(self.prompts / "planning_system"), brief, _THINKING_TURNS) or plan
        steps = [f"{number}. {each.title}: {each.goal}" for number, each in enumerate(plan.subtasks, 1)]
        brief = Brief(self.prompts / "conversation", {"requirements": plan.listed_requirements(), "steps": steps})
        conversation = _Conversation(self, self._context, plan, repair_rounds if verifies else None)
        replies = phrase("replies_read" if self._context.episode.takes_replies else "replies_unread")
        conversation.run(prompt(self.prompts / "system", replies=replies), brief)
        if not self._context.model.steps and self._context.model.refusal:
            raise self._context.model.refusal

    def problems(self, call: Call, record: list[AnsweredCall]) -> list[str]:
        """What code can find wrong with a call that cannot be undone, from what has been seen alone."""
        return []

    def phrase(self, name: str) -> str:
        return phrase(name)

    def rules(self) -> list[str]:
        """A line for each tool: its description, and those of its arguments if it is irreversible."""
        rules = []
        for function in (tool["function"] for tool in self._context.episode.tools):
            arguments = function["parameters"].get("properties", {}) if function["name"] in self.irreversible else {}
            notes = [f"`{name}`: {each['description']}" for name, each in arguments.items() if "description" in each]
            rules.append(" ".join([f"- `{function['name']}`: {function['description']}", *notes]))
        return rules


class _Conversation(HarnessStage[WorkReport]):
    """Goes on until the episode ends. `finish` leads to the next subtask, and an irreversible call is verified."""

    def __init__(
        self, workflow: ConversationWorkflow, context: StageContext, plan: WorkPlan, repairs: int | None
    ) -> None:
        super().__init__(context, [tool["function"]["name"] for tool in context.episode.tools], FINISH)
        self._workflow, self._plan, self._ahead = workflow, plan, list(plan.subtasks[1:])
        self._repairs = repairs  # How many more calls may be sent back. None if none is verified.
        self._record: list[AnsweredCall] = []

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        """The last result carries the tally, which a model cannot keep once its old turns are summarised."""
        if not results:
            return []
        tallied = encode({**decode(results[-1]["content"]), "calls_used": len(self._record)}).decode()
        return super().show([*results[:-1], {**results[-1], "content": tallied}], images)

    def say(self, text: str) -> str | None:
        answer = self._context.episode.say(text)
        if answer is not None:
            self._record.append(AnsweredCall(Call("reply", {"text": text}), {"answer": answer}))
        return answer

    def _read_prose(self, text: str) -> None:
        """Plain text ends nothing here, since only a tool can end the episode."""

    def _end(self, result: WorkReport) -> JsonObject:
        if not self._ahead:
            return {"error": self._workflow.phrase("not_ended")}
        subtask = self._ahead.pop(0)
        return {"next": f"{subtask.title}: {subtask.goal}"}

    def _pass_on(self, tool_calls: list[JsonObject]) -> list[JsonObject]:
        results = super()._pass_on(tool_calls)
        calls = [make_call(*unpack_tool_call(each)[1:], _MAX_ARGUMENT_BYTES) for each in tool_calls]
        self._record += [AnsweredCall(call, decode(each["content"])) for call, each in zip(calls, results, strict=True)]
        return results

    def _is_own(self, call: Call) -> bool:
        return super()._is_own(call) or (call.name in self._workflow.irreversible and self._repairs is not None)

    def _answer(self, call: Call, others: list[JsonObject]) -> JsonObject:
        if call.name not in self._workflow.irreversible or call.fault or self._repairs is None or self.done:
            return super()._answer(call, others)
        if others:
            return {"error": self._workflow.phrase("not_alone")}
        findings = self._verify(call) if self._repairs else None
        if findings and findings.faults:
            self._repairs -= 1
            error = self._workflow.phrase("held")
            return {"error": error, "faults": findings.faults, "suggestions": findings.suggestions}
        seen = self._context.episode.call(call.name, **call.args)
        self._record.append(AnsweredCall(call, seen))
        return seen

    def _verify(self, waiting: Call) -> Findings:
        checks = CodeChecks(tuple(self._workflow.problems(waiting, self._record)))
        text = {
            "rules": self._workflow.rules(),
            "requirements": self._plan.listed_requirements(),
            "problems": bullets(checks.problems),
        }
        data = {
            "record": [answered.line(step) for step, answered in enumerate(self._record, 1)],
            "order": [encode(waiting.args).decode()],
        }
        stage, prompts = HarnessStage(self._context, (), SUBMIT_VERDICT), self._workflow.prompts
        return Findings(
            checks, stage.run(prompt(prompts / "verify_system"), Brief(prompts / "verify", text, data), _THINKING_TURNS)
        )
