"""An agent that brings its own SDK: errands run --agent examples/openai_sdk.py --model MODEL

Errands sets OPENAI_BASE_URL and OPENAI_API_KEY to its gateway, which records and meters each call and keeps the real
key to itself. ERRANDS_MODEL is the name given to --model.
"""

import os

from openai import OpenAI

client = OpenAI()


def run(episode):
    messages = [
        {"role": "system", "content": "You shop for a customer. Act only through the tools, and follow their rules."},
        {"role": "user", "content": episode.request},
    ]
    while not episode.done:
        response = client.chat.completions.create(
            model=os.environ["ERRANDS_MODEL"], messages=messages, tools=episode.tools
        )
        reply = response.choices[0].message
        if not reply.tool_calls:
            return
        messages += [reply.to_dict(), *episode.step(reply.tool_calls)]
