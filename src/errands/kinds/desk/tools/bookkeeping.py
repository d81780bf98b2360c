"""Tools for a harness, which no model is offered. The ledger is their record."""

from errands.core.codec import JsonObject
from errands.kinds.desk.delivery import Stage
from errands.kinds.desk.tools.context import ToolContext


def save_snapshot(bench: ToolContext) -> JsonObject:
    return {"snapshot": bench.workspace.snapshot()}


def restore_snapshot(bench: ToolContext, snapshot: str) -> JsonObject:
    bench.workspace.restore(snapshot)
    return {"restored": snapshot}


def report_stage(bench: ToolContext, stage: str, title: str = "", detail: object = None) -> Stage:
    return Stage(stage, title)


def report_note(bench: ToolContext, kind: str, detail: object = None) -> JsonObject:
    return {"noted": kind}
