import json
import shutil
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import errands
from errands.formats.atif.reading import parse_trajectory
from errands.formats.atif.tracks import tracks_of
from errands.models.track import rebuild_requests
from tests.support.archives import atif, oro_episode, oro_episodes, read_lines, write_json, write_lines, write_subset
from tests.support.command import errands as command
from tests.support.command import errands_json

ASKED = {"source": "user", "message": "Buy a mug."}


def searching(query="mug", **result):
    call = {"tool_call_id": "c", "function_name": "search", "arguments": {"query": query}}
    seen = {"source_call_id": "c", "content": '{"results": []}', **result}
    return {"source": "agent", "message": "", "tool_calls": [call], "observation": {"results": [seen]}}


def ledgers(run):
    return [
        [(each.name, each.args, each.observed()) for each in run.attempt(result).ledger] for result in run.standing()
    ]


def test_an_archive_of_oros_totals_reports_its_gate_and_keeps_the_two_nulls_apart(tmp_path):
    report = errands_json("report", write_subset(tmp_path / "oro", "episodes", oro_episodes()))
    assert (report["gate"], report["outcomes"]) == (
        {"passed": 216, "graded": 1793},
        {"completed": 1793, "agent_error": 7},
    )
    assert (report["tasks"], report["episodes"], report["unscored"], len(report["runs"])) == (90, 1800, 0, 20)
    assert report["pass_rate"]["mean"] == pytest.approx(216 / 1800)
    assert report["reward"]["mean"] == pytest.approx(199 * 0.5 / 1800)
    assert [report["checks"]["within_budget"][count] for count in ("passed", "recorded")] == [216, 1793]
    assert "216 of 1,793 passed the gate" in command("report", tmp_path / "oro").stdout
    verdicts = [
        each for run in errands.import_runs(tmp_path / "oro", tmp_path / "runs") for each in run.verdicts().values()
    ]
    assert sum(each.correct and each.reward == 0 for each in verdicts) == 17
    assert errands.compare(tmp_path / "oro/run-0", tmp_path / "oro/run-1")["pairs"][0]["tasks"] == 90


def test_a_dataset_joins_its_subsets_in_any_order(tmp_path, caplog):
    keys = [{"task_id": task, "eval_run_id": 7} for task in ("a", "b", "a", "c")]
    endings = [("completed", True, None), ("completed", None, None), ("verifier_error", None, None), ("ok", "false", 0)]
    names = ("outcome", "verdict_correct", "aggregate_reward")
    rows = [key | dict(zip(names, ending, strict=True)) for key, ending in zip(keys, endings, strict=True)]
    dataset = write_subset(tmp_path / "d", "episodes", [row | {"verdict_correct": str(row[names[1]])} for row in rows])
    tracks = [key | {"atif_json": json.dumps(atif(ASKED, searching(str(n))))} for n, key in enumerate(keys)]
    write_subset(dataset, "trajectories", [tracks[3] | {"atif_json": "{"}, tracks[1], tracks[0], tracks[2]])
    write_subset(dataset, "tasks", [{"task_id": "a", "instruction": "A mug.", "family": "mugs", "task": "{}"}])
    write_subset(dataset, "runs", [{"run_id": "7", "agent_version_id": "v1"}])
    run = errands.load_run(dataset)
    report = run.report()
    assert (report["agent"], report["gate"], report["unscored"]) == ("v1", {"passed": 1, "graded": 2}, 2)
    assert (report["reward"]["mean"], list(report["families"])) == (0, ["mugs", "unspecified"])
    assert [[args["query"] for _, args, _ in each] for each in ledgers(run)] == [["0"], ["2"], ["1"], []]
    assert "'verifier_error', which is read as environment_error" in caplog.text
    assert "row 1 is left out: is not valid JSON" in caplog.text


