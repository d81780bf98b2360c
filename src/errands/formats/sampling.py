"""Which agent versions an export holds. The choice cannot depend on what they scored."""

import hashlib
import uuid
from collections.abc import Sequence

from errands.core.codec import JsonObject, digest
from errands.core.errors import InputError
from errands.runs.records import Manifest
from errands.runs.run import Run

RULE = "Versions that have a complete run are ranked by the SHA-256 of `SEED:AGENT_VERSION_ID`, lowest first."


def agent_version_id(manifest: Manifest) -> str:
    """The same for runs of one agent's code on one model, with the same harness settings."""
    if manifest.origin and manifest.origin.agent_version_id:
        return manifest.origin.agent_version_id
    settings = manifest.settings
    version = digest([manifest.agent.digest, settings.model and settings.model.model, settings.harness])
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"errands:agent:{version}"))


def sample(runs: Sequence[Run], agents: int | None, seed: int) -> tuple[list[Run], JsonObject]:
    """The runs that are kept, and the record of how they were chosen."""
    if agents is None:
        versions = list(dict.fromkeys(agent_version_id(run.manifest) for run in runs))
        return list(runs), {"rule": "Every run that was given.", "kept": versions}
    complete = [run for run in runs if not run.scoring.totals()["unscored"]]
    if not complete:
        raise InputError("--sample-agents keeps complete runs, and each has unscored episodes; finish one first")
    ranks = {version: _rank(seed, version) for version in (agent_version_id(run.manifest) for run in complete)}
    kept = sorted(ranks, key=ranks.__getitem__)[:agents]
    record = {
        "rule": RULE,
        "seed": seed,
        "sample_agents": agents,
        "candidates": sorted(ranks),
        "kept": kept,
        "incomplete_runs": len(runs) - len(complete),
    }
    return [run for run in complete if agent_version_id(run.manifest) in kept], record


def _rank(seed: int, version: str) -> str:
    return hashlib.sha256(f"{seed}:{version}".encode()).hexdigest()
