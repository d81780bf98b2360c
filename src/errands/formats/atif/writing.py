"""An episode's two tracks as ATIF documents."""

from errands.core.codec import JsonObject, plain
from errands.formats.atif.conversations import conversation_steps
from errands.formats.atif.ledgers import ledger_steps
from errands.formats.atif.model import OURS, WRITTEN_VERSION, Agent, FinalMetrics, Step, Trajectory
from errands.formats.evidence import FORMAT_VERSION
from errands.formats.foreign import iso
from errands.formats.published import PublishedEpisode

ENVIRONMENT, INFERENCE = "environment", "inference"


def environment_track(episode: PublishedEpisode) -> Trajectory:
    """The request, and each call with what the agent saw."""
    request = Step(source="user", timestamp=iso(episode.started), message=episode.task.request)
    tools = episode.task.tools or _first_offered(episode)
    return _trajectory(episode, ENVIRONMENT, [request, *ledger_steps(episode.ledger)], tools)


def inference_track(episode: PublishedEpisode) -> Trajectory | None:
    """What was said to models and by them. None if no model was called."""
    steps = conversation_steps(episode.exchanges)
    return _trajectory(episode, INFERENCE, steps, episode.exchanges[0].tools or []) if steps else None


def _first_offered(episode: PublishedEpisode) -> list[JsonObject]:
    """Those of the tools shown to a model that the environment has, for all that the ledger tells."""
    called = {entry.name for entry in episode.ledger}
    offers = (each.tools for each in episode.exchanges if each.tools)
    return next((tools for tools in offers if any(_name(tool) in called for tool in tools)), [])


def _name(tool: JsonObject) -> object:
    function = tool.get("function")
    return str(function.get("name")) if isinstance(function, dict) else None


def _trajectory(episode: PublishedEpisode, track: str, steps: list[Step], tools: list[JsonObject]) -> Trajectory:
    manifest, result, usage = episode.run.manifest, episode.result, episode.result.usage
    totals = FinalMetrics(total_steps=len(steps))
    if usage:
        totals.total_prompt_tokens, totals.total_completion_tokens = usage.input_tokens, usage.output_tokens
        totals.total_cached_tokens, totals.total_cost_usd = usage.cached_tokens, usage.cost
    return Trajectory(
        schema_version=WRITTEN_VERSION,
        session_id=episode.id,
        trajectory_id=f"{episode.id}/{track}",
        agent=Agent(
            name=manifest.agent.name,
            version=episode.run.agent_version_id,
            model_name=manifest.settings.model.model if manifest.settings.model else None,
            tool_definitions=tools,
        ),
        steps=steps,
        final_metrics=totals,
        extra={
            OURS: {
                "format_version": FORMAT_VERSION,
                "track": track,
                "run_id": episode.run.id,
                "task_id": result.task_id,
                "repeat": result.repeat,
                "family": result.family,
                "verdict": plain(result.verdict),
            }
        },
    )