@pytest.mark.parametrize(
    ("name", "steps", "calls", "warning"),
    [
        ("openhands_v1.5", 6, 2, ""),
        ("nat_reasoning_v1.6", 4, 1, "says that it has 3 steps, but has 4"),
        ("terminus2_subagent_refs_v1.7", 5, 0, "not beside it: trajectory.summarization-1-summary.json"),
        ("nat_converter_v1.7", 3, 1, ""),
        ("nat_draft_INVALID_v1.7", 3, 1, "function_ancestry (in a step), tool_ancestry (in a tool call)"),
    ],
)
def test_real_atif_files_import_with_their_steps(shared, name, steps, calls, warning, tmp_path):
    source = shared / "data/atif" / f"{name}.json"
    done = command("import", source, "--out", tmp_path / "run", "--json")
    (row,) = json.loads(done.stdout)["runs"]
    assert (row["steps"], row["tool_calls"]) == (steps, calls)
    assert warning in done.stderr if warning else done.stderr == ""
    run = errands.load_run(tmp_path / "run")
    track = run.attempt(*run.standing()).inference
    said = [each["content"] for each in [*list(rebuild_requests(track))[-1]["messages"], track[-1].reply] if each]
    assert all(step["message"] in said for step in json.loads(source.read_bytes())["steps"] if step["message"])
    assert run.report()["pass_rate"]["mean"] is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_loose_document_is_read(encoding, tmp_path):
    calls = [{"function_name": "a", "arguments": '{"x": NaN}'}, {"function_name": "b", "arguments": "ls \ud83d"}]
    picture = {"type": "image", "source": {"media_type": "image/png", "path": "gone.png"}}
    results = [{"content": [{"type": "text", "text": "one"}, picture]}, {"source_call_id": "nobody", "content": "two"}]
    step = {"source": "assistant", "tool_calls": calls, "observation": {"results": results}, "timestamp": "noon"}
    (tmp_path / "t.json").write_text(json.dumps({"steps": [{"step_id": 7, **step}]}), encoding)
    assert ledgers(errands.load_run(tmp_path / "t.json")) == [
        [("a", {"x": None}, {"output": "one\n[image gone.png]"}), ("b", {"input": "ls \ufffd"}, {"output": "two"})]
    ]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "agent", "c", "{}"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    *("results", "content", "source_call_id", "tool_call_id", "function_name", "arguments", "extra"),
                    *("errands", "follows", "call", "closing", "events", "prompt_tokens", "cost_usd", "text", "type"),
                ]
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=12,
)
STEP = st.dictionaries(
    st.sampled_from(["source", "message", "tool_calls", "observation", "metrics", "extra", "timestamp"]), JSON
)


@settings(max_examples=150)
@given(st.lists(STEP, max_size=4))
def test_steps_of_any_shape_give_a_sound_ledger_and_track(steps):
    trajectory = parse_trajectory({"steps": steps}, "here", lambda fault: None)
    ledger, track, _ = tracks_of(trajectory)
    assert len(trajectory.steps) == len(steps)
    assert [entry.step for entry in ledger] == list(range(1, len(ledger) + 1))
    assert all(isinstance(entry.observed(), dict) for entry in ledger)
    assert len(list(rebuild_requests(track))) == len(track)


def trial(job, name, reward=None, exception=None, agent="terminus"):
    result = {
        "task_name": name.partition("__")[0],
        "trial_name": name,
        "config": {"agent": {"name": agent, "model_name": "m"}},
        "agent_result": {"n_input_tokens": 10, "n_output_tokens": 2},
        "verifier_result": reward and {"rewards": reward},
        "exception_info": exception and {"exception_type": exception, "exception_message": "Oh.\nMore."},
        "started_at": "2026-01-01T00:00:00",
        "finished_at": "2026-01-01T00:00:03",
    }
    return write_json(job / name / "result.json", result).parent


@pytest.fixture
def job(tmp_path):
    job = tmp_path / "jobs/nightly"
    write_json(job / "result.json", {"n_total_trials": 8, "trial_results": [{"task_name": "a"}]})
    first = trial(job, "a__1", {"reward": 1})
    write_json(first / "agent/trajectory.json", atif(ASKED, searching(), continued_trajectory_ref="more.json"))
    write_json(first / "agent/more.json", atif(searching("cup"), continued_trajectory_ref="trajectory.json"))
    (trial(job, "a__2", {"accuracy": 0.5}) / "agent").mkdir()
    (job / "a__2/agent/trajectory.json").write_text('{"steps": [')
    trial(job, "b__1", None, "AgentTimeoutError")
    trial(job, "c__1", {"reward": 1}, "AgentTimeoutError")
    trial(job, "d__1", None, "EnvironmentStartTimeoutError")
    trial(job, "e__1")
    write_json(job / "f__1/config.json", {"task": {"path": "/x/f"}, "agent": {"name": "terminus", "model_name": "m"}})
    trial(job, "a__3", {"reward": 0}, agent="other")
    return job


