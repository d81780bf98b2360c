"""Archives as other people write them, and looking into our own."""

import io
import json
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def without_path(report):
    return {name: value for name, value in report.items() if name != "run"}


def oro_episode(task_id, turns, verdict, **fields):
    """An episode file. A turn is a list of (name, args, observation) and of the shopper's messages, as dicts."""
    ledger, trace = [], []
    for turn, parts in enumerate(turns, 1):
        calls, said = [each for each in parts if isinstance(each, tuple)], [e for e in parts if isinstance(e, dict)]
        for name, args, seen in calls:
            ledger += [(turn, "model_action", {"name": name, "args": args}), (turn, "observation", seen)]
        ledger += [(turn, "user_message", each) for each in said]
        sent = [{"call_id": f"c{n}", "action": {"name": call[0], "args": call[1]}} for n, call in enumerate(calls)]
        got = [{"call_id": f"c{n}", "observation": {"observation": call[2]}} for n, call in enumerate(calls)]
        reply = {"content": said[0]["content"]} if said else None
        trace.append({"request": {"calls": sent}, "response": {"calls": got, "user_message": reply}})
    episode = {
        "task_id": task_id,
        "evaluation_run_id": "run-1",
        "agent_version_id": "v1",
        "session_id": f"session-{task_id}",
        "family": "mugs",
        "outcome": "completed",
        "verdict": verdict,
        "render_budget": None,
        "bootstrap": {"policy_view": {"query": "A mug, please."}},
        "ledger": [{"turn": turn, "kind": kind, "payload": payload} for turn, kind, payload in ledger],
        "call_trace": trace,
    }
    return {"episode": episode | fields, "schema_version": "oro.environment_episode.v1"}


def write_subset(dataset, name, rows):
    (folder := dataset / "data" / name).mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    pq.write_table(pa.Table.from_pylist(rows), folder / "sample-00000.parquet")
    return dataset


def subset(dataset, name):
    return pq.read_table(dataset / "data" / name).to_pylist()


def oro_episodes():
    """ORO's published totals: 20 runs of 90 tasks, with 7 agent errors and 216 passes, of which 17 pay 0."""
    kinds = [("agent_error", None, None)] * 7 + [("completed", True, 0.0)] * 17 + [("completed", True, 0.5)] * 199
    kinds += [("completed", False, None)] * 1577
    random.Random(0).shuffle(kinds)
    return [
        {
            "task_id": f"task-{number // 20}",
            "eval_run_id": f"run-{number % 20}",
            "outcome": outcome,
            "verdict_correct": correct,
            "verdict_checks": None if correct is None else json.dumps({"in_stock": True, "within_budget": correct}),
            "reward_components": json.dumps({"efficiency": reward}),
            "aggregate_reward": reward,
            "a_column_of_theirs": [number],
        }
        for number, (outcome, correct, reward) in enumerate(kinds)
    ]


def atif(*steps, version="ATIF-v1.6", **fields):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {"schema_version": version, "agent": {"name": "theirs", "version": "1"}, "steps": numbered, **fields}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def all_text(folder):
    """Every name and byte of an export, with its Parquet files and zips opened."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return "\n".join(_opened(name, data) for name, data in files.items())


def _opened(name, data):
    if data.startswith(b"PAR1"):
        return name + "\n".join(map(str, pq.read_table(io.BytesIO(data)).to_pylist()))
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            return name + "\n".join(_opened(each, packed.read(each)) for each in packed.namelist())
    return name + data.replace(b"\0", b"").decode(errors="replace")
