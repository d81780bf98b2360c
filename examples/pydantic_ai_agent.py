"""pydantic-ai: errands run --kind retail --agent examples/pydantic_ai_agent.py --model MODEL

First: pip install "pydantic-ai-slim[openai]"
"""

import os
from functools import partial

from pydantic_ai import Agent, Tool, UsageLimits

INSTRUCTIONS = "You serve a store's customer. Follow the rules in the tools' descriptions."


def run(episode):
    tools = [
        Tool.from_schema(
            partial(episode.call, f["name"]), f["name"], f["description"], f["parameters"], sequential=True
        )
        for f in (tool["function"] for tool in episode.tools)
    ]
    agent = Agent(f"openai:{os.environ['ERRANDS_MODEL']}", instructions=INSTRUCTIONS, tools=tools)
    history, turn = [], episode.request
    while turn and not episode.done:
        result = agent.run_sync(turn, message_history=history, usage_limits=UsageLimits(request_limit=1000))
        history, turn = result.all_messages(), episode.say(result.output)