def test_a_harbor_job_is_a_run_for_each_agent_and_a_missing_reward_is_not_0(job, tmp_path):
    ours, other = errands.import_runs(job.parent, tmp_path / "runs")
    assert {key: (each.outcome, each.reward) for key, each in ours.verdicts().items()} == {
        ("a", 0): ("completed", 1),
        ("a", 1): ("completed", 0.5),
        ("b", 0): ("agent_error", 0),
        ("c", 0): ("completed", 1),
        ("d", 0): ("environment_error", None),
        ("e", 0): ("completed", None),
        ("f", 0): ("environment_error", None),
    }
    report = ours.report()
    assert (report["unscored"], report["usage"]["input_tokens"], report["errors"]["AgentTimeoutError: Oh."]) == (
        3,
        60,
        2,
    )
    assert [args["query"] for _, args, _ in ledgers(ours)[0]] == ["mug", "cup"]
    assert errands.compare(ours, other)["pairs"][0]["reward"]["difference"]["mean"] == -0.75


def test_a_zip_reads_as_its_folder_does(job, tmp_path):
    packed = shutil.make_archive(tmp_path / "jobs", "zip", job.parent)
    zipped, plain = errands.report(packed), errands.report(job)
    assert [zipped[name] for name in ("gate", "reward", "usage")] == [
        plain[name] for name in ("gate", "reward", "usage")
    ]
    assert errands.load_run(zipped["runs"][1]["run"]).report()["agent"] == "other"


@pytest.mark.parametrize("name", ["../evil.json", "job/../../evil.json", "..\\evil.json", "/evil.json", "C:/evil.json"])
def test_a_zip_with_a_name_that_leads_out_is_refused(name, tmp_path):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as packed:
        packed.writestr("job/a__1/result.json", '{"task_name": "a"}')
        packed.writestr(name, "{}")
    with pytest.raises(errands.InputError, match=r"bad.zip is refused: .*evil.json"):
        errands.import_runs(tmp_path / "bad.zip", tmp_path / "in/out")
    assert [path.name for path in tmp_path.rglob("*")] == ["bad.zip"]


