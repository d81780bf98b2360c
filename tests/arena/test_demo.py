import json
from pathlib import Path

import psutil

import errands as product
from errands.arena import demo
from errands.arena.archive.verifying import verify
from tests.support.command import errands_json


def test_the_demonstration_ranks_its_agents_rejects_the_cheat_and_leaves_no_process(tmp_path, can_sandbox):
    out = tmp_path / "demo"
    found = errands_json("arena", "demo", "--out", out, "-n", 2)
    # The arena draws its own seed, so only what holds for any cohort is asked: their skill is tested below.
    scores = {row["name"]: row["score"]["mean"] for row in found["leaderboard"]}
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert set(scores) == {"careful", "steady", "hasty"}
    assert {(row["runs"], row["unscored"], len(row["strays"])) for row in found["leaderboard"]} == {(2, 0, 0)}
    assert [each["name"] for each in found["rejected"]] == ["memoriser"]
    runs = [json.loads(path.read_text()) for path in out.glob("arena/runs/*/run.json")]
    assert len(runs) == 3 + 6
    assert verify(out / "archive", found["race"]["commitment"]).verified
    commands = (" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
    assert [command for command in commands if str(tmp_path) in command] == []


def test_its_agents_differ_clearly_in_skill(tmp_path):
    suite, agents = product.compose(n=56, seed=1, kind="retail", level=(1, 2)), Path(demo.__file__).parent / "agents"
    files = (agents / "hasty.py", Path(__file__).parents[2] / "examples/retail_starter.py", agents / "careful.py")
    reports = [product.run(suite, agent=file, out=tmp_path / file.stem).report() for file in files]
    hasty, steady, careful = (report["pass_rate"]["mean"] for report in reports)
    assert hasty + 0.08 < steady < careful - 0.15
    assert [report["outcomes"] for report in reports] == [{"completed": 56}] * 3
