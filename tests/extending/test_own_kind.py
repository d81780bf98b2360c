"""A user's own kind, through every command."""

import asyncio
import json
import os
import py_compile
import re
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

import errands as api
from tests.support.bridges import http_client
from tests.support.command import COMMAND, agent_file, errands, errands_json, launch
from tests.support.own_kind import EXAMPLE, OPTION, SOLVER, before, kind_file
from tests.support.viewer import Visitor, words

ALL_SIX = {"passed": 6, "graded": 6}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("own") / "run"
    report = errands_json("run", "--kind", EXAMPLE, "-n", 6, "--guests", 2, "--agent", "oracle", "--out", out)
    assert (report["kind"], report["gate"]) == ("meetings", ALL_SIX)
    return out


@pytest.fixture
def task(run):
    return api.load_suite(run).tasks[0]


def unfinished(run, out):
    """A copy of the run as it was after two episodes."""
    shutil.copytree(run, out)
    lines = (out / "verdicts.jsonl").read_bytes().splitlines(keepends=True)
    (out / "verdicts.jsonl").write_bytes(b"".join(lines[:2]))
    os.truncate(out / "ledgers.jsonl", json.loads(lines[2])["offset"])
    return out


def episode_pages(run):
    visitor = Visitor(run)
    overview = visitor.open("/")
    home = next(link for link in overview.xpath("//a/@href") if link.startswith("/runs/"))
    key = re.match(r"/runs/[^/?]+", home)[0]
    links = [link for link in visitor.open(f"{key}/episodes").xpath("//a/@href") if "/episode?" in link]
    by_task = {re.search("task[^=]*=([^&#]+)", link)[1]: link for link in links}
    return [words(visitor.open(link)) for link in by_task.values()]


def test_the_example_fits_on_a_screen():
    assert len(EXAMPLE.read_text().splitlines()) <= 80


def test_its_own_flag_is_used_recorded_and_in_the_help(run, task):
    assert len(task.busy) == 2
    assert json.loads((run / "run.json").read_text())["composed"]["guests"] == 2
    assert "[meetings] How many teams" in errands("run", "--kind", EXAMPLE, "--help").stdout


def test_an_option_may_be_a_choice_a_list_or_named_as_another_kinds(tmp_path):
    file = kind_file(
        tmp_path,
        ("import Annotated", "import Annotated, Literal"),
        before(OPTION, 'difficulty: Annotated[int, errands.Option("A level.")] = 1'),
        before(OPTION, 'room: Annotated[Literal["east", "west"], errands.Option("Where.")] = "east"'),
        before(OPTION, 'floors: Annotated[list[int], errands.Option("Which.", commas=True)] = []'),
    )
    flags = ["--difficulty", 3, "--room", "west", "--floors", "1,2"]
    errands("compose", "--kind", file, "-n", 1, *flags, "--out", tmp_path / "suite")
    settings = api.load_suite(tmp_path / "suite").settings
    assert (settings["difficulty"], settings["room"], settings["floors"]) == (3, "west", [1, 2])
    with pytest.raises(api.InputError, match="unknown --room 'north'; choose from east, west"):
        api.compose(1, kind=file, room="north")


def test_resume_replay_report_and_audit(run, tmp_path):
    cut = unfinished(run, tmp_path / "cut")
    assert errands_json("report", cut)["gate"] == {"passed": 2, "graded": 2}
    assert errands_json("resume", cut)["gate"] == ALL_SIX
    assert "Replayed 6 episodes: every observation" in errands("replay", cut).stdout
    audit = errands_json("audit", cut)["strategies"]
    assert {name: row["passed"] for name, row in audit.items()} == {"oracle": 6, "idle": 0}


