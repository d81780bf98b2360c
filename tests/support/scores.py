"""Run folders with chosen scores."""

from errands.core.codec import encode
from errands.core.verdict import Verdict
from errands.runs.options import RunOptions
from errands.runs.records import AgentInfo, Manifest, Result, SuiteInfo


def scored_run(folder, scores, *, kind="shop", seconds=1.0, agent=None, **settings):
    """`scores` has a reward for each task, or a list with one for each repeat. A reward above 0 is a pass."""
    tasks = [each if isinstance(each, list) else [each] for each in scores]
    manifest = Manifest(
        id=folder.name,
        kind=kind,
        created="",
        suite=SuiteInfo("one suite", len(tasks), "tasks"),
        agent=AgentInfo(**{"name": "agent", "kind": "file", "digest": "d"} | (agent or {})),
        settings=RunOptions(repeats=max(map(len, tasks)), **settings),
    )
    results = (
        Result(task_id=f"t{number}", repeat=repeat, family="f", verdict=_verdict(score), seconds=seconds)
        for number, repeats in enumerate(tasks)
        for repeat, score in enumerate(repeats)
    )
    folder.mkdir()
    (folder / "run.json").write_bytes(encode(manifest))
    (folder / "verdicts.jsonl").write_bytes(b"".join(encode(result) + b"\n" for result in results))
    return folder


def _verdict(score):
    if isinstance(score, str):
        return Verdict.of_error(score)
    return Verdict(correct=None if score is None else score > 0, reward=score)
