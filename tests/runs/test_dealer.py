"""An episode that ends its process costs no other episode its score."""

import errands as api
from tests.support.command import errands
from tests.support.endpoint import ScriptedEndpoint, call
from tests.support.own_kind import crashing_suite


def test_jobs_that_share_a_process_with_one_that_ends_it_are_scored(tmp_path):
    crashing = crashing_suite(tmp_path, 4, tmp_path, seconds=0.5)
    with ScriptedEndpoint(call("book", hour=9)) as server:
        model = "--agent", "react", "--model", f"m@{server.url}"
        errands("run", "suite", *model, "--jobs", 4, "--out", "run", status=1, cwd=tmp_path)
    results = api.load_run(tmp_path / "run").standing()
    assert (len(results), [result.task_id for result in results if not result.is_scored]) == (4, [crashing.id])
