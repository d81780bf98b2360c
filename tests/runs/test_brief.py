import random
from collections import Counter

import pytest
from msgspec.structs import replace

import errands
from errands.core.codec import encode, plain
from errands.core.errors import InputError
from errands.core.verdict import Verdict
from errands.kinds.shop.grader.grade import WAS_TOLD
from errands.runs.records import Result
from tests.support.scores import scored_run

# Each result differs from the usual one in a field or two, so that any field which sharing overlooked would show.
VERDICTS = {
    "outcome": ["agent_error", "environment_error"],
    "correct": [True, None],
    "reward": [0.3, None],
    "checks": [{}, {"a": True, "b": False}, {"b": False, "a": False}],
    "metrics": [{"level": 1.0}, {"level": 4.0, "progress": 0.5}],
    "failure": [None, "did_not_finish"],
    "reasons": [{}, {"a": f"It {WAS_TOLD}."}],
    "untriggered": [("b",)],
    "advisory": [("a",)],
}
USUAL = Verdict(
    correct=False, reward=0.0, checks={"a": False, "b": True}, failure="needs_not_found", reasons={"a": "No."}
)


def varied_run(folder, seed, repeats):
    rng = random.Random(seed)

    def result():
        changes = {name: rng.choice(VERDICTS[name]) for name in rng.sample(list(VERDICTS), rng.randrange(3))}
        return Result(
            task_id=f"t{rng.randrange(300 // repeats)}",
            repeat=rng.randrange(repeats),
            family=rng.choice("fffg"),
            error=rng.choice([None] * 5 + ["down"]),
            verdict=replace(USUAL, **changes),
        )

    lines = b"".join(encode(result()) + b"\n" for _ in range(400))
    (scored_run(folder, [[1.0] * repeats] * (300 // repeats)) / "verdicts.jsonl").write_bytes(lines + b'{"task_id":')
    return errands.load_run(folder)


@pytest.fixture(params=[1, 3], ids=["one try", "repeats"])
def run(request, tmp_path):
    return varied_run(tmp_path / "a", 0, request.param)


def test_brief_results_are_those_that_stand_but_for_their_sentences(run):
    brief, whole = run.brief(), list(run.standing())
    assert list(brief.in_full(brief.standing)) == whole
    for ours, theirs in zip(brief.standing, whole, strict=True):
        verdict = plain(theirs.verdict) | {"reasons": {}, "cause": run.kind.cause(theirs.verdict)}
        assert plain(ours) == plain(theirs) | {"verdict": verdict, "place": ours.place}
        assert brief.find(theirs.job) is ours
    assert len({each.verdict for each in brief.standing}) < len(whole) * 0.7


def test_a_report_is_the_same_from_brief_results_and_in_batches_of_any_size(run, monkeypatch):
    report, brief, whole = run.report(), run.brief(), list(run.standing())
    assert run.scoring.figures(brief.standing, brief.history) | {"failed_calls": None} == report
    monkeypatch.setattr("errands.runs.report._BATCH", 1)
    assert run.report() == report
    causes = Counter(filter(None, (run.kind.cause(each.verdict) for each in whole)))
    assert {name: each["episodes"] for name, each in report["causes"].items()} == causes
    assert report["gate"]["passed"] == sum(bool(each.verdict.correct) for each in whole)


@pytest.mark.parametrize("damage", [b'"checks":{"a":3}', b'"checks":null', b'"checks":{"\xff":true}', b'"checks":{'])
def test_a_damaged_line_is_named(tmp_path, damage):
    path = scored_run(tmp_path / "a", [1.0, 0.0]) / "verdicts.jsonl"
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second.replace(b'"checks":{}', damage))
    with pytest.raises(InputError, match=r"verdicts\.jsonl, line 2"):
        errands.load_run(path.parent).brief()


def test_a_line_that_has_moved_is_never_taken_for_another_episodes(tmp_path):
    path = scored_run(tmp_path / "a", [1.0, 1.0, 1.0]) / "verdicts.jsonl"
    brief = errands.load_run(path.parent).brief()
    first, _, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + last)
    assert [each.task_id for each in brief.in_full(brief.standing)] == ["t0"]
