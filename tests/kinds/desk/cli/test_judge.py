import json

import pytest

import errands as api
from errands.kinds.desk.judging import NothingJudged
from tests.support.command import errands, errands_json
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.judge import delivering, oneday_folder, row, scores, task_in, text_of


def test_a_rubric_run_is_unscored_until_judged_and_then_says_what_to_fix(tmp_path):
    tasks, run = oneday_folder(tmp_path / "tasks", [row("t1"), row("t2")]), tmp_path / "run"
    unjudged = errands("run", tasks, "--agent", "cmd:echo 42 > output/a.txt", "--no-sandbox", "--out", run, status=1)
    assert "no score yet" in unjudged.stdout and f"errands judge {run} --judge MODEL" in unjudged.stdout
    with ScriptedEndpoint(lambda body: scores(True, True, task_in(body) == "t2")) as server:
        judged = errands("judge", run, "--judge", "stern", "--base-url", server.url, "--min-pass-rate", 0.8, status=1)
    assert "scored 0.750 on 2 tasks" in judged.stdout.splitlines()[0] and "the score is 0.750" in judged.stderr
    assert "Judge: stern" in judged.stdout and f"errands replay {run} --task t2" in judged.stdout
    shown = errands("replay", run, "--task", "t2").stdout
    assert "incurred -1  Point 2 of t2\n    Seen in the file (2)." in shown
    assert errands_json("judge", run, "--min-pass-rate", 0.75)["score"]["mean"] == 0.75


def test_missing_attachments_are_refused_before_any_model_is_called(tmp_path):
    tasks = oneday_folder(tmp_path / "tasks", [row(f"t{n}", attachment_filenames=[f"{n}.pdf"]) for n in (1, 2)], {})
    with ScriptedEndpoint(say("Hello.")) as server:
        flags = ("--model", "m", "--judge", "j", "--base-url", server.url, "--no-sandbox", "--out", tmp_path / "run")
        said = errands("run", tasks, *flags, status=2).stderr
    assert "1.pdf" in said and "2.pdf" in said and not server.requests and not (tmp_path / "run").exists()


def test_options_that_do_not_apply_are_refused(small_suite, tmp_path):
    judge = "j@http://127.0.0.1:9/v1"
    with pytest.raises(api.InputError, match="only desk and retail tasks take --judge"):
        api.run(small_suite, judge=judge, out=tmp_path / "a")
    with pytest.raises(api.InputError, match="no judge; name one"):
        api.run(kind="desk", votes=3, out=tmp_path / "a")
    with pytest.raises(api.InputError, match="only shop tasks take --difficulty"):
        api.compose(kind="desk", difficulty="hard")
    with pytest.raises(api.InputError, match="is a shop run"):
        api.judge(api.run(small_suite, "oracle", out=tmp_path / "a"), judge)


def test_a_judge_that_scores_nothing_does_not_replace_the_one_shown(tmp_path):
    tasks, run = oneday_folder(tmp_path / "tasks", [row()]), tmp_path / "run"
    with ScriptedEndpoint(scores(True, False, False)) as server:
        api.run(tasks, delivering(a_txt="42"), judge=f"stern@{server.url}", sandbox=False, out=run)
        server.play(say("No."))
        done = errands("judge", run, "--judge", f"mute@{server.url}", "--json", status=1)
        with pytest.raises(NothingJudged, match="too few votes"):
            api.judge(run, votes=3)
    assert "mute cast no vote" in done.stderr.splitlines()[-1]
    for report in (json.loads(done.stdout), api.load_run(run).report()):
        assert (report["judge"]["model"], report["score"]["mean"]) == ("stern", 0.5)


def answer_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def test_answers_made_elsewhere_become_a_judged_run_in_which_a_missing_one_scores_0(tmp_path):
    tasks, run = oneday_folder(tmp_path / "tasks", [row(f"t{n}") for n in (1, 2, 3, 4)]), tmp_path / "run"
    files = {
        "t1/sub/a.txt": "forty-two",
        "t1/.DS_Store": "x",
        "t1.md": "See the file.",
        "t3.txt": "Seven.",
        "t9/a": "x",
    }
    answers = answer_folder(tmp_path / "theirs", files | {"t2/output/b.txt": "nine", "t2/run.json": "{}"})
    with ScriptedEndpoint(lambda body: scores(True, "forty-two" in text_of(body), False)) as server:
        done = errands("judge", tasks, "--answers", answers, "--judge", f"j@{server.url}", "--out", run)
    assert done.stdout.startswith("theirs scored 0.500 on 4 tasks") and len(server.requests) == 3
    assert "scores 0: t4" in done.stderr and "left out: t9" in done.stderr
    rows = {each["task_id"]: each for each in api.load_run(run).report()["deliveries"]}
    found = {name: ([file["path"] for file in each["files"]], each["answer"]) for name, each in rows.items()}
    assert found["t1"] == (["output/sub/a.txt"], "See the file.") and found["t3"] == ([], "Seven.")
    assert found["t2"] == (["output/b.txt"], "")
    errands("replay", run)
    with pytest.raises(api.InputError, match="made elsewhere"):
        api.resume(run)
    errands("export", run, "--format", "oneday", "--out", tmp_path / "export")


def test_answers_to_tasks_that_code_checks_need_no_judge(tmp_path):
    suite = api.compose(1, kind="desk", families=["gradebook"])
    (own := tmp_path / "answers" / suite.tasks[0].id).mkdir(parents=True)
    oracle = api.run(suite, "oracle", sandbox=False, out=tmp_path / "oracle")
    (file,) = next(iter(oracle.results().values())).delivery.files
    (own / file.path.removeprefix("output/")).write_bytes((oracle.path / "files" / file.sha256).read_bytes())
    assert api.judge(suite, answers=own.parent, out=tmp_path / "run").report()["score"]["mean"] == 1


def test_answers_that_cannot_be_judged_are_refused_before_a_run_is_made(small_suite, tmp_path):
    tasks, judge = oneday_folder(tmp_path / "tasks", [row()]), "j@http://127.0.0.1:9/v1"
    good, linked = (answer_folder(tmp_path / name, {"t1/a.txt": "42"}) for name in ("good", "linked"))
    (linked / "t1/b.txt").symlink_to(good / "t1/a.txt")
    for suite, model, answers, why in (
        (tasks, None, good, "need a judge"),
        (tasks, judge, tmp_path / "nowhere", "cannot read the answers"),
        (tasks, judge, good / "t1", "no answer to a task"),
        (tasks, judge, linked, "symbolic link"),
        (small_suite, judge, good, "takes a desk suite"),
        (tasks, judge, None, "go with --answers"),
    ):
        with pytest.raises(api.InputError, match=why):
            api.judge(suite, model, answers=answers, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
