"""A desk run, summed up: what was delivered, and whether it was verified. That is no score."""

from collections import Counter
from collections.abc import Collection

from errands.core.codec import JsonObject, plain
from errands.desk.delivery import Delivery
from errands.models.usage import Usage
from errands.runs.records import Manifest, Result
from errands.runs.report import heading


def build_desk_report(path: str, manifest: Manifest, results: Collection[Result], usage: Usage) -> JsonObject:
    """`unscored` counts the episodes that `resume` would play."""
    planned = manifest.suite.tasks * manifest.settings.repeats
    return {
        **heading(path, manifest),
        "tasks": manifest.suite.tasks,
        "episodes": len(results),
        "unscored": planned - sum(result.is_scored for result in results),
        "outcomes": dict(Counter(result.verdict.outcome for result in results).most_common()),
        "usage": plain(usage),
        "errors": dict(Counter(result.error for result in results if result.error).most_common()),
        "deliveries": [delivery_row(result) for result in results],
    }


def delivery_row(result: Result) -> JsonObject:
    delivery = result.delivery or Delivery()
    return {
        **result.job._asdict(),
        "outcome": result.verdict.outcome,
        "error": result.error,
        "seconds": result.seconds,
        "complete": result.verdict.outcome == "completed" and delivery.is_complete,
        **plain(delivery),
    }
