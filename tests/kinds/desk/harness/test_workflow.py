import json

import pytest

from errands.agents.harness.options import HarnessOptions
from errands.core.errors import FatalError, InputError
from errands.kinds.desk.grading import delivery_of
from errands.kinds.desk.handover import announce
from errands.models.errors import RequestError
from tests.support.harness import (
    REQUEST,
    Script,
    finish,
    kind_of,
    made,
    plan,
    play,
    result,
    say,
    stages,
    together,
    tool_names,
    use,
    verdict,
    write,
)

REPORT = "output/report.md"


def last_result(body):
    return body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("mode", "expected", "answer", "verified"),
    [
        ("direct", "subtask", "Done.", None),
        ("decompose", "planning subtask subtask synthesis", "The answer.", None),
        ("verify", "subtask verify", "Done.", True),
        ("full", "planning subtask subtask synthesis verify", "The answer.", True),
    ],
)
def test_each_mode_runs_exactly_its_stages(mode, expected, answer, verified):
    script = Script(planning=[plan(2)])
    episode = play(script, mode=mode)
    assert stages(episode) == expected.split()
    assert list(map(kind_of, script.bodies)) == expected.replace("subtask", "work").split()
    assert (result(episode)["summary"], result(episode).get("verified")) == (answer, verified)
    assert all(REQUEST in body["messages"][1]["content"] for body in script.bodies)


