import pytest

import errands
from tests.support.command import errands_json, knowing_model
from tests.support.endpoint import ScriptedEndpoint, error


def serving(suite, *names):
    answer = knowing_model(suite)
    return ScriptedEndpoint(lambda body: answer(body) if body["model"] in names else error(404, "model not found"))


def test_a_mistyped_name_is_corrected_and_keeps_its_address(small_suite, tmp_path):
    with serving(small_suite, "right") as server:
        run = errands.run(small_suite, model=f"rihgt@{server.url}", jobs=1, out=tmp_path)
        assert run.report()["unscored"] == 8
        report = errands_json("resume", run.path, "--model", "right")
    assert (report["model"], report["gate"]["passed"]) == ("right", 8)


def test_a_wrong_address_is_corrected(small_suite, tmp_path):
    with serving(small_suite) as wrong, serving(small_suite, "m") as right:
        run = errands.run(small_suite, model=f"m@{wrong.url}", jobs=1, out=tmp_path)
        assert errands.resume(run, model=f"m@{right.url}").report()["gate"]["passed"] == 8


def test_a_model_that_has_a_score_is_never_replaced(small_suite, tmp_path):
    with serving(small_suite, "one", "other") as server, serving(small_suite, "one") as elsewhere:
        run = errands.run(small_suite, model=f"one@{server.url}", jobs=1, out=tmp_path)
        before = (run.path / "run.json").read_bytes()
        for model in ("other", f"one@{elsewhere.url}"):
            with pytest.raises(errands.InputError, match="scored with one"):
                errands.resume(run, model=model)
        with pytest.raises(errands.InputError, match="none to correct"):
            errands.resume(run, shopper="other")
        errands.resume(run, model="one")
    assert (run.path / "run.json").read_bytes() == before
