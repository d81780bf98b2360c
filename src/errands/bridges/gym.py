"""A suite as a Gymnasium environment."""

import string
from typing import Any

from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject, encode
from errands.core.episode import Episode
from errands.core.errors import unknown
from errands.core.extras import needs_extra
from errands.core.suite import Suite
from errands.models.lenient_json import read_json

with needs_extra("gym", "gym_env"):
    import gymnasium
    from gymnasium.envs.registration import EnvSpec

_LONGEST_SAMPLE = 256
_NOT_A_CALL = encode({"error": 'An action is JSON, such as {"name": "TOOL", "args": {}}, or a list of those.'})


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

    def __init__(self, suite: Suite) -> None:
        self.observation_space = AnyText()
        self.action_space = AnyText()
        self._suite = suite
        self._episode: Episode | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, JsonObject]:
        """Start the task `options["task_id"]`, or one drawn at random."""
        super().reset(seed=seed)
        task_id = self._choose(options or {})
        self._episode = episode = self._suite.start(task_id)
        return episode.request, {"task_id": task_id, "tools": episode.tools, "max_calls": episode.max_calls}

    def step(self, action: str | JsonObject | list[JsonObject]) -> tuple[str, float, bool, bool, JsonObject]:
        """Carry out one call, or a list of calls as one group. The reward comes with the last step."""
        episode = self._episode
        if episode is None or episode.done:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset() first")
        is_plain = isinstance(action, str) and not action.lstrip().startswith(("{", "["))
        observation = (is_plain and episode.say(str(action))) or _act(episode, action).decode()
        if not episode.done:
            return observation, 0.0, False, False, {}
        verdict = episode.verdict()
        return observation, verdict.reward or 0.0, not episode.cut_off, episode.cut_off, {"verdict": verdict.to_dict()}

    def _choose(self, options: JsonObject) -> str:
        if strange := options.keys() - {"task_id"}:
            raise unknown("option", strange.pop(), ["task_id"])
        if options.get("task_id") is not None:
            return str(options["task_id"])
        tasks = self._suite.tasks
        return str(tasks[int(self.np_random.integers(len(tasks)))].id)


def environment_for(suite: Suite) -> ErrandsEnv:
    env = ErrandsEnv(suite)
    # A spec lets Gymnasium make more of the same. It copies a spec's arguments, so the suite is not one of them.
    env.spec = EnvSpec(f"errands/{suite.kind}-v0", entry_point=lambda: ErrandsEnv(suite))  # type: ignore[arg-type]
    return env


def _act(episode: Episode, action: object) -> bytes:
    given = _parsed(action)
    unpacked = [unpack_tool_call(call) for call in (given if isinstance(given, list) and given else [given])]
    # What is not a call costs one all the same, so that every policy comes to an end.
    observations = episode.send([episode.read_call(name, arguments) for _, name, arguments in unpacked])
    told = [seen if name else _NOT_A_CALL for (_, name, _), seen in zip(unpacked, observations, strict=True)]
    return b"[%s]" % b",".join(told) if isinstance(given, list) else told[0]


def _parsed(action: object) -> object:
    try:
        return read_json(action.encode(errors="replace")) if isinstance(action, str) else action
    except ValueError:
        return None
