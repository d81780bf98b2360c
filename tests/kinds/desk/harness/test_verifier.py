"""What the verifier can see and compute, and when its verdict makes the work verified."""

import base64
import io
import json
from datetime import date

import openpyxl
import pytest
from PIL import Image

from errands.kinds.desk.browser import find_browser
from errands.kinds.desk.grading import delivery_of
from errands.kinds.desk.office import find_office
from errands.models.errors import RequestError
from tests.support.desk import start_desk
from tests.support.harness import Script, finish, made, play, result, stages, use, verdict, write

PAGE, REPORT = "output/page.html", "output/report.md"
PLAN = use("submit_plan", requirements=["The total is given.", "It is in euros."], subtasks=["Add up."])

needs_browser = pytest.mark.skipif(not find_browser(), reason="needs Chromium and the sandbox")
needs_office = pytest.mark.skipif(not find_office(), reason="needs LibreOffice and the sandbox")


def review(completed, *entries):
    listed = [dict(zip(("requirement", "status", "evidence"), each, strict=False)) for each in entries]
    return use("submit_verdict", completed=completed, reason="Read it.", requirements=listed)


def pictures(body):
    parts = [part for each in body["messages"] if isinstance(each["content"], list) for part in each["content"]]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def check(files):
    episode = start_desk()
    for name, content in files.items():
        episode.call("write_file", path=f"output/{name}", content=content)
    seen = episode.call("check_files")
    episode.end()
    return seen


@pytest.mark.parametrize(
    ("reply", "verified", "statuses"),
    [
        (review(True, ("1", "met", "B2 is 42."), ("2", "met", "It says EUR.")), True, "met met"),
        (review(True, ("1", "met", "B2 is 42."), ("2", "not_met", "It says USD.")), False, "met not_met"),
        (review(True, ("1", "met", "B2 is 42."), ("2", "unchecked", "No rate.")), None, "met unchecked"),
        (review(False, ("1", "met", "B2 is 42."), ("2", "unchecked", "No rate.")), None, "met unchecked"),
        (review(True, ("1", "met", "B2 is 42."), ("2", "met")), None, "met unchecked"),
        (review(True, ("the total is given", "met", "B2 is 42.")), True, "met met"),
        (review(False, ("1", "unchecked", "No source.")), False, "unchecked not_met"),
        (review(True, ("Has a total", "met", "B2."), ("Euros", "met", "C1.")), True, "met met"),
        (review(False, ("1", "met", "B2 is 42."), ("2", "met", "It says EUR.")), False, "met met"),
        (verdict(), True, ""),
        (verdict("No title."), False, ""),
        (review(False), False, ""),
    ],
)
def test_the_work_is_verified_only_if_every_requirement_is_met_with_evidence(reply, verified, statuses):
    episode = play(Script(planning=[PLAN], verify=[reply]))
    delivery, requirements = delivery_of(episode.ledger), result(episode).get("requirements", [])
    assert (delivery.verified, delivery.is_complete) == (verified, verified is not False)
    assert ("repair" in delivery.stages) == (verified is False)
    assert [each["status"] for each in requirements] == statuses.split()
    assert all(each["evidence"] and not each["requirement"].isdigit() for each in requirements)
    assert ("could not be checked" in delivery.answer) == (verified is None)


@pytest.mark.parametrize(("repair", "repairs"), [([finish("Reworded.")], 1), ([write(REPORT, "43"), finish()], 2)])
def test_a_repair_that_changes_nothing_is_not_repeated(repair, repairs):
    script = Script(work=[write(REPORT), finish(), *repair], verify=[verdict("Wrong.")])
    assert stages(play(script, mode="verify", repair_rounds=5)).count("repair") == repairs


def test_every_stage_is_told_the_date():
    before, script = date.today(), Script(verify=[verdict("Wrong.")])
    play(script)
    days = {day.isoformat() for day in (before, date.today())}
    assert all(any(day in body["messages"][0]["content"] for day in days) for body in script.bodies)


@pytest.mark.parametrize("sandbox", [False, True])
def test_the_verifiers_code_reads_the_files_and_cannot_change_them(sandbox, can_sandbox):
    code = f"import os; print(int(open({REPORT!r}).read()) + 1); os.remove({REPORT!r})"
    script = Script(work=[write(REPORT), finish()], verify=[use("run_python", code=code, read_only=False), verdict()])
    episode = play(script, start_desk(sandbox=sandbox), mode="verify")
    assert "43" in script.sent("verify")[1]["messages"][-1]["content"]
    assert [file.path for file in delivery_of(episode.ledger).files] == [REPORT]


def test_the_verifier_is_given_the_differences_from_the_attachment_and_from_before_a_repair(tmp_path):
    (given := tmp_path / "stock.csv").write_text("item,count\nnuts,4\nbolts,7\n")
    first, second = (write("output/clean.csv", f"item,count\nnuts,{n}\nbolts,8\n") for n in (4, 5))
    script = Script(work=[first, finish(), second, finish()], verify=[verdict("Wrong."), verdict()])
    play(script, start_desk(given, sandbox=False), mode="verify")
    before, after = script.briefs("verify")
    assert "compared with inputs/stock.csv" in before and "B3 (row of bolts): 7 -> 8" in before
    assert "B2 (row of nuts): 4 -> 5" in after.partition("before the repair")[2]


