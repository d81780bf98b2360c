import json

import pytest

import errands
from errands import sandbox
from errands.runs.external import OpenRun
from errands.runs.replay import replay
from tests.support.desk import harness_model
from tests.support.endpoint import ScriptedEndpoint, call


@pytest.fixture
def given(tmp_path):
    (tmp_path / "given.txt").write_text("as given")
    return tmp_path / "given.txt"


def writer(episode):
    episode.call("write_file", path="output/a.md", content="First")
    episode.call("write_file", path="output/b.md", content="Kept")
    episode.call("finish", summary="Wrote two.")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("confined", [None, True])
def test_a_command_works_in_the_workspace_and_what_it_prints_is_the_answer(
    can_sandbox, given, tmp_path, monkeypatch, confined
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent.sh").write_text("cp inputs/given.txt output/copy.txt; echo progress >&2; head -1")
    done = errands.do("Copy it.", given, agent="cmd:sh agent.sh", sandbox=confined, out="run")
    assert (done.answer, done.verified, done.complete) == ("Copy it.", None, True)
    assert [path.read_text() for path in done.files] == ["as given"]


@pytest.mark.parametrize(("ending", "why"), [("exit 3", "status 3"), ("sleep 600", "ran out of time")])
def test_a_command_that_crashes_or_overruns_still_delivers(tmp_path, ending, why):
    done = errands.do("Go.", agent=f"cmd:echo some > output/a.txt; {ending}", timeout=2, sandbox=False, out=tmp_path)
    (result,) = done.run.results().values()
    assert (done.complete, result.verdict.outcome, result.verdict.reward) == (False, "agent_error", None)
    assert why in result.error
    assert (tmp_path / "output/a.txt").read_text() == "some\n"
    assert replay(done.run, [result])["ok"]


def test_refining_carries_over_the_request_attachments_and_deliverables(given, tmp_path):
    def refiner(episode):
        seen.extend([episode.request, episode.call("read_file", path="inputs/given.txt")["text"]])
        episode.call("edit_file", path="output/a.md", old="First", new="Second")
        episode.call("finish", summary="Changed one.")

    seen = []
    errands.do("Write two files.", given, agent=writer, sandbox=False, out=tmp_path / "first")
    given.unlink()
    before = contents(tmp_path / "first")
    done = errands.do("Change one.", from_run=tmp_path / "first", agent=refiner, sandbox=False, out=tmp_path / "next")
    assert seen[0].startswith("Change one.")
    assert all(part in seen[0] for part in ("Write two files.", "Wrote two.", "inputs/given.txt", "output/b.md"))
    assert seen[1] == "as given"
    assert [path.read_text() for path in done.files] == ["Second", "Kept"]
    assert contents(tmp_path / "first") == before


def test_replay_runs_no_code_and_finds_a_changed_deliverable(tmp_path):
    def agent(episode):
        episode.call("run_shell", command=f"echo ran >> {tmp_path}/count; date > output/now.txt")

    run = errands.do("Go.", agent=agent, sandbox=False, out=tmp_path / "run").run
    results = list(run.results().values())
    assert replay(run, results)["ok"]
    next((run.path / "files").iterdir()).write_text("changed")
    assert "output/now.txt" in replay(run, results)["differences"][0]["what"]
    assert (tmp_path / "count").read_text() == "ran\n"


def test_a_budget_of_steps_is_stored_and_its_stop_is_no_success(tmp_path):
    work = [call("write_file", path=f"output/{n}.md", content="Text") for n in range(9)]
    with ScriptedEndpoint(harness_model(work)) as server:
        done = errands.do("Go.", model="m", base_url=server.url, max_steps=3, sandbox=False, out=tmp_path)
    assert (done.complete, done.verified, len(done.files), len(server.bodies)) == (False, None, 2, 3)
    stored = json.loads((tmp_path / "run.json").read_text())["settings"]["harness"]
    assert stored == {"mode": "full", "context_window": 128_000, "repair_rounds": 2, "max_steps": 3}


def test_where_the_sandbox_cannot_start_nothing_is_done_unless_the_user_says_so(tmp_path, monkeypatch, caplog):
    def refuse():
        raise errands.InputError("the sandbox cannot start: it needs Linux")

    monkeypatch.setattr(sandbox, "require_sandbox", refuse)
    with pytest.raises(errands.InputError, match="needs Linux; --no-sandbox"):
        errands.do("Go.", agent=writer, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert errands.do("Go.", agent=writer, sandbox=False, out=tmp_path / "run").complete
    assert "runs as you" in caplog.text


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({}, "needs a model"),
        ({"agent": "baseline"}, "desk tasks have no baseline"),
        ({"agent": "oracle"}, "no reference solution"),
        ({"agent": writer, "mode": "direct"}, "only the harness takes --mode"),
        ({"mode": "quick"}, "unknown mode"),
        ({"agent": writer, "searxng": "localhost"}, "--searxng"),
        ({"agent": writer, "repeats": 2}, "one episode"),
    ],
)
def test_options_that_cannot_work_are_refused_before_a_folder_is_made(tmp_path, options, fault):
    with pytest.raises(errands.InputError, match=fault):
        errands.do("Go.", sandbox=False, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_the_two_kinds_are_not_mixed_up(small_suite, tmp_path):
    shop = errands.run(small_suite, "oracle", out=tmp_path / "shop")
    with pytest.raises(errands.InputError, match="not the run of one request"):
        errands.do("Go.", agent=writer, from_run=shop, sandbox=False, out=tmp_path / "a")
    with pytest.raises(errands.InputError, match="only desk tasks take --web"):
        errands.run(small_suite, web=True, out=tmp_path / "b")
    desk = errands.do("Go.", agent=writer, sandbox=False, out=tmp_path / "desk").run
    with pytest.raises(errands.InputError, match="need a workspace, so they are not served"):
        OpenRun(desk.suite, tmp_path / "c", "mcp")


def test_replay_names_each_deliverable_that_was_changed_or_deleted_in_output(tmp_path):
    done = errands.do("Go.", agent=writer, sandbox=False, out=tmp_path)
    results = list(done.run.results().values())
    (tmp_path / "output/mine.md").write_text("No deliverable")
    assert replay(done.run, results)["ok"]
    done.files[0].write_text("Edited")
    done.files[1].unlink()
    (difference,) = replay(done.run, results)["differences"]
    assert "output/a.md has changed" in difference["what"] and "output/b.md is missing" in difference["what"]
    (tmp_path / "suite/tasks.jsonl").unlink()
    with pytest.raises(errands.InputError, match="suite"):
        replay(errands.load_run(tmp_path), results)


def test_refining_starts_from_the_files_as_the_user_left_them(tmp_path):
    first = errands.do("Go.", agent=writer, sandbox=False, out=tmp_path / "first")
    first.files[1].unlink()
    for name in ("a.md", "new.md", "~$a.docx", ".DS_Store"):
        (tmp_path / "first/output" / name).write_text(f"My {name}")
    done = errands.do("More.", from_run=first.run, agent=lambda episode: None, sandbox=False, out=tmp_path / "next")
    assert {path.name: path.read_text() for path in done.files} == {
        "a.md": "My a.md",
        "b.md": "Kept",
        "new.md": "My new.md",
    }


def test_runs_with_no_rubric_are_not_compared(tmp_path):
    runs = [errands.do(name, agent=writer, sandbox=False, out=tmp_path / name).run.path for name in "ab"]
    with pytest.raises(errands.InputError, match="has no rubric"):
        errands.compare(*runs)


def test_only_a_corrupt_attachment_is_warned_of_and_before_the_agent_starts(given, tmp_path, caplog):
    (cut := tmp_path / "cut.xlsx").write_bytes(b"PK\x03\x04" + bytes(range(200)))
    (unknown := tmp_path / "model.bin").write_bytes(bytes(range(256)))
    said = []
    errands.do(
        "Go.", [given, cut, unknown], agent=lambda _: said.extend(caplog.messages), sandbox=False, out=tmp_path / "run"
    )
    (warning,) = [each for each in said if "attachment" in each]
    assert "cut.xlsx" in warning


def test_a_refinement_has_the_scratch_files_and_a_copy_of_the_earlier_result_to_compare_with(tmp_path):
    def first(episode):
        for path, content in (("output/a.csv", "item,n\nnuts,4\n"), ("work/notes.txt", "Source: p. 3"), ("junk", "x")):
            episode.call("write_file", path=path, content=content)
        episode.call("finish", summary="Made.")

    def refine(episode):
        episode.call("write_file", path="output/a.csv", content=f"item,n\nnuts,{len(episode.request)}\n")
        changes = episode.call("compare_files", before="earlier/a.csv", after="output/a.csv")["differences"]
        files = " ".join(each["path"] for each in episode.call("list_files")["files"])
        episode.call(
            "finish", summary=f"{files}\n{episode.call('read_file', path='work/notes.txt')['text']}\n{changes}"
        )

    done = errands.do("Count.", agent=first, sandbox=False, out=tmp_path / "1")
    for number in "23":
        before = done.files[0].read_text().split(",")[-1].strip()
        done = errands.do("Again.", from_run=done, agent=refine, sandbox=False, out=tmp_path / number)
        assert done.answer.startswith("earlier/a.csv output/a.csv work/notes.txt\nSource: p. 3")
        assert f"B2 (row of nuts): {before} -> " in done.answer and [file.name for file in done.files] == ["a.csv"]
