import io
import json
import random
from collections import defaultdict
from fractions import Fraction
from statistics import fmean

import pytest
from msgspec.structs import replace

import errands
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import Criterion
from errands.runs.replay import replay
from errands.runs.statistics import interval
from tests.support.endpoint import ScriptedEndpoint, dead_url, error, say
from tests.support.judge import delivering, oneday_folder, pictures_in, row, scores, task_in, text_of

AGENT = delivering(notes_md="The sum is 42.")
ROWS = (row("t1"), row("t2"))
HALF, FULL = scores(True, False, False), scores(True, True, False)


@pytest.fixture
def play(tmp_path):
    def play(rows=ROWS, agent=AGENT, out="run", files=None, **options):
        folder = oneday_folder(tmp_path / "tasks", rows, files)
        return errands.run(folder, agent, out=tmp_path / out, sandbox=False, **options)

    return play


def at(server, name="judge"):
    return f"{name}@{server.url}"


def differences(run):
    return [each["what"] for each in replay(run, list(run.results().values()))["differences"]]


def weight_lists(shared):
    return [json.loads(line) for line in (shared / "data/oneday/agentif_oneday_index_104.jsonl").open("rb")]


def test_the_whole_benchmark_scores_as_a_separate_calculation_does(shared, play):
    rng, rows, truth = random.Random(5), [], {}
    tags = {
        "task_tag": ["Open Workflow Execution", "Latent Instruction Inference", "Iterative Refinement"],
        "domain_tag": ["Work", "Life", "Study"],
        "rubrics_tag": ["Execution", "Content", "Form"],
        "time": ["<1h", "1-4h", "4-8h", "8-12h", "12-24h", "24+h"],
    }
    for each in weight_lists(shared):
        criteria = [{"content": f"Point {n % 2}", "score": weight} for n, weight in enumerate(each["weights"])]
        drawn = {name: rng.choice(values) for name, values in tags.items()}
        files = each["attachment_filenames"] and ["notes.txt"]
        rows.append(row(each["question_id"], score_criteria=criteria, attachment_filenames=files, **drawn))
        truth[each["question_id"]] = [rng.random() < 0.6 for _ in criteria]
    with ScriptedEndpoint(lambda body: scores(*truth[task_in(body)])) as server:
        report = play(rows, lambda episode: None, judge=at(server)).report()

    expected, groups, clamped = {}, defaultdict(lambda: defaultdict(list)), 0
    for each in rows:
        weights = [criterion["score"] for criterion in each["score_criteria"]]
        net = sum(weight for weight, found in zip(weights, truth[each["question_id"]], strict=True) if found)
        clamped += net < 0
        expected[each["question_id"]] = score = Fraction(max(net, 0), sum(w for w in weights if w > 0))
        groups["attachments"]["with" if each["attachment_filenames"] else "without"].append(score)
        for name in tags:
            groups[name][each[name]].append(score)
    assert clamped and len(expected) == 104 and report["unscored"] == 0
    assert {each["task_id"]: each["score"] for each in report["deliveries"]} == pytest.approx(expected)
    assert report["score"]["mean"] == pytest.approx(fmean(expected.values()))
    assert report["score"]["mean"] + sum(loss["cost"] for loss in report["losses"].values()) == pytest.approx(1)
    assert report["by"].keys() == groups.keys()
    for name, found in report["by"].items():
        means = {value: fmean(each) for value, each in groups[name].items()}
        assert {value: each["mean"] for value, each in found.items()} == pytest.approx(means)


@pytest.mark.parametrize(("tasks", "skill"), [(20, (4, 1)), (104, (4, 1)), (104, (1, 1)), (104, (9, 0.7))])
def test_intervals_on_rubric_scores_cover_the_truth_about_95_times_in_100(shared, tasks, skill):
    rng, population = random.Random(1), []
    for each in weight_lists(shared) * 30:
        chance, weights = rng.betavariate(*skill), each["weights"]
        net = sum(weight for weight in weights if (rng.random() < chance) == (weight > 0))
        population.append(max(net, 0) / sum(weight for weight in weights if weight > 0))
    truth = fmean(population)
    found = [interval([score] for score in rng.choices(population, k=tasks)) for _ in range(1500)]
    assert 0.935 <= fmean(each["low"] <= truth <= each["high"] for each in found) <= 0.975


