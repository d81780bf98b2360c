import base64
import io
import os
import threading
from functools import partial

import pytest
from PIL import Image

from errands.files.workspace import folder
from errands.kinds.desk import web
from errands.kinds.desk.grading import delivery_of
from errands.models.endpoints import Endpoint
from tests.support.desk import delivered, start_desk
from tests.support.sandbox import eventually
from tests.support.web import Site, page, policy


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "note.txt").write_text("private")
    return tmp_path / "outside"


@pytest.fixture
def given(tmp_path):
    (tmp_path / "given.txt").write_text("as given")
    return tmp_path / "given.txt"


def names(episode):
    return [file["path"] for file in episode.call("list_files")["files"]]


def test_a_model_is_offered_no_bookkeeping_and_no_web_unless_asked():
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in start_desk().tools}
    usual = "run_python run_shell read_file write_file edit_file list_files view_image compare_files finish"
    assert [name for name in offered if name != "open_page"] == usual.split()
    assert list(offered["finish"]["properties"]) == ["summary", "files"]
    refusal = start_desk().call("fetch_page", url="http://127.0.0.1/")["error"]
    assert "no tool `fetch_page`" in refusal
    assert "check_files" not in refusal
    assert len(start_desk(web=True).tools) == len(offered) + 3


def test_no_path_leads_any_tool_out_of_the_workspace(can_sandbox, outside):
    episode = start_desk()
    planting = f"""
        ln -s {outside} folder; ln -s {outside} output/folder; ln -s {outside}/note.txt output/link.txt
        ln -s {outside}/new.txt output/dangling.txt; mkfifo output/pipe.txt; echo fine > output/real.txt"""
    assert episode.call("run_shell", command=planting)["exit_code"] == 0
    up = os.path.relpath(outside, episode.workspace.folder)
    paths = [f"{outside}/note.txt", f"{up}/note.txt", f"output/../{up}/note.txt", "folder/note.txt", "folder/new/a"]
    paths += ["output/folder/note.txt", "output/link.txt", "output/dangling.txt", "output/pipe.txt"]
    tools = {"read_file": {}, "view_image": {}, "list_files": {}, "write_file": {"content": "x"}}
    for path in paths:
        for name, args in (tools | {"edit_file": {"old": "priv", "new": "x"}}).items():
            assert "error" in episode.call(name, path=path, **args), (name, path)
    assert "error" in episode.call("list_files", path="folder")
    checked = episode.call("check_files", files=paths)
    assert (checked["ok"], checked["files"]) == (False, ["output/real.txt"])
    assert episode.call("finish", summary="Done.", files=paths)["missing"] == paths
    assert delivered(episode) == ["output/real.txt"]
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("note.txt", "private")]
    assert not any(b"private" in bytes(entry.observation) for entry in episode.ledger)


def test_an_output_folder_that_became_a_link_delivers_nothing(can_sandbox, outside):
    episode = start_desk()
    episode.call("run_shell", command=f"rmdir output; ln -s {outside} output")
    assert delivered(episode) == []
    assert "symbolic link" in delivery_of(episode.ledger).problems[0]


@pytest.mark.parametrize("sandbox", [True, False])
def test_code_has_no_keys_and_cannot_change_the_users_file(request, monkeypatch, given, outside, sandbox):
    if sandbox:
        request.getfixturevalue("can_sandbox")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    episode = start_desk(given, sandbox=sandbox)
    tries = f"env; cat inputs/given.txt {outside}/note.txt; chmod u+w inputs/*; echo changed > inputs/given.txt"
    seen = episode.call("run_shell", command=tries)
    assert "as given" in seen["output"]
    assert "sk-test" not in seen["output"]
    assert ("private" in seen["output"], "error" in seen) == (not sandbox, sandbox)
    assert given.read_text() == "as given"


def test_a_script_that_fails_shows_its_line_and_keeps_its_files():
    episode = start_desk(sandbox=False)
    seen = episode.call("run_python", code="open('a.txt', 'w').close()\nprint('x' * 70000)\nratio = 1 / 0")
    assert (seen["exit_code"], len(seen["output"]) <= 65536) == (1, True)
    assert "ratio = 1 / 0" in seen["output"]
    assert "cut" in seen["note"]
    assert names(episode) == ["a.txt"]


def test_code_that_runs_out_of_time_or_room_leaves_no_effect(monkeypatch):
    episode = start_desk(sandbox=False, code_seconds=1)
    episode.call("write_file", path="output/a.txt", content="whole")
    late = episode.call("run_shell", command="echo half > output/a.txt; echo begun; sleep 600")["error"]
    assert "too long" in late
    monkeypatch.setattr(folder, "MAX_ENTRIES", 5)
    assert "undone" in episode.call("run_shell", command="rm output/a.txt; touch 1 2 3 4 5 6")["error"]
    assert names(episode) == ["output/a.txt"]
    assert episode.call("read_file", path="output/a.txt")["text"] == "whole"


