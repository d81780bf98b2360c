"""The functions behind `errands.*`. The command line is a thin layer over them."""

from errands.api.auditing import audit_suite, overlap
from errands.api.composing import compose
from errands.api.running import compare, do, judge, load_run, resume, run
from errands.runs.suites import load_suite

__all__ = ["audit_suite", "compare", "compose", "do", "judge", "load_run", "load_suite", "overlap", "resume", "run"]