@needs_browser
def test_a_page_that_is_blank_or_throws_fails_and_one_that_needs_the_network_is_unchecked():
    library = "<script src='http://library.invalid/chart.js'></script>"
    seen = check(
        {
            "good.html": "<div id=app></div><script>setTimeout(() => app.textContent = 'Ready', 50)</script>",
            "throws.html": "<h1>Sales</h1><script>document.querySelector('#no').click()</script>",
            "empty.html": "<body style='background:linear-gradient(red,blue)'><div></div><script>let a</script>",
            "white.html": "<p style='color:#fff'>Unseen</p>",
            "loose.html": "<h1>Sales</h1><img src='../inputs/logo.png'>",
            "online.html": f"<h1>Sales</h1>{library}<script>new Chart()</script>",
            "both.html": f"<h1>Sales</h1>{library}<script>let = = 1</script>",
        }
    )
    problems = dict(each.removeprefix("output/").split(": ", 1) for each in seen["problems"])
    assert problems.keys() == {"throws.html", "empty.html", "white.html", "loose.html", "both.html"}
    assert "TypeError: Cannot read properties of null" in problems["throws.html"]
    assert "SyntaxError" in problems["both.html"] and "needs ../inputs/logo.png" in problems["loose.html"]
    assert problems["empty.html"] == problems["white.html"] == "is blank in the browser."
    assert any("online.html: It needs the network" in each and "Chart is not" in each for each in seen["unchecked"])


@needs_browser
def test_a_throwing_page_is_repaired_though_the_verifier_passes_it_and_the_verifier_sees_and_uses_it():
    page = "<body style='background:#0f0'><button onclick='this.textContent=6*7'>Go</button><script>%s</script>"
    work = [write(PAGE, page % "boom()"), finish(), write(PAGE, page % ""), finish()]
    click = use("open_page", path=PAGE, steps=[{"action": "click", "label": "Go"}])
    script = Script(work=work, verify=[verdict(), click, verdict()])
    episode = play(script, mode="verify")
    first = next(entry for entry in episode.ledger if entry.name == "check_files").observed()
    assert "ReferenceError: boom is not defined" in first["problems"][0]
    assert stages(episode) == ["subtask", "verify", "repair", "verify"] and result(episode)["verified"]
    assert pictures(script.sent("verify")[0])[0].getpixel((600, 400))[1] > 240
    assert "text: 42" in json.dumps(script.sent("verify")[-1]["messages"])


def test_with_no_browser_a_page_is_unchecked_and_never_verified(monkeypatch):
    monkeypatch.setattr("errands.kinds.desk.tools.pages.find_browser", lambda: None)
    episode = play(Script(work=[write(PAGE, "<h1>Sales</h1>"), finish()]))
    delivery = delivery_of(episode.ledger)
    assert (delivery.verified, delivery.is_complete) == (None, True)
    assert "page.html: It was not opened: there is no browser" in delivery.answer


def test_a_verifier_that_takes_no_pictures_still_gives_its_verdict_and_the_answer_says_so():
    draw = use("run_python", code="from PIL import Image; Image.effect_noise((9, 9), 9).save('output/a.png')")
    script = Script(work=[draw, finish()], verify=[lambda body: RequestError("No.") if pictures(body) else verdict()])
    final = result(play(script, mode="verify"))
    assert final["verified"] and "takes no pictures" in final["summary"]
    assert [each["role"] for each in script.sent("verify")[-1]["messages"]] == ["system", "user"]


@needs_office
def test_a_sheet_is_looked_at_and_is_delivered_with_its_results(tmp_path):
    code = (
        "import openpyxl; b = openpyxl.Workbook(); s = b.active\n"
        "s.append([6, '=A1*7', '=B1>1', '=\"a\"&A1']); s['B1'].number_format = '0.00'; b.save('output/a.xlsx')"
    )
    script = Script(work=[use("run_python", code=code), finish()])
    episode = play(script, start_desk(sandbox=False, deliverables=tmp_path), mode="verify")
    assert len(pictures(script.sent("verify")[0])) == 1 and made(episode, "finish")[0]["verified"]
    data = (tmp_path / delivery_of(episode.ledger).files[0].sha256).read_bytes()
    values, formulas = (openpyxl.load_workbook(io.BytesIO(data), data_only=only).active for only in (True, False))
    assert [cell.value for cell in values[1]] == [6, 42, True, "a6"]
    assert (formulas["B1"].value, formulas["B1"].number_format) == ("=A1*7", "0.00")


@needs_office
def test_letters_that_no_font_has_are_a_finding():
    """No usual font has Tangut. The boxes in a picture or a PDF are there for good; a document's may be only here."""
    code = """
import docx, matplotlib.pyplot as plt
text = "".join(map(chr, range(0x17000, 0x17004)))
plt.title(text); plt.savefig("output/a.png"); plt.savefig("output/a.pdf")
document = docx.Document(); document.add_paragraph("Sales " + text); document.save("output/a.docx")
document = docx.Document(); document.add_paragraph("Привет, café"); document.save("output/b.docx")
"""
    episode = start_desk()
    assert "lacks some letters" in episode.call("run_python", code=code)["warning"]
    seen = episode.call("check_files")
    episode.end()
    assert [each.split(" for letters")[0] for each in seen["problems"]] == [
        "output/a.pdf: shows boxes",
        "output/a.png: shows boxes",
    ]
    assert [each.split(",")[0] for each in seen["unchecked"]] == ["output/a.docx: No font here has some of its letters"]
