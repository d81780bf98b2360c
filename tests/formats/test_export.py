import hashlib
import io
import json
import shutil

import openpyxl
import pytest
from msgspec.structs import replace

import errands
from errands.core.codec import encode
from tests.support.archives import all_text, read_lines, subset
from tests.support.command import errands as command
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.judge import delivering, oneday_folder, row, scores

# Put together here, so that no scanner takes this file for a leak.
KEYS = ["sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t", "gh" + "p_" + "a1B2c3D4e5" * 4, "AK" + "IA" + "Q7W3E9R2T5Y8U1I4"]
PASSWORD, BUCKET, HOME = "hunter2horse", "s3://private-bucket/runs/7", "/home/someone/secret-project"
PLANTED = f"{' '.join(KEYS)} postgres://me:{PASSWORD}@db.example/x {BUCKET} {HOME}/agent.py"
SECRETS = [*KEYS, PASSWORD, "private-bucket", "someone"]


def leaks(folder, *more):
    text = all_text(folder)
    return [each for each in (*SECRETS, *more) if each in text]


@pytest.fixture(scope="module")
def leaky_run(small_suite, tmp_path_factory):
    def agent(episode):
        history = "Notes so far. " * 30 + PLANTED[:20]
        for more in (PLANTED[20:], " And so on."):  # The run stores the second message as a splice of the first.
            episode.chat([{"role": "user", "content": (history := history + more)}], user=KEYS[0])
        episode.call("search", query=PLANTED)
        episode.call("search", query="mug", password="plainwords", nested=json.dumps({"api_key": "justletters"}))
        episode.call("message", content=PLANTED)
        if episode.request == small_suite.tasks[0].goal_text:
            raise RuntimeError(PLANTED)

    with ScriptedEndpoint(say(PLANTED)) as server:
        run = errands.run(small_suite, agent, model=f"m@{server.url}", out=tmp_path_factory.mktemp("leaky") / "run")
    settings = replace(run.manifest.settings, searxng=f"https://me:{PASSWORD}@search.example", executor="ray")
    agent = replace(run.manifest.agent, kind="command", target=f"{HOME}/bot --api-key {KEYS[1]}", folder="/srv/bots")
    manifest = replace(run.manifest, agent=agent, settings=replace(settings, address="cluster.internal:6379"))
    (run.path / "run.json").write_bytes(encode(manifest))
    assert set(leaks(run.path)) == set(SECRETS)
    return errands.load_run(run.path)


@pytest.mark.parametrize("form", ["harbor", "parquet", "chat"])
def test_what_was_planted_in_messages_arguments_and_settings_is_in_no_export(leaky_run, form, tmp_path):
    exported = errands.export_runs(leaky_run, tmp_path / "out", format=form, with_harbor=form == "parquet")
    others = ("plainwords", "justletters", "cluster.internal", "/srv/bots", str(leaky_run.path.parent), KEYS[0][20:])
    assert leaks(tmp_path / "out", *others) == []
    assert all(exported["removed"].values())
    assert f"Credentials: {exported['removed']['credentials']}," in (tmp_path / "out/README.md").read_text()
    assert "db.example" in all_text(tmp_path / "out")


