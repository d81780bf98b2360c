"""The parts of a report that differ for a record: an imported run, or several runs as a whole."""

from errands.cli.terminal import Styled, count, line, share_bar, shell_word, table
from errands.cli.usage_text import show_usage
from errands.core.codec import JsonObject

IS_RECORD = "is_record"  # A key that a report has only on its way to the terminal.
_RUNS_SHOWN = 40


def example_command(report: JsonObject, episode: JsonObject) -> str:
    if report[IS_RECORD]:
        return f"errands view {shell_word(episode.get('run', report['run']))}"
    return f"errands replay {shell_word(report['run'])} --task {shell_word(episode['task_id'])}"


def show_ending(report: JsonObject) -> None:
    if runs := sorted(report.get("runs", ()), key=lambda run: (run["kind"], -(run["score"]["mean"] or 0))):
        line(("Each run's pass rate or score", "bold"))
        table([_row(run) for run in runs[:_RUNS_SHOWN]], right=(1, 3))
        if len(runs) > _RUNS_SHOWN:
            line(f"and {len(runs) - _RUNS_SHOWN:,} more", indent=2)
        line()
    show_usage(report["usage"])
    line(f"The {'runs are' if runs else 'run is'} in {report['run']}")


def _row(run: JsonObject) -> list[Styled]:
    score = run["score"]
    return [
        share_bar(score["mean"] or 0.0),
        "none" if score["mean"] is None else f"{score['mean']:.3f}",
        ("" if score["mean"] is None else f"{score['low']:.3f} to {score['high']:.3f}", "dim"),
        count(run["episodes"], "episode"),
        run["kind"],
        run["agent"] + (f" on {run['model']}" if run["model"] else ""),
        (run["run"], "cyan"),
    ]
