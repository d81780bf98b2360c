"""Attacking a suite, and comparing two."""

import tempfile
from pathlib import Path

from errands.api.composing import shop_suite
from errands.api.running import run
from errands.audit import attack
from errands.core.codec import JsonObject
from errands.core.protocols import Agent, Suite
from errands.core.storage import PathLike
from errands.kinds.shop.audit.overlap import overlap_of


def audit_suite(suite: Suite | PathLike, agent: Agent | PathLike | None = None) -> JsonObject:
    """Attack a suite with every shortcut, and with `agent`. The result is what `errands audit --json` prints."""
    shop = shop_suite(suite, "audit")
    if agent is None:
        return attack.audit_suite(shop)
    with tempfile.TemporaryDirectory(prefix="errands-audit-") as scratch:
        return attack.audit_suite(shop, run(shop, agent, out=Path(scratch, "run")))


def overlap(first: Suite | PathLike, second: Suite | PathLike) -> JsonObject:
    """The share of the second suite's tasks that the first shares, as `errands overlap --json` prints it."""
    return overlap_of(shop_suite(first, "overlap"), shop_suite(second, "overlap"))
