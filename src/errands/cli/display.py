"""What the commands print of a kind's runs and episodes. A kind changes any of it in a subclass of `Display`."""

import shlex
import sys
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec
import typer

from errands.cli.report_text import IS_RECORD, show_ending, show_pass_report, unscored_text
from errands.cli.terminal import Styled, count, harmless, line, print_json, shell_word, table
from errands.core.codec import JsonObject, decode, encode
from errands.core.episode import Episode
from errands.core.kind import Kind
from errands.core.registry import kind_for_reading
from errands.core.verdict import Verdict
from errands.runs.pooled import MIXED
from errands.runs.records import Result
from errands.runs.report import headline
from errands.runs.run import Run
from errands.runs.statistics import detectable_gap, without_noise

_AGREEMENTS = ("agrees", "differs", "unsettled")
_MAX_DIFFERENCES = 20
_LONGEST_STEP = 400


class Display:
    """Prints reports and episodes, and lets a person play one. Name a subclass in `Kind.display`."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    # Runs

    def conclude(self, run: Run, min_pass_rate: float | None, *, as_json: bool) -> None:
        """Print the report of a run that has just ended. Exit with status 1 if it is incomplete or misses its gate."""
        (print_json if as_json else show_report)(report := run.report())
        for step in self.next_steps(report) if as_json else ():
            print(harmless(step), file=sys.stderr)
        is_ok = not report["unscored"]
        if min_pass_rate is not None:
            rate, is_score = headline(report)["mean"] or 0.0, "score" in report
            is_ok = is_ok and without_noise(rate) >= min_pass_rate
            measured = f"the score is {rate:.3f}" if is_score else f"{rate:.1%} passed"
            why = "some episodes are unscored" if report["unscored"] else measured
            gap = 100 * detectable_gap(report["tasks"], min_pass_rate)
            sys.stdout.flush()
            print(
                f"--min-pass-rate {min_pass_rate:g} is {'met' if is_ok else 'missed'}: {why}. "
                f"The smallest gap that {count(report['tasks'], 'task')} can detect is "
                f"{'at most' if is_score else 'about'} {gap:.0f} points.",
                file=sys.stderr,
            )
        raise typer.Exit(0 if is_ok else 1)

    def next_steps(self, report: JsonObject) -> list[str]:
        """Why episodes are unscored, and the command that finishes them."""
        finish = f"To finish them: errands resume {shell_word(report['run'])}"
        return [f"{unscored_text(report)} {finish}"] if report["unscored"] else []

    def show_report(self, report: JsonObject, all_checks: bool) -> None:
        show_pass_report(report, self.kind.wording, all_checks, self.show_figures)

    def show_figures(self, report: JsonObject) -> None:
        """The kind's own figures, under the score."""

    def show_catalog(self, info: JsonObject) -> None:
        """What `errands catalog info` has found for this kind."""

    # Episodes

    def show_episode(self, run: Run, result: Result) -> None:
        """A recorded episode, with each failed check under the step at which it went wrong."""
        task, attempt, verdict = run.suite.task(result.task_id), run.attempt(result), result.verdict
        line((f"Task {task.id}", "bold"), f" ({task.family})" + (f", repeat {result.repeat}" if result.repeat else ""))
        self.show_task(task)
        line()
        for entry in attempt.ledger if attempt else ():
            args = " ".join(f"{name}={encode(value).decode()}" for name, value in entry.args.items())
            said = str(entry.args.get("content") or args)[:_LONGEST_STEP]
            line((f"{entry.step:>2} ", "dim"), (f"{entry.name} ", "cyan"), said)
            self.show_gist(entry.observed(), indent=5)
            if failed := [name for name, step in verdict.steps.items() if step == entry.step]:
                line((f"^ {', '.join(failed)}", "red"), indent=5)
        line()
        self.show_verdict(verdict)
        if result.error:
            line((f"{result.error[0].upper()}{result.error[1:]}", "red"), indent=2)
        for printed in attempt.output.splitlines()[-20:] if attempt else ():
            line((printed, "dim"), indent=4)
        if verdict.reward != 1:
            self.show_answer(task)
        line()

    def show_task(self, task: Any) -> None:
        show_text(self.kind.briefing(task))

    def show_gist(self, seen: JsonObject, indent: int) -> None:
        """An observation, in short."""
        line((encode(seen).decode()[:_LONGEST_STEP], "red" if "error" in seen else "dim"), indent=indent)

    def show_answer(self, task: Any) -> None:
        if task.solution:
            last = task.solution[-1]
            ending = f"{last['name']} {encode(last.get('args', {})).decode()[:_LONGEST_STEP]}"
            line(f"The reference play makes {count(len(task.solution), 'call')}, and ends with: {ending}")

    def show_verdict(self, verdict: Verdict) -> None:
        label = {True: ("Passed", "bold green"), False: ("Failed", "bold red"), None: ("Unscored", "bold yellow")}
        reward = "" if verdict.reward is None else f", reward {verdict.reward:.2f}"
        cause = self.kind.cause(verdict)
        line(
            label[verdict.correct], reward, f". {self.kind.wording.failure(cause).meaning} ({cause})" if cause else "."
        )
        by_reason: dict[str, list[str]] = {}
        for name, reason in (verdict.reasons | verdict.remarks).items():
            by_reason.setdefault(reason, []).append(name + " (advisory)" * (name in verdict.advisory))
        for reason, names in by_reason.items():
            line(reason, (f" [{', '.join(names)}]", "dim"), indent=2)

    # Playing at the terminal

    def play(self, task: Any, episode: Episode) -> None:
        """Let a person be the agent, and then show the verdict."""
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` history and editing

        self.show_opening(episode)
        while not episode.done:
            try:
                typed = input(f"\n{count(episode.max_calls - len(episode.ledger), 'call')} left> ")
            except EOFError:
                break
            word, _, rest = typed.strip().partition(" ")
            if word.lower() in ("quit", "exit"):
                break
            if word.lower() == "rules":
                for function in (spec["function"] for spec in episode.tools):
                    line((f"{function['name']}: ", "cyan"), function["description"])
            else:
                try:
                    self.obey(episode, word, rest.strip())
                except (msgspec.DecodeError, ValueError) as error:
                    line((f"That cannot be read: {error}", "red"))
        line()
        self.show_verdict(verdict := episode.verdict())
        self.show_secrets(task)
        if verdict.reward != 1:
            self.show_answer(task)

    def show_opening(self, episode: Episode) -> None:
        show_text(episode.request)
        line()
        self.show_help(episode)

    def show_help(self, episode: Episode) -> None:
        functions = [spec["function"] for spec in episode.tools]
        usages = [
            " ".join([each["name"], *(f"{name}=" for name in each["parameters"]["properties"])]) for each in functions
        ]
        rows = zip(usages, (each["description"].partition(". ")[0][:60] for each in functions), strict=True)
        table([[(usage[:56], "cyan"), text] for usage, text in (*rows, ("rules, help, quit", "these cost no call"))])

    def obey(self, episode: Episode, word: str, rest: str) -> None:
        """Carry out `TOOL name=value ...`, `TOOL value ...` or `TOOL {JSON}`."""
        tools = {spec["function"]["name"]: spec["function"]["parameters"]["properties"] for spec in episode.tools}
        if word not in tools:
            if word not in ("", "help"):
                line((f"`{word}` is no command.", "red"))
            return self.show_help(episode)
        if rest.startswith("{"):
            args = decode(rest)
        else:
            words = [each.partition("=") for each in shlex.split(rest)]
            named = {name: value for name, is_named, value in words if is_named}
            bare = ["".join(each) for each in words if not each[1]]
            args = dict(zip(tools[word], bare if len(tools[word]) > 1 else [" ".join(bare)] * bool(bare), strict=False))
            args |= named
        return self.show_observation(episode.call(word, **args))

    def show_observation(self, seen: JsonObject) -> None:
        show_text(msgspec.json.format(encode(seen), indent=1).decode())

    def show_secrets(self, task: Any) -> None:
        """What the player could not see."""


def display_for(kind: Kind) -> Display:
    display: Display = (kind.display or Display)(kind)
    return display


def show_report(report: JsonObject, *, all_checks: bool = False, is_record: bool = False) -> None:
    """A record is an imported run, or several runs as a whole. It can be viewed, but not resumed or replayed."""
    report = {**report, IS_RECORD: is_record}
    if calls := report.get("failed_calls"):
        line((f"{calls['failed']:,} of {count(calls['calls'], 'tool call')} failed.", "bold red"))
        line(f"The commonest error, {count(calls['times'], 'time')}: {calls['commonest']}", indent=2)
        line()
    for name, number in report.get("failed_own_checks", {}).items():
        line((f"{count(number, 'episode')} failed {name}, which leaves no score above 0.", "bold red"))
    if report["kind"] == MIXED:
        line((f"{count(len(report['runs']), 'run')} of different kinds, which have no common score.", "bold"))
        show_ending(report)
    else:
        display_for(kind_for_reading(report["kind"])).show_report(report, all_checks)


def show_text(text: str) -> None:
    for each in text.expandtabs(4).splitlines():
        line(each)


def _show_regrading(document: JsonObject) -> None:
    """One episode's checks side by side, or for several, how often each check agrees."""
    episodes = [{name: each[name] for name in ("correct", "reward")} | each["checks"] for each in document["regraded"]]
    outcome = f"{len(document['differences']):,} did not come out as recorded" if not document["ok"] else "none differs"
    line((f"Regraded {count(len(episodes), 'episode')} from tasks and traces: {outcome}.", "bold"))
    rows: list[list[Styled]] = [["", "recorded", "regraded"] if len(episodes) == 1 else ["", *_AGREEMENTS]]
    for name in dict.fromkeys(name for each in episodes for name in each):
        pairs = [each[name] for each in episodes if name in each]
        counts = [f"{sum(pair['status'] == status for pair in pairs):,}" for status in _AGREEMENTS]
        sides = [_finding(pairs[0]["recorded"], "none"), _finding(pairs[0]["regraded"], "unsettled")]
        rows.append([name, *(sides if len(episodes) == 1 else counts)])
    table(rows, right=(1, 2, 3))
    if any(pair["status"] == "unsettled" for each in episodes for pair in each.values()):
        line("Unsettled: the trace does not say enough to decide it.")
    for why, number in Counter(each["why"] for each in document["not_regraded"]).most_common(_MAX_DIFFERENCES):
        line(f"{count(number, 'episode')} left out: {why}.")


def _finding(value: bool | float | None, unknown: str) -> str:
    return unknown if value is None else ("fail", "pass")[value] if isinstance(value, bool) else f"{value:.3f}"


def show_replay(document: JsonObject, checked: str) -> None:
    episodes, differences = count(document["episodes"], "episode"), document["differences"]
    if "regraded" in document:
        _show_regrading(document)
    elif not differences:
        line(f"Replayed {episodes}: every {checked} and verdict is as recorded.")
    else:
        line((f"Replayed {episodes}: {len(differences):,} did not come out as recorded.", "bold red"))
    for each in differences[:_MAX_DIFFERENCES]:
        step = f", step {each['step']}" if each["step"] else ""
        line(f"Task {each['task_id']}, repeat {each['repeat']}{step}: {each['what']}", indent=2)
