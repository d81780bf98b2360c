"""Starting a run, and finishing one."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from errands.api.composing import Paths, as_paths, compose
from errands.api.keywords import chosen, compose_fields, model_fields, require_taken, resume_fields, run_fields, showing
from errands.core.agent import Agent
from errands.core.checks import load_checks
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.limits import require_counts, require_run_size
from errands.core.options import option_fields, parse_options
from errands.core.registry import find_kind, installed_kinds
from errands.core.storage import PathLike
from errands.core.suite import Suite, suite_type
from errands.core.user_code import UserFile
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.runs.cluster import cluster_for
from errands.runs.options import RunOptions, default_agent, is_chat, needs_own_process, run_options
from errands.runs.recorded import require_playable
from errands.runs.run import Run
from errands.runs.runner import corrected, replaced_models, resume_run, start_run
from errands.runs.suites import as_suite, kind_of


@showing([*option_fields(RunOptions), *model_fields()])
def run(
    suite: Suite | PathLike | None = None,
    agent: Agent | PathLike | None = None,
    *,
    out: PathLike | None = None,
    check: Paths = (),
    base_url: str | None = None,
    **composing: Any,
) -> Run:
    """Run an agent on a suite, and write the run to `out` (by default a new folder under `runs/`).

    `agent` is a function of an episode, or anything that `--agent` takes; by default `react` if there is a `model`,
    and `baseline` if there is none. A function is called in this process, where breakpoints work, unless `jobs`,
    `timeout` or `sandbox=True` is given. `check` names files of your own checks. The other keywords are the flags of
    `errands run`, and with no suite those of `compose` too.
    """
    keywords = chosen({**composing, "base_url": base_url})
    require_counts(**keywords)
    named = keywords.pop("kind", None)
    if suite is None and named is None and is_chat(agent, keywords):
        named = next((each for each in installed_kinds().values() if "chat" in each.uses), None)
    kind = _kind(keywords.get("like") if suite is None else suite, named)
    if suite is None and "like" not in keywords and "chat" in kind.uses and is_chat(agent, keywords):
        keywords["chat_only"] = True
    require_taken("run", kind, keywords, run_fields, compose_fields)
    to_compose = {name: value for name, value in keywords.items() if name in compose_fields(kind)}
    if suite is not None and to_compose:
        flags = ", ".join(compose_fields(kind)[name].flag for name in to_compose)
        raise InputError(f"a suite is given, so none is composed; leave out the suite, or {flags}")
    load_checks(map(UserFile.approve, as_paths(check)))  # Before hours go into composing.
    size = keywords.get("repeats", 1), keywords.get("votes", 1)
    require_run_size(keywords.get("n", 1), *size)

    def make_suite() -> Suite:
        if suite is None:
            made = compose(kind=kind, **to_compose | _writer(kind, keywords))
        elif (made := as_suite(suite)).definition is not kind and made.folder and kind.file:
            made = suite_type(kind).load(kind, made.folder)  # Another version of the file that it was composed with.
        require_run_size(len(made.tasks), *size)
        return made.with_checks(as_paths(check))

    return start(kind, make_suite, agent, keywords, out)


def start(
    kind: Kind,
    make_suite: Callable[[], Suite],
    agent: Agent | PathLike | None,
    keywords: Mapping[str, Any],
    out: PathLike | None,
    *,
    hands_over: bool = False,
) -> Run:
    """Start a run. `keywords` holds only the options that were given."""
    named = default_agent(kind, keywords) if agent is None else agent if callable(agent) else os.fspath(agent)
    options = run_options(kind, named, keywords)
    options = replace(options, jobs=1, hands_over=True) if hands_over else options
    with cluster_for(options) as cluster:
        if cluster and "jobs" not in keywords:
            options = replace(options, jobs=options.jobs * cluster.cores)
        folder, isolate = None if out is None else Path(out), needs_own_process(named, keywords)
        return start_run(kind, make_suite, named, options, folder, isolate=isolate, cluster=cluster)


@showing(resume_fields())
def resume(
    run: Run | PathLike, agent: Agent | PathLike | None = None, *, base_url: str | None = None, **options: Any
) -> Run:
    """Play the episodes of a run that have no score yet. What is given here replaces the run's own setting.

    `agent` is needed only if the run's agent was a function, or has moved. A model's name or address can be corrected
    while no episode is scored.
    """
    keywords, fields = chosen(options), resume_fields()
    if stray := sorted(options.keys() - fields.keys()):
        raise TypeError(f"resume() got an unexpected keyword argument {stray[0]!r}")
    require_counts(**keywords)
    models = {name: keywords.pop(name) for name in [*keywords] if Endpoint in fields[name].types}
    stored = Run(run)
    old = stored.manifest.settings
    moved = parse_options(
        RunOptions, keywords, replace(old, address=None) if keywords.get("executor") == "local" else old
    )
    moved = _moved(moved, base_url) if base_url else moved
    new = corrected(moved, **models)
    is_timed = "timeout" in keywords or new.timeout != stored.kind.timeout
    isolate = is_timed or new.jobs > 1 or bool(new.sandbox) or new.executor != "local"
    named = agent if agent is None or callable(agent) else os.fspath(agent)
    with cluster_for(new) as cluster:
        return resume_run(stored, new, named, isolate=isolate, cluster=cluster, replaced=replaced_models(moved, new))


def _writer(kind: Kind, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The model that composes, with the address and the parameters that a run's keywords give it."""
    is_named = isinstance(keywords.get("writer"), str) and Endpoint in compose_fields(kind)["writer"].types
    return {"writer": Endpoint.from_option(keywords["writer"], "writer", keywords)} if is_named else {}


def _kind(suite: Suite | PathLike | None, named: Kind | PathLike | None) -> Kind:
    if suite is None:
        return find_kind(named)
    require_playable(suite)
    given = None if named is None else find_kind(named)
    own = kind_of(suite) if isinstance(suite, str | os.PathLike) else as_suite(suite).definition
    if given and given.name != own.name:
        raise InputError(f"the suite holds {own.name} tasks, and not {given.name} tasks; leave out --kind")
    return given or own


def _moved(settings: RunOptions, base_url: str) -> RunOptions:
    """The same models, with those that shared the first one's address at a new one."""
    if not (first := next(iter(settings.endpoints), settings.judge)):
        raise InputError("--base-url is given, but this run has no model; leave it out")
    old, new = first.base_url, resolve_endpoint("model", base_url).base_url

    def move(endpoint: Endpoint) -> Endpoint:
        return replace(endpoint, base_url=new) if endpoint.base_url == old else endpoint

    return replace(
        settings,
        model=settings.model and move(settings.model),
        allowed_models=tuple(map(move, settings.allowed_models)),
        shopper=settings.shopper and move(settings.shopper),
        image_model=settings.image_model and move(settings.image_model),
        judge=settings.judge and move(settings.judge),
    )
