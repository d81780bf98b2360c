"""An agent that brings its own SDK: errands run --agent examples/openai_sdk.py --model MODEL

Errands sets OPENAI_BASE_URL and OPENAI_API_KEY to its gateway, which records and meters each call and keeps the real
key to itself. ERRANDS_MODEL is the name given to --model.
"""

import os

from openai import OpenAI

client = OpenAI()


def run(episode):
    messages = [
        {"role": "system", "content": "You serve a store's customer. Follow the rules in the tools' descriptions."},
        {"role": "user", "content": episode.request},
    ]
    while not episode.done:
        response = client.chat.completions.create(
            model=os.environ["ERRANDS_MODEL"], messages=messages, tools=episode.tools
        )
        reply = response.choices[0].message
        if reply.tool_calls:
            messages += [reply.to_dict(), *episode.step(reply.tool_calls)]
        elif answer := episode.say(reply.content):
            messages += [reply.to_dict(), {"role": "user", "content": answer}]
        else:
            return
