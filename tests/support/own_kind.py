"""The example of a user's own kind, changed in small ways, and an agent that solves it."""

from pathlib import Path

import errands

EXAMPLE = Path(__file__).parents[2] / "examples/own_kind.py"
CHECKS = "        last = ledger[-1] if ledger else None\n"
BOOK = '        return {"booked": hour}\n'
DRAW = "        teams = rng.sample(TEAMS, options.guests)\n"
OPTION = "    guests: "

SOLVER = """
def run(episode):
    teams = episode.request.split(": ")[1].rstrip(".").split(", ")
    busy = {hour for team in teams for hour in episode.call("busy_hours", team=team)["busy"]}
    episode.call("book", hour=min(set(range(9, 17)) - busy))
"""


def kind_file(folder, *changes, name="meetings.py"):
    """A copy of the example. Each change is the text to find, and what to put in its place."""
    source = EXAMPLE.read_text()
    for old, new in changes:
        assert old in source, old
        source = source.replace(old, new)
    (path := folder / name).write_text(source)
    return path


def before(line, code):
    """The change that puts one line of code before another, as deeply indented."""
    return line, f"{line[: len(line) - len(line.lstrip())]}{code}\n{line}"


def crashing_suite(folder, count, marks, seconds=0):
    """Saves `suite` and its kind in `folder`. Booking takes `seconds`, but in the task returned it ends the process."""
    crash = f"os._exit(9) if os.path.exists({str(marks)!r} + '/' + self.task.id) else time.sleep({seconds})"
    kind = kind_file(folder, before("import errands\n", "import os, time"), before(BOOK, crash))
    task = errands.compose(count, kind=kind, out=folder / "suite").tasks[count // 2]
    (marks / task.id).touch()
    return task
