"""Printing a run's report: the score, what to fix first, and what its models used."""

from collections.abc import Callable

from errands.cli.levels_text import show_levels
from errands.cli.terminal import Styled, count, line, share_bar, shell_word, table
from errands.core.codec import JsonObject
from errands.core.wording import Wording
from errands.runs.recorded import NO_FAMILY

_CHECKS_SHOWN = 5
IS_RECORD = "is_record"  # A key that a report has only on its way to the terminal.
_RUNS_SHOWN = 40


def show_pass_report(
    report: JsonObject, wording: Wording, all_checks: bool, show_more: Callable[[JsonObject], None]
) -> None:
    """`show_more` prints a kind's own figures."""
    _show_score(report, wording)
    _show_trouble(report)
    show_more(report)
    show_levels(report)
    _show_failures(report, wording)
    if report["families"].keys() - {NO_FAMILY}:
        line()
        line(("Passed, by what the task is mainly about", "bold"))
        table([_family_row(name, family, wording) for name, family in report["families"].items()], right=(2,))
    _show_checks(report, wording, all_checks)
    line()
    show_ending(report)


def _show_score(report: JsonObject, wording: Wording) -> None:
    rate, reward = report["pass_rate"], report["reward"]
    agent = report["agent"] + (f" on {report['model']}" if report["model"] else "")
    scored = sum(family["episodes"] for family in report["families"].values())
    if rate["mean"] is None:
        line((f"No verdict is recorded for {agent}." if report[IS_RECORD] else f"{agent} has no score yet.", "bold"))
    else:
        line(
            (f"{agent} passed {report['gate']['passed']:,} of {count(scored, 'episode')}: {rate['mean']:.0%}", "bold"),
            f" (95% interval {rate['low']:.0%} to {rate['high']:.0%})",
        )
    if (gate := report["gate"])["graded"] < scored:
        line(f"Of those that were completed, {gate['passed']:,} of {gate['graded']:,} passed the gate.")
    if reward["mean"] is not None:
        line(
            f"Mean reward {reward['mean']:.2f} ({reward['low']:.2f} to {reward['high']:.2f}). ",
            wording.reward,
        )
    if len(chances := report["pass_hat_k"]) > 1:
        line(f"It passes all {len(chances)} tries at {chances[str(len(chances))]:.0%} of tasks.")
    line(f"Suite: {report['suite']['tasks']:,} {report['suite']['description']}.")
    if report["isolated"] is False:
        line(("Not isolated: this agent could have read the answers. docs/agents.md says when that is so.", "yellow"))
    if report["privileged"]:
        line(
            (
                "Privileged: this agent has the answers. Its score shows only that the tasks can be solved.",
                "yellow",
            )
        )


def _show_trouble(report: JsonObject) -> None:
    if report["unscored"] or report["errors"]:
        line()
    if report["unscored"]:
        finish: list[Styled] = [" To finish them: ", (f"errands resume {shell_word(report['run'])}", "cyan")]
        line((unscored_text(report), "bold yellow"), *([] if report[IS_RECORD] else finish))
    if crashed := report["outcomes"].get("agent_error"):
        line((f"The agent crashed or ran out of time in {count(crashed, 'episode')}, which scored 0.", "bold red"))
    if sum(report["errors"].values()) > report["unscored"] + (crashed or 0):
        line("Some episodes have a recorded score in spite of an error. All errors:")
    table([[f"{number:,}", error] for error, number in report["errors"].items()], right=(0,))


def _show_failures(report: JsonObject, wording: Wording) -> None:
    failures = {name: each["episodes"] for name, each in report["causes"].items() if name != "infrastructure"}
    if not failures:
        return
    first = next(iter(failures))
    line()
    line(("What to fix first", "bold"))
    table(
        [[f"{number:,}", wording.failure(name).meaning, (name, "dim")] for name, number in failures.items()],
        right=(0,),
    )
    is_crash = first == "did_not_finish" and 2 * report["outcomes"].get("agent_error", 0) >= failures[first]
    advice = "Mend the agent's error." if is_crash else wording.failure(first).advice
    if report["failed_calls"] and not is_crash:
        advice = "Mend the calls that failed, beginning with the commonest error above."
    if advice:
        line(advice, indent=2)
    line("See it happen: ", (example_command(report, report["causes"][first]["example"]), "cyan"), indent=2)


def _family_row(name: str, family: JsonObject, wording: Wording) -> list[Styled]:
    return [
        name,
        share_bar(family["pass_rate"]["mean"]),
        f"{family['passed']:,}/{family['episodes']:,}",
        (wording.families.get(name, ""), "dim"),
    ]


def _show_checks(report: JsonObject, wording: Wording, everything: bool) -> None:
    checks = report["checks"]
    failed = sorted(
        (name for name in checks if checks[name]["failed"] and name not in wording.twins),
        key=lambda name: -checks[name]["failed"],
    )
    if names := list(checks) if everything else failed[:_CHECKS_SHOWN]:
        line()
        line(("Checks" if everything else "Checks failed most often", "bold"))
        table(
            [
                [
                    name,
                    f"{checks[name]['passed']:,}/{checks[name]['passed'] + checks[name]['failed']:,}",
                    "passed",
                    (_remark(checks[name], wording), "dim"),
                ]
                for name in names
            ],
            right=(1,),
        )


def _remark(check: JsonObject, wording: Wording) -> str:
    if unchecked := check["recorded"] - check["passed"] - check["failed"]:
        return f"leaving out {count(unchecked, 'episode')} in which {wording.unchecked}"
    if check["triggered"] < check["recorded"]:
        tested = f"{check['passed_when_triggered']:,}/{check['triggered']:,} of the episodes that put it to the test"
        return tested if check["triggered"] else "but no episode put it to the test"
    return (
        f"only a preference in {check['advisory']:,} of them, where a miss fails nothing" if "advisory" in check else ""
    )


def unscored_text(report: JsonObject) -> str:
    return f"{count(report['unscored'], 'episode')} unscored, and counted neither for nor against the agent."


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


def show_usage(usage: JsonObject) -> None:
    if usage["calls"]:
        tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
        line(f"Models: {count(usage['calls'], 'call')}, {tokens}, {_cost(usage)}.")


def _cost(usage: JsonObject) -> str:
    if usage["cost"] is None:
        return "at no known price"
    unpriced = f" and {count(usage['unpriced_calls'], 'call')} at no known price" if usage["unpriced_calls"] else ""
    return f"${usage['cost']:,.{2 if usage['cost'] >= 0.1 else 4}f}{unpriced}"
