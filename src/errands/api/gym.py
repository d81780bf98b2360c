"""A suite as a Gymnasium environment."""

import os

from errands.bridges import gym
from errands.core.protocols import Suite
from errands.core.storage import PathLike
from errands.runs.suites import load_suite


def gym_env(suite: Suite | PathLike) -> gym.ErrandsEnv:
    """A Gymnasium environment that plays the suite's tasks."""
    return gym.environment_for(load_suite(suite) if isinstance(suite, str | os.PathLike) else suite)
