"""A report, for a person to read: the score, then what to fix first."""

import sys

import typer

from errands.cli.record_text import IS_RECORD, example_command, show_ending
from errands.cli.terminal import Styled, count, harmless, line, print_json, share_bar, shell_word, table
from errands.core.codec import JsonObject
from errands.kinds.desk.cli.display import show_desk_report
from errands.kinds.desk.cli.score_text import next_steps, show_score_report
from errands.runs.explanations import explanations
from errands.runs.pooled import MIXED
from errands.runs.recorded import NO_FAMILY
from errands.runs.statistics import detectable_gap, without_noise

_CHECKS_SHOWN = 5
_TWINS = ("final_in_stock",)  # Another name for `in_stock`.


def failure_meaning(failure: str, kind: str = "shop") -> str:
    return explanations().of_failure(failure, kind).meaning


def conclude(report: JsonObject, min_pass_rate: float | None, *, as_json: bool) -> None:
    """Print the report of a run that has just ended, and exit with status 1 if it is incomplete or misses its gate."""
    (print_json if as_json else show_report)(report)
    is_ok, is_desk = not report["unscored"], report["kind"] == "desk"
    if as_json and is_desk:
        for why, command in next_steps(report):
            print(harmless(f"{why} To finish: {command}"), file=sys.stderr)
    elif as_json and not is_ok:
        print(f"{_unscored(report)} To finish them: errands resume {shell_word(report['run'])}", file=sys.stderr)
    if min_pass_rate is not None:
        rate = report["score" if is_desk else "pass_rate"]["mean"] or 0.0
        is_ok = is_ok and without_noise(rate) >= min_pass_rate
        measured = f"the score is {rate:.3f}" if is_desk else f"{rate:.1%} passed"
        why = "some episodes are unscored" if report["unscored"] else measured
        gap = 100 * detectable_gap(report["tasks"], min_pass_rate)
        sys.stdout.flush()
        print(
            f"--min-pass-rate {min_pass_rate:g} is {'met' if is_ok else 'missed'}: {why}. "
            f"The smallest gap that {count(report['tasks'], 'task')} can detect is {'at most' if is_desk else 'about'} "
            f"{gap:.0f} points.",
            file=sys.stderr,
        )
    raise typer.Exit(0 if is_ok else 1)


def show_report(report: JsonObject, *, all_checks: bool = False, is_record: bool = False) -> None:
    """A record is an imported run, or several runs as a whole. It can be viewed, but not resumed or replayed."""
    report = {**report, IS_RECORD: is_record}
    _show_failed_calls(report)
    if report["kind"] == "desk":
        (show_score_report if report["has_rubric"] or is_record else show_desk_report)(report)
    elif report["kind"] == MIXED:
        line((f"{count(len(report['runs']), 'run')} of different kinds, which have no common score.", "bold"))
        show_ending(report)
    else:
        _show_gate_report(report, all_checks)


def _show_failed_calls(report: JsonObject) -> None:
    if calls := report.get("failed_calls"):
        line((f"{calls['failed']:,} of {count(calls['calls'], 'tool call')} failed.", "bold red"))
        line(f"The commonest error, {count(calls['times'], 'time')}: {calls['commonest']}", indent=2)
        line()


def _show_gate_report(report: JsonObject, all_checks: bool) -> None:
    _show_score(report)
    _show_trouble(report)
    _show_failures(report)
    if report["families"].keys() - {NO_FAMILY}:
        line()
        line(("Passed, by what the task is mainly about", "bold"))
        table([_family_row(name, family) for name, family in report["families"].items()], right=(2,))
    _show_checks(report, all_checks)
    line()
    show_ending(report)


def _show_score(report: JsonObject) -> None:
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
            "A fail earns 0, and a pass up to 1." if report["kind"] == "shop" else "A reward of 1 counts as a pass.",
        )
    if len(chances := report["pass_hat_k"]) > 1:
        line(f"It passes all {len(chances)} tries at {chances[str(len(chances))]:.0%} of tasks.")
    line(f"Suite: {report['suite']['tasks']:,} {report['suite']['description']}.")
    if report["isolated"] is False:
        line(("Not isolated: this agent could have read the answers. docs/sandbox.md says when that is so.", "yellow"))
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
        line((_unscored(report), "bold yellow"), *([] if report[IS_RECORD] else finish))
    if crashed := report["outcomes"].get("agent_error"):
        line((f"The agent crashed or ran out of time in {count(crashed, 'episode')}, which scored 0.", "bold red"))
    if sum(report["errors"].values()) > report["unscored"] + (crashed or 0):
        line("Some episodes have a recorded score in spite of an error. All errors:")
    table([[f"{number:,}", error] for error, number in report["errors"].items()], right=(0,))


def _show_failures(report: JsonObject) -> None:
    failures = {name: each["episodes"] for name, each in report["causes"].items() if name != "infrastructure"}
    if not failures:
        return
    first = next(iter(failures))
    line()
    line(("What to fix first", "bold"))
    table(
        [[f"{number:,}", failure_meaning(name, report["kind"]), (name, "dim")] for name, number in failures.items()],
        right=(0,),
    )
    is_crash = first == "did_not_finish" and 2 * report["outcomes"].get("agent_error", 0) >= failures[first]
    advice = "Mend the agent's error." if is_crash else explanations().of_failure(first, report["kind"]).advice
    if report["failed_calls"] and not is_crash:
        advice = "Mend the calls that failed, beginning with the commonest error above."
    if advice:
        line(advice, indent=2)
    line("See it happen: ", (example_command(report, report["causes"][first]["example"]), "cyan"), indent=2)


def _family_row(name: str, family: JsonObject) -> list[Styled]:
    return [
        name,
        share_bar(family["pass_rate"]["mean"]),
        f"{family['passed']:,}/{family['episodes']:,}",
        (explanations().families.get(name, ""), "dim"),
    ]


def _show_checks(report: JsonObject, everything: bool) -> None:
    checks = report["checks"]
    failed = sorted(
        (name for name in checks if checks[name]["failed"] and name not in _TWINS),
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
                    (_remark(checks[name]), "dim"),
                ]
                for name in names
            ],
            right=(1,),
        )


def _remark(check: JsonObject) -> str:
    if unordered := check["recorded"] - check["passed"] - check["failed"]:
        return f"leaving out {count(unordered, 'episode')} with no order"
    if check["triggered"] < check["recorded"]:
        return f"{check['passed_when_triggered']:,}/{check['triggered']:,} where its event happened"
    return (
        f"only a preference in {check['advisory']:,} of them, where a miss fails nothing" if "advisory" in check else ""
    )


def _unscored(report: JsonObject) -> str:
    return f"{count(report['unscored'], 'episode')} unscored, and counted neither for nor against the agent."
