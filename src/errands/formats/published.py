"""An episode as it may be published, with its two tracks as ATIF. No writer of a format sees anything else."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.core.codec import JsonObject, encode, plain
from errands.core.ledger import Entry
from errands.files.workspace import StoredFile
from errands.formats.atif.conversations import conversation_steps
from errands.formats.atif.ledgers import ledger_steps
from errands.formats.atif.model import OURS, WRITTEN_VERSION, Agent, AtifStep, FinalMetrics, Trajectory
from errands.formats.evidence import FORMAT_VERSION, Evidence, PublishedRun
from errands.formats.exchanges import Exchange
from errands.formats.foreign import fields_of, iso, moment_of
from errands.runs.recorded import RecordedTask
from errands.runs.records import Result


@dataclass(frozen=True)
class PublishedEpisode:
    run: PublishedRun
    task: RecordedTask
    task_sha256: str
    evidence: Evidence
    result: Result  # With the scores of the run's judge.
    ledger: Sequence[Entry[Any]]
    exchanges: Sequence[Exchange]
    files: dict[StoredFile, Path]  # Each deliverable that is at hand, and where its content is.

    @cached_property
    def id(self) -> str:
        """The same in every export of the run."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"errands:{self.run.id}/{self.task.id}/{self.result.repeat}"))

    @property
    def started(self) -> float:
        attempt = self.evidence.attempt
        return moment_of(attempt and attempt.started) or moment_of(self.run.manifest.created) or 0.0

    @property
    def finished(self) -> float:
        return moment_of(self.started + self.result.seconds) or self.started

    @property
    def whole_evidence(self) -> Evidence:
        return replace(self.evidence, run=self.run, task=self.task)

    @cached_property
    def environment(self) -> Trajectory:
        """The request, and each call with what the agent saw."""
        request = AtifStep(source="user", timestamp=iso(self.started), message=self.task.request)
        return self._trajectory(
            "environment", [request, *ledger_steps(self.ledger)], self.task.tools or self._offered()
        )

    @cached_property
    def inference(self) -> Trajectory | None:
        """What was said to models and by them."""
        steps = conversation_steps(self.exchanges)
        return self._trajectory("inference", steps, self.exchanges[0].tools or []) if steps else None

    @cached_property
    def environment_json(self) -> bytes:
        return encode(self.environment)

    @cached_property
    def inference_json(self) -> bytes | None:
        return encode(self.inference) if self.inference else None

    def _offered(self) -> list[JsonObject]:
        """A desk's tools depend on the run's settings, so only a request to a model lists them."""
        called = {entry.name for entry in self.ledger}
        for tools in filter(None, (each.tools for each in self.exchanges)):
            if any(str(fields_of(tool.get("function")).get("name")) in called for tool in tools):
                return tools
        return []

    def _trajectory(self, track: str, steps: list[AtifStep], tools: list[JsonObject]) -> Trajectory:
        manifest, result, usage = self.run.manifest, self.result, self.result.usage
        totals = FinalMetrics(total_steps=len(steps))
        if usage:
            totals.total_prompt_tokens, totals.total_completion_tokens = usage.input_tokens, usage.output_tokens
            totals.total_cached_tokens, totals.total_cost_usd = usage.cached_tokens, usage.cost
        return Trajectory(
            schema_version=WRITTEN_VERSION,
            session_id=self.id,
            trajectory_id=f"{self.id}/{track}",
            agent=Agent(
                name=manifest.agent.name,
                version=self.run.agent_version_id,
                model_name=manifest.settings.model.model if manifest.settings.model else None,
                tool_definitions=tools,
            ),
            steps=steps,
            final_metrics=totals,
            extra={
                OURS: {
                    "format_version": FORMAT_VERSION,
                    "track": track,
                    "run_id": self.run.id,
                    "task_id": result.task_id,
                    "repeat": result.repeat,
                    "family": result.family,
                    "verdict": plain(result.verdict),
                }
            },
        )