@pytest.mark.parametrize(("form", "pattern"), [("parquet", "data/episodes/*"), ("harbor", "*/*/agent/trajectory.json")])
def test_a_changed_byte_fails_the_checksum_even_after_a_good_reading(oracle_run, form, pattern, tmp_path):
    errands.export_runs(oracle_run, out := tmp_path / "out", format=form)
    assert errands.report(out)["episodes"] == 8
    data = bytearray((file := next(out.glob(pattern))).read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    for path in {out, out / "oracle"} if form == "harbor" else {out}:
        with pytest.raises(errands.InputError, match=f"{file.name} has changed, so it fails its checksum"):
            errands.report(path)
    assert "checksum" in command("import", out, "--out", tmp_path / "run", status=2).stderr
    assert not (tmp_path / "run").exists()


def oneday_run(folder, rows, truth, *, nested=True, as_weight=False):
    """`truth` says whether a task's nth criterion is satisfied."""
    stage = {"questions": ["Go."], "solutions": [{"role": "assistant", "content": "Going."}], "answer": "Gone."}
    more = {
        "prediction": "Done.",
        "time_cost": 12.5,
        "task_ts": "20260102_030405",
        "result_files": ["/their/disk/a.md"],
    }
    trajectory = {"conversations": [stage], "ext_info": {"model": "glm"}}
    write_lines(
        folder / ("GLM_20260102" * nested) / "rollout1.jsonl", [{**r, **more, "trajectory": trajectory} for r in rows]
    )
    marks = [
        {
            "question_id": row["question_id"],
            "agent_name": "react",
            "method": "gemini",
            "criterion_content": criterion["content"],
            "criterion_score": criterion["score"] if as_weight else int(truth(n)),
            "satisfied": truth(n),
            "reasoning": "So.",
        }
        for row in rows
        for n, criterion in enumerate(row["score_criteria"])
    ]
    write_lines(folder / "auto_score_20260102.jsonl", marks[::-1])
    return folder


def test_a_oneday_bundle_takes_weights_from_the_rubric_and_names_from_the_folders(shared, tmp_path):
    rows = read_lines(shared / "data/oneday/agentif_oneday_sample.jsonl")
    rows = [
        row for row in rows if len({each["content"] for each in row["score_criteria"]}) == len(row["score_criteria"])
    ]
    full = oneday_run(tmp_path / "bundle/full", rows, lambda n: n % 3 > 0, as_weight=True)
    oneday_run(tmp_path / "bundle/ablation_study/direct", rows, lambda n: n == 0, nested=False)
    write_json(full / "taskif_1_20260102_030405/a.md", "Mine.")
    (full / "taskif_1_20260102_030405/link").symlink_to(full / "auto_score_20260102.jsonl")

    def expected(truth):
        weights = [[each["score"] for each in row["score_criteria"]] for row in rows]
        earned = [
            max(0, sum(w for n, w in enumerate(each) if truth(n))) / sum(w for w in each if w > 0) for each in weights
        ]
        return sum(earned) / len(earned)

    direct, whole = errands.import_runs(tmp_path / "bundle", tmp_path / "runs")
    report = whole.report()
    assert (report["agent"], report["model"], report["judge"]["model"]) == ("full", "glm", "gemini")
    assert report["score"]["mean"] == pytest.approx(expected(lambda n: n % 3 > 0))
    assert direct.report()["score"]["mean"] == pytest.approx(expected(lambda n: n == 0))
    assert [file["path"] for file in report["deliveries"][0]["files"]] == ["output/a.md"]
    assert (report["latency"]["mean"], set(report["by"]["attachments"])) == (12.5, {"with", "without"})
    pooled = errands.report(tmp_path / "bundle")
    assert pooled["score"]["mean"] == pytest.approx((report["score"]["mean"] + direct.report()["score"]["mean"]) / 2)
    assert (pooled["tasks"], pooled["episodes"]) == (len(rows), 2 * len(rows))
    assert [run["agent"] for run in errands.compare(tmp_path / "bundle")["runs"]] == ["direct", "full"]
    assert "errands judge" not in command("report", tmp_path / "bundle").stdout


def test_a_task_that_the_score_file_leaves_undecided_is_unscored(tmp_path, caplog):
    rubric = [{"content": "Same.", "score": 2}, {"content": "Same.", "score": 1}]
    rows = [{"question_id": name, "question": "Do.", "score_criteria": rubric} for name in "abc"]
    folder = oneday_run(tmp_path / "run", rows, lambda n: n == 1)
    write_lines(scores := folder / "auto_score_20260102.jsonl", read_lines(scores)[:3])
    report = errands.report(folder)
    assert (report["unscored"], report["score"]["mean"]) == (2, pytest.approx(2 / 3))
    assert "does not decide every criterion of b" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "Hello.", "holds no run or archive that Errands can read"),
        ("t.json", '{"schema_version": "ATIF-v1.7", "steps": [', r"t.json is not valid JSON \(.*line 1"),
        ("t.json", '{"schema_version": "ATIF-v2.0", "steps": []}', "reads ATIF-v1.0 to ATIF-v1.8"),
        ("t.json", '{"schema_version": "ATIF-v1.7", "steps": [3]}', "step 1 is not a JSON object"),
        ("jobs.zip", "PK", "damaged or cut short"),
        ("d/data/episodes/a.parquet", "PAR1", "a.parquet is not a whole Parquet file"),
        ("d/data/episodes/a.parquet", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("r/rollout1.jsonl", '{"question_id": "a"}\n{"question', "rollout1.jsonl, line 2 is not valid JSON"),
        ("r/rollout1.jsonl", "{}", "line 1 has no `question_id`"),
        ("r/rollout1.jsonl", "", "holds no episodes"),
    ],
)
def test_a_broken_archive_gets_one_line_and_leaves_nothing(name, content, message, tmp_path):
    (path := tmp_path / "in" / name).parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(errands.InputError, match=message):
        errands.import_runs(tmp_path / "in" / name.partition("/")[0], tmp_path / "out")
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