def test_ending_an_episode_cuts_off_its_code_and_delivers_what_was_whole():
    episode = start_desk(sandbox=False)
    episode.call("write_file", path="output/whole.txt", content="whole")
    root = episode.workspace.folder
    threading.Thread(target=lambda: episode.call("run_shell", command="touch output/half.txt; sleep 600")).start()
    eventually((root / "output/half.txt").exists)
    assert delivered(episode) == ["output/whole.txt"]
    assert not root.exists()


def test_text_is_paged_and_edited():
    episode = start_desk()
    episode.call("write_file", path="a.txt", content="a" * 8000 + "one\ntwo two")
    assert "2 times" in episode.call("edit_file", path="a.txt", old="two", new="2")["error"]
    assert "not occur" in episode.call("edit_file", path="a.txt", old="six", new="6")["error"]
    episode.call("edit_file", path="a.txt", old="one", new="1")
    seen = episode.call("read_file", path="a.txt", page=2)
    assert (seen["pages"], seen["text"]) == (2, "1\ntwo two")
    assert "last page" in episode.call("read_file", path="a.txt", page=3)["error"]


def test_a_picture_can_be_looked_at(tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red.png")
    (image,) = start_desk(tmp_path / "red.png").call("view_image", path="inputs/red.png")["images"]
    assert Image.open(io.BytesIO(base64.b64decode(image["data"]))).size == (40, 30)


def test_the_checks_name_each_missing_empty_or_false_file():
    episode = start_desk()
    for path, content in {"output/ok.md": "Fine.", "output/a/e.csv": "", "output/f.xlsx": "text", "s.md": "x"}.items():
        episode.call("write_file", path=path, content=content)
    problems = episode.call("check_files", files=["ok.md", "output/gone.pdf", "s.md"])["problems"]
    named = [problem.split()[0].rstrip(":") for problem in problems]
    assert named == ["output/gone.pdf", "s.md", "output/a/e.csv", "output/f.xlsx"]


def test_a_promised_file_that_was_left_outside_output_is_delivered():
    episode = start_desk()
    episode.call("write_file", path="work/report.md", content="Report")
    episode.call("finish", summary="Done.", files=["work/report.md"])
    assert delivered(episode) == ["output/report.md"]


def test_an_agents_bare_word_is_no_verification():
    episode = start_desk()
    episode.call("finish", summary="Verified!", verified=True)
    verdict = episode.verdict()
    assert (verdict.reward, verdict.correct, verdict.checks) == (None, None, {"finished": True})


def test_recorded_calls_are_not_run_again_and_another_call_goes_on_from_its_own_step(tmp_path):
    settings = {"sandbox": False, "snapshots": tmp_path / "snapshots"}
    counting = f"echo ran >> {tmp_path}/count; echo first > a.txt"
    first = start_desk(**settings)
    seen = first.call("run_shell", command=counting)
    first.call("write_file", path="b.txt", content="second")
    again = start_desk(interrupted=first.ledger, **settings)
    assert again.call("run_shell", command=counting) == seen
    again.call("write_file", path="c.txt", content="another second")
    assert names(again) == ["a.txt", "c.txt"]
    assert (tmp_path / "count").read_text() == "ran\n"


def test_the_online_tools_use_the_runs_servers_and_save_what_they_get(monkeypatch):
    Image.new("RGB", (8, 8)).save(jpeg := io.BytesIO(), "JPEG")
    found = page({"results": [{"title": "Tides", "url": "http://site.test/tides", "content": "Twice a day."}]})
    drawn = page({"data": [{"b64_json": base64.b64encode(jpeg.getvalue()).decode()}]})
    monkeypatch.setattr(web, "fetch_page", partial(web.fetch_page, policy=policy()))
    with Site([found, page(b"ebb " * 3000, content_type="text/plain"), drawn], "127.0.0.1", None) as site:
        episode = start_desk(web=True, searxng=site.url, image_model=Endpoint("painter", site.url))
        assert episode.call("web_search", query="tides")["results"][0]["title"] == "Tides"
        fetched = episode.call("fetch_page", url=f"{site.named}/%2e%2e/tides")
        assert (len(fetched["text"]), episode.call("read_file", path=fetched["path"])["pages"]) == (8000, 2)
        assert "error" in episode.call("generate_image", prompt="A wave", path="../wave.png")
        episode.call("generate_image", prompt="A wave", path="output/wave.png")
    assert len(site.seen) == 3
    assert Image.open(episode.workspace.folder / "output/wave.png").format == "PNG"
