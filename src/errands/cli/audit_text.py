"""Printing the results of `errands audit` and `errands overlap`."""

from pathlib import Path

from errands.audit.attack import EVERY, NONE, PERCENT_CRASHED, SIGNIFICANCE
from errands.cli.terminal import Styled, count, line, shell_word, table
from errands.core.codec import JsonObject, encode

_LONGEST_VALUE = 80
_MEANINGS = {
    "catalog": "are about the same store's products",
    "request": "open with the same words",
    "predicates": "have the same requirements, hidden ones included",
    "answers": "have the same set of right answers",
}


def show_audit(result: JsonObject) -> None:
    rows = result["strategies"]
    for name, row in rows.items():
        _show_plays(name, row)
    has_progress = any("progress" in row for row in rows.values())
    figures = ("Passed", "Played", "Rate", "Limit", *["Progress"] * has_progress)
    heading: list[Styled] = [(word, "dim") for word in ("Strategy", *figures, "")]
    cells = (_cells(name, row, has_progress) for name, row in rows.items())
    table([heading, *cells], right=tuple(range(1, len(figures) + 1)), indent=0)
    line()
    for name, row in rows.items():
        if row.get("crashed"):
            crashes = f"{name} crashed or ran out of time on {count(row['crashed'], 'task')}"
            line((f"{crashes}, which proves nothing. `errands run --agent` shows why.", "yellow"))
    tasks = count(result["tasks"], "task")
    crashing = [name for name, row in rows.items() if not row.get("conclusive", True)]
    causes = [f"{name} crashed on more than {PERCENT_CRASHED}% of them" for name in crashing]
    if broken := [name for name, row in rows.items() if not row["ok"] and name not in crashing]:
        causes.append(f"the limit is broken by {', '.join(broken)}")
    if causes:
        line((f"The audit fails on {tasks}: {', and '.join(causes)}.", "bold red"))
    else:
        line((f"The audit holds on {tasks}.", "bold green"))
    line((f"A limit in percent is broken when a one-sided binomial test says so at p < {SIGNIFICANCE}.", "dim"))


def _show_plays(name: str, row: JsonObject) -> None:
    verb = "failed" if row["limit"] == EVERY else "passed"
    for play in row["plays"]:
        line((f"{name} {verb} {play['task_id']}", "bold"), f" ({play['family']}, reward {play['reward']:.2g})")
        line("; ".join(map(_call, play["calls"])) or "no calls", indent=2)
    if row["plays"]:
        line()


def _call(call: JsonObject) -> str:
    values = ((name, encode(value).decode()) for name, value in call["args"].items())
    shown = (f"{name}={text[:_LONGEST_VALUE]}{'...' * (len(text) > _LONGEST_VALUE)}" for name, text in values)
    return f"{call['name']}({', '.join(shown)})"


def _cells(name: str, row: JsonObject, has_progress: bool) -> list[Styled]:
    passed, played = row["passed"], row["played"]
    limit = {EVERY: "all pass", NONE: "no pass"}.get(row["limit"], f"{row['limit']:.0%}")
    status = ("no task tests it", "dim") if not played else ("ok", "green") if row["ok"] else ("BROKEN", "bold red")
    if not row.get("conclusive", True):
        status = ("CRASHED", "bold red")
    progress = f"{row['progress']:.2f}" if "progress" in row else ""
    progress = f"{progress} (limit {row['progress_limit']})" if "progress_limit" in row else progress
    rate = f"{passed / played:.1%}" if played else ""
    return [name, f"{passed:,}", f"{played:,}", rate, limit, *[progress] * has_progress, status]


def show_overlap(first: Path, second: Path, shares: JsonObject) -> None:
    line((f"Of the tasks in {second}, beside those in {first}:", "bold"))
    table([[way, _percent(shares[way]), meaning] for way, meaning in _MEANINGS.items()], right=(1,))
    if shares["predicates"] or shares["answers"]:
        line("For a suite that shares none, compose with ", (f"--disjoint-from {shell_word(first)}", "cyan"))


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