def test_a_wrong_agent_is_compared_and_viewed_with_the_reason(run, tmp_path):
    late = agent_file(tmp_path, "def run(episode): episode.call('book', hour=23)")
    assert errands_json("run", run, "--agent", late, "--out", tmp_path / "late")["gate"]["passed"] == 0
    assert errands_json("compare", run, tmp_path / "late")["pairs"][0]["difference"]["mean"] == -1
    pages = episode_pages(tmp_path / "late")
    assert ["It booked 23, not" in page and "Book the first hour" in page for page in pages] == [True] * 6


def test_the_view_command_shows_it(run):
    with launch("view", run, "--port", 0) as server:
        try:
            with http_client(re.search(r"http://[\d.:]+", server.stderr.readline())[0]) as http:
                assert "meetings" in http.get("/", follow_redirects=True).text
        finally:
            server.terminate()


@pytest.mark.parametrize("format", ["harbor", "parquet"])
def test_an_export_is_imported_where_the_kind_is_unknown(run, tmp_path, format):
    errands("export", run, "--format", format, "--out", tmp_path / "out")
    errands("import", tmp_path / "out", "--out", tmp_path / "back", ERRANDS_CACHE=tmp_path / "cache")
    report = errands_json("report", tmp_path / "back", ERRANDS_CACHE=tmp_path / "cache")
    assert (report["kind"], report["gate"]) == ("meetings", ALL_SIX)
    assert len(episode_pages(tmp_path / "back")) == 6


def test_chats_hold_the_calls(run, tmp_path):
    errands("export", run, "--format", "chat", "--out", tmp_path / "out")
    chats = [line for file in (tmp_path / "out").rglob("*.jsonl") for line in file.read_text().splitlines()]
    assert ["busy_hours" in chat and "Book the first hour" in chat for chat in chats] == [True] * 6


def test_a_person_plays_it(run, task):
    typed = f"busy_hours nobody\nbook {task.solution[-1]['args']['hour']}\n"
    shown = errands("play", run, "--task", task.id, stdin=typed).stdout
    assert "There is no calendar for nobody." in shown
    assert "Passed, reward 1.00" in shown
    assert "It booked nothing." in errands("play", "--kind", EXAMPLE, "--guests", 1, stdin="quit\n").stdout


def test_an_mcp_client_plays_it(run, task, tmp_path):
    arguments = [*COMMAND[1:], "mcp", str(run), task.id, "--out", str(tmp_path / "run")]
    cache = {"ERRANDS_CACHE": os.environ["ERRANDS_CACHE"]}

    async def play():
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=cache)) as client:
            for each in task.solution:
                await client.call_tool(each["name"], each["args"])

    asyncio.run(play())
    assert api.report(tmp_path / "run")["gate"] == {"passed": 1, "graded": 1}


def test_an_http_client_plays_it(run, task, tmp_path):
    with launch("serve", run, "--out", tmp_path / "run", "--port", 0) as server:
        try:
            with http_client(re.search(r"http://[\d.:]+", server.stderr.readline())[0]) as http:
                episode = f"/episodes/{http.post('/episodes').json()['episode_id']}"
                for each in task.solution:
                    http.post(f"{episode}/call", json=each)
                assert http.post(f"{episode}/end").json()["reward"] == 1
        finally:
            server.terminate()


def test_gymnasium_tells_finished_from_cut_off(run, task):
    env = api.gym_env(run)
    env.reset(options={"task_id": task.id})
    assert [env.step(each) for each in task.solution][-1][1:4] == (1, True, False)
    env.reset(options={"task_id": task.id})
    assert [env.step(task.solution[0]) for _ in range(12)][-1][1:4] == (0, False, True)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_find_the_kind_and_the_checks(tmp_path, method):
    check = agent_file(tmp_path, "def check(task, ledger): return len(ledger) == 4", "brief.py")
    flags = ["--kind", EXAMPLE, "-n", 6, "--agent", "oracle", "--check", check, "--jobs", 2, "--out", tmp_path / "run"]
    assert errands_json("run", *flags, ERRANDS_START_METHOD=method)["gate"] == ALL_SIX
    assert [each.checks["check:brief"] for each in api.load_run(tmp_path / "run").verdicts().values()] == [True] * 6


