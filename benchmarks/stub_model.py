"""A model on loopback that plays each task's reference solution, so that observations have their real size.

It runs in a process of its own, and spends little, because it shares the cores with what is measured.
"""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from harness import Cost, cost_of_run

import errands
from errands.kinds.shop.suite import ShopSuite

PREFIXES = {"chat": "", "responses": "openai:", "messages": "anthropic:"}  # Of a model's name, for each API.
CALLS = 12  # In each episode, to the model and to the store alike.
TASKS = 64
_RESULTS = {"chat": b'"tool_call_id"', "responses": b'"function_call_output"', "messages": b'"tool_use_id"'}


class Message(msgspec.Struct):
    role: str = ""
    content: msgspec.Raw = msgspec.Raw()


class Request(msgspec.Struct):
    messages: list[Message] = []
    input: list[Message] = []


def save_short_tasks(folder: Path) -> Path:
    """A suite of tasks whose solutions take no more than `CALLS` calls."""
    composed = errands.compose(2 * TASKS, seed=0)
    short = [task for task in composed.tasks if len(task.solution) <= CALLS]
    ShopSuite(composed.catalog, short[:TASKS]).save(folder)
    return folder


def run_react(suite: Path, url: str, repeats: int, *flags: object, api: str = "chat") -> Cost:
    """The whole command, from its start to its report. Each episode must make all its calls and be graded."""
    model = ("--agent", "react", "--model", f"{PREFIXES[api]}stub@{url}#STUB_KEY")
    os.environ["STUB_KEY"] = "stub"
    cost, scores = cost_of_run(suite, *model, "--repeats", repeats, *flags)
    episodes = TASKS * repeats
    if scores["usage"]["calls"] != episodes * CALLS or scores["gate"]["passed"] != episodes:
        sys.exit(f"the {episodes} episodes did not each make {CALLS} calls and pass")
    return cost


@contextmanager
def stub_model(suite: Path, latency: float, api: str = "chat") -> Iterator[str]:
    """The address of a model that takes `latency` seconds a call."""
    with subprocess.Popen([sys.executable, __file__, suite, str(latency), api], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def _responses(request: str, solution: list[dict], api: str) -> list[bytes]:
    """A solution that is too short begins with searches."""
    pages = range(1, CALLS - len(solution) + 1)
    searches = [{"name": "search", "args": {"query": request[:100], "page": page}} for page in pages]
    return [_response(number, call, api) for number, call in enumerate([*searches, *solution])]


def _response(number: int, call: dict, api: str) -> bytes:
    function = {"name": call["name"], "arguments": json.dumps(call["args"])}
    calls = [{"id": f"call_{number}", "type": "function", "function": function}]
    choice = {"message": {"role": "assistant", "content": None, "tool_calls": calls}, "finish_reason": "tool_calls"}
    usage, sealed = {"input_tokens": 1000, "output_tokens": 20}, f"{number:x>1000}"
    reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": sealed}
    thinking = {"type": "thinking", "thinking": "", "signature": sealed}
    use = {"type": "tool_use", "id": f"call_{number}", "name": call["name"], "input": call["args"]}
    bodies = {
        "chat": {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 20}},
        "responses": {
            "output": [reasoning, {"type": "function_call", "call_id": use["id"], **function}],
            "usage": usage,
        },
        "messages": {"content": [thinking, use], "stop_reason": "tool_use", "usage": usage},
    }
    body = json.dumps(bodies[api]).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


async def _serve(folder: str, latency: float, api: str) -> None:
    suite = errands.load_suite(folder)
    requests = {task.id: suite.start(task.id).request for task in suite.tasks}
    scripts = {requests[task.id]: _responses(requests[task.id], task.solution, api) for task in suite.tasks}

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(head.lower().partition(b"content-length:")[2].split()[0])
                body = await reader.readexactly(length)
                request = msgspec.json.decode(body, type=Request)
                first = msgspec.json.decode((request.messages or request.input)[api != "messages"].content)
                script = scripts[first[0]["text"] if api == "messages" else first]
                await asyncio.sleep(latency)
                writer.write(script[body.count(_RESULTS[api])])
        writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(sys.argv[1], float(sys.argv[2]), sys.argv[3]))
