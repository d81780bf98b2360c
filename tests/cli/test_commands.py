"""Each command, as a user runs it."""

import json
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

import errands as api
from tests.support.command import agent_file, errands, errands_json

SPEC_KEYS = "kind run tasks episodes unscored outcomes usage gate pass_rate reward pass_hat_k failures families checks"


def test_run_alone_composes_ninety_tasks_and_reports_on_the_baseline(tmp_path):
    shown = errands("run", cwd=tmp_path).stdout
    assert shown.startswith("baseline passed ")
    assert "90 standard shop tasks on a synthetic catalog" in shown
    (folder,) = (tmp_path / "runs").iterdir()
    report = errands_json("report", folder)
    assert set(SPEC_KEYS.split()) <= set(report)
    assert report == api.load_run(folder).report()
    assert report["pass_rate"]["mean"] >= 0.3


def test_the_report_says_what_to_fix_first_and_its_example_command_works(small_suite, tmp_path):
    agent = agent_file(tmp_path, "def run(episode): episode.call('place_test_order', abstain=True)")
    shown = errands("run", small_suite.folder, "--agent", agent, "--out", "my run", cwd=tmp_path).stdout
    assert shown.index("passed 0 of 8") < shown.index("What to fix first")
    example = shlex.split(shown.partition("See it happen: ")[2].splitlines()[0])
    assert "abstained" in errands(*example[1:], cwd=tmp_path).stdout.partition("Failed, reward 0.00")[2].lower()


def test_the_report_on_an_agent_that_crashes_points_at_the_crash(small_suite, tmp_path):
    api.run(small_suite, lambda episode: {}["lost"], out=tmp_path)
    shown = errands("report", tmp_path).stdout
    assert shown.index("KeyError: 'lost'") < shown.index("Mend the agent's error")


def test_serving_on_a_busy_port_leaves_no_run(small_suite, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        errands("serve", small_suite.folder, "--port", taken.getsockname()[1], "--out", tmp_path / "run", status=2)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["snowdevil", "bicycles"])
def test_a_real_export_goes_straight_to_a_scored_run(shared, tmp_path, name):
    export = shared / "data/catalogs/shopify" / f"{name}.csv"
    done = errands("run", "--catalog", export, "-n", 60, "--json", "--out", tmp_path)
    report = json.loads(done.stdout)
    assert (report["tasks"], report["outcomes"], len(report["families"])) == (60, {"completed": 60}, 8)
    assert "read as USD" in done.stderr


def test_catalog_import_and_info_agree(shared, tmp_path):
    export = shared / "data/catalogs/shopify/snowdevil.csv"
    imported = errands_json("catalog", "import", export, "--currency", "CAD", "--out", tmp_path)
    assert (imported["variants"], imported["max_price"], imported["currency"]) == (618, 1799, "CAD")
    info = errands_json("catalog", "info", tmp_path)
    assert info.items() >= imported.items()
    assert (len(info["families"]), info["categories"]["Helmets"]) == (8, 17)
    assert "size" in info["attributes"]["Helmets"]
    assert "Helmets" in errands("catalog", "info", tmp_path).stdout


def test_catalog_sample_is_labelled_synthetic(tmp_path):
    made = errands_json("catalog", "sample", "--size", 300, "--out", tmp_path)
    assert (made["listings"], made["synthetic"]) == (300, True)


def test_compose_gives_the_suite_that_the_api_gives(tmp_path):
    made = errands_json(
        "compose", "-n", 6, "--seed", 3, "--difficulty", "easy", "--families", "market,survey", "--out", tmp_path
    )
    assert made["families"] == {"market": 3, "survey": 3}
    assert made["digest"] == api.compose(6, 3, difficulty="easy", families=["survey", "market"]).digest


@pytest.mark.parametrize(("agent", "status", "told"), [("oracle", 0, "is met"), ("cmd:true", 1, "is missed")])
def test_min_pass_rate_sets_the_exit_status_and_says_what_can_be_detected(small_suite, tmp_path, agent, status, told):
    done = errands(
        "run", small_suite.folder, "--agent", agent, "--min-pass-rate", 0.5, "--out", tmp_path, status=status
    )
    assert told in done.stderr
    assert "smallest gap that 8 tasks can detect" in done.stderr