def test_a_kind_given_as_a_class_runs_where_workers_are_spawned(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_START_METHOD", "spawn")
    kind = type("Rooms", (type(api.load_suite(run).definition),), {"name": "rooms"})
    assert api.run(None, "oracle", kind=kind, n=6, jobs=2, out=tmp_path / "run").report()["gate"] == ALL_SIX


@pytest.mark.parametrize(
    ("flags", "readable"), [((), False), (("--sandbox",), False), (("--no-sandbox",), True)], ids=str
)
def test_an_agent_solves_it_and_cannot_read_how_it_is_graded(can_sandbox, tmp_path, flags, readable):
    file, check = kind_file(tmp_path), agent_file(tmp_path, "def check(task, ledger): return True", "mine.py")
    paths = [str(file), str(check), py_compile.compile(file)]
    looks = f"""
def read(path):
    try:
        return bool(open(path, "rb").read())
    except OSError:
        return False

assert [read(path) for path in {paths!r}] == [{readable}] * 3
"""
    agent_file(tmp_path, looks + SOLVER)
    words = ["--kind", file.name, "--check", check.name, "-n", 6, "--agent", "agent.py", *flags]
    assert errands_json("run", *words, cwd=tmp_path)["gate"] == ALL_SIX


def test_an_agent_in_the_kinds_own_file_is_not_called_isolated(can_sandbox, tmp_path):
    (file := kind_file(tmp_path)).write_text(file.read_text() + SOLVER)
    with pytest.raises(api.InputError, match="holds both the agent and its grading"):
        api.run(None, file, kind=file, n=1, out=tmp_path / "run")


@pytest.mark.parametrize("change", [lambda file: file.write_text("broken ("), os.remove], ids=["edited", "deleted"])
def test_a_run_keeps_the_file_that_it_began_with(tmp_path, change):
    file = kind_file(tmp_path, ("a meeting", f"a meeting in {tmp_path.name}"))
    api.run(None, "oracle", kind=file, n=6, out=tmp_path / "run")
    change(file)
    assert errands_json("resume", unfinished(tmp_path / "run", tmp_path / "cut"))["gate"] == ALL_SIX
    assert errands_json("replay", tmp_path / "cut")["ok"]


def test_a_suite_keeps_its_tool_descriptions_under_an_edited_kind(run, tmp_path):
    edited = kind_file(tmp_path, ("List the hours", "Enumerate the hours"))
    errands("run", run, "--kind", edited, "--agent", "oracle", "--out", tmp_path / "again")
    old, new = api.load_suite(tmp_path / "again"), api.compose(1, kind=edited)
    assert old.definition is new.definition
    described = [suite.start(suite.tasks[0].id).tools[0]["function"]["description"] for suite in (old, new)]
    assert [text.split()[0] for text in described] == ["List", "Enumerate"]
    assert "different versions of their kind's file" in api.compare(run, tmp_path / "again")["warnings"][-1]


def test_a_moved_kind_imports_what_lies_beside_it_now(tmp_path):
    for name in ("old", "new"):
        (folder := tmp_path / name).mkdir()
        (folder / "where.py").write_text(f"PLACE = {name!r}")
        file = kind_file(folder, ("import errands\n", "import errands, where\n"), ("Book the first", "{where.PLACE}"))
        errands("compose", "--kind", file, "-n", 1, "--out", folder / "suite")
        assert f'"request":"{name} hour' in (folder / "suite/tasks.jsonl").read_text()


def test_on_another_machine_no_code_runs_until_it_is_trusted(tmp_path):
    ran = tmp_path / "ran"
    ran.mkdir()

    def marks(name):
        return f"open({str(ran / name)!r}, 'w').close()\n"

    optional = "import contextlib\nwith contextlib.suppress(ImportError):\n    import beside\n"
    file = kind_file(tmp_path, ("HOURS = ", f"{optional}{marks('kind')}HOURS = "))
    check = agent_file(tmp_path, marks("check") + "def check(task, ledger): return True", "mine.py")
    errands("run", "--kind", file, "--check", check, "-n", 6, "--agent", "oracle", "--out", tmp_path / "run")
    run, elsewhere = unfinished(tmp_path / "run", tmp_path / "cut"), {"ERRANDS_CACHE": tmp_path / "cache"}
    (kind_copy,), (check_copy,) = (run.glob(f"suite/code/*/{each.name}") for each in (file, check))
    kind_copy.with_name("beside.py").write_text(marks("beside"))
    for mark in ran.iterdir():
        mark.unlink()

    out = ["--out", tmp_path / "out"]
    for command in (
        ["run", run, "--agent", "oracle", *out],
        ["resume", run],
        ["replay", run],
        ["play", run],
        ["mcp", run, "next", *out],
        ["serve", run, "--port", 0, *out],
        ["audit", run],
        ["overlap", run, run],
        ["export", run, "--format", "harbor", *out],
    ):
        assert f"errands trust {kind_copy}" in errands(*command, status=2, **elsewhere).stderr
    errands("report", run, "--html", tmp_path / "page.html", **elsewhere)
    errands("compare", run, tmp_path / "run", **elsewhere)
    with launch("view", run, "--port", 0, **elsewhere) as server:
        try:
            with http_client(re.search(r"http://[\d.:]+", server.stderr.readline())[0]) as http:
                home = re.search(r"/runs/[^/?\"]+", http.get("/", follow_redirects=True).text)[0]
                link = re.search(r'"([^"]+/episode\?[^"]+)"', http.get(f"{home}/episodes").text)[1]
                assert "errands trust" in http.get(link.replace("&amp;", "&")).text
        finally:
            server.terminate()
    assert not list(ran.iterdir())

    errands("trust", kind_copy, **elsewhere)
    assert f"errands trust {check_copy}" in errands("resume", run, status=2, **elsewhere).stderr
    assert [mark.name for mark in ran.iterdir()] == ["kind"]
    errands("trust", check_copy, **elsewhere)
    assert errands_json("resume", run, **elsewhere)["gate"] == ALL_SIX
    assert sorted(mark.name for mark in ran.iterdir()) == ["check", "kind"]


def test_an_installed_kind_is_found_and_a_broken_one_costs_only_itself(tmp_path):
    kind_file(tmp_path, name="meeting_kind.py")
    (tmp_path / "faulty_kind.py").write_text("import not_installed_anywhere")
    (info := tmp_path / "kinds-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: kinds\nVersion: 1\n")
    points = "meetings = meeting_kind:Meetings\nfaulty = faulty_kind:Kind\nhours = meeting_kind:HOURS\n"
    (info / "entry_points.txt").write_text(f"[errands.kinds]\n{points}")
    installed = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "ERRANDS_START_METHOD": "spawn"}
    out = tmp_path / "run"
    flags = ["--kind", "meetings", "-n", 6, "--guests", 2, "--agent", "oracle", "--jobs", 2, "--out", out, "--json"]
    done = errands("run", *flags, **installed)
    assert json.loads(done.stdout)["gate"] == ALL_SIX
    assert "faulty is installed, but cannot be loaded: ModuleNotFoundError" in done.stderr
    assert "meeting_kind:HOURS is not a kind" in done.stderr
    assert errands_json("replay", out, **installed)["ok"]
    assert "unknown kind 'faulty'" in errands("run", "--kind", "faulty", status=2, **installed).stderr
    assert "a kind that is not installed" in errands("replay", out, status=2).stderr
    assert errands_json("report", out)["gate"] == ALL_SIX
