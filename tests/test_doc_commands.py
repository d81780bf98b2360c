"""The commands in the docs and in the help work as they are written.

Each is parsed by the real command line. Those of a page are also run, in their order, in a folder that has the files
that they name, and with a scripted model behind `MODEL` and `JUDGE`.
"""

import csv
import re
import shlex
import shutil
import textwrap

import openpyxl
import pytest
import typer

import errands
from errands.cli.main import build_app
from tests.support.desk import harness_model
from tests.support.endpoint import ScriptedEndpoint, call
from tests.support.judge import oneday_folder, row, scores
from tests.test_docs import PAGES, ROOT, blocks

CLI = typer.main.get_command(build_app())
ONLY_PARSED = {
    r"codex|claude -p|runs/codex": "needs another program",
    r"examples/openai_agents_sdk": "needs a model that plays retail; see tests/examples/test_sdks.py",
    r"--kind retail.*--model": "needs a model that plays retail; see tests/examples/test_sdks.py",
    r"chat:|--chat ": "needs an assistant; see the tests of chat endpoints",
    r"--answers": "needs answers to that suite; see the tests of `errands judge`",
    r"openrouter:": "needs the network",
    r"^errands (play|serve|view|mcp)\b|runs/http": "waits for a person or a client; see its own tests",
    r"^errands arena (?!check)": "needs a server and validators; see tests/arena/test_commands.py and test_demo.py",
}


def commands_in(text):
    """A loop is written out, and a synopsis in brackets is no command."""
    text = re.sub(
        r"for (\w+) in (.+); do\n(.+)\ndone",
        lambda loop: "\n".join(loop[3].replace(f"${loop[1]}", value) for value in loop[2].split()),
        text,
    )
    lines = (line.strip().removesuffix("&") for line in text.splitlines())
    return [line for line in lines if line.startswith("errands ") and " [--" not in line]


def on_page(page):
    return commands_in("\n".join(blocks(page, "sh")))


def leaves(command=CLI, words=("errands",)):
    subcommands = getattr(command, "commands", {})
    found = [each for name, subcommand in subcommands.items() for each in leaves(subcommand, (*words, name))]
    return found or [(" ".join(words), command)]


def parse(line):
    command, words = CLI, shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context(line, words)


def test_each_command_has_an_example_in_its_help_that_parses():
    for name, command in leaves():
        examples = [line for line in commands_in(textwrap.dedent(command.help)) if line.startswith(name)]
        assert examples, name
        for line in examples:
            parse(line)


def test_each_command_in_the_docs_parses():
    lines = [line for page in PAGES for line in on_page(page)]
    assert len(lines) > 50
    for line in lines:
        parse(line)
    with pytest.raises(typer.TyperException):
        parse("errands run --no-such-flag")


@pytest.fixture(scope="module")
def readers_files(small_suite, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    listings = [
        each
        for each in small_suite.catalog
        if each.category_path[-1] in list(small_suite.catalog.manifest.categories)[:6]
    ]
    export = [
        [
            "Handle",
            "Title",
            "Vendor",
            "Type",
            *(f"Option{n} {part}" for n in (1, 2, 3) for part in ("Name", "Value")),
            "Variant Price",
        ]
    ]
    for listing in listings:
        for variant in listing.variants:
            options = [part for option in [*variant.options.items(), *listing.facts.items()][:3] for part in option]
            cells = [listing.id, listing.title, listing.brand, listing.category_path[-1], *options, variant.price]
            export.append([", ".join(cell) if isinstance(cell, tuple) else cell for cell in cells])
    with (folder / "products_export.csv").open("w", newline="") as file:
        csv.writer(file).writerows(export)
    book = openpyxl.Workbook()
    for cells in (["Article", "Shop price", "Color", "Size"], ["Mug", "$4", "Red", "S"]):
        book.active.append(cells)
    for name in ("a.xlsx", "sales.xlsx", "stock.xlsx"):
        book.save(folder / name)
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text("n\n1\n")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "my_agent.py").write_text(blocks("docs/tutorial.md", "python")[0])
    for name, code in zip(("polite.py", "change.py"), blocks("docs/extending.md", "python"), strict=False):
        (folder / name).write_text(code)
    oneday_folder(folder / "AgentIF-OneDay", [row("taskif_2")])
    return folder


def runnable(page):
    """`--web` is left out, since no test may reach the network."""
    lines = (line.replace(" --web", "") for line in on_page(page))
    return [line for line in lines if not any(re.search(pattern, line) for pattern in ONLY_PARSED)]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_a_pages_commands_run(page, readers_files, small_suite, can_sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "here"))
    text = "\n".join(lines := runnable(page))
    for name in ("suite", "public"):
        if f" {name}" in text and f"--out {name}" not in text:
            small_suite.save(name)
    for name in ("runs/main", "runs/branch", "runs/mine"):
        if name in text and f"--out {name}" not in text:
            errands.run(small_suite, "oracle", out=name)
    steps = (
        call("write_file", path="output/a.md", content="Here."),
        call("finish", summary="Done.", files=["output/a.md"]),
    )
    working = harness_model(steps, steps)
    with ScriptedEndpoint(
        lambda body: working(body) if body["model"] == "MODEL" else scores(True, True, False)
    ) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        for line in lines:
            words = shlex.split(line, comments=True)[1:]
            assert not build_app(words)(words, standalone_mode=False), line