def test_a_person_can_play_a_task_by_typing(small_suite):
    task = next(task for task in small_suite.tasks if task.family == "justify")
    typed = "".join(f"{call['name']} {json.dumps(call['args'])}\n" for call in task.solution)
    assert "Passed, reward 1.00" in errands("play", small_suite.folder, "--task", task.id, stdin=typed).stdout


def test_play_takes_short_commands_and_row_numbers(small_suite):
    commands = "nonsense;rules;say Hi;filter mugs max_price=30;view 1;compare 2, 3;add 1;cart;filter {;order 1;"
    typed = commands.replace(";", "\n")
    shown = errands("play", small_suite.folder, "--task", small_suite.tasks[0].id, stdin=typed).stdout
    for expected in (
        "Mug",
        "Opened 2 pages",
        "1 item in the cart",
        "cannot be read",
        "Failed, reward 0.00",
        "had in mind",
    ):
        assert expected in shown


BAD = {
    "run --frobnicate": "--frobnicate",
    "run -n many": "'-n'",
    "run -n 0": "at least 1",
    "run --difficulty brutal": "easy, standard, hard",
    "run --families market,magic": "'magic'",
    "run --jobs 0": "--jobs",
    "run --repeats -1": "--repeats",
    "run --timeout nan": "--timeout",
    "run --min-pass-rate 80": "--min-pass-rate",
    "run --min-pass-rate nan": "--min-pass-rate",
    "run --agent genius": "unknown agent",
    "run --agent missing.py": "does not exist",
    "run --agent missing:run": "cannot find the module",
    "run --agent react": "--model",
    "run --model some-model": "OPENAI_API_KEY",
    "run --catalog missing.csv": "missing.csv does not exist",
    "run --catalog junk.csv": "junk.csv",
    "run --catalog empty": "not a catalog folder",
    "run --out full": "never overwritten",
    "run --out future": "errands resume",
    "run --out junk.csv/run": "is a file",
    "run empty": "not a suite folder",
    "run junk.csv": "--catalog",
    "run broken": "tasks.jsonl, line 1",
    "run broken -n 5": "a suite is given",
    "compose": "--out",
    "compose --kind garden --out new": "unknown kind",
    "compose --tasks junk.csv --out new": "junk.csv, line 1",
    "catalog import junk.csv --out new": "junk.csv",
    "catalog sample --size 0 --out new": "--size",
    "report missing": "does not exist",
    "resume empty": "not a run folder",
    "replay future": "upgrade Errands",
    "mcp broken t --out new": "tasks.jsonl",
    "frobnicate": "frobnicate",
}


@pytest.mark.parametrize(("command", "told"), BAD.items(), ids=BAD)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(small_suite, tmp_path, command, told):
    (tmp_path / "junk.csv").write_text("this,is\nno,export\n")
    for name in ("empty", "full", "future"):
        (tmp_path / name).mkdir()
    (tmp_path / "full/precious").write_text("keep")
    (tmp_path / "future/run.json").write_text('{"format_version": 99}')
    (shutil.copytree(small_suite.folder, tmp_path / "broken") / "tasks.jsonl").write_text('{"task_id": ')
    before = sorted(tmp_path.rglob("*"))
    done = errands(*command.split(), cwd=tmp_path, status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert done.stderr.startswith("error: ")
    assert told in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_help_loads_none_of_the_product():
    script = "import sys, errands.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"tantivy", "httpx2", "msgspec", "rich", "errands.api"}.intersection(loaded)
    assert "errands run" in errands("--help").stdout


@pytest.mark.parametrize("command", [["play"], ["arena", "init", "arena"]])
def test_a_flag_that_an_exports_error_advises_is_taken(command, tmp_path):
    (tmp_path / "hats.csv").write_text("Article,Retail\nHat,5\n")
    assert "--map title=COLUMN" in errands(*command, "--catalog", "hats.csv", cwd=tmp_path, status=2).stderr
    mapped = "--map", "title=Article", "--map", "price=Retail", "--currency", "EUR", "--category", "Hats"
    said = errands(*command, "--catalog", "hats.csv", *mapped, cwd=tmp_path, status=2).stderr
    assert "can be made from this catalog" in said
