"""The Anthropic SDK: errands run --kind retail --agent examples/anthropic_sdk.py --model MODEL

First: pip install anthropic
"""

import os

from anthropic import Anthropic

INSTRUCTIONS = "You serve a store's customer. Follow the rules in the tools' descriptions."
client = Anthropic()


def run(episode):
    specs = [tool["function"] for tool in episode.tools]
    tools = [{"name": f["name"], "description": f["description"], "input_schema": f["parameters"]} for f in specs]
    options = {"model": os.environ["ERRANDS_MODEL"], "max_tokens": 8000, "system": INSTRUCTIONS, "tools": tools}
    history, turn = [], episode.request
    while turn and not episode.done:
        history.append({"role": "user", "content": turn})
        blocks = client.messages.create(messages=history, cache_control={"type": "ephemeral"}, **options).content
        history.append({"role": "assistant", "content": blocks})
        results = episode.step([{"id": b.id, "name": b.name, "args": b.input} for b in blocks if b.type == "tool_use"])
        turn = [{"type": "tool_result", "tool_use_id": r["tool_call_id"], "content": r["content"]} for r in results]
        turn = turn or episode.say("".join(b.text for b in blocks if b.type == "text"))
