"""Flags that several commands share, so that each is spelt and explained once."""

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
    Path | None, Argument(metavar="SUITE", help="A suite or AgentIF-OneDay folder. Without one, a suite is composed.")
]

Catalog = Annotated[
    Path | None, Option(metavar="PATH", help="A catalog folder or a store's export. Default: the built-in catalog.")
]
Currency = Annotated[str | None, Option(metavar="CODE", help="The currency of an export's prices, such as EUR.")]
Category = Annotated[str | None, Option(metavar="NAME", help="The category of an export's listings that have none.")]
DecimalMark = Annotated[
    str | None, Option(metavar="point|comma", help="What marks the decimals in an export's prices.")
]
Map = Annotated[
    list[str] | None,
    Option(
        "--map",
        metavar="FIELD=COLUMN",
        help="An export's column for a field, such as price=Retail; ignore=COLUMN leaves one out. Repeatable.",
    ),
]
Kind = Annotated[str | None, Option("--kind", metavar="KIND", help="The tasks to compose: shop (default) or desk.")]
Count = Annotated[
    int | None, Option("-n", metavar="N", help="How many tasks to compose. Default: 90; desk: 2 a family.")
]
Seed = Annotated[int | None, Option("--seed", metavar="SEED", help="The same seed gives the same tasks. Default: 0.")]
Difficulty = Annotated[str | None, Option(metavar="LEVEL", help="easy, standard or hard. Default: standard.")]
SHOP_FAMILIES = "clarify, priority, revise, market, brand, survey, justify and none_fits"
Families = Annotated[list[str] | None, Option(metavar="A,B", help=f"Any of {SHOP_FAMILIES}; or desk templates.")]
Writer = Annotated[str | None, Option(metavar="MODEL", help="A model that rewords the shopper's lines.")]

BaseUrl = Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Episodes at once. Default: 1, or 4 with a model.")]
Executor = Annotated[
    str | None,
    Option(metavar="local|ray", help="Where episodes are played. With ray, the default --jobs is for each core."),
]
Address = Annotated[
    str | None, Option(metavar="HOST:PORT", help="The Ray cluster. Default: RAY_ADDRESS, or a private one here.")
]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="The agent's time for one episode. Default: 600; at a desk, 21600.")
]
Model = Annotated[str | None, Option("--model", metavar="MODEL", help="The agent's model.")]
NewRun = Annotated[Path | None, Option(metavar="DIR", help="The new run folder. Default: one under runs/.")]
Sandbox = Annotated[
    bool | None,
    Option(
        "--sandbox/--no-sandbox",
        show_default=False,
        help="--sandbox keeps your own agent from your files and the network, as well as from the answers. "
        "Code that is run at a desk is kept so. --no-sandbox hides nothing from either.",
    ),
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop the run once its models have cost this much.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Stop the run once its models have used this many tokens.")]
Rpm = Annotated[float | None, Option(metavar="N", help="Model requests a minute, at most.")]
MinPassRate = Annotated[
    float | None,
    Option(metavar="RATE", callback=_rate, help="Exit with status 1 below this pass rate (desk: score), from 0 to 1."),
]

Mode = Annotated[
    str | None,
    Option("--mode", metavar="MODE", help="The harness's stages: direct, decompose, verify or full (default)."),
]
ContextWindow = Annotated[
    int | None, Option(metavar="TOKENS", help="What the harness must fit each request into. Default: 128000.")
]
RepairRounds = Annotated[int | None, Option(metavar="N", help="The harness's repairs, at most. Default: 2.")]
MaxSteps = Annotated[int | None, Option(metavar="N", help="The harness's model calls for one task, at most.")]
Web = Annotated[bool, Option("--web", help="At a desk, offer web search, paper search and fetch_page.")]
Searxng = Annotated[str | None, Option(metavar="URL", help="Search with this SearXNG server. Implies --web.")]
ImageModel = Annotated[str | None, Option(metavar="MODEL", help="At a desk, offer generate_image with this model.")]
Judge = Annotated[
    str | None, Option("--judge", metavar="MODEL", help="The model that scores desk tasks by their rubric.")
]
Votes = Annotated[int | None, Option(metavar="N", help="Ask the judge this often, and take the majority. Default: 1.")]
