"""Desk results at the terminal: what was delivered, the score, and what to fix first."""

import sys
from pathlib import Path

import typer

from errands.cli.display import Display, show_text
from errands.cli.levels_text import show_levels
from errands.cli.report_text import IS_RECORD, example_command, show_ending, show_usage
from errands.cli.terminal import Styled, count, harmless, line, print_json, share_bar, shell_word, table
from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject, encode
from errands.core.ledger import CLOSING
from errands.kinds.desk.grading import stage_of
from errands.kinds.desk.handover import handover_of
from errands.kinds.desk.kind import DESK
from errands.kinds.desk.report import delivery_row
from errands.kinds.desk.task import HEADINGS, DeskTask
from errands.runs.judgements import Judgements
from errands.runs.records import FILES, Attempt, Result
from errands.runs.run import Run
from errands.sandbox.rules import size_text

_FILES_SHOWN = 20
_EXCERPT_LENGTH = 200

_ROWS_SHOWN = 5
_CRITERION_LENGTH = 110


class DeskDisplay(Display):
    def conclude(self, run: Run, min_pass_rate: float | None, *, as_json: bool) -> None:
        if run.manifest.settings.hands_over:
            conclude_request(run, as_json=as_json)
        super().conclude(run, min_pass_rate, as_json=as_json)

    def next_steps(self, report: JsonObject) -> list[str]:
        return [f"{why} To finish: {command}" for why, command in next_steps(report)]

    def show_report(self, report: JsonObject, all_checks: bool) -> None:
        (show_score_report if report["has_rubric"] or report[IS_RECORD] else show_desk_report)(report)

    def show_episode(self, run: Run, result: Result) -> None:
        show_desk_episode(run, run.suite.task(result.task_id), result, run.attempt(result))


def conclude_request(run: Run, *, as_json: bool) -> None:
    """Print what came of `errands do`, and exit with status 1 if the work is incomplete."""
    report, handover = run.report(), handover_of(run)
    row = report["deliveries"][0]
    ending = last_line(row, report["run"])
    if row["stopped"]:  # The episode has ended, so there is nothing to resume.
        ending += f' To go on: errands do "Finish the work" --from {shell_word(report["run"])}{_model_flag(report)}'
    if as_json:
        print_json(handover.to_dict())
        sys.stdout.flush()
        print(harmless(ending), file=sys.stderr)
    else:
        show_text(row["answer"])
        line()
        _show_files(row, run.path)
        show_usage(report["usage"])
        line((ending, _style(row)))
    raise typer.Exit(0 if handover.complete else 1)


def last_line(row: JsonObject, run: str) -> str:
    """How the work ended. Only a verification that was run, and passed, is called passed."""
    verification = {True: "Verification passed.", False: "Verification failed.", None: "Verification was not run."}
    checked = verification[row["verified"]]
    if row["verified"] is None and "verify" in row["stages"]:
        checked = "Verification came to no verdict."
        if row["complete"]:
            checked = "Not verified: no fault was found, but some requirements could not be checked."
    if row["outcome"] == "environment_error":
        return f"Stopped before the end, and not verified: {row['error']}. To go on: errands resume {shell_word(run)}"
    if row["outcome"] == "agent_error":
        return f"Incomplete: {row['error']}. {checked}"
    if row["stopped"]:
        return "Incomplete: a budget stopped the work, so it is not verified."
    if not row["finished"]:
        return f"Incomplete: the agent stopped without finishing. {checked}"
    if faults := row["faults"]:
        more = f" The answer names {count(len(faults) - 1, 'more fault')}." if len(faults) > 1 else ""
        return f"Incomplete: {' '.join(faults[0].split()).rstrip('.')}.{more} {checked}"
    if row["problems"]:
        return f"Incomplete: not every file could be delivered. {checked}"
    return checked if row["complete"] else f"Incomplete. {checked}"


def show_desk_report(report: JsonObject) -> None:
    agent = report["agent"] + (f" on {report['model']}" if report["model"] else "")
    rows, run = report["deliveries"], report["run"]
    finished = sum(row["finished"] and not (row["stopped"] or row["faults"]) for row in rows)
    planned = report["unscored"] + sum(row["outcome"] != "environment_error" for row in rows)
    line(
        (f"{agent} finished {finished:,} of {count(planned, 'episode')}.", "bold"),
        " With no rubric, there is no score.",
    )
    line(f"Suite: {report['suite']['tasks']:,} {report['suite']['description']}.")
    for row in rows:
        line()
        repeat = f", repeat {row['repeat']}" if row["repeat"] else ""
        line((f"Task {row['task_id']}{repeat}: ", "bold"), (last_line(row, run), _style(row)))
        _show_files(row, Path())
    line()
    if report["unscored"]:
        unfinished = f"{count(report['unscored'], 'episode')} not yet played to the end."
        line((unfinished, "bold yellow"), " To go on: ", (f"errands resume {shell_word(run)}", "cyan"))
    show_usage(report["usage"])
    line(f"The run is in {run}")


