"""The commands `errands do`, `errands judge` and `errands read`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from errands.cli import options
from errands.cli.flags import takes

_FOR_SUITES = ("repeats", "jobs", "executor", "address", "judge", "votes")
_AGENT = "harness, react, FILE.py, module:function or cmd:COMMAND. Default: harness."


@takes("run_fields", without=_FOR_SUITES, only="desk")
def do(
    request: Annotated[str, Argument(metavar="REQUEST", help="What is to be done, in your own words.")],
    more: Annotated[list[str] | None, Argument(metavar="FILE", hidden=True)] = None,
    attach: Annotated[list[Path] | None, Option(metavar="FILE...", help="Files to work from. Repeatable.")] = None,
    base_url: options.BaseUrl = None,
    out: options.NewRun = None,
    from_run: Annotated[Path | None, Option("--from", metavar="RUN", help="Refine this earlier result.")] = None,
    agent: Annotated[str | None, Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Do one long task, and check the files that it yields.

    The deliverables land in DIR/output/.

    \b
    Examples:
      errands do "Reconcile these and sum up the gaps" --attach a.xlsx b.csv --model gpt-5 --out gaps
      errands do "Add a chart by month" --from gaps --model gpt-5 --out gaps-2
    """
    if more and not attach:
        raise BadParameter("the request must be one argument, so put it in quotes; files follow --attach")
    if attach:
        request, more = _request_and_files([request, *(more or ())])

    import errands
    from errands.kinds.desk.cli.display import conclude_request

    files = [*(attach or ()), *(more or ())]
    handover = errands.do(request, files, from_run=from_run, out=out, agent=agent, base_url=base_url, **flags)
    conclude_request(handover.run, as_json=json)


def _request_and_files(words: list[str]) -> tuple[str, list[str]]:
    """The parser gives `--attach` one file. The others come mixed with the request, which may be before or after."""
    # Unlike Path's methods, these take text that is too long to be a path.
    request = max(words, key=lambda word: (not os.path.exists(word), len(word.split()), "." not in word))  # noqa: PTH110
    if os.path.isfile(request):  # noqa: PTH113
        raise BadParameter(f"{request} is a file, and no request is given; say in quotes what is to be done")
    at = words.index(request)
    return request, words[:at] + words[at + 1 :]


@takes("model_fields", only="desk")
def judge(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, or with --answers a suite.")],
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="Default: the run's own judge.")] = None,
    base_url: options.BaseUrl = None,
    answers: Annotated[
        Path | None, Option(metavar="FOLDER", help="Judge files made elsewhere, each task's in FOLDER/TASK_ID/.")
    ] = None,
    out: options.NewRun = None,
    votes: Annotated[int | None, Option(metavar="N", help="Ask the judge this often, and take the majority.")] = None,
    context_window: Annotated[
        int | None, Option(metavar="TOKENS", help="The judge's context. Default: 128000, or less if it refuses that.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Episodes to judge at once. Default: 4.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop once this command has cost this much.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="Stop once this command has used this many tokens.")
    ] = None,
    rpm: Annotated[float | None, Option(metavar="N", help="Model requests a minute, at most.")] = None,
    min_pass_rate: options.MinPassRate = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Score a desk run by its rubric, without running the agent again.

    Nothing is asked twice. Another judge's scores are kept, and the report shows the one named last,
    unless it has scored nothing.

    \b
    Examples:
      errands judge runs/mine --judge gemini:gemini-2.5-pro
      errands judge runs/mine --votes 3
      errands judge AgentIF-OneDay --answers theirs --judge gpt-5 --out runs/theirs
    """
    import errands
    from errands.cli.display import display_for, show_report
    from errands.cli.terminal import print_json
    from errands.kinds.desk.judging import NothingJudged

    try:
        judged = errands.judge(
            run,
            judge,
            answers=answers,
            out=out,
            base_url=base_url,
            votes=votes,
            context_window=context_window,
            jobs=jobs,
            max_cost=max_cost,
            max_tokens=max_tokens,
            rpm=rpm,
            **flags,
        )
    except NothingJudged:
        (print_json if json else show_report)(errands.load_run(run).report())
        sys.stdout.flush()
        raise
    display_for(judged.kind).conclude(judged, min_pass_rate, as_json=json)


def read(
    file: Annotated[Path, Argument(metavar="FILE", help="A workbook, document, deck, PDF, page, archive or image.")],
    json: options.Json = False,
) -> None:
    """Show a file as the agent, the verifier and the judge read it.

    \b
    Example:
      errands read budget.xlsx
    """
    from errands.cli.terminal import print_json
    from errands.files.documents import read_document
    from errands.kinds.desk.fonts import with_font_note
    from errands.kinds.desk.office import find_office

    office = find_office()
    document = with_font_note(read_document(file, office, "all")) if office else read_document(file)
    if json:
        print_json(document)
        return
    remarks = [f"[image: {image.label} ({image.media_type}, {len(image.data):,} bytes)]" for image in document.images]
    remarks += [f"[note: {note}]" for note in document.notes]
    text = "\n\n".join(filter(None, [document.text.rstrip("\n"), "\n".join(remarks)]))
    sys.stdout.buffer.write(f"{text}\n".encode())  # The locale's encoding would turn other scripts into "?".
