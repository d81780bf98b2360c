import io

import openpyxl
import pytest
from openpyxl.styles import PatternFill

import errands
from errands.kinds.desk.office import find_office
from errands.viewer.app import create_app
from tests.support import judge
from tests.support.browser import serving
from tests.support.desk import in_turn
from tests.support.endpoint import USAGE, Answer, ScriptedEndpoint, call, say
from tests.support.viewer import Visitor, imported, part, rows, too_small_to_tap, words


def workbook(*lines):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Costs"
    for line in lines:
        book.active.append(line)
    book.active["A1"].fill, book.active["B2"].number_format = PatternFill("solid", fgColor="1F4E78"), "$#,##0"
    book.create_sheet("Notes")["A1"] = "Rent rises in May"
    book.save(saved)
    return saved.getvalue()


def preview(tmp_path, name, data):
    imported(tmp_path, "a", "desk", {"files": {f"output/{name}": data}})
    return Visitor(tmp_path).open("/runs/a/file", task="t0", path=f"output/{name}").get_element_by_id("preview")


@pytest.fixture(scope="module")
def judged_runs(tmp_path_factory):
    """The harness fails its own verification once and repairs. Of three votes, one dissents on the first criterion."""
    folder, verdicts = tmp_path_factory.mktemp("desk"), []
    votes = [judge.scores(True, False, True, reasoning="Most"), judge.scores(False, False, True, reasoning="One")]
    votes.append(votes[0])

    def model(body):
        offered = {tool["function"]["name"] for tool in body.get("tools", ())}
        if "submit_scores" in offered:
            return votes.pop(0)
        if "submit_plan" in offered:
            return call("submit_plan", requirements=["It has a total."], subtasks=[{"title": "Add up", "goal": "Do."}])
        if "submit_verdict" in offered:
            verdicts.append(body)
            if len(verdicts) == 1:
                return call("submit_verdict", completed=False, missing_items=["No total."])
            met = {"requirement": "1", "status": "met", "evidence": "The heading is 42."}
            return call("submit_verdict", completed=True, requirements=[met])
        work = call("write_file", path="output/sum.md", content="# 42"), call("finish", summary="It is **42**.")
        return in_turn(*work) if offered else say("Here.")

    tasks = judge.oneday_folder(folder / "tasks", [judge.row(weights=(3, 1, -1), attachment_filenames=["in.txt"])])

    def priced(body):
        answer = model(body)
        answer = answer(body) if callable(answer) else answer
        return Answer({**answer.body, "usage": {**USAGE, "cost": 0.01}})

    with ScriptedEndpoint(priced) as server:
        options = {"model": "m", "judge": "j", "votes": 3, "base_url": server.url, "sandbox": False}
        errands.run(tasks, out=folder / "runs" / "a", **options)
    return folder / "runs"


@pytest.fixture(scope="module")
def judged(judged_runs):
    return Visitor(judged_runs)


def test_votes_findings_and_costs_can_be_read_at_any_width(screen, judged_runs):
    def read(selector):
        width = screen.viewport_size["width"]
        assert screen.evaluate("document.documentElement.scrollWidth") == width
        assert width > 360 or too_small_to_tap(screen) == []
        return screen.locator(selector).first.inner_text()

    cost = f"${errands.load_run(judged_runs / 'a').report()['usage']['cost']:.2f}"
    with serving(create_app(judged_runs)) as site:
        screen.goto(site)
        assert cost in read("[data-row]")
        screen.goto(f"{site}/runs/a")
        assert cost in read(".stats")
        screen.goto(f"{site}/runs/a/episode?task=t1")
        assert "judging $0.030" in read("#heading")
        assert "One (0)." not in read("#rubric")
        screen.get_by_text("1 vote against").click()
        assert "One (0)." in read("#rubric")
        assert "No total." in read("#verifier") and "The heading is 42." in read("#verifier")
        screen.locator("#verifier a").first.click()
        assert "Did not pass" in read(":target")
        screen.get_by_role("link", name="Model calls").click()
        screen.wait_for_url("**/calls?*")
        assert "$0.010" in read(".model-call:has(.badge:text('judge'))")


def test_each_criterion_has_its_reasoning_and_the_lost_ones_come_first(judged):
    page = judged.open("/runs/a/episode", task="t1")
    assert "2 of 4 points" in part(page, "rubric")
    assert [words(each) for each in page.xpath("//*[@id='rubric']//li[@id]")] == [
        "Point 1 of t1 Most (1). 0 /1",
        "Penalty incurred Point 2 of t1 Most (2). \u22121",
        "Point 0 of t1 Most (0). 1 vote against One (0). 3 /3",
    ]