def show_desk_episode(run: Run, task: DeskTask, result: Result, attempt: Attempt | None) -> None:
    """A recorded episode, a line for each call, and where its files are kept."""
    line((f"Task {task.id}", "bold"), f", repeat {result.repeat}" if result.repeat else "")
    show_text(task.briefing)
    line()
    for entry in attempt.ledger if attempt else ():
        if stage := stage_of(entry):
            line((f"[{stage.stage}] {stage.title}", "bold magenta"))
        elif entry.name != CLOSING:
            args = " ".join(f"{name}={encode(value).decode()[:_EXCERPT_LENGTH]}" for name, value in entry.args.items())
            line((f"{entry.step:>3} ", "dim"), (f"{entry.name} ", "cyan"), args)
            seen = entry.observed()
            if gist := " ".join([str(seen.get("error", "")), str(seen.get("output", ""))[-_EXCERPT_LENGTH:]]).strip():
                line((gist[: 2 * _EXCERPT_LENGTH], "red" if "error" in seen else "dim"), indent=4)
    row = delivery_row(task, result)
    line()
    show_text(row["answer"])
    table([[file["path"], (str(run.path / FILES / file["sha256"]), "dim")] for file in row["files"]])
    line((last_line(row, str(run.path)), _style(row)))
    line()
    judge = run.manifest.settings.judge_name
    judgements = Judgements(run.path)
    votes = judgements.cast(judge, result.job) if judge else []
    for reply in (record.reply or {} for vote in votes for record in judgements.track(vote)):
        for _, name, arguments in map(unpack_tool_call, reply.get("tool_calls") or ()):
            if name != "submit_scores":
                line(("judge ", "dim"), (f"{name} ", "cyan"), str(arguments)[: 2 * _EXCERPT_LENGTH])
    show_criteria(row, list(dict.fromkeys(cut for vote in votes for cut in vote.cuts)))


def _model_flag(report: JsonObject) -> str:
    return " --model MODEL" if report["model"] else ""


def _show_files(row: JsonObject, folder: Path) -> None:
    files = row["files"]
    table(
        [[(str(folder / file["path"]), "cyan"), size_text(file["bytes"])] for file in files[:_FILES_SHOWN]], right=(1,)
    )
    if len(files) > _FILES_SHOWN or not files:
        line(f"and {len(files) - _FILES_SHOWN:,} more" if files else "No file was delivered.", indent=2)
    for problem in row["problems"][:_FILES_SHOWN]:
        line((problem, "red"), indent=2)


def _style(row: JsonObject) -> str:
    return "bold red" if not row["complete"] else "bold green" if row["verified"] else "bold yellow"


def next_steps(report: JsonObject) -> list[tuple[str, str]]:
    """Why episodes are unscored, and the command that finishes them."""
    run, steps = shell_word(report["run"]), []
    if unplayed := report["unscored"] - report["unjudged"]:
        steps.append((f"{count(unplayed, 'episode')} unscored: not played to the end.", f"errands resume {run}"))
    if unjudged := report["unjudged"]:
        why = f"{report['judge']['model']} has given no answer" if report["judge"] else "the rubric needs a judge"
        command = f"errands judge {run}" + ("" if report["judge"] else " --judge MODEL")
        steps.append((f"{count(unjudged, 'episode')} unscored: {why}.", command))
    return steps


def show_score_report(report: JsonObject) -> None:
    _show_score(report)
    show_levels(report)
    _show_trouble(report)
    _show_losses(report)
    for name, groups in report["by"].items():
        if len(groups) > 1:
            line()
            line((HEADINGS[name], "bold"))
            sizes = report["groups"][name]
            table([_group_row(value, score, sizes[value]) for value, score in groups.items()], right=(4, 5))
    if len(families := report["families"]) > 1:
        line()
        line((HEADINGS["family"], "bold"))
        table([_score_row(name, score) for name, score in families.items()])
    line()
    if (latency := report["latency"])["mean"]:  # Answers that were made elsewhere have no time.
        times = ", ".join(f"{name} {_duration(latency[name])}" for name in ("mean", "median"))
        line(f"Time for an episode: {times}, nine in ten within {_duration(latency['p90'])}.")
    show_ending(report)


def show_criteria(row: JsonObject, cuts: list[str]) -> None:
    """One episode's rubric, with the reasoning on each criterion."""
    for index, criterion in enumerate(row["criteria"]):
        line(f"{index:>3} ", _finding(criterion), f" {criterion['weight']:+g}  ", criterion["content"])
        if criterion["reasoning"]:
            line((criterion["reasoning"], "dim"), indent=4)
    for cut in cuts:
        line((f"Not seen whole by the judge: {cut}", "yellow"))
    if row["criteria"]:
        line(("Unscored." if row["score"] is None else f"Score: {row['score']:.3f}", "bold"))
        line()