def test_runs_of_different_kinds_are_listed_with_no_common_score(oracle_run, desk_run, tmp_path):
    errands.export_runs([oracle_run, desk_run], tmp_path / "both", format="parquet")
    report = errands.report(tmp_path / "both")
    assert (report["kind"], [run["kind"] for run in report["runs"]]) == ("mixed", ["shop", "desk"])
    assert "no common score" in command("report", tmp_path / "both").stdout


def test_harbor_tasks_and_agents_of_one_name_are_told_apart(tmp_path):
    def played(name, source, version, **agent):
        result = {"task_name": "1", "source": source, "verifier_result": {"rewards": {"reward": 1}}}
        info = {"name": "a", "version": version, "model_info": {"name": "m", "provider": "p"}}
        write_json(tmp_path / f"job/{name}/result.json", result | {"agent_info": info, "config": {"agent": agent}})

    write_json(tmp_path / "job/0/config.json", {"task": {"path": "2"}, "agent": {"name": "a"}})
    played("1", "aime", "1.0")
    played("2", "gpqa", "1.0")
    played("3", "aime", "2.0")
    played("4", "aime", "2.0", kwargs={"effort": "low"})
    runs = errands.import_runs(tmp_path / "job", tmp_path / "runs")
    assert [(run.report()["agent"], run.report()["model"], [task for task, _ in run.verdicts()]) for run in runs] == [
        ("a 1.0", "p/m", ["2", "aime/1", "gpqa/1"]),
        ("a 2.0", "p/m", ["aime/1"]),
        ('a 2.0 effort="low"', "p/m", ["aime/1"]),
    ]


def test_a_oneday_run_may_hold_its_ablations_and_two_judges_in_one_file(tmp_path, caplog):
    rows = [
        {"question_id": name, "question": "Do.", "score_criteria": [{"content": "So.", "score": 1}]} for name in "ab"
    ]
    top = oneday_run(tmp_path / "full", rows, lambda n: True)
    oneday_run(top / "ablation_study/direct", rows, lambda n: False)
    lines = read_lines(scores := top / "auto_score_20260102.jsonl")
    write_lines(scores, [*lines, lines[0] | {"method": "gpt", "satisfied": False}, lines[0] | {"question_id": "z"}])
    full, direct = (run.report() for run in errands.import_runs(top, tmp_path / "runs"))
    assert [(each["agent"], each["score"]["mean"]) for each in (full, direct)] == [("full", 1), ("direct", 0)]
    assert (full["judge"]["model"], full["other_judges"]["gpt"]["score"]["mean"]) == ("gemini", 0)
    assert "has scores for 1 task with no rollout, such as z" in caplog.text


def test_datasets_with_no_rewards_have_no_mean_reward_and_may_share_a_run_id(tmp_path):
    for name, passed in (("a", True), ("b", False)):
        rows = [{"task_id": task, "eval_run_id": "r", "verdict_correct": passed and task == "x"} for task in "xy"]
        write_subset(tmp_path / "both" / name, "episodes", rows)
    report = errands.report(tmp_path / "both/a")
    assert (report["pass_rate"]["mean"], report["reward"]["mean"]) == (0.5, None)
    assert errands.export_runs(tmp_path / "both", tmp_path / "out", format="parquet")["written"]["runs"] == 2
    assert f"errands view {tmp_path}/both/b" in command("compare", tmp_path / "both").stdout


def test_one_run_of_an_archive_is_named_alike_to_every_command(oracle_run, model_run, tmp_path):
    written = errands.export_runs([oracle_run, model_run], tmp_path / "dataset", format="parquet")
    one = tmp_path / "dataset" / written["runs"][1]["name"]
    (imported,) = errands.import_runs(one, tmp_path / "out")
    assert imported.verdicts() == model_run.verdicts()
    regraded = errands_json("replay", one)
    assert (regraded["episodes"], {each["why"] for each in regraded["not_regraded"]}) == (
        14,
        {"it ended in an error, and was never graded"},
    )


