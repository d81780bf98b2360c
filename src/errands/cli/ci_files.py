"""`--junit` and `--markdown`: a report or a comparison as the files that CI systems show."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from errands.cli.compare_text import SCALES, pair_answer
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.text import count, defused
from errands.formats.attachments import privacy_of
from errands.formats.withholding import WITHHELD
from errands.runs.compare import against_first
from errands.runs.pooled import MIXED
from errands.runs.records import Result
from errands.runs.report import headline
from errands.runs.run import Run
from errands.runs.secrets import scrubber_for

# How each file begins. Only a file that begins so is ever written over.
_XML_MARK = '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="errands"'
_MARKDOWN_MARK = "<!-- errands -->"
_MOST_ROWS = 20
_LONGEST_CELL = 300

log = logging.getLogger(__name__)


class JunitCase(NamedTuple):
    """An episode, a compared task or a gate, as a test."""

    group: str
    name: str
    status: Literal["passed", "failure", "error", "skipped"]
    lines: Sequence[str] = ()  # Why. The first is the summary.
    seconds: float = 0.0


def write_report(
    runs: Sequence[Run], report: JsonObject, junit: Path | None, markdown: Path | None, *, quotes_attachments: bool
) -> None:
    """Each episode is a test, and an unscored one is an error."""
    suites = {run.label: list(_episodes(run, quotes_attachments)) for run in runs}
    if junit:
        _write(junit, "--junit", _XML_MARK, _xml(suites))
    if markdown:
        cases = [case for cases in suites.values() for case in cases]
        _write(markdown, "--markdown", _MARKDOWN_MARK, _page(_report_blocks(runs, report, cases)))


def write_comparison(
    comparison: JsonObject, margin: float | None, failures: Sequence[str], junit: Path | None, markdown: Path | None
) -> None:
    """`failures` are those of the gate, if there is a `margin`. A lost task fails unless that gate is met."""
    gate = [] if margin is None else [_gate(margin, failures)]
    if junit:
        is_tolerated = margin is not None and not failures
        pairs = against_first(comparison)
        suites = {f"{pair['b']} against {pair['a']}": list(_tasks(comparison, pair, is_tolerated)) for pair in pairs}
        _write(junit, "--junit", _XML_MARK, _xml(({"gate": gate} if gate else {}) | suites))
    if markdown:
        _write(markdown, "--markdown", _MARKDOWN_MARK, _page(_comparison_blocks(comparison, gate)))


# Tests


def _episodes(run: Run, quotes_attachments: bool) -> Iterator[JunitCase]:
    scrubber, private = scrubber_for([run]), set() if quotes_attachments else privacy_of(run).task_ids()
    played = 0
    for played, result in enumerate(run.intact(), 1):  # noqa: B007
        verdict, reasons = result.verdict, [*_reasons(run, result)]
        name = result.task_id + (f" (repeat {result.repeat})" if result.repeat else "")
        lines = [WITHHELD] if reasons and result.task_id in private else [*map(scrubber.text, reasons)]
        if not result.is_scored:
            yield JunitCase(result.family, name, "error", lines or ["It is unscored."], result.seconds)
        elif not result.has_verdict:
            yield JunitCase(result.family, name, "skipped", ["It has no verdict."], result.seconds)
        elif verdict.correct or (verdict.correct is None and verdict.reward == 1):
            yield JunitCase(result.family, name, "passed", (), result.seconds)
        else:
            lines = lines or [f"It earned {verdict.reward or 0:.3g}."]
            yield JunitCase(result.family, name, "failure", lines, result.seconds)
    if (lacking := run.manifest.planned(played) - played) > 0:
        yield JunitCase("run", "unfinished", "error", [f"The run has not played {count(lacking, 'episode')}."])


def _reasons(run: Run, result: Result) -> Iterator[str]:
    verdict = result.verdict
    if result.error:
        yield result.error
    for name, reason in verdict.reasons.items():
        if name not in verdict.advisory and reason != result.error:
            yield f"{name}: {run.kind.plain_reason(reason)}"


def _gate(margin: float, failures: Sequence[str]) -> JunitCase:
    return JunitCase("gate", f"--fail-if-worse {margin:g}", "failure" if failures else "passed", failures)


def _tasks(comparison: JsonObject, pair: JsonObject, is_tolerated: bool) -> Iterator[JunitCase]:
    answer = pair_answer(pair, SCALES[comparison["measure"]])
    is_worse = pair["verdict"] == "worse" and not is_tolerated
    yield JunitCase("all tasks", "score", "failure" if is_worse else "passed" if pair["tasks"] else "error", [answer])
    for task_id in pair["lost"]:
        yield JunitCase("lost", task_id, "passed" if is_tolerated else "failure", [f"{pair['a']} did better at it."])
    yield from (JunitCase("won", task_id, "passed") for task_id in pair["won"])


def _xml(suites: dict[str, list[JunitCase]]) -> str:
    root = ElementTree.Element("testsuites", _counts("errands", [case for each in suites.values() for case in each]))
    for name, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(name, cases))
        for case in cases:
            about = {"classname": defused(case.group), "name": defused(case.name), "time": f"{case.seconds:.3f}"}
            test, lines = ElementTree.SubElement(suite, "testcase", about), [*map(defused, case.lines)]
            if case.status != "passed":
                ElementTree.SubElement(test, case.status, message=lines[0]).text = "\n".join(lines)
            elif lines:
                ElementTree.SubElement(test, "system-out").text = "\n".join(lines)
    ElementTree.indent(root)
    return f"{_XML_MARK.splitlines()[0]}\n{ElementTree.tostring(root, 'unicode')}\n"


def _counts(name: str, cases: Sequence[JunitCase]) -> dict[str, str]:
    statuses = [case.status for case in cases]
    return {
        "name": defused(name),
        "tests": str(len(cases)),
        "failures": str(statuses.count("failure")),
        "errors": str(statuses.count("error")),
        "skipped": str(statuses.count("skipped")),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }


# Markdown


def _report_blocks(runs: Sequence[Run], report: JsonObject, cases: Sequence[JunitCase]) -> Iterator[str]:
    scale = SCALES["score" if "score" in report else "pass_rate"]
    if report["kind"] == MIXED:  # Scores of different kinds have no common mean.
        yield f"## {count(len(runs), 'run')}"
    else:
        score, agent = headline(report), scrubber_for(runs).text(report["agent"])
        yield f"## {_text(agent)}: {scale.label} {scale.level(score['mean'])}"
        span = f" The 95% interval is {scale.level(score['low'])} to {scale.level(score['high'])}."
        yield f"Suite: {report['suite']['tasks']:,} {_text(report['suite']['description'])}." + (
            "" if score["mean"] is None else span
        )
    if report["unscored"]:
        yield f"**{count(report['unscored'], 'episode')} unscored**, and counted neither for nor against the agent."
    if report.get("privileged"):
        yield "**Privileged:** this agent has the answers."
    if report.get("isolated") is False:
        yield "**Not isolated:** this agent could have read the answers."
    each_run = (
        (run["run"], run["kind"], SCALES["score"].level(run["score"]["mean"])) for run in report.get("runs", ())
    )
    yield _table(("Run", "Kind", "Score"), each_run)
    causes = (
        (runs[0].kind.wording.failure(name), each["episodes"])
        for name, each in report.get("causes", {}).items()
        if name != "infrastructure"
    )
    yield _table(("What to fix first", "Episodes", "Advice"), ((c.meaning, n, c.advice) for c, n in causes))
    for title, groups in (("Family", report.get("families", {})), ("Level", report.get("levels", {}))):
        rates = ((name, each["pass_rate"]) for name, each in groups.items() if "pass_rate" in each)
        means = ((name, rate["mean"] if isinstance(rate, dict) else rate) for name, rate in rates)
        yield _table((title, "Pass rate"), ((name, SCALES["pass_rate"].level(mean)) for name, mean in means))
    for status, title in (("failure", "Failed"), ("error", "Unscored")):
        yield _table((title, "Family", "Why"), ((c.name, c.group, c.lines[0]) for c in cases if c.status == status))


def _comparison_blocks(comparison: JsonObject, gates: Sequence[JunitCase]) -> Iterator[str]:
    for gate in gates:
        yield f"## `{gate.name}` is {'missed' if gate.lines else 'met'}"
        yield "\n".join(f"- {_text(line)}" for line in gate.lines)
    for pair in against_first(comparison):
        yield f"## {_text(pair_answer(pair, SCALES[comparison['measure']]))}"
        if pair["tasks"]:
            contrasts = {comparison["measure"]: pair, comparison["beside"]: pair[comparison["beside"]]}
            yield _table(("", pair["a"], pair["b"], "Difference", "95% interval", "p"), map(_row, contrasts.items()))
            tally = f"won {len(pair['won']):,}, lost {len(pair['lost']):,} and tied {pair['tied']:,}"
            yield f"Of {count(pair['tasks'], 'task')}, {_text(pair['b'])} {tally}."
            yield _table(("Lost",), ((task_id,) for task_id in pair["lost"]))
    yield from (f"> Warning: {_text(warning)}." for warning in comparison["warnings"])


def _row(measure: tuple[str, JsonObject]) -> tuple[str, ...]:
    scale, contrast = SCALES[measure[0]], measure[1]
    gap, levels = contrast["difference"], (scale.level(contrast[side]) for side in ("mean_a", "mean_b"))
    return scale.label, *levels, scale.signed(gap["mean"]), scale.span(gap), f"{contrast['p']:.3f}"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Empty if there are no rows."""
    if not (body := list(rows)):
        return ""
    lines = [
        f"| {' | '.join(_text(str(cell)[:_LONGEST_CELL]) for cell in row)} |" for row in (head, *body[:_MOST_ROWS])
    ]
    more = f"\n\nand {len(body) - _MOST_ROWS:,} more" if len(body) > _MOST_ROWS else ""
    return "\n".join((lines[0], "|---" * len(head) + "|", *lines[1:])) + more


def _text(text: str) -> str:
    """Other people's words stay words: no markup, link, formula or mention."""
    return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", defused(text)).replace("@", "@\u200b")


def _page(blocks: Iterable[str]) -> str:
    return "\n\n".join((_MARKDOWN_MARK, *filter(None, blocks))) + "\n"


def _write(path: Path, flag: str, mark: str, text: str) -> None:
    try:
        if path.is_file() and path.stat().st_size and not path.read_bytes().startswith(mark.encode()):
            raise InputError(f"{path} holds something that {flag} did not write, so it is kept; choose another file")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another {flag}") from error
    log.info(f"Wrote {path}")
