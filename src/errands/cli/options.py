"""Flags that several commands share, and that are not the fields of an options class."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def _rate(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise BadParameter(f"{value:g} is not a rate from 0 to 1; write 80% as 0.8")
    return value


Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
SuiteFolder = Annotated[Path, Argument(metavar="SUITE", help="A suite folder.")]
OptionalSuite = Annotated[
    Path | None, Argument(metavar="SUITE", help="A suite folder. Without one, a suite is composed.")
]

Kind = Annotated[
    str | None,
    Option("--kind", metavar="KIND", help="An installed kind of errand, or FILE.py with your own. Default: shop."),
]
Check = Annotated[
    list[Path] | None, Option("--check", metavar="FILE.py", help="Grade by your own checks as well. Repeatable.")
]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL.")]
NewRun = Annotated[Path | None, Option(metavar="DIR", help="The new run folder. Default: one under runs/.")]
MinPassRate = Annotated[
    float | None,
    Option(metavar="RATE", callback=_rate, help="Exit with status 1 below this pass rate (or score), from 0 to 1."),
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Also write it as JUnit XML, for a CI system.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Also write it as Markdown, for a pull request.")]
