"""`errands do` from end to end: the real command and sandbox, with a scripted model."""

import json
import signal

import openpyxl
import pytest
from PIL import Image

from tests.support.command import errands, launch, wait_until
from tests.support.desk import harness_model, last_attempt, turn_of
from tests.support.endpoint import ScriptedEndpoint, call

pytestmark = pytest.mark.usefixtures("can_sandbox")

SUMMARISE = """
import matplotlib.pyplot as plt
import pandas as pd

sheets = pd.read_excel("inputs/deaths.xlsx", sheet_name=None, header=4, nrows=10)
people = pd.concat(sheets.values()).sort_values("Age")
with pd.ExcelWriter("output/ages.xlsx", engine="openpyxl") as book:
    people[["Name", "Age"]].to_excel(book, sheet_name="Ages", index=False)
    book.sheets["Ages"].append(["Mean", f"=AVERAGE(B2:B{len(people) + 1})"])
people.plot.barh(x="Name", y="Age", legend=False, title="Age at death", xlabel="Years", figsize=(7, 6))
plt.savefig("output/ages.png", bbox_inches="tight")
"""
WORKBOOK = "import openpyxl\nbook = openpyxl.Workbook()\nbook.active.append([6, {!r}])\nbook.save('output/a.xlsx')"
STAGES = ["planning", "subtask", "synthesis", "verify"]


def on(server, out):
    return ["--model", "scripted", "--base-url", server.url, "--out", out]


def test_a_request_on_a_real_workbook_yields_a_workbook_and_a_chart(shared, tmp_path):
    files = ["output/ages.png", "output/ages.xlsx"]
    work = [call("run_python", code=SUMMARISE), call("view_image", path=files[0])]
    with ScriptedEndpoint(harness_model([*work, call("finish", summary="Made.", files=files)])) as server:
        attach = ["--attach", shared / "data/documents/deaths.xlsx"]
        done = errands("do", "List and chart the ages at death.", *attach, *on(server, tmp_path), "--json")
    assert json.loads(done.stdout) == {"answer": "Here it is.", "files": files, "verified": True, "stages": STAGES}
    progress = ["[planning]", "[subtask] Make it", "[synthesis]", "[verify]", "Verification passed."]
    assert done.stderr.splitlines() == progress
    rows = list(openpyxl.load_workbook(tmp_path / files[1]).active.values)
    assert (len(rows), dict(rows)["David Bowie"], rows[-1][1]) == (22, 69, "=AVERAGE(B2:B21)")
    chart = Image.open(tmp_path / files[0]).convert("RGB")
    bars = {colour: pixels for pixels, colour in chart.getcolors(1 << 20)}[0x1F, 0x77, 0xB4]
    assert bars > chart.width * chart.height / 10
    assert "data:image/" in json.dumps(server.bodies)

    task_id = last_attempt(tmp_path).task_id
    assert "[subtask] Make it" in errands("replay", tmp_path, "--task", task_id).stdout
    report = errands("report", tmp_path).stdout
    assert "output/ages.xlsx" in report
    assert "%" not in report
    assert "need a workspace" in errands("play", tmp_path, status=2).stderr


def test_a_broken_deliverable_is_caught_and_repaired_although_the_verifier_calls_it_complete(tmp_path):
    finish = call("finish", summary="Made.", files=["output/a.xlsx"])
    broken, mended = (call("run_python", code=WORKBOOK.format(cell)) for cell in ("#DIV/0!", 3))
    with ScriptedEndpoint(harness_model([broken, finish], repair=[mended, finish])) as server:
        result = json.loads(errands("do", "Halve six.", *on(server, tmp_path), "--json").stdout)
    assert (result["verified"], result["stages"]) == (True, [*STAGES, "repair", "verify"])
    assert "#DIV/0!" in json.dumps(server.bodies[-3])
    assert list(openpyxl.load_workbook(tmp_path / "output/a.xlsx").active.values) == [(6, 3)]


