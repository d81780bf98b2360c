"""A suite as a Gymnasium environment."""

from errands.bridges import gym
from errands.core.storage import PathLike
from errands.core.suite import Suite
from errands.runs.suites import as_suite


def gym_env(suite: Suite | PathLike) -> gym.ErrandsEnv:
    """A Gymnasium environment that plays the suite's tasks."""
    return gym.environment_for(as_suite(suite))
