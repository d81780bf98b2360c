"""A desk run's score, for a person to read: the score, then what to fix first."""

from errands.cli.record_text import IS_RECORD, example_command, show_ending
from errands.cli.terminal import Styled, count, line, share_bar, shell_word, table
from errands.core.codec import JsonObject
from errands.kinds.desk.breakdowns import HEADINGS
from errands.kinds.desk.kind import DESK

_ROWS_SHOWN = 5
_GIST = 110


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
    if (latency := report["latency"])["mean"] is not None:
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
        line(("Not isolated: this agent could have read the answers. docs/sandbox.md says when that is so.", "yellow"))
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
    return [_finding(criterion), content if len(content) <= _GIST else content[: _GIST - 3] + "..."]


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
