import json

import pytest

import errands as api
from errands.kinds.desk.judging import NothingJudged
from tests.support.command import errands, errands_json
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.judge import delivering, oneday_folder, row, scores, task_in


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
    with pytest.raises(api.InputError, match="only desk tasks take --judge"):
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