def test_the_judge_sees_every_file_and_the_agent_neither_rubric_nor_reference(play):
    from PIL import Image

    Image.new("RGB", (40, 40), "red").save(picture := io.BytesIO(), "PNG")
    given = row(
        attachment_filenames=["t1 + attachment + in.csv"],
        reference_answer_description="SECRET: it is 42",
        reference_answer_attachment_filenames=["t1 + answer + key.png"],
    )
    files = {
        "Questions/t1 + attachment + in.csv": "a\n41\n",
        "Reference_answer/t1 + answer + key.png": picture.getvalue(),
    }
    seen = []

    def agent(episode):
        seen.extend([episode.request, episode.call("list_files")])
        delivering(notes_md="The sum is 42.", broken_xlsx="PK")(episode)

    with ScriptedEndpoint(HALF) as server:
        play([given], agent, files=files, judge=at(server))
    assert seen[0].endswith("- inputs/in.csv") and [file["path"] for file in seen[1]["files"]] == ["inputs/in.csv"]
    assert "SECRET" not in seen[0] and "Point" not in seen[0]
    (body,) = server.bodies
    shown = ("Do task t1.", "41", "SECRET", "The sum is 42.", "output/broken.xlsx", "It is all in the files.")
    assert all(each in text_of(body) for each in shown) and pictures_in(body) == 1


@pytest.mark.parametrize("failure", [say("Looks fine."), scores(True, True), error(401, "invalid api key")])
def test_a_failed_judge_leaves_tasks_unscored_and_later_finishes_only_those(play, failure):
    with ScriptedEndpoint(lambda body: failure if task_in(body) == "t2" else HALF) as server:
        run = play(judge=at(server))
        report, played = run.report(), (run.path / "ledgers.jsonl").read_bytes()
        assert (report["unscored"], report["score"]["mean"], len(report["errors"])) == (1, 0.5, 1)
        assert run.verdicts()["t2", 0].reward is None
        server.requests.clear()
        server.play(FULL)
        report = errands.judge(run).report()
    assert (report["unscored"], report["score"]["mean"], report["errors"]) == (0, 0.75, {})
    assert list(map(task_in, server.bodies)) == ["t2"] and (run.path / "ledgers.jsonl").read_bytes() == played


def test_resume_asks_a_judge_that_was_down_and_plays_nothing_again(play, monkeypatch):
    monkeypatch.setattr("errands.models.faults._FIRST_WAIT", 0.001)
    with dead_url() as url:
        run = play([row(f"t{n}") for n in range(10)], judge="judge", base_url=url)
    assert run.report()["unscored"] == 10 and run.report()["score"]["mean"] is None
    assert sum(run.report()["errors"].values()) == 8, "it gives up on a judge that is down"
    with ScriptedEndpoint(HALF) as server:
        report = errands.resume(run, AGENT, base_url=server.url).report()
    assert (report["unscored"], report["score"]["mean"], len(list(run.history()))) == (0, 0.5, 10)


def test_another_judge_keeps_the_earlier_scores_and_compare_warns(play):
    with ScriptedEndpoint(lambda body: HALF if body["model"] == "stern" else FULL) as server:
        run, other = play(judge=at(server, "stern")), play(out="other", judge=at(server, "stern"))
        assert errands.compare(run.path, other.path)["warnings"] == []
        before = (run.path / "judgements.jsonl").read_bytes()
        report = errands.judge(run, at(server, "kind")).report()
        assert (report["judge"]["model"], report["score"]["mean"], report["usage"]["calls"]) == ("kind", 1, 4)
        assert report["other_judges"]["stern"]["score"]["mean"] == 0.5
        assert (run.path / "judgements.jsonl").read_bytes().startswith(before)
        comparison = errands.compare(other.path, run.path)
        assert comparison["pairs"][0]["difference"]["mean"] == 0.5
        assert "different judges (stern and kind)" in comparison["warnings"][0]
        assert errands.judge(run, at(server, "stern")).report()["score"]["mean"] == 0.5
    assert len(server.requests) == 6


