"""Desk results, for a person to read."""

import sys
from pathlib import Path

import typer

from errands.cli.display import Display, show_text
from errands.cli.record_text import IS_RECORD
from errands.cli.terminal import count, harmless, line, print_json, shell_word, table
from errands.cli.usage_text import show_usage
from errands.core.codec import JsonObject, encode
from errands.core.ledger import CLOSING
from errands.kinds.desk.cli.score_text import next_steps, show_criteria, show_score_report
from errands.kinds.desk.delivery import stage_of
from errands.kinds.desk.handover import handover_of
from errands.kinds.desk.report import delivery_row
from errands.kinds.desk.task import DeskTask
from errands.runs.judgements import Judgements
from errands.runs.records import FILES, Attempt, Result
from errands.runs.run import Run
from errands.sandbox.rules import size_text

_FILES_SHOWN = 20
_GIST = 200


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
            args = " ".join(f"{name}={encode(value).decode()[:_GIST]}" for name, value in entry.args.items())
            line((f"{entry.step:>3} ", "dim"), (f"{entry.name} ", "cyan"), args)
            seen = entry.observed()
            if gist := " ".join([str(seen.get("error", "")), str(seen.get("output", ""))[-_GIST:]]).strip():
                line((gist[: 2 * _GIST], "red" if "error" in seen else "dim"), indent=4)
    row = delivery_row(task, result)
    line()
    show_text(row["answer"])
    table([[file["path"], (str(run.path / FILES / file["sha256"]), "dim")] for file in row["files"]])
    line((last_line(row, str(run.path)), _style(row)))
    line()
    judge = run.manifest.settings.judge_name
    votes = Judgements(run.path).cast(judge, result.job) if judge else []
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
