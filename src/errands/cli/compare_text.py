"""A comparison, for a person to read: the answer, then the figures behind it."""

import sys
from typing import NamedTuple

from errands.cli.levels_text import show_compared_levels
from errands.cli.report_text import IS_RECORD, example_command
from errands.cli.terminal import Styled, count, harmless, line, table
from errands.core.codec import JsonObject
from errands.runs.compare import against_first

_TASKS_SHOWN = 5
_RELATIONS = {"better": "better than", "worse": "worse than", "unclear": "not clearly different from"}
_COLOURS = {"better": "green", "worse": "red", "unclear": ""}


class _Scale(NamedTuple):
    """How a measure is written."""

    label: str
    digits: int
    factor: int = 1
    unit: str = ""
    gap_unit: str = ""

    def level(self, value: float | None) -> str:
        return "-" if value is None else f"{value * self.factor:,.{self.digits}f}{self.unit}"

    def signed(self, gap: float) -> str:
        return f"{gap * self.factor:+,.{self.digits}f}" if gap else "0"

    def size(self, gap: float) -> str:
        return f"{abs(gap) * self.factor:,.{self.digits}f}{self.gap_unit}"

    def span(self, difference: JsonObject) -> str:
        return f"{self.signed(difference['low'])} to {self.signed(difference['high'])}"


SCALES = {
    "pass_rate": _Scale("pass rate", 1, 100, "%", " points"),
    "reward": _Scale("reward", 3),
    "score": _Scale("score", 3),
    "latency": _Scale("latency", 1, 1, " s", " s"),
}


def show_comparison(comparison: JsonObject) -> None:
    (_show_two if len(comparison["runs"]) == 2 else _show_ablation)(comparison)
    show_compared_levels(comparison)


def show_warnings(comparison: JsonObject) -> None:
    for warning in comparison["warnings"]:
        _aside(f"warning: {warning}")


def show_gate(comparison: JsonObject, margin: float, failures: list[str]) -> None:
    outcome = f"missed: {'; '.join(failures)}" if failures else "met"
    _aside(f"--fail-if-worse {margin:g} is {outcome}.")
    if pairs := [pair for pair in against_first(comparison) if pair["tasks"]]:
        bluntest = max(pairs, key=lambda pair: pair["detectable_gap"])
        gap, tasks = bluntest["detectable_gap"], count(bluntest["tasks"], "task")
        caution = " The margin is smaller, so chance can decide this gate." if margin < gap else ""
        size = SCALES[comparison["measure"]].size(gap)
        _aside(f"The smallest gap that {tasks} can detect is about {size}.{caution}")


def _aside(text: str) -> None:
    sys.stdout.flush()
    print(harmless(text), file=sys.stderr)


def _show_two(comparison: JsonObject) -> None:
    (pair,), scale, beside = comparison["pairs"], SCALES[comparison["measure"]], comparison["beside"]
    line((pair_answer(pair, scale), f"bold {_COLOURS[pair['verdict']]}"))
    if not pair["tasks"]:
        return
    if pair["verdict"] == "unclear":
        line(_what_would_settle(pair, scale))
    line()
    head = _heading("", pair["a"], pair["b"], "difference", "95% interval", "p")
    table([head, _measure_row(pair, scale), _measure_row(pair[beside], SCALES[beside])], right=(1, 2, 3, 5))
    line()
    _show_tasks(pair, is_record=comparison["runs"][1]["recorded"])


def _show_tasks(pair: JsonObject, *, is_record: bool) -> None:
    won, lost = pair["won"], pair["lost"]
    tally = f"won {len(won):,}, lost {len(lost):,} and tied {pair['tied']:,}"
    line(f"Of {count(pair['tasks'], 'task')}, {pair['b']} {tally}.")
    for label, tasks in (("Won: ", won), ("Lost:", lost)):
        if tasks:
            more = f" and {len(tasks) - _TASKS_SHOWN:,} more" if len(tasks) > _TASKS_SHOWN else ""
            line(f"{label} {', '.join(tasks[:_TASKS_SHOWN])}{more}", indent=2)
    if lost:
        record = {"run": pair["b"], IS_RECORD: is_record}
        line("See a loss: ", (example_command(record, {"task_id": lost[0]}), "cyan"), indent=2)


