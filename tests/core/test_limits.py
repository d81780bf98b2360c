import pytest

import errands
from tests.support import command
from tests.support.judge import oneday_folder, row

HUGE = 10**30


@pytest.mark.parametrize(
    "words",
    [
        "run -n",
        "run --kind desk --model m@http://127.0.0.1:1 -n",
        "compose --out x -n",
        "run --repeats",
        "run --jobs",
        "catalog sample --out x --size",
        "arena init x -n",
    ],
)
def test_a_huge_count_is_one_line_of_error(tmp_path, words):
    said = command.errands(*words.split(), HUGE, status=2, cwd=tmp_path).stderr
    assert said.startswith(f"error: {words.split()[-1]} is over its limit") and said.count("\n") == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("keyword", ["votes", "max_steps", "repair_rounds", "context_window", "max_tokens"])
def test_each_keyword_has_a_limit(small_suite, tmp_path, keyword):
    with pytest.raises(errands.InputError, match="is over its limit"):
        errands.run(small_suite, out=tmp_path, **{keyword: HUGE})


def test_counts_that_are_too_large_together_are_refused(tmp_path):
    desk = oneday_folder(tmp_path / "tasks", [row(f"t{n}") for n in range(8)], None)
    with pytest.raises(errands.InputError, match="1,000,000 tasks times --repeats 11 is 11,000,000"):
        errands.run(n=1_000_000, repeats=11, out=tmp_path)
    with pytest.raises(errands.InputError, match="8 tasks times --repeats 1000000 times --votes 3"):
        errands.run(
            desk, print, repeats=1_000_000, judge="j@http://127.0.0.1:1", votes=3, sandbox=False, out=tmp_path / "run"
        )


def test_resume_and_judge_have_the_same_limits(small_suite, tmp_path):
    run = errands.run(small_suite, "oracle", out=tmp_path)
    with pytest.raises(errands.InputError, match="--jobs is over its limit"):
        errands.resume(run, jobs=HUGE)
    with pytest.raises(errands.InputError, match="--votes is over its limit"):
        errands.judge(run, votes=HUGE)
