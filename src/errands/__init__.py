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
    from errands.api.gym import gym_env
    from errands.api.running import do, judge, resume, run
    from errands.core.episode import Episode
    from errands.core.errors import ErrandsError, InputError
    from errands.core.protocols import AgentEpisode, Suite, Task
    from errands.core.verdict import Verdict
    from errands.kinds.desk.running import Handover
    from errands.models.errors import ContextOverflow
    from errands.runs.run import Run
    from errands.runs.suites import load_suite

__all__ = [
    "AgentEpisode",
    "ContextOverflow",
    "Episode",
    "ErrandsError",
    "Handover",
    "InputError",
    "Run",
    "Suite",
    "Task",
    "Verdict",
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
    "overlap",
    "report",
    "resume",
    "run",
]

# Each name is imported on first use, so that `import errands` costs nothing.
_HOMES = {
    "api.archives": ("compare", "export_runs", "import_runs", "load_run", "report"),
    "api.auditing": ("audit_suite", "overlap"),
    "api.composing": ("compose",),
    "api.gym": ("gym_env",),
    "api.running": ("do", "judge", "resume", "run"),
    "core.episode": ("Episode",),
    "core.errors": ("ErrandsError", "InputError"),
    "core.protocols": ("AgentEpisode", "Suite", "Task"),
    "core.verdict": ("Verdict",),
    "models.errors": ("ContextOverflow",),
    "kinds.desk.running": ("Handover",),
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
