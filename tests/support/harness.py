"""Playing the harness against a scripted model, which tells the stages apart by the tools that it is offered."""

import copy
import json

from errands.agents.harness.agent import Harness
from errands.agents.harness.options import HarnessOptions
from errands.core.environment import RunContext
from errands.core.episode import AgentView
from errands.kinds.desk.kind import DESK
from errands.kinds.desk.request import request_suite
from errands.kinds.desk.settings import DeskSettings

REQUEST = "Total the sales in a short report.\n  Keep the $ signs and {braces} as they are."


def use(name, /, **args):
    return together((name, args))


def together(*calls):
    made = [
        {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for index, (name, args) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": made}


def say(text):
    return {"role": "assistant", "content": text}


def plan(count=1):
    subtasks = [{"title": f"Part {number}", "goal": f"Do part {number}."} for number in range(1, count + 1)]
    return use("submit_plan", requirements=["The total is given."], subtasks=subtasks)


def finish(summary="Done.", *files):
    return use("finish", summary=summary, files=files)


def verdict(*faults):
    return use("submit_verdict", completed=not faults, reason="Read.", missing_items=faults, suggestions=[])


def write(path, content="42"):
    return use("write_file", path=path, content=content)


def tool_names(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


def kind_of(body):
    for tool, kind in (("submit_plan", "planning"), ("submit_verdict", "verify"), ("finish", "work")):
        if tool in tool_names(body):
            return kind
    return "summary" if "# Turns to summarise" in body["messages"][1]["content"] else "synthesis"


class Script:
    """Each kind of request has its steps, of which the last repeats: a reply, an error, or a function of the body."""

    def __init__(self, **steps):
        usual = {"planning": plan(), "work": finish(), "verify": verdict()}
        usual |= {"synthesis": say("The answer."), "summary": say("Notes so far.")}
        self._steps = {kind: list(steps.get(kind, [step])) for kind, step in usual.items()}
        self.bodies = []

    def __call__(self, messages, **options):
        self.bodies.append(body := {"messages": copy.deepcopy(messages), **options})
        steps = self._steps[kind_of(body)]
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        step = step(body) if callable(step) else step
        if isinstance(step, Exception):
            raise step
        return step

    def sent(self, kind):
        return [body for body in self.bodies if kind_of(body) == kind]

    def briefs(self, kind):
        return [body["messages"][1]["content"] for body in self.sent(kind)]


def start_desk(request=REQUEST, attach=()):
    suite = request_suite(request, attach)
    return suite.start(suite.tasks[0].id, RunContext(extras=DeskSettings(sandbox=False)))


def play(script, episode=None, kind=DESK, **options):
    episode = episode or start_desk()
    try:
        Harness(kind, HarnessOptions(**options))(AgentView(episode, script))
    finally:
        episode.end()
    return episode


def made(episode, name):
    """The arguments of each call of this tool that reached the episode."""
    return [entry.args for entry in episode.ledger if entry.name == name]


def stages(episode):
    return [args["stage"] for args in made(episode, "report_stage")]


def result(episode):
    (args,) = made(episode, "finish")
    return args