def test_a_deliverable_that_stays_broken_is_reported_so_by_do_and_by_resume(tmp_path):
    work = [call("write_file", path="output/a.docx", content="Text"), call("finish", summary="Made.", files=[])]
    with ScriptedEndpoint(harness_model(work)) as server:
        done = errands("do", "Write.", *on(server, tmp_path), "--mode", "verify", "--repair-rounds", 0, status=1)
    assert done.stdout.splitlines()[-1] == "Incomplete. Verification failed."
    assert errands("resume", tmp_path, status=1).stdout == done.stdout


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_killed_in_mid_subtask_it_resumes_and_repeats_nothing_that_was_finished(tmp_path, stop):
    out, temporary = tmp_path / "run", tmp_path / "tmp"
    temporary.mkdir()
    waits = "echo two >> output/log.txt; touch waiting; until [ -e go ]; do sleep 0.05; done"
    work = [
        call(
            "run_shell", command="echo one >> output/log.txt; head -c 8 /dev/urandom | od -An -tx8 | tee output/id.txt"
        ),
        call("run_shell", command=waits),
        call("finish", summary="Made.", files=["output/log.txt"]),
    ]

    def waiting():
        return list(temporary.glob("*/work/waiting"))

    with ScriptedEndpoint(harness_model(work)) as server:
        with launch("do", "Count.", *on(server, out), TMPDIR=temporary) as first:
            wait_until(waiting, first)
            left_behind = waiting()
            drawn = (left_behind[0].parent / "output/id.txt").read_text()
            first.send_signal(stop)
        assert list(map(turn_of, server.bodies)) == [0, 0, 1]
        with launch("resume", out, "--json", TMPDIR=temporary) as second:
            wait_until(lambda: waiting() not in ([], left_behind), second)
            waiting()[0].with_name("go").touch()
            result = json.loads(second.communicate()[0])
    assert (second.returncode, result["verified"], result["stages"]) == (0, True, STAGES)
    assert len(server.bodies) == len(set(map(json.dumps, server.bodies))) == 6
    assert (out / "output/log.txt").read_text() == "one\ntwo\n"
    assert (out / "output/id.txt").read_text() == drawn
    assert json.loads((out / "verdicts.jsonl").read_text())["usage"]["calls"] == 6
    assert not list(temporary.glob("errands-desk-*"))


def test_a_failed_check_with_no_verifier_is_the_last_line_and_the_request_may_follow_the_files(tmp_path):
    (files := [tmp_path / "a.csv", tmp_path / "b c.csv"])[0].write_text("1")
    files[1].write_text("2")
    work = [call("run_python", code=WORKBOOK.format("#DIV/0!")), call("finish", summary="Made.")]
    with ScriptedEndpoint(harness_model(work)) as server:
        done = errands("do", "--attach", *files, "Halve", *on(server, tmp_path / "run"), "--mode", "direct", status=1)
    last = done.stdout.splitlines()[-1]
    assert last.startswith("Incomplete: output/a.xlsx") and "#DIV/0!" in last
    assert "inputs/b c.csv" in json.dumps(server.bodies[0])
    assert "no request is given" in errands("do", "--attach", *files, status=2).stderr


def test_a_stop_on_the_steps_says_how_to_go_on(tmp_path):
    with ScriptedEndpoint(harness_model([])) as server:
        done = errands("do", "Write.", *on(server, tmp_path), "--max-steps", 1, status=1)
    assert f"--from {tmp_path}" in done.stdout.splitlines()[-1] and "raise" not in done.stdout


def test_work_with_an_unchecked_requirement_is_not_verified_and_is_no_failure(tmp_path):
    entry = {"requirement": "The rate is today's", "status": "unchecked", "evidence": "There is no network."}

    def model(body):
        if any(tool["function"]["name"] == "submit_verdict" for tool in body["tools"]):
            return call("submit_verdict", completed=True, requirements=[entry])
        return call("finish", summary="It is 1.1.")

    with ScriptedEndpoint(model) as server:
        done = errands("do", "Give the rate.", *on(server, tmp_path), "--mode", "verify", "--json")
    result = json.loads(done.stdout)
    assert (result["verified"], result["requirements"]) == (None, [entry]) and "no network" in result["answer"]
    assert done.stderr.splitlines()[-1].startswith("Not verified: no fault was found")
