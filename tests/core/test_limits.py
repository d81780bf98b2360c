import pytest

import errands
from tests.support import command

HUGE = 10**30


@pytest.mark.parametrize(
    "words",
    ["run -n", "run --kind desk --model m@http://127.0.0.1:1 -n", "compose --out x -n", "run --repeats", "run --jobs"],
)
def test_a_huge_count_is_one_line_of_error(tmp_path, words):
    said = command.errands(*words.split(), HUGE, status=2, cwd=tmp_path).stderr
    assert said.startswith(f"error: {words.split()[-1]} is over its limit") and said.count("\n") == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("keyword", ["votes", "max_steps", "repair_rounds", "context_window", "max_tokens"])
def test_each_keyword_has_a_limit(small_suite, tmp_path, keyword):
    with pytest.raises(errands.InputError, match="is over its limit"):
        errands.run(small_suite, out=tmp_path, **{keyword: HUGE})
