"""Pass rates by level, the horizon and effort, for a person to read."""

from errands.cli.terminal import count, line, share_bar, table
from errands.core.codec import JsonObject
from errands.runs.levels import effort_text, horizon_text


def show_levels(report: JsonObject) -> None:
    if "levels" not in report:
        return
    line()
    line(("Passed, by level: how many decisions a task has", "bold"))
    rates = {level: (each["pass_rate"]["mean"], each["tasks"]) for level, each in report["levels"].items()}
    rows = [[level, share_bar(rate), f"{rate:.0%}", f"of {count(n, 'task')}"] for level, (rate, n) in rates.items()]
    table(rows, right=(0, 2))
    line(f"Horizon, where it passes half: {horizon_text(report['horizon'])}.")
    line(f"It got {report['progress']['mean']:.0%} of a task's decisions right, on average.")
    if report["effort"]["passes"]:
        line(f"A pass took {effort_text(report['effort'])}.")


def show_compared_levels(comparison: JsonObject) -> None:
    if not all("horizon" in run for run in comparison["runs"]):
        return
    line()
    line(("Horizon: the level at which a run passes half", "bold"))
    table([[run["run"], horizon_text(run["horizon"])] for run in comparison["runs"]])
    for pair in comparison["pairs"][: len(comparison["runs"]) - 1]:
        if (effort := pair["effort"])["tasks"]:
            line((f"Effort for a pass, on the {count(effort['tasks'], 'task')} that both passed", "bold"))
            table([[pair[side], effort_text(effort[side])] for side in "ab"])
