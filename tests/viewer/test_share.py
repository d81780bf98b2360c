import lxml.html
import pytest

from errands.core.errors import InputError
from errands.core.verdict import Verdict
from errands.formats.sources import open_runs
from errands.runs.pooled import report_on
from errands.viewer.share import write_page
from tests.support.command import errands_json
from tests.support.scores import scored_run
from tests.support.viewer import imported, words


def share(path, out):
    write_page(runs := open_runs(path), report_on(str(path), runs), out)
    return out.read_text()


def test_the_report_is_one_file_that_needs_nothing_else(page, runs, tmp_path):
    report = errands_json("report", runs / "hasty", "--html", out := tmp_path / "new" / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(out.as_uri())
    assert requests == [out.as_uri()]
    assert f"{report['pass_rate']['mean']:.0%}" == page.locator(".stats b").first.text_content()
    assert page.locator(".card").first.evaluate("card => getComputedStyle(card).borderRadius") == "10px"
    assert "without having learned which wish matters more" in page.locator("main").inner_text()
    assert page.locator("script, a:not([href^='#'])").count() == 0
    assert str(runs) not in out.read_text()


def test_several_runs_are_reported_as_a_whole_and_one_by_one(runs, tmp_path):
    page = lxml.html.fromstring(share(runs, tmp_path / "all.html"))
    assert [words(each) for each in page.xpath("//h1")] == ["2 runs", "careful Not isolated", "hasty Not isolated"]
    assert "Episodes 24" in words(page.xpath("//dl")[0])


def test_a_run_that_had_the_answers_is_marked_among_several(tmp_path):
    (root := tmp_path / "runs").mkdir()
    scored_run(root / "honest", [0.0])
    scored_run(root / "oracle", [1.0], agent={"privileged": True})
    page = lxml.html.fromstring(share(root, tmp_path / "all.html"))
    assert ["Has the answers" in words(row) for row in page.xpath("//table[@class='runs']/tbody/tr")] == [False, True]
    assert "These figures include an agent that has the answers" in words(page)


def test_credentials_and_local_paths_stay_behind(tmp_path):
    key = "sk-" + "a1B2" * 12
    error = f"cannot read /home/ana/secret/agent/notes {'with ' * 46}{key}"  # A list would cut it in mid-key.
    run = imported(tmp_path, "a", "generic", {"verdict": Verdict.of_error("agent_error"), "error": error})
    text = share(run, tmp_path / "a.html")
    assert "cannot read [path]" in text
    assert "sk-a1B2" not in text
    assert "/home/ana" not in text


@pytest.mark.parametrize("name", ["taken.html", ".", "taken.html/inside.html"])
def test_it_never_overwrites_and_leaves_nothing_half_written(runs, tmp_path, name):
    (tmp_path / "taken.html").write_text("mine")
    with pytest.raises(InputError, match="choose another --html"):
        share(runs / "careful", tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.html": "mine"}
