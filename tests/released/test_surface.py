"""`surface.txt` lists what programs may rely on. A line may be added to it, but never taken out or changed."""

import inspect
import re
from pathlib import Path
from types import SimpleNamespace

import typer

import errands
from errands.bridges.http.app import create_app
from errands.cli.main import build_app
from errands.testing import check_kind
from tests.support.arena import Venue

ROOT = Path(__file__).parents[2]


def functions():
    public = {name: getattr(errands, name) for name in errands.__all__} | {"testing.check_kind": check_kind}
    for name, given in public.items():
        yield f"errands.{name}"
        for place, each in enumerate(inspect.signature(given).parameters.values() if inspect.isfunction(given) else ()):
            where = {each.KEYWORD_ONLY: "", each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(
                each.kind, f"{place}: "
            )
            is_required = each.default is each.empty and not where.startswith("*")
            yield f"errands.{name}({where}{each.name}){' required' * is_required}"


def commands(command, words):
    yield words
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{words} ARGUMENT {place}{' required' * each.required}" for place, each in enumerate(arguments, 1))
    for option in (each for each in command.params if each not in arguments):
        yield from (f"{words} {flag}{' required' * option.required}" for flag in (*option.opts, *option.secondary_opts))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{words} {name}")


def routes(served_by, document):
    return [f"{served_by} {method.upper()} {path}" for path, methods in document["paths"].items() for method in methods]


def test_the_public_surface_is_as_listed(small_suite, tmp_path):
    with Venue(tmp_path / "arena", small_suite) as venue:
        served = routes("arena serve", venue.http("GET", "//openapi.json").json())
    served += routes("serve", create_app(SimpleNamespace(suite=small_suite)).openapi())
    surface = [*functions(), *commands(typer.main.get_command(build_app()), "errands"), *served]
    assert sorted(surface) == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_each_type_has_the_members_that_its_page_lists(small_suite, tmp_path):
    episode = small_suite.start(small_suite.tasks[0].id)
    run = errands.run(small_suite, "oracle", out=tmp_path / "run")
    handover = errands.do("Rest.", agent=lambda episode: None, sandbox=False, out=tmp_path / "done")
    examples = {"Suite": small_suite, "Task": small_suite.tasks[0], "Episode": episode, "Verdict": episode.verdict()}
    page = (ROOT / "docs/python.md").read_text()
    for name, example in (examples | {"Run": run, "Handover": handover, "Stream": errands.stream("retail")}).items():
        members = re.findall(r"`(\w+)[`(]", re.search(rf"^\| `{name}` \|(.+)", page, re.MULTILINE)[1])
        assert members
        assert [member for member in members if not hasattr(example, member)] == []
    assert [name for name in errands.__all__ if f"`{name}" not in page and name != "__version__"] == []


def test_what_a_function_returns_can_be_given_to_the_next(small_suite, tmp_path):
    a, b = (errands.run(small_suite, agent, out=tmp_path / agent) for agent in ("oracle", "baseline"))
    assert errands.report(a) == errands.report(a.path)
    assert errands.compare([a, b.path]) == errands.compare(a, b)
    suite = errands.load_suite(a)
    assert suite.digest == small_suite.digest
    assert (isinstance(suite, errands.Suite), isinstance(suite.tasks[0], errands.Task)) == (True, True)
    assert not isinstance(a, errands.Suite)
    assert errands.gym_env(a.path / "suite").reset(seed=1) == errands.gym_env(suite).reset(seed=1)

    def write(episode):
        episode.call("run_shell", command="echo more >> output/log.txt")

    first = errands.do("Write.", agent=write, sandbox=False, out=tmp_path / "first")
    second = errands.do("Again.", agent=write, sandbox=False, from_run=first, out=tmp_path / "second")
    assert [file.read_text() for file in second.files] == ["more\nmore\n"]