def test_the_stages_and_the_verifiers_findings_lead_to_their_steps(judged):
    page = judged.open("/runs/a/episode", task="t1")
    stages = page.xpath("//*[@id='stages']//a")
    assert [each.text for each in stages] == ["Plan", "Subtask", "Answer", "Verify", "Repair", "Verify"]
    assert part(page, stages[1].get("href")[1:]).endswith("Subtask Add up")
    failed, passed = page.xpath("//*[@id='verifier']/ul/li")
    assert "It has a total." in words(passed) and "The heading is 42." in words(passed)
    assert "No total." in words(failed)
    assert "No total." in part(page, failed.xpath(".//a/@href")[0][1:])
    assert words(passed).startswith("Passed")


def test_attachments_and_the_judges_calls_are_there_too(judged):
    assert part(judged.open("/runs/a/file", task="t1", path="inputs/in.txt"), "preview") == "in.txt"
    roles = [words(each.xpath(".//h2/span")[0]) for each in rows(judged.open("/runs/a/calls", task="t1"))]
    assert roles[-4:] == ["agent", "judge", "judge", "judge"]


def test_a_desk_runs_losses_lead_to_their_episodes(judged):
    (link,) = judged.open("/runs/a").xpath("//*[@id='failures']//a/@href")
    (row,) = rows(judged.open(link))
    assert "Points lost score 0.50" in words(row)


def test_a_workbook_is_previewed_in_its_episode(page, tmp_path):
    files = {"output/read me.txt": b"Hello", "output/costs.xlsx": workbook(["Item", "Cost"], ["Rent", 1200.5])}
    imported(tmp_path, "a", "desk", {"files": files})
    with serving(create_app(tmp_path)) as site:
        page.goto(f"{site}/runs/a")
        page.get_by_role("link", name="Do it.").click()
        page.get_by_text("costs.xlsx").click()
        costs = page.get_by_role("region", name="Costs")
        assert costs.get_by_role("cell", name="$1,201").get_attribute("title") == "1200.5"
        fill = costs.get_by_role("cell", name="Item").evaluate("cell => getComputedStyle(cell).backgroundColor")
        assert fill == "rgb(31, 78, 120)"
        assert "Rent rises in May" in page.get_by_role("region", name="Notes").text_content()


def test_a_formula_that_was_saved_with_no_result_is_worked_out(tmp_path):
    if not find_office():
        pytest.skip("needs LibreOffice and the sandbox")
    shown = preview(tmp_path, "a.xlsx", workbook(["Cost"], [20], [22], ["=SUM(A2:A3)"]))
    assert shown.xpath(".//td[@title='=SUM(A2:A3)']/text()") == ["42"]


def test_a_phone_shows_a_formula_under_its_cell(page, tmp_path):
    book = workbook(["Item", "Cost"], ["Rent", 1200.5], ["Twice", "=B2*2"])
    imported(tmp_path, "a", "desk", {"files": {"output/a.xlsx": book}})
    page.set_viewport_size({"width": 360, "height": 700})
    with serving(create_app(tmp_path)) as site:
        page.goto(f"{site}/runs/a/file?task=t0&path=output/a.xlsx")
        shown = page.get_by_role("region", name="Costs").inner_text()
    assert "=B2*2" in shown and "1200.5" in shown


def test_the_sheets_that_are_left_out_are_named(tmp_path):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for number in range(2, 24):
        book.create_sheet(f"Week {number}")["A1"] = number
    book.save(saved)
    shown = preview(tmp_path, "a.xlsx", saved.getvalue())
    assert len(shown.xpath("./h3")) == 20
    assert "first 20 of 23 sheets are shown. Download the file to see Week 21, Week 22, Week 23." in words(shown)


def test_a_long_table_is_cut_and_says_so(tmp_path):
    shown = preview(tmp_path, "a.csv", ("Größe;Preis\r\n" + "Süß;1,5\r\n" * 500).encode("utf-16"))
    assert [words(row) for row in shown.xpath(".//tbody/tr")[:2]] == ["1 Größe Preis", "2 Süß 1,5"]
    assert len(shown.xpath(".//tbody/tr")) == 200
    assert "Only the first rows" in words(shown)


@pytest.mark.parametrize(("name", "data"), [("a.xlsx", b"PK\x03\x04 cut"), ("a.pdf", b""), ("a", b"\x7fELF\0\0\0")])
def test_a_file_that_cannot_be_read_gets_the_readers_reason(tmp_path, name, data):
    assert words(preview(tmp_path, name, data)).startswith(f"{name}: is ")