@pytest.mark.parametrize(
    "settings", [{"mode": "fast"}, {"context_window": 100}, {"repair_rounds": -1}, {"max_steps": 0}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        HarnessOptions(**settings)


def test_the_planner_and_the_verifier_cannot_write_and_no_model_reaches_the_bookkeeping():
    script = Script(
        planning=[write(REPORT), plan()], work=[use("save_snapshot"), finish()], verify=[write(REPORT), verdict()]
    )
    episode = play(script)
    assert tool_names(script.sent("verify")[0]).count("run_python") == 1
    assert not {"run_shell", "write_file", "edit_file", "finish"} & set(tool_names(script.sent("verify")[0]))
    assert made(episode, "write_file") == made(episode, "save_snapshot") == []
    assert all("no tool" in last_result(script.sent(kind)[1]) for kind in ("planning", "work", "verify"))


def test_a_subtask_starts_afresh_with_the_requirements_and_earlier_summaries_and_files():
    script = Script(planning=[plan(2)], work=[write("work/sums.csv"), finish("It is 42.", "work/sums.csv"), finish()])
    assert result(play(script))["verified"]
    second = script.sent("work")[-1]["messages"]
    assert len(second) == 2
    assert all(text in second[1]["content"] for text in ("The total is given.", "It is 42.", "sums.csv", "Do part 2."))


@pytest.mark.parametrize(
    ("reply", "subtasks"),
    [
        (plan(0), 1),
        (plan(9), 6),
        (say("First add up, then write."), 1),
        (say(""), 1),
        (use("submit_plan", steps=3), 1),
        (use("submit_plan", subtasks=["Add up.", {"title": "Write"}, None]), 2),
        (say('Here:\n```json\n{"why": 1, "subtasks": [{"goal": "a"}, {"goal": "b"}]}\n```'), 2),
        (RequestError("filtered"), 1),
    ],
)
def test_a_bad_plan_is_made_usable(reply, subtasks):
    assert stages(play(Script(planning=[reply]))).count("subtask") == subtasks


def test_subtasks_beyond_the_sixth_are_not_lost():
    script = Script(planning=[plan(9)])
    play(script)
    assert all(f"Do part {number}." in script.briefs("work")[-1] for number in range(6, 10))


def test_prose_ends_a_subtask_only_after_a_reminder():
    script = Script(work=[say("Let me think."), write(REPORT), say("<think>Hm.</think>The total is 42."), say("Done.")])
    assert result(play(script, mode="direct")) == {"summary": "The total is 42.", "files": [REPORT], "stopped": False}


def test_finish_is_refused_if_a_call_sent_with_it_failed():
    hasty = together(("finish", {"summary": "Early."}), ("write_file", {"path": "../x", "content": ""}))
    sound = together(("write_file", {"path": REPORT, "content": "42"}), ("finish", {"summary": "Late."}))
    assert result(play(Script(work=[hasty, sound]), mode="direct"))["summary"] == "Late."


@pytest.mark.parametrize(
    ("steps", "why"), [([use("list_files")] * 6, "repeating the same call"), ([RequestError("filtered")], "filtered")]
)
def test_a_failed_subtask_is_reported_and_the_run_goes_on(steps, why):
    script = Script(planning=[plan(2)], work=[*steps, finish()])
    episode = play(script, mode="decompose")
    assert stages(episode) == ["planning", "subtask", "subtask", "synthesis"]
    assert why in script.briefs("work")[-1] and why in result(episode)["summary"]


def test_the_summaries_stand_if_synthesis_gives_nothing():
    script = Script(planning=[plan(2)], work=[finish("One."), finish("Two.")], synthesis=[say(None)])
    answer = result(play(script))["summary"]
    assert "One." in answer and "Two." in answer


def test_a_named_fault_is_repaired_and_verified_again():
    work = [write(REPORT, "41"), finish("It is 41.", REPORT), write(REPORT), finish("It is 42.", REPORT)]
    script = Script(work=work, verify=[verdict("The total is off by one."), verdict()])
    episode = play(script, mode="verify")
    assert stages(episode) == ["subtask", "verify", "repair", "verify"]
    assert all("The total is off by one." in script.briefs(kind)[-1] for kind in ("work", "verify"))
    assert result(episode) == {"summary": "It is 42.", "files": [REPORT], "verified": True, "stopped": False}


@pytest.mark.parametrize("rounds", [0, 2])
@pytest.mark.parametrize("work", [[], [write("output/a.xlsx", "")], [write("output/a.xlsx", "no workbook")]])
def test_a_failed_mechanical_check_overrules_the_verifier(work, rounds):
    script = Script(work=[*work, finish("Done.", "output/a.xlsx"), finish()])
    episode = play(script, mode="verify", repair_rounds=rounds)
    assert stages(episode) == ["subtask", "verify", *["repair", "verify"] * min(rounds, 1)]
    assert result(episode)["verified"] is False and "output/a.xlsx" in result(episode)["summary"]


def test_the_checks_notes_reach_the_answer(monkeypatch):
    monkeypatch.setattr("errands.kinds.desk.office.find_office", lambda: None)
    code = "import openpyxl; b = openpyxl.Workbook(); b.active['A1'] = '=1+1'; b.save('output/a.xlsx')"
    final = result(play(Script(work=[use("run_python", code=code), finish()])))
    assert final["verified"] and "recalculated" in final["summary"]


@pytest.mark.parametrize(
    ("harm", "second"),
    [
        (write(REPORT, ""), verdict()),
        (use("run_python", code=f"import os; os.remove({REPORT!r})"), verdict("No title.")),
        (write(REPORT, "nonsense"), verdict("No title.", "No total.")),
    ],
)
def test_a_repair_that_makes_things_worse_is_undone(harm, second):
    work = [
        write(REPORT, "first draft"),
        finish("First."),
        harm,
        finish("Worse."),
        use("read_file", path=REPORT),
        finish(""),
    ]
    script = Script(work=work, verify=[verdict("No title."), second, verdict("No title.")])
    final = result(play(script, mode="verify"))
    assert "first draft" in last_result(script.sent("work")[-1])
    assert "A repair was undone" in script.briefs("work")[-1]
    assert final["summary"].startswith("First.") and "No title." in final["summary"] and not final["verified"]


def test_a_repair_that_helps_in_part_is_kept():
    script = Script(work=[finish("First."), finish("Better.")], verify=[verdict("a", "b"), verdict("b")])
    assert result(play(script, mode="verify", repair_rounds=1))["summary"].startswith("Better.")


@pytest.mark.parametrize(
    ("reply", "verified"), [(say('{"completed": true, "score": 9}'), True), (say("Looks complete to me."), False)]
)
def test_a_verdict_counts_as_json_but_not_as_prose(reply, verified):
    episode = play(Script(verify=[reply]), mode="verify")
    assert (stages(episode), result(episode)["verified"]) == (["subtask", "verify"], verified)


@pytest.mark.parametrize("budget", range(1, 9))
def test_a_stop_on_the_budget_is_never_a_success(budget):
    script = Script(
        work=[write(REPORT), finish(), write(REPORT, "43"), finish()], verify=[verdict("Wrong."), verdict()]
    )
    final = result(play(script, max_steps=budget))
    assert len(script.bodies) == budget
    assert (final["stopped"], final["verified"], "--max-steps" in final["summary"]) == (
        budget < 8,
        budget == 8,
        budget < 8,
    )


def test_a_subtask_that_never_ends_is_stopped_and_reported_as_that(monkeypatch):
    monkeypatch.setattr("errands.agents.harness.stage.MAX_TURNS", 5)
    final = result(play(Script(work=[lambda body: write(REPORT, str(len(body["messages"])))]), mode="direct"))
    assert final["stopped"] and "limit of turns" in final["summary"]


def test_harm_from_a_repair_that_the_budget_cut_short_is_undone():
    script = Script(work=[write(REPORT), finish(), write(REPORT, "")], verify=[verdict("Wrong.")])
    assert len(made(play(script, mode="verify", max_steps=4), "restore_snapshot")) == 1


@pytest.mark.parametrize("error", [FatalError("the cap is spent"), RequestError("this model takes no tools")])
def test_a_spent_cap_or_a_model_that_refuses_everything_is_not_swallowed(error):
    with pytest.raises(type(error)):
        play(Script(planning=[error], work=[error], synthesis=[error], verify=[error]))


def test_the_same_answers_bring_the_same_requests_and_calls():
    def once():
        work = [write(REPORT, "7 " * 9000), use("read_file", path=REPORT), finish()]
        script = Script(planning=[plan(2)], work=work, verify=[verdict("Wrong."), verdict()])
        episode = play(script, context_window=8000)
        return json.dumps(script.bodies), [(entry.name, entry.args) for entry in episode.ledger]

    assert once() == once()


@pytest.mark.parametrize(
    ("mode", "work", "fault"),
    [
        ("direct", [use("list_files")], "was not finished"),
        ("decompose", [use("list_files")], "was not finished"),
        ("direct", [finish("Made.", REPORT)], "does not exist"),
        ("decompose", [write("output/a.docx"), finish()], "output/a.docx"),
        ("decompose", [RequestError("No."), write(REPORT), finish()], None),
    ],
)
def test_work_that_plainly_failed_is_incomplete_with_no_verifier(mode, work, fault):
    delivery = delivery_of(play(Script(planning=[plan(2)], work=work), mode=mode).ledger)
    assert (delivery.is_complete, delivery.verified) == (fault is None, None)
    assert fault is None or fault in delivery.faults[0]


def test_progress_says_why_a_repair_begins_and_that_it_was_undone(caplog):
    script = Script(verify=[verdict("No\ntotal.", "No date."), verdict("A.", "B.", "C.")])
    caplog.set_level("INFO", "errands")
    for entry in play(script, mode="verify", repair_rounds=1).ledger:
        announce(entry)
    undone = "[repair] Undone: the verifier found more faults than before"
    assert caplog.messages[-3:] == ["[repair] No total. (and 1 more)", "[verify]", undone]
