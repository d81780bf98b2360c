"""A harness episode of 1,000 steps against one of 100, in CPU time, today and in release 0.1.

The episode is `errands.do` in `direct` mode with the default context window. Its model is scripted, on loopback, has a
key that must be kept out of the record, and is not counted. The steps take turns to write a note of 500 characters and
to read it back. The conversation of 100 steps never fills the window, and that of 1,000 is summarised on the way.

Each release plays in a process of its own, after one episode that is not timed, so Python's start and the imports do
not flatter the ratio. The rest of `do` is counted: making the run, the journal, the record and the handover.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Row, cost_of, peer_bin, report

NOTES = 20
WORDS = "the north region sold fewer kettles than planned, and its returns rose by 4% after March".split()  # noqa: SIM905
PLAYER = """
import sys, time, errands
url, *lengths = sys.argv[1:]
for number, steps in enumerate(["4", *lengths]):
    began = time.process_time()
    done = errands.do("Keep notes.", model=f"{steps}@{url}#STUB_KEY", mode="direct", sandbox=False, out=str(number))
    seconds = time.process_time() - began
    (result,) = done.run.standing()
    assert not result.error and result.calls >= int(steps), result
    if number:
        print(seconds)
"""


class NoteTaker(BaseHTTPRequestHandler):
    """A model that takes as many steps as its name says, of which the last is `finish`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    step = 0

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        message = {"content": "The notes so far are in work/."}  # A request with no tools asks for a summary.
        if b'"tools":' in request:
            steps = int(request.partition(b'"model":"')[2].partition(b'"')[0])
            step, NoteTaker.step = NoteTaker.step, (NoteTaker.step + 1) % steps
            name, arguments = ("finish", {"summary": "Done."}) if step == steps - 1 else _move(step)
            function = {"name": name, "arguments": json.dumps(arguments)}
            message = {"tool_calls": [{"id": f"call_{step}", "type": "function", "function": function}]}
        usage = {"prompt_tokens": 1000, "completion_tokens": 20}
        body = json.dumps({"choices": [{"message": message}], "usage": usage}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def _move(step: int) -> tuple[str, dict[str, str]]:
    path = f"work/note-{step // 2 % NOTES}.txt"
    text = " ".join(random.Random(step).choices(WORDS, k=150))[:500]
    return ("read_file", {"path": path}) if step % 2 else ("write_file", {"path": path, "content": text})


def cpu_seconds(python: Path, url: str, lengths: list[int]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"STUB_KEY": "sk-stub-0123456789abcdef"}
        return list(map(float, cost_of(python, "-c", PLAYER, url, *lengths, cwd=folder, env=env).stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000, help="of the long episode; the short one has a tenth")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--old-rounds", type=int, default=1, help="of release 0.1; 0 leaves it out")
    args = parser.parse_args()

    long, short = args.steps, args.steps // 10
    with ThreadingHTTPServer(("127.0.0.1", 0), NoteTaker) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/v1"

        def row(work: str, python: Path, rounds: int, at_most: float | None) -> Row:
            seconds = cpu_seconds(python, url, [long, short] * rounds)
            return Row(work, "CPU seconds", seconds[::2], f"{short:,} steps", seconds[1::2], at_most=at_most)

        rows = [row(f"A harness episode of {long:,} steps", Path(sys.executable), args.rounds, 11)]
        if args.old_rounds:
            rows.append(row("The same in release 0.1", peer_bin("0.1") / "python", args.old_rounds, None))
        server.shutdown()
    report(*rows)


if __name__ == "__main__":
    main()