@pytest.mark.parametrize("place", ["artifacts/trajectory.json", "agent/logs/atif.json", "steps/one/trajectory.json"])
def test_a_trials_trajectory_is_found_wherever_it_lies_and_a_missing_one_is_said(place, tmp_path, caplog):
    write_json(trial(tmp_path / "job", "a__1", {"reward": 1}) / place, atif(ASKED, searching()))
    write_json(trial(tmp_path / "job", "b__1", {"reward": 1}) / "artifacts/answer.json", {"steps": []})
    assert [len(each) for each in ledgers(errands.load_run(tmp_path / "job"))] == [1, 0]
    assert "b__1 has no ATIF trajectory" in caplog.text
    assert "a__1" not in caplog.text


@pytest.mark.parametrize("given", ["runs", "runs/output", "runs/output/glm_20260102_030000"])
def test_oneday_scores_and_deliverables_are_found_in_the_sibling_tree(given, tmp_path, caplog):
    name, rubric = "glm_20260102_030000", [{"content": "Right", "score": 3}, {"content": "Neat", "score": 1}]
    row = {"question_id": "t1", "description": "Go.", "score_criteria": rubric}
    write_lines(tmp_path / "runs/output" / name / "rollout1.jsonl", [row])
    write_json(tmp_path / "runs/result_attachments" / name / "t1_20260102_030405/sum.json", 7)
    assert errands.report(tmp_path / given)["unscored"] == 1
    assert "has no scores" in caplog.text
    marks = [{"question_id": "t1", "criterion_content": c["content"], "satisfied": c["score"] > 1} for c in rubric]
    write_lines(tmp_path / "runs/result_attachments" / name / "auto_score_1.jsonl", marks)
    run = errands.load_run(tmp_path / given)
    (result,) = run.standing()
    assert (run.manifest.agent.name, result.verdict.reward) == (name, 0.75)
    assert [file.path.rpartition("/")[2] for file in result.delivery.files] == ["sum.json"]


@pytest.mark.parametrize(
    ("recorded", "verdict"), [({"success": True, "reward": 0.4}, (True, 0.4)), ({"success": False}, (False, 0))]
)
def test_an_atif_file_has_the_verdict_that_oro_recorded(recorded, verdict, tmp_path):
    about = {"oro": {"task_id": "mug-hunt", "family": "mugs"}}
    document = atif(ASKED, searching(), extra=about, final_metrics={"extra": {"oro": recorded}})
    (result,) = errands.load_run(write_json(tmp_path / "a.json", document)).standing()
    assert (result.task_id, result.family) == ("mug-hunt", "mugs")
    assert (result.verdict.correct, result.verdict.reward) == verdict


@pytest.mark.parametrize("without", [{}, {"ledger": []}, {"call_trace": []}])
def test_oros_episode_files_are_one_run_with_their_verdicts_and_calls(without, tmp_path):
    turns = [[("search", {"query": "mug"}, {"results": []}), ("message", {"content": "Red?"}, {}), {"content": "Yes."}]]
    episodes = [
        oro_episode("a", turns, {"correct": True, "paid_reward": 0.5, "checks": {"in_stock": True}}, **without),
        oro_episode("b", [], {"correct": False, "paid_reward": 0.25, "checks": {"in_stock": None}}),
        oro_episode("c", [], None, outcome="agent_error"),
        oro_episode("d", [], None, outcome="verifier_error"),
    ]
    write_json(tmp_path / "out/a.json", episodes[0])
    write_lines(tmp_path / "out/episode_results.jsonl", episodes)
    run = errands.load_run(tmp_path / "out")
    verdicts = [(each.verdict.correct, each.verdict.reward) for each in run.standing()]
    assert verdicts == [(True, 0.5), (False, 0), (False, 0), (None, None)]
    calls = [("search", {"query": "mug"}, {"results": []}), ("message", {"content": "Red?"}, {"shopper": "Yes."})]
    assert ledgers(run)[0] == calls
    assert errands_json("report", tmp_path / "out/a.json")["checks"]["in_stock"]["passed"] == 1
    command("report", tmp_path / "out", "--html", tmp_path / "page.html")
    assert "A mug, please." in (tmp_path / "page.html").read_text()
