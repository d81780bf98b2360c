"""The commands that play a run or read one: `run`, `resume`, `report`, `replay` and `compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, BadParameter, Exit, Option

from errands.cli import options
from errands.cli.flags import takes

_AGENT = (
    "baseline, oracle, react, harness, FILE.py, module:function, cmd:COMMAND or chat:URL. "
    "Default: baseline, or react with a model, unless the kind has another."
)
_GATE = (
    "Exit with status 1 if a later run's pass rate, reward or score is below the first's by more than this, "
    "under 80% of the first run's tasks pair, or any episode is unscored."
)


@takes("compose_fields", "run_fields")
def run(
    suite: options.OptionalSuite = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    out: options.NewRun = None,
    kind: options.Kind = None,
    check: options.Check = None,
    base_url: options.BaseUrl = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Run an agent on a suite, and report how it did.

    \b
    Examples:
      errands run
      errands run --catalog products_export.csv -n 60 --agent my_agent.py
      errands run suite --model openrouter:qwen/qwen3-32b --jobs 16 --max-cost 5
      errands run --catalog products_export.csv --agent chat:http://127.0.0.1:5000/v1/chat/completions
      errands run --kind desk --model MODEL
      errands run --kind examples/own_kind.py -n 6 --agent oracle
      errands run AgentIF-OneDay --model MODEL --web --judge MODEL
    """
    from errands.api import running
    from errands.cli.display import display_for

    finished = running.run(suite, agent, out=out, kind=kind, check=check or (), base_url=base_url, **flags)
    display_for(finished.kind).conclude(finished, min_pass_rate, as_json=json)


@takes("resume_fields")
def resume(
    run: options.RunFolder,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help="The same agent, if it has moved.")] = None,
    base_url: options.BaseUrl = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Finish a run: play each episode that was not played to its end, and ask its judge for what is lacking.

    The built-in agents go on in mid-task, and pay for no finished model call again.
    A flag that is left out keeps the value that the run has.
    A wrong model name or address can be corrected while no episode is scored.

    \b
    Examples:
      errands resume runs/mine
      errands resume runs/mine --max-cost 10
    """
    from errands.api import archives, running
    from errands.cli.display import display_for
    from errands.core.errors import InputError

    if min_pass_rate is not None and archives.load_run(run).manifest.settings.hands_over:
        raise InputError("a request has no rubric, and so no score or pass rate; leave out --min-pass-rate")
    finished = running.resume(run, agent, base_url=base_url, **flags)
    display_for(finished.kind).conclude(finished, min_pass_rate, as_json=json)


def report(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, a folder of runs, or an archive.")],
    checks: Annotated[bool, Option("--checks", help="List every check, not only the most failed.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page, to share.")] = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    with_attachment_content: Annotated[
        bool, Option("--with-attachment-content", help="Let the files' reasons and errors quote your attachments.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Show a run's score, and what to fix first.

    \b
    Examples:
      errands report runs/mine
      errands report dataset --html report.html
    """
    if with_attachment_content and not (html or junit or markdown):
        raise BadParameter("--with-attachment-content is for the page to share, so give it with --html")

    from errands.cli.display import show_report
    from errands.cli.terminal import print_json
    from errands.formats.sources import open_runs
    from errands.runs.pooled import report_on

    document = report_on(str(run), runs := open_runs(run))
    if html:
        from errands.viewer.share import write_page

        write_page(runs, document, html, with_attachment_content=with_attachment_content)
    if junit or markdown:
        from errands.cli.ci_files import write_report

        write_report(runs, document, junit, markdown, quotes_attachments=with_attachment_content)
    if json:
        print_json(document)
    else:
        show_report(document, all_checks=checks, is_record=len(runs) > 1 or bool(runs[0].manifest.origin))


def replay(
    run: options.RunFolder,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Replay this task alone, and show each step.")] = None,
    tasks: Annotated[
        Path | None, Option(metavar="PATH", help="ORO's tasks, for imported episodes that lack them.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Play a run's calls again, and fail on any difference.

    Where tasks deliver files, no agent's code is run again: the deliverables are checked against their hashes,
    and scored again by the checks and the stored votes. An imported shop run is graded again from its tasks and traces.

    \b
    Examples:
      errands replay runs/mine
      errands replay runs/mine --task 3f9a1c07be42
    """
    from errands.api import archives
    from errands.cli.display import display_for, show_replay
    from errands.cli.terminal import print_json
    from errands.formats.oro_episodes import task_rows
    from errands.runs.replay import replay as replay_run

    stored = archives.load_run(run)
    results = stored.results_of(task) if task else stored.standing()
    document = replay_run(stored, results, task_rows(tasks) if tasks else None)
    if json:
        print_json(document)
    else:
        for result in results if task and "regraded" not in document else ():
            display_for(stored.kind).show_episode(stored, result)
        show_replay(document, stored.scoring.replayed)
    raise typer.Exit(0 if document["ok"] else 1)


def _margin(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise BadParameter(f"{value:g} is not a margin from 0 to 1; write 5 points as 0.05")
    return value


def compare(
    runs: Annotated[
        list[Path], Argument(metavar="A B [C...]", help="Runs or archives, the baseline first; or one folder of runs.")
    ],
    fail_if_worse: Annotated[float | None, Option(metavar="MARGIN", callback=_margin, help=_GATE)] = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    json: options.Json = False,
) -> None:
    """Say whether one run is better than another, task by task.

    \b
    Examples:
      errands compare runs/before runs/after
      errands compare runs/main runs/branch --fail-if-worse 0.05
      errands compare runs/direct runs/decompose runs/verify runs/full
    """
    from errands.api import archives
    from errands.cli.compare_text import show_comparison, show_gate, show_warnings
    from errands.cli.terminal import print_json
    from errands.runs.compare import gate_failures

    comparison = archives.compare(*runs)
    (print_json if json else show_comparison)(comparison)
    show_warnings(comparison)
    failures = [] if fail_if_worse is None else gate_failures(comparison, fail_if_worse)
    if junit or markdown:
        from errands.cli.ci_files import write_comparison

        write_comparison(comparison, fail_if_worse, failures, junit, markdown)
    if fail_if_worse is not None:
        show_gate(comparison, fail_if_worse, failures)
        raise Exit(1 if failures else 0)
