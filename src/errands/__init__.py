"""Test, run and rank AI agents that do errands for people.

The names in `__all__` are the whole Python API. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from errands.core.version import VERSION as __version__

if TYPE_CHECKING:
    from errands.api.archives import compare, export_runs, import_runs, load_run, report
    from errands.api.auditing import audit_suite, overlap
    from errands.api.composing import compose
    from errands.api.running import resume, run
    from errands.api.training import gym_env, openenv_app, stream, trl_environment
    from errands.bridges.training.stream import Stream
    from errands.core.agent import AgentEpisode
    from errands.core.checks import Check
    from errands.core.environment import Effect, Environment, tool
    from errands.core.episode import Episode
    from errands.core.errors import ErrandsError, InputError, ToolError
    from errands.core.kind import ComposeOptions, Kind
    from errands.core.options import Option
    from errands.core.suite import Suite
    from errands.core.task import BaseTask, Task
    from errands.core.verdict import Verdict
    from errands.core.wording import Explanation, Wording
    from errands.kinds.desk.api import do, judge
    from errands.kinds.desk.handover import Handover
    from errands.models.errors import ContextOverflow
    from errands.runs.run import Run
    from errands.runs.suites import load_suite

__all__ = [
    "AgentEpisode",
    "BaseTask",
    "Check",
    "ComposeOptions",
    "ContextOverflow",
    "Effect",
    "Environment",
    "Episode",
    "ErrandsError",
    "Explanation",
    "Handover",
    "InputError",
    "Kind",
    "Option",
    "Run",
    "Stream",
    "Suite",
    "Task",
    "ToolError",
    "Verdict",
    "Wording",
    "__version__",
    "audit_suite",
    "compare",
    "compose",
    "do",
    "export_runs",
    "gym_env",
    "import_runs",
    "judge",
    "load_run",
    "load_suite",
    "openenv_app",
    "overlap",
    "report",
    "resume",
    "run",
    "stream",
    "tool",
    "trl_environment",
]

# Each name is imported on first use, so that `import errands` costs nothing.
_HOMES = {
    "api.archives": ("compare", "export_runs", "import_runs", "load_run", "report"),
    "api.auditing": ("audit_suite", "overlap"),
    "api.composing": ("compose",),
    "api.running": ("resume", "run"),
    "api.training": ("gym_env", "openenv_app", "stream", "trl_environment"),
    "bridges.training.stream": ("Stream",),
    "core.agent": ("AgentEpisode",),
    "core.checks": ("Check",),
    "core.environment": ("Effect", "Environment", "tool"),
    "core.episode": ("Episode",),
    "core.errors": ("ErrandsError", "InputError", "ToolError"),
    "core.kind": ("ComposeOptions", "Kind"),
    "core.options": ("Option",),
    "core.suite": ("Suite",),
    "core.task": ("BaseTask", "Task"),
    "core.verdict": ("Verdict",),
    "core.wording": ("Explanation", "Wording"),
    "kinds.desk.api": ("do", "judge"),
    "kinds.desk.handover": ("Handover",),
    "models.errors": ("ContextOverflow",),
    "runs.run": ("Run",),
    "runs.suites": ("load_suite",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            import_module("errands.core.platform").require_supported_system()
            return getattr(import_module(f"errands.{module}"), name)
    raise AttributeError(f"module 'errands' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