def test_votes_take_the_majority_and_a_tie_gets_one_more(play):
    with ScriptedEndpoint(HALF, FULL, scores(False, True, False)) as server:
        run = play([row()], judge=at(server), votes=2)
        report = run.report()
        assert (report["score"]["mean"], report["judge"]["agreement"]) == (1, pytest.approx(7 / 9))
        assert errands.judge(run, votes=3).report()["score"]["mean"] == 1 and len(server.requests) == 3


def test_a_cap_stops_the_judging_and_no_part_is_paid_for_twice(play):
    run = play([row()], delivering(rows_md="".join(f"row {n}, widgets\n" for n in range(3000))))
    with ScriptedEndpoint(HALF) as server:
        stopped = errands.judge(run, at(server), context_window=8000, max_tokens=200).report()
        assert stopped["unscored"] == 1 and "--max-tokens" in next(iter(stopped["errors"]))
        report = errands.judge(run).report()
    assert report["score"]["mean"] == 0.5 and "parts" in report["judge"]["cuts"][0]["cuts"][0]
    assert len({text_of(body) for body in server.bodies}) == len(server.bodies) == report["usage"]["calls"] > 3


def test_an_agent_error_scores_0_and_is_not_judged(play):
    with ScriptedEndpoint(FULL) as server:
        report = play(agent=lambda episode: 1 / ("t1" in episode.request), judge=at(server)).report()
    assert (report["score"]["mean"], len(server.requests)) == (0.5, 1)
    assert report["losses"] == {
        "did_not_finish": {"episodes": 1, "cost": 0.5, "example": {"task_id": "t2", "repeat": 0}}
    }


def test_a_deliverable_that_the_run_has_lost_is_not_held_against_the_agent(play):
    run = play([row()])
    next((run.path / "files").iterdir()).unlink()
    with ScriptedEndpoint(HALF) as server:
        report = errands.judge(run, at(server)).report()
    assert report["unscored"] == 1 and "output/notes.md" in next(iter(report["errors"])) and not server.requests


def test_replay_regrades_from_the_votes_and_notices_an_edited_one(play):
    with ScriptedEndpoint(HALF) as server:
        run = play([row()], judge=at(server))
    assert differences(run) == []
    votes = run.path / "judgements.jsonl"
    votes.write_bytes(votes.read_bytes().replace(b"false", b"true", 1))
    assert differences(run) == ["a vote is not what judge answered"]


def test_code_checks_need_no_judge_and_a_judge_gets_only_the_rest(tmp_path):
    suite = errands.compose(1, kind="desk")
    task = suite.tasks[0]
    idle = errands.run(suite, lambda episode: None, out=tmp_path / "idle", sandbox=False).report()
    assert (idle["score"]["mean"], idle["unscored"], list(idle["losses"])) == (0, 0, ["nothing_delivered"])
    worth = sum(criterion.weight for criterion in task.criteria if criterion.weight > 0)
    mixed = DeskSuite([replace(task, criteria=(*task.criteria, Criterion("It is ugly", -1)))], suite.sources)
    with ScriptedEndpoint(scores(True)) as server:
        run = errands.run(mixed, "oracle", out=tmp_path / "oracle", sandbox=False, judge=at(server))
    assert run.report()["score"]["mean"] == pytest.approx((worth - 1) / worth) and differences(run) == []
    assert task.criteria[0].content not in text_of(server.bodies[0])


def test_a_judge_of_the_same_name_at_another_address_is_asked_and_kept_apart(play):
    with ScriptedEndpoint(lambda body: HALF) as first, ScriptedEndpoint(lambda body: FULL) as second:
        run, other = play(judge=at(first)), play(out="other", judge=at(first))
        report = errands.judge(run, at(second)).report()
        assert (report["score"]["mean"], report["other_judges"]["judge"]["score"]["mean"]) == (1, 0.5)
        assert differences(errands.load_run(run.path)) == []
        assert "different addresses" in errands.compare(run.path, other.path)["warnings"][0]
        assert errands.judge(run, at(first)).report()["score"]["mean"] == 0.5
        assert errands.judge(run, base_url=second.url).report()["score"]["mean"] == 1
        assert errands.resume(run, AGENT, base_url=first.url).report()["score"]["mean"] == 0.5
    assert (len(first.bodies), len(second.bodies)) == (4, 2)
