import pytest

import errands


def test_every_public_name_can_be_imported():
    assert all(getattr(errands, name) for name in errands.__all__)
    with pytest.raises(AttributeError):
        errands.no_such_name  # noqa: B018


def test_slips_in_a_call_are_named(small_suite):
    with pytest.raises(errands.InputError, match=r"task\.id"):
        small_suite.start(small_suite.tasks[0])
    with pytest.raises(TypeError, match="min_pass_rate"):
        errands.run(small_suite, min_pass_rate=0.5)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_oracle_earns_reward_1_on_each_of_a_thousand_tasks(tmp_path, seed):
    errands.compose(n=1000, seed=seed, out=tmp_path / "suite")
    run = errands.run(tmp_path / "suite", "oracle", out=tmp_path / "run")
    assert [verdict.reward for verdict in run.verdicts().values()] == [1] * 1000
