"""Desk tasks, and a scripted model that works at a desk. What it achieves says nothing of any real model."""

import errands
from errands.core.environment import RunContext
from errands.kinds.desk.request import request_suite
from errands.kinds.desk.settings import DeskSettings
from tests.support.endpoint import call, say


def start_desk(*attach, interrupted=(), **settings):
    suite = request_suite("Tidy these up.", attach)
    return suite.start(suite.tasks[0].id, RunContext(interrupted=interrupted, extras=DeskSettings(**settings)))


def delivered(episode):
    episode.end()
    return [file["path"] for file in episode.ledger[-1].observed()["files"]]


def last_attempt(folder):
    run = errands.load_run(folder)
    return run.attempt(*run.results().values())


def turn_of(body):
    """How many replies the model has given in this conversation."""
    return sum(message["role"] == "assistant" for message in body["messages"])


def in_turn(*steps):
    """Answers by the length of the conversation, so that it goes on rightly after a resume."""
    return lambda body: steps[turn_of(body)]


def harness_model(work, repair=()):
    """It plans one subtask, does the `work`, and as verifier says that all is well without looking."""
    verdicts = []

    def answer(body):
        offered = {tool["function"]["name"] for tool in body.get("tools", ())}
        if "submit_plan" in offered:
            return call("submit_plan", requirements=["It is right."], subtasks=[{"title": "Make it", "goal": "Do."}])
        if "submit_verdict" in offered:
            verdicts.append(body)
            return call("submit_verdict", completed=True, reason="All is well.", missing_items=[], suggestions=[])
        return in_turn(*(repair if verdicts else work)) if offered else say("Here it is.")

    return answer
