"""`errands report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from errands.cli import options


def report(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, a folder of runs, or an archive.")],
    checks: Annotated[bool, Option("--checks", help="List every check, not only the most failed.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page, to share.")] = None,
    with_attachment_content: Annotated[
        bool, Option("--with-attachment-content", help="Let the page's reasons and errors quote your attachments.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Show a run's score, and what to fix first.

    \b
    Examples:
      errands report runs/mine
      errands report dataset --html report.html
    """
    if with_attachment_content and not html:
        raise BadParameter("--with-attachment-content is for the page to share, so give it with --html")

    from errands.cli.display import show_report
    from errands.cli.terminal import print_json
    from errands.formats.sources import open_runs
    from errands.runs.pooled import report_on

    document = report_on(str(run), runs := open_runs(run))
    if html:
        from errands.viewer.share import write_page

        write_page(runs, document, html, with_attachment_content=with_attachment_content)
    if json:
        print_json(document)
    else:
        show_report(document, all_checks=checks, is_record=len(runs) > 1 or bool(runs[0].manifest.origin))