@pytest.mark.parametrize("form", ["harbor", "parquet", "oneday"])
def test_deliverables_and_judges_are_scrubbed_and_still_open(form, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = PLANTED, 42
    book.save(packed := io.BytesIO())

    def agent(episode):
        episode.call("run_python", code=f"open('output/book.xlsx', 'wb').write({packed.getvalue()!r})")
        episode.call("run_python", code=f"open('output/wide.txt', 'w', encoding='utf-16').write({PLANTED!r})")
        delivering(notes_md=PLANTED)(episode)

    with ScriptedEndpoint(scores(True, False, False, reasoning=PLANTED)) as server:
        tasks = oneday_folder(tmp_path / "tasks", [row()])
        run = errands.run(tasks, agent, judge=f"j@{server.url}", sandbox=False, out=tmp_path / "run")
    errands.export_runs(run, tmp_path / "out", format=form)
    assert leaks(tmp_path / "out") == []
    imported = errands.load_run(tmp_path / "out")
    files = {
        file.path: imported.path / "files" / file.sha256 for file in next(iter(imported.standing())).delivery.files
    }
    sheet = openpyxl.load_workbook(io.BytesIO(files["output/book.xlsx"].read_bytes())).active
    assert (sheet["A1"].value[:11], sheet["A2"].value) == ("[key] [key]", 42)
    assert files["output/wide.txt"].read_text("utf-16").startswith("[key] [key]")
    assert imported.report()["score"] == run.report()["score"]


@pytest.mark.parametrize("form", ["harbor", "parquet"])
def test_no_answers_leaves_out_what_only_the_shop_grader_knew(model_run, small_suite, form, tmp_path):
    reasons = [why for verdict in model_run.verdicts().values() for why in verdict.reasons.values()]
    hidden = ["situation_tables", "requirements", '"solution"', '"events"', *reasons]
    errands.export_runs(model_run, tmp_path / "open", format=form)
    errands.export_runs(model_run, tmp_path / "closed", format=form, answers=False)
    shown, closed = (all_text(tmp_path / name).replace("\\", "") for name in ("open", "closed"))
    assert reasons
    assert [each for each in hidden if each not in shown or each in closed.replace("hidden requirements", "")] == []
    assert ("now disclosed" in shown, "now disclosed" in closed) == (True, False)
    assert errands.report(tmp_path / "closed")["reward"] == model_run.report()["reward"]
    for name, has_answers in (("open", True), ("closed", False)):
        again = errands.export_runs(tmp_path / name, tmp_path / f"{name}-again", format="parquet")
        assert again["answers"] == ("now disclosed" in all_text(tmp_path / f"{name}-again")) == has_answers


@pytest.mark.parametrize("form", ["harbor", "parquet", "oneday"])
def test_no_answers_leaves_out_the_rubric_and_keeps_the_score(desk_run, form, tmp_path):
    errands.export_runs(desk_run, tmp_path / "out", format=form, answers=False, with_attachment_content=True)
    assert [each for each in ("Point 0", "Seen in the file") if each in all_text(tmp_path / "out")] == []
    report, original = errands.report(tmp_path / "out"), desk_run.report()
    assert (report["score"], report["by"]) == (original["score"], original["by"])
    assert not errands.export_runs(tmp_path / "out", tmp_path / "again", format="parquet")["answers"]


def test_no_answers_leaves_out_the_checks_of_a_built_in_desk_task(tmp_path):
    run = errands.run(
        kind="desk", n=1, families=["reconcile"], agent=delivering(a_md="?"), out=tmp_path / "run", sandbox=False
    )
    errands.export_runs(run, tmp_path / "out", format="oneday", answers=False)
    (task,), text = run.suite.tasks, all_text(tmp_path / "out")
    marks = next(iter(run.standing())).delivery.marks
    hidden = ["INV-", "def solve", *(each.content for each in task.criteria), *(mark.reasoning for mark in marks)]
    assert [each for each in hidden if each in text] == []
    assert errands.report(tmp_path / "out")["score"]["mean"] == 0


def test_sampling_keeps_the_versions_that_hash_first_with_all_their_complete_runs(oracle_run, tmp_path):
    for number in range(12):
        folder = shutil.copytree(oracle_run.path, tmp_path / "runs" / f"r{number}", copy_function=shutil.copyfile)
        agent = replace(oracle_run.manifest.agent, digest=f"version {number % 5}")
        (folder / "run.json").write_bytes(encode(replace(oracle_run.manifest, id=f"run-{number}", agent=agent)))
        if number >= 10:
            (folder / "verdicts.jsonl").write_bytes((folder / "verdicts.jsonl").read_bytes().split(b"\n")[0] + b"\n")
    chosen = []
    for seed in (1, 2):
        out = tmp_path / f"out{seed}"
        sampling = errands.export_runs(tmp_path / "runs", out, format="parquet", sample_agents=2, seed=seed)["sampling"]
        ranked = sorted(sampling["candidates"], key=lambda each: hashlib.sha256(f"{seed}:{each}".encode()).digest())
        assert (len(ranked), sampling["incomplete_runs"]) == (5, 2)
        assert sorted(run["agent_version_id"] for run in subset(out, "runs")) == sorted(ranked[:2] * 2)
        assert json.loads((out / "provenance/sampling.json").read_text()) == sampling
        chosen.append(ranked[:2])
    assert chosen[0] != chosen[1]


def test_a_chat_replays_to_the_same_observations_and_a_pass(oracle_run, small_suite, tmp_path):
    errands.export_runs(oracle_run, tmp_path / "out", format="chat")
    chats, tasks = read_lines(tmp_path / "out/chat.jsonl"), {task.goal_text: task.id for task in small_suite.tasks}
    assert len(chats) == 8
    for chat in chats:
        request, *messages = chat["messages"]
        episode, replayed = small_suite.start(tasks[request["content"]]), []
        for message in filter(lambda each: each["role"] == "assistant", messages):
            replayed += [message, *episode.step(message["tool_calls"])]
        assert (replayed, chat["tools"], episode.verdict().correct) == (messages, episode.tools, True)


def test_a_models_chat_keeps_its_prompt_and_words_and_min_reward_chooses(model_run, tmp_path):
    every = errands.export_runs(model_run, tmp_path / "every", format="chat")["written"]
    best = errands.export_runs(model_run, tmp_path / "best", format="chat", min_reward=0.9)["written"]
    assert (every, best) == ({"chats": 14, "left_out": 2}, {"chats": 10, "left_out": 6})
    system, _, first, *_ = read_lines(tmp_path / "best/chat.jsonl")[0]["messages"]
    assert (system["role"], first["content"], first["reasoning_content"]) == ("system", "Next.", "Hm.")


def test_a_oneday_folder_has_its_six_parts(desk_run, tmp_path):
    errands.export_runs(desk_run, out := tmp_path / "out", format="oneday", with_attachment_content=True)
    line, *_ = read_lines(next(out.glob("scripted_*_*/rollout1.jsonl")))
    trajectory = line["trajectory"]
    assert (line["question_id"], line["rubrics_tag"], line["score_criteria"][2]["score"]) == ("t1", "Content, Form", -1)
    assert (out / f"t1_{line['task_ts']}/notes/sum.md").read_text() == "The sum is 42."
    assert [(out / name).is_file() for name in line["result_files"]] == [True]
    assert set(trajectory) == {"guid", "system_message", "conversations", "ext_info", "create_time"}
    assert set(trajectory["system_message"]) == {"token_cost", "role", "content", "tool_specs"}
    assert set(trajectory["ext_info"]) == {"type", "model", "agent", "task_description", "task_seed"}
    assert [set(stage) for stage in trajectory["conversations"]] == [{"questions", "solutions", "answer"}] * 4
    marks = read_lines(next(out.glob("auto_score_*.jsonl")))
    assert [(mark["method"], mark["criterion_score"]) for mark in marks[:3]] == [
        ("judge", 1),
        ("judge", 0),
        ("judge", 1),
    ]
    summary = next(out.glob("auto_score_*.txt")).read_text()
    assert summary.startswith("Average score: 66.67\n")
    assert "By domain_tag:\n  Work: 33.33 (n=1)" in summary
    assert "SETTINGS_JUDGE_MODEL=judge" in (out / "env_snapshot.txt").read_text()
    assert len(next(out.glob("run_*.log")).read_text().splitlines()) == len(list(out.glob("t?_*"))) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "choose from harbor, parquet, chat, oneday"),
        ({"format": "oneday"}, "is a shop run, which --format oneday cannot hold; choose harbor or parquet"),
        ({"format": "harbor", "with_harbor": True}, "give it with --format parquet"),
        ({"format": "parquet", "min_reward": 1}, "give it with --format chat"),
        ({"format": "chat", "min_reward": 2}, "lower --min-reward"),
        ({"format": "parquet", "sample_agents": 0}, "at least 1"),
    ],
)
def test_a_wrong_choice_is_refused_and_nothing_is_left(oracle_run, options, message, tmp_path):
    with pytest.raises(errands.InputError, match=message):
        errands.export_runs(oracle_run, tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == []


def test_an_occupied_folder_and_two_copies_of_a_run_are_refused(oracle_run, tmp_path):
    copy = shutil.copytree(oracle_run.path, tmp_path / "copy")
    assert "never overwritten" in command("export", copy, "--format", "chat", "--out", tmp_path, status=2).stderr
    with pytest.raises(errands.InputError, match="copies of one run"):
        errands.export_runs([oracle_run, copy], tmp_path / "out", format="harbor")