def _show_score(report: JsonObject) -> None:
    score, judge = report["score"], report["judge"]
    agent = report["agent"] + (f" on {report['model']}" if report["model"] else "")
    if score["mean"] is None:
        line((f"{agent} has no score yet.", "bold"))
    else:
        tasks = len({row["task_id"] for row in report["deliveries"] if row["score"] is not None})
        line(
            (f"{agent} scored {score['mean']:.3f} on {count(tasks, 'task')}", "bold"), f" (95% interval {_span(score)})"
        )
    line(f"Suite: {report['suite']['tasks']:,} {report['suite']['description']}.")
    if judge:
        agreed = "" if judge["agreement"] is None else f" and {judge['agreement']:.0%} agreement"
        line(f"Judge: {judge['model']}" + (f", with {judge['votes']} votes{agreed}." if judge["votes"] > 1 else "."))
    for name, other in report["other_judges"].items():
        theirs = "no score" if other["score"]["mean"] is None else f"{other['score']['mean']:.3f}"
        lacking = f", with {count(other['unjudged'], 'episode')} unjudged" if other["unjudged"] else ""
        line((f"Also kept: {theirs} from the judge {name}{lacking}. Two judges' scores are not comparable.", "dim"))
    if report["isolated"] is False:
        line(("Not isolated: this agent could have read the answers. docs/agents.md says when that is so.", "yellow"))
    if report["privileged"]:
        line(("Privileged: this agent has the answers. Its score shows only that the tasks can be solved.", "yellow"))


def _show_trouble(report: JsonObject) -> None:
    cuts = report["judge"]["cuts"] if report["judge"] else []
    if report["unscored"] or report["errors"] or cuts:
        line()
    if report[IS_RECORD] and report["unscored"]:
        line((f"{count(report['unscored'], 'episode')} unscored, and counted neither for nor against.", "bold yellow"))
    for why, command in [] if report[IS_RECORD] else next_steps(report):
        line((why, "bold yellow"), " They count neither for nor against the agent. To finish: ", (command, "cyan"))
    table([[f"{number:,}", error] for error, number in list(report["errors"].items())[:_ROWS_SHOWN]], right=(0,))
    if cuts:
        said = f"In {count(len(cuts), 'episode')} the judge did not see every file whole."
        line((said, "yellow"), " See what was cut: ", (example_command(report, cuts[0]), "cyan"))


def _show_losses(report: JsonObject) -> None:
    if not (losses := report["losses"]):
        return
    explain, (first, worst) = DESK.wording.failure, next(iter(losses.items()))
    line()
    line(("What to fix first", "bold"))
    rows: list[list[Styled]] = [
        [f"-{loss['cost']:.3f}", count(loss["episodes"], "episode"), explain(name).meaning, (name, "dim")]
        for name, loss in losses.items()
    ]
    table(rows, right=(0, 1))
    line(explain(first).advice, indent=2)
    line("See it happen: ", (example_command(report, worst["example"]), "cyan"), indent=2)
    lost = [row for row in report["deliveries"] if row["score"] is not None and any(map(_is_lost, row["criteria"]))]
    if lowest := sorted(lost, key=lambda row: row["score"])[:_ROWS_SHOWN]:
        line()
        line(("Lowest scores, each with its costliest criterion", "bold"))
        table([[f"{row['score']:.2f}", row["task_id"], *_costliest(row)] for row in lowest])


def _costliest(row: JsonObject) -> list[Styled]:
    criterion = max(filter(_is_lost, row["criteria"]), key=lambda each: abs(each["weight"]))
    content = " ".join(criterion["content"].split())
    return [
        _finding(criterion),
        content if len(content) <= _CRITERION_LENGTH else content[: _CRITERION_LENGTH - 3] + "...",
    ]


def _is_lost(criterion: JsonObject) -> bool:
    return bool(criterion["weight"]) and criterion["satisfied"] is (criterion["weight"] < 0)


def _finding(criterion: JsonObject) -> Styled:
    if criterion["satisfied"] is None:
        return "unmarked", "yellow"
    if criterion["weight"] < 0:
        return ("incurred", "red") if criterion["satisfied"] else ("avoided ", "green")
    return ("met     ", "green") if criterion["satisfied"] else ("missed  ", "red")


def _group_row(value: str, score: JsonObject, size: JsonObject) -> list[Styled]:
    return [*_score_row(value, score), count(size["tasks"], "task"), (_duration(size["latency"]["mean"]), "dim")]


def _score_row(value: str, score: JsonObject) -> list[Styled]:
    return [
        value,
        share_bar(score["mean"]),
        f"{score['mean']:.3f}",
        (_span(score), "dim"),
    ]


def _span(score: JsonObject) -> str:
    return f"{score['low']:.3f} to {score['high']:.3f}"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"
