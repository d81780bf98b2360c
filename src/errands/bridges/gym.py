"""A suite or a stream as a Gymnasium environment."""

import string
from typing import Any

from errands.bridges.training.rollouts import Rollout, TaskSource
from errands.core.codec import JsonObject
from errands.core.errors import unknown
from errands.core.extras import needs_extra
from errands.core.suite import Suite
from errands.models.lenient_json import read_json

with needs_extra("gym", "gym_env"):
    import gymnasium
    from gymnasium.envs.registration import EnvSpec

_LONGEST_SAMPLE = 256


class AnyText(gymnasium.spaces.Text):
    """Every string. The stock space holds a fixed alphabet, and a catalog may be in any script."""

    def __init__(self) -> None:
        super().__init__(_LONGEST_SAMPLE, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "AnyText()"


class ErrandsEnv(gymnasium.Env[str, str]):
    """The first observation is the request. An action is a tool call in JSON, and its observation is JSON too.

    Where there is a person to talk to, plain text is a message to them, and its observation is their answer.
    """

    def __init__(self, source: TaskSource) -> None:
        self.observation_space = AnyText()
        self.action_space = AnyText()
        self._source = source
        self._rollout: Rollout | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, JsonObject]:
        """Start the task `options["task_id"]`, or else one drawn at random from a suite, or a stream's next."""
        super().reset(seed=seed)
        task_id = self._choose(options or {})
        self.close()
        self._rollout = self._source.start(task_id)
        episode = self._rollout.episode
        return episode.request, {"task_id": task_id, "tools": episode.tools, "max_calls": episode.max_calls}

    def step(self, action: str | JsonObject | list[JsonObject]) -> tuple[str, float, bool, bool, JsonObject]:
        """Carry out one call, or a list of calls as one group. The reward comes with the last step."""
        rollout = self._rollout
        if rollout is None or rollout.episode.done:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset() first")
        is_plain = isinstance(action, str) and not action.lstrip().startswith(("{", "["))
        observation = (is_plain and rollout.say(str(action))) or rollout.act(_parsed(action)).decode()
        if not rollout.episode.done:
            return observation, 0.0, False, False, {}
        reward = rollout.reward()
        is_cut = rollout.episode.cut_off or rollout.episode.fault is not None  # Grading may have found the fault.
        return observation, reward or 0.0, not is_cut, is_cut, {"verdict": rollout.verdict().to_dict()}

    def close(self) -> None:
        if self._rollout:
            self._rollout.close()

    def _choose(self, options: JsonObject) -> str:
        if strange := options.keys() - {"task_id"}:
            raise unknown("option", strange.pop(), ["task_id"])
        if options.get("task_id") is not None:
            return str(options["task_id"])
        tasks = self._source.tasks
        return self._source.pick(int(self.np_random.integers(len(tasks.tasks) if isinstance(tasks, Suite) else 2**62)))


def environment_for(source: TaskSource) -> ErrandsEnv:
    env = ErrandsEnv(source)
    # A spec lets Gymnasium make more of the same. It copies a spec's arguments, so the source is not one of them.
    env.spec = EnvSpec(f"errands/{source.tasks.kind}-v0", entry_point=lambda: ErrandsEnv(source))  # type: ignore[arg-type]
    return env


def _parsed(action: object) -> object:
    try:
        return read_json(action.encode(errors="replace")) if isinstance(action, str) else action
    except ValueError:
        return None