def pair_answer(pair: JsonObject, scale: _Scale) -> str:
    a, b, gap = pair["a"], pair["b"], pair["difference"]["mean"]
    if gap is None:
        return f"No answer yet: no task is scored in both {a} and {b}."
    if not gap:
        return f"No difference was found: {a} and {b} have the same {scale.label}."
    by = f"{scale.size(gap)} {'higher' if gap > 0 else 'lower'}"
    if pair["verdict"] == "unclear":
        return f"No clear difference: the {scale.label} of {b} is {by} than that of {a}, which could be chance."
    return f"{b} is {pair['verdict']} than {a}: its {scale.label} is {by}."


def _what_would_settle(pair: JsonObject, scale: _Scale) -> str:
    if needed := pair["tasks_to_settle"]:
        return f"If the gap is real, about {count(needed, 'task')} would settle it; these runs share {pair['tasks']:,}."
    return f"With {count(pair['tasks'], 'task')}, a gap under {scale.size(pair['detectable_gap'])} can go unseen."


def _measure_row(contrast: JsonObject, scale: _Scale) -> list[Styled]:
    return [scale.label, scale.level(contrast["mean_a"]), scale.level(contrast["mean_b"]), *_figures(contrast, scale)]


def _show_ablation(comparison: JsonObject) -> None:
    measure, beside, runs = comparison["measure"], comparison["beside"], comparison["runs"]
    scale, firsts = SCALES[measure], against_first(comparison)
    line((_ablation_answer(firsts), "bold"))
    line()
    contrasts = ("difference", "95% interval", "p", "won", "lost", "")
    rows = [_heading("run", scale.label, SCALES[beside].label, *contrasts)]
    for run, pair in zip(runs, [None, *firsts], strict=True):
        levels = scale.level(run[measure]["mean"]), SCALES[beside].level(run[beside])
        rows.append([run["run"], *levels, *(_pair_cells(pair, scale) if pair else [*[""] * 5, ("baseline", "dim")])])
    table(rows, right=(1, 2, 3, 5, 6, 7))
    line()
    others = comparison["pairs"][len(firsts) :]
    rows = [[pair["b"], pair["a"], *_pair_cells(pair, scale)] for pair in others]
    table([_heading("run", "against", *contrasts), *rows], right=(2, 4, 5, 6))
    line()
    line(("Each p stands alone: among many pairs of equal runs, one in twenty looks different.", "dim"))


def _ablation_answer(firsts: list[JsonObject]) -> str:
    baseline = firsts[0]["a"]
    sentences: list[str] = []
    for verdict, words in _RELATIONS.items():
        if names := [pair["b"] for pair in firsts if pair["verdict"] == verdict and pair["tasks"]]:
            listed = f"{', '.join(names[:-1])} and {names[-1]} are" if len(names) > 1 else f"{names[0]} is"
            sentences.append(f"{listed} {words} {'it' if sentences else baseline}.")
    return " ".join(sentences) or f"No answer yet: no task is scored in both {baseline} and another run."


def _pair_cells(pair: JsonObject, scale: _Scale) -> list[Styled]:
    if not pair["tasks"]:
        return [*[""] * 5, "no task is scored in both"]
    needs = f": needs {count(pair['tasks_to_settle'], 'task')}" if pair["tasks_to_settle"] else ""
    verdict = (pair["verdict"] + needs, _COLOURS[pair["verdict"]])
    return [*_figures(pair, scale), f"{len(pair['won']):,}", f"{len(pair['lost']):,}", verdict]


def _figures(contrast: JsonObject, scale: _Scale) -> list[Styled]:
    difference, p = contrast["difference"], contrast["p"]
    return [scale.signed(difference["mean"]), scale.span(difference), "<0.001" if p < 0.001 else f"{p:.3f}"]


def _heading(*titles: str) -> list[Styled]:
    return [(title, "dim") for title in titles]
