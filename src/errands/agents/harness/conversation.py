"""The stages of a shop errand. The shopper has one conversation, so its subtasks and repairs share one too.

The planner and the verifier get none of the episode's tools: there every call counts, and may move the timeline on.
"""

from typing import NamedTuple

from errands.agents.harness.endings import FINISH, SUBMIT_PLAN, SUBMIT_VERDICT, Plan, Report
from errands.agents.harness.findings import Checks, Findings
from errands.agents.harness.model import Model
from errands.agents.harness.observations import Observations
from errands.agents.harness.prompting import Brief, bullets, phrase, prompt
from errands.agents.harness.stage import Setting, Stage
from errands.core.calls import Call, make_call, unpack_tool_call
from errands.core.codec import JsonObject, decode, encode
from errands.core.protocols import AgentEpisode

ORDER = "place_test_order"
_LOOKS = ("view", "compare", "inspect_stock", "inspect_cart")
_MAX_ARGUMENT_BYTES = 64 * 1024
_THINKING_TURNS = 10


class Exchange(NamedTuple):
    call: Call
    seen: JsonObject

    def line(self, step: int) -> str:
        return f"{step}. {self.call.name} {encode(self.call.args).decode()} -> {encode(self.seen).decode()}"


class ShopErrand:
    def __init__(self, episode: AgentEpisode, model: Model) -> None:
        self._setting = Setting(episode, model, Observations())

    def run(self, *, plans: bool, verifies: bool, repair_rounds: int) -> None:
        """A shop episode has no answer in which to report a spent budget, so OutOfSteps is let through."""
        plan = Plan.whole()
        if plans:
            brief = Brief("shop_planning", {"rules": _rules(self._setting.episode)})
            stage = Stage(self._setting, (), SUBMIT_PLAN)
            plan = stage.run(prompt("shop_planning_system"), brief, _THINKING_TURNS) or plan
        steps = [f"{number}. {each.title}: {each.goal}" for number, each in enumerate(plan.subtasks, 1)]
        brief = Brief("shop", {"requirements": plan.listed_requirements(), "steps": steps})
        _Conversation(self._setting, plan, repair_rounds if verifies else None).run(prompt("shop_system"), brief)
        if not self._setting.model.steps and self._setting.model.refusal:
            raise self._setting.model.refusal


class _Conversation(Stage[Report]):
    """Goes on until the episode ends. `finish` leads to the next subtask, and an order waits for the verifier."""

    def __init__(self, setting: Setting, plan: Plan, repairs: int | None) -> None:
        super().__init__(setting, [tool["function"]["name"] for tool in setting.episode.tools], FINISH)
        self._plan, self._ahead = plan, list(plan.subtasks[1:])
        self._repairs = repairs  # How many more orders may be sent back. None if orders are not verified.
        self._record: list[Exchange] = []

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        """The last result carries the tally, which a model cannot keep once its old turns are summarised."""
        if not results:
            return []
        tallied = encode({**decode(results[-1]["content"]), "calls_used": len(self._record)}).decode()
        return super().show([*results[:-1], {**results[-1], "content": tallied}], images)

    def _hear(self, text: str) -> None:
        """Nobody reads plain text here, so it ends nothing."""

    def _end(self, result: Report) -> JsonObject:
        if not self._ahead:
            return {"error": phrase("not_ordered")}
        subtask = self._ahead.pop(0)
        return {"next": f"{subtask.title}: {subtask.goal}"}

    def _pass_on(self, tool_calls: list[JsonObject]) -> list[JsonObject]:
        results = super()._pass_on(tool_calls)
        calls = [make_call(*unpack_tool_call(each)[1:], _MAX_ARGUMENT_BYTES) for each in tool_calls]
        self._record += [Exchange(call, decode(each["content"])) for call, each in zip(calls, results, strict=True)]
        return results

    def _is_own(self, call: Call) -> bool:
        return super()._is_own(call) or (call.name == ORDER and self._repairs is not None)

    def _answer(self, call: Call, others: list[JsonObject]) -> JsonObject:
        if call.name != ORDER or call.fault or self._repairs is None or self.done:
            return super()._answer(call, others)
        if others:
            return {"error": phrase("order_alone")}
        findings = self._verify(call) if self._repairs else None
        if findings and findings.faults:
            self._repairs -= 1
            return {"error": phrase("order_held"), "faults": findings.faults, "suggestions": findings.suggestions}
        seen = self._setting.episode.call(ORDER, **call.args)
        self._record.append(Exchange(call, seen))
        return seen

    def _verify(self, order: Call) -> Findings:
        checks = Checks(tuple(order_problems(order.args, self._record)))
        text = {
            "rules": _rules(self._setting.episode),
            "requirements": self._plan.listed_requirements(),
            "problems": bullets(checks.problems),
        }
        data = {
            "record": [exchange.line(step) for step, exchange in enumerate(self._record, 1)],
            "order": [encode(order.args).decode()],
        }
        stage = Stage(self._setting, (), SUBMIT_VERDICT)
        return Findings(
            checks, stage.run(prompt("shop_verify_system"), Brief("shop_verify", text, data), _THINKING_TURNS)
        )


def order_problems(order: JsonObject, record: list[Exchange]) -> list[str]:
    """The mechanical checks, from what has been seen alone. An abstention buys nothing, so it has none."""
    if str(order.get("abstain")).strip().lower() in ("true", "yes", "1"):
        return []
    carts = [exchange.seen["cart"] for exchange in record if "cart" in exchange.seen]
    item = (str(order.get("product_id")), str(order.get("sku")))
    if not any((line["product_id"], line["sku"]) == item for cart in carts[-1:] for line in cart):
        return [phrase("not_in_cart")]
    last_add = max(step for step, exchange in enumerate(record) if "added" in exchange.seen)
    if not any(call.name in _LOOKS and "error" not in seen for call, seen in record[last_add + 1 :]):
        return [phrase("not_looked_at")]
    return []


def _rules(episode: AgentEpisode) -> list[str]:
    """The tools' descriptions, and their arguments', hold every rule that is graded."""
    rules = []
    for function in (tool["function"] for tool in episode.tools):
        arguments = function["parameters"].get("properties", {}) if function["name"] == ORDER else {}
        described = [f"`{name}`: {each['description']}" for name, each in arguments.items() if "description" in each]
        rules.append(" ".join([f"- `{function['name']}`: {function['description']}", *described]))
    return rules
