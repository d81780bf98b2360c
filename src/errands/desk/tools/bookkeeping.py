"""Tools for a harness, which no model is offered. The ledger is their record."""

from errands.core.codec import JsonObject
from errands.desk.delivery import Stage
from errands.desk.tools.bench import Bench


def save_snapshot(bench: Bench) -> JsonObject:
    return {"snapshot": bench.workspace.snapshot()}


def restore_snapshot(bench: Bench, snapshot: str) -> JsonObject:
    bench.workspace.restore(snapshot)
    return {"restored": snapshot}


def report_stage(bench: Bench, stage: str, title: str = "", detail: object = None) -> Stage:
    return Stage(stage, title)


def report_note(bench: Bench, kind: str, detail: object = None) -> JsonObject:
    return {"noted": kind}
