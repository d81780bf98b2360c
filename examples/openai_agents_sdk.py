"""The OpenAI Agents SDK: errands run --kind retail --agent examples/openai_agents_sdk.py --model MODEL

First: pip install openai-agents
"""

import os

from agents import Agent, FunctionTool, Runner

INSTRUCTIONS = "You serve a store's customer. Follow the rules in the tools' descriptions."


def run(episode):
    async def call(context, arguments):
        return episode.step({"name": context.tool_name, "args": arguments})[0]["content"]

    specs = [tool["function"] for tool in episode.tools]
    tools = [FunctionTool(f["name"], f["description"], f["parameters"], call, strict_json_schema=False) for f in specs]
    agent = Agent("assistant", instructions=INSTRUCTIONS, model=f"openai/{os.environ['ERRANDS_MODEL']}", tools=tools)
    history, turn = [], episode.request
    while turn and not episode.done:
        result = Runner.run_sync(agent, [*history, {"role": "user", "content": turn}], max_turns=1000)
        history, turn = result.to_input_list(), episode.say(result.final_output)
