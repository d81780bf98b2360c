"""LangGraph: errands run --kind retail --agent examples/langgraph_agent.py --model MODEL

First: pip install langchain langchain-openai
"""

import os

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

INSTRUCTIONS = "You serve a store's customer. Follow the rules in the tools' descriptions."


def run(episode):
    def as_tool(name, description, parameters):
        return StructuredTool.from_function(
            lambda **args: episode.call(name, **args), name=name, description=description, args_schema=parameters
        )

    tools = [as_tool(**tool["function"]) for tool in episode.tools]
    graph = create_agent(f"openai:{os.environ['ERRANDS_MODEL']}", tools, system_prompt=INSTRUCTIONS)
    history, turn = [], episode.request
    while turn and not episode.done:
        history = graph.invoke({"messages": [*history, ("user", turn)]}, {"max_concurrency": 1})["messages"]
        turn = episode.say(history[-1].text)
