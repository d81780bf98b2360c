"""Starting a run, and finishing one that was interrupted."""

import logging
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from errands.core.agent import Agent
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.progress import progress
from errands.core.registry import is_findable
from errands.core.storage import require_vacant
from errands.core.suite import Suite
from errands.core.version import VERSION
from errands.models.endpoints import Endpoint, resolve_endpoint
from errands.models.meter import Meter
from errands.models.usage import Usage
from errands.runs.agents import NEED_A_MODEL, describe_again, describe_agent, module_source
from errands.runs.executors import on_processes, on_threads
from errands.runs.external import OpenRun
from errands.runs.fingerprint import Fingerprint
from errands.runs.hooks import hooks_for
from errands.runs.isolation import answer_folders, is_isolated, require_apart, reserved
from errands.runs.journal import discard_journal, read_journals
from errands.runs.options import RunOptions
from errands.runs.records import MANIFEST, SUITE, AgentInfo
from errands.runs.run import Run
from errands.runs.schedule import Backlog, Schedule
from errands.runs.secrets import redactor_for
from errands.runs.withheld import suite_folder, withheld
from errands.runs.worker import Worker, WorkerSetup
from errands.runs.writer import RunWriter, create_run

if TYPE_CHECKING:
    from errands.runs.cluster.connection import Cluster

_NO_ADDRESS = "http://unnamed.invalid"  # Marks a name that brings no address of its own. It is never called.

log = logging.getLogger(__name__)


def start_run(
    kind: Kind,
    make_suite: Callable[[], Suite],
    agent: str | Path | Agent,
    settings: RunOptions,
    out: Path | None,
    *,
    isolate: bool,
    cluster: "Cluster | None" = None,
    to_finish: str | None = None,
) -> Run:
    """Check all that can be checked, and only then make the suite and the folder. A function is `isolate`d or not."""
    info = describe_agent(agent)
    _check(kind, info, settings)
    out = out or _default_folder(info)
    if (out / MANIFEST).is_file():
        raise InputError(
            f"{out} already holds a run and is never overwritten; choose another --out, or `errands resume` that run"
        )
    require_vacant(out)
    (suite := make_suite()).require_checks()
    if info.privileged and (lacking := next((task for task in suite.tasks if not task.solution), None)):
        raise InputError(f"task {lacking.id} has no reference solution for the oracle to play; choose another --agent")
    settings = hooks_for(kind, settings).for_suite(suite)
    isolated = is_isolated(info, settings, suite.definition, out, in_process=callable(agent) and not isolate)
    if isolated:
        require_apart(suite, info)
    assignment = _assignment(info, settings, Usage(), out, suite, agent if callable(agent) else None, isolate)
    fingerprint = Fingerprint(out, info, agent if callable(agent) else None)
    with reserved(out), closing(Worker(suite, assignment, log.warning)) as worker:
        worker.check_agent()
        with RunWriter(create_run(out, suite, info, settings, isolated)) as writer, _answers_away(writer.run):
            _play(writer, worker, assignment, fingerprint, cluster, to_finish)
    return writer.run


def resume_run(
    run: Run,
    settings: RunOptions,
    agent: str | Agent | None,
    *,
    isolate: bool,
    cluster: "Cluster | None" = None,
    to_finish: str | None = None,
    replaced: Sequence[Endpoint] = (),
) -> Run:
    """Play every episode that was not played to its end, and have those judged that lack a judgement.

    `agent` is the run's own agent, if it is a function or has moved. `replaced` are models that `settings` corrects.
    """
    run.require_own("resumed")
    recorded = run.manifest.agent
    if recorded.kind == "external" and run.kind.delivers_files:
        raise InputError(
            f"{run.path} holds answers that were made elsewhere; score them with `errands judge {run.path}`"
        )
    if recorded.kind == "external":  # Its client plays. All that can be left is an episode whose server was killed.
        OpenRun(run.suite, run.path, recorded.name).close()
        return run
    with RunWriter(run) as writer, ExitStack() as stack:
        (suite := run.suite).require_checks()
        info = describe_agent(agent) if agent else describe_again(recorded)
        is_same_built_in = info.kind == recorded.kind == "builtin" and info.target == recorded.target
        if info.digest != recorded.digest and not is_same_built_in:
            raise InputError(
                f"the agent {recorded.name} has changed since {run.path} began; restore it, or start a new run"
            )
        fingerprint = Fingerprint(run.path, info, agent if callable(agent) else None)
        if (changed := fingerprint.changed()) and any(result.is_scored for result in run.history()):
            more = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
            raise InputError(
                f"the agent {recorded.name} has changed since {run.path} began, in {changed[0]}{more}; "
                "restore it, or start a new run"
            )
        if replaced:
            require_no_score(run, replaced[0])
        _check(suite.definition, info, settings)
        if not is_isolated(info, settings, suite.definition, run.path, in_process=callable(agent) and not isolate):
            writer.mark_not_isolated()
        stack.enter_context(_answers_away(run))
        suite = run.suite
        assignment = _assignment(
            info, settings, run.usage(), run.path, suite, agent if callable(agent) else None, isolate
        )
        with closing(Worker(suite, assignment, log.warning)) as worker:
            worker.check_agent()
            if replaced:
                forget_progress(run)
            if settings != run.manifest.settings:
                writer.change_settings(hooks_for(suite.definition, settings).before_resume(writer))
            if VERSION not in run.manifest.releases and len(Backlog(run)):
                log.warning(
                    "Errands %s began %s, and %s goes on with it, so its score may be that of neither release",
                    run.manifest.errands_version,
                    run.path,
                    VERSION,
                )
                writer.mark_resumed_by(VERSION)
            _play(writer, worker, assignment, fingerprint, cluster, to_finish)
    return run


def _play(
    writer: RunWriter,
    worker: Worker,
    assignment: WorkerSetup,
    fingerprint: Fingerprint,
    cluster: "Cluster | None",
    to_finish: str | None,
) -> None:
    """`to_finish` is what to advise after Ctrl-C, if not `errands resume`."""
    run, settings = writer.run, assignment.settings
    jobs = Backlog(run)
    at_once = max(1, min(settings.jobs, len(jobs)))
    with progress("Running", len(jobs)) as advance:

        def after_episode() -> None:
            with writer.writing():
                fingerprint.note_outputs()
            advance()

        with writer.writing():
            fingerprint.save()
        schedule = Schedule(writer, jobs, after_episode)
        is_ours = assignment.agent.kind == "builtin" and not settings.chat  # A chat only waits, which threads can do.
        try:
            if cluster:
                from errands.runs.cluster.dispatch import on_ray

                on_ray(cluster, writer, assignment, schedule, at_once)
            # A user's agents are processes already, and a kind that was given as a class is known to this one alone.
            elif at_once > 1 and is_ours and is_findable(run.suite.definition):
                on_processes(run.suite, suite_folder(run.path), assignment, schedule, at_once, log.warning)
            else:
                on_threads(worker, schedule, at_once)
        except BaseException as error:
            schedule.cancel()
            if isinstance(error, KeyboardInterrupt):
                log.warning(f"Interrupted. To finish the run: {to_finish or f'errands resume {run.path}'}")
            raise
        finally:
            with writer.writing():
                fingerprint.note_outputs()
    if schedule.stop_reason and not settings.hands_over:
        schedule.give_up_the_rest()
        log.error(f"The run has stopped: {schedule.stop_reason}")
    hooks_for(run.kind, settings).after_play(writer, assignment.meter)


@contextmanager
def _answers_away(run: Run) -> Iterator[None]:
    """While an agent that is not isolated plays, the run's folder has no suite. One request has no answers."""
    if run.manifest.was_isolated or run.manifest.settings.hands_over:
        yield
        return
    with withheld(run.path):
        if run.suite.folder == run.path / SUITE:
            del run.suite  # It is read again, from where it is now.
        yield


def _check(kind: Kind, agent: AgentInfo, settings: RunOptions) -> None:
    if agent.kind == "builtin":
        if agent.target == "baseline" and not kind.baseline:
            raise InputError(f"{kind.name} tasks have no baseline agent; name a model with --model, or give --agent")
        needs_model = agent.target in NEED_A_MODEL
        if needs_model and not settings.model:
            raise InputError(f"the {agent.name} agent needs a model; name one with --model")
        if settings.agent_models and not needs_model:
            raise InputError(f"the {agent.name} agent uses no model; leave out --model, or use --agent react")
    elif settings.sandbox:
        from errands.sandbox import require_sandbox

        try:
            require_sandbox()
        except InputError as error:
            raise InputError(f"{error}; --no-sandbox runs the agent as trusted code") from error
    if redactor_for(settings).value(agent.target) != agent.target:
        raise InputError("the agent's command holds a key, which the run would store; write $VARIABLE in its place")
    hooks_for(kind, settings).check(agent)


def _assignment(
    agent: AgentInfo,
    settings: RunOptions,
    spent: Usage,
    out: Path,
    suite: Suite,
    function: Agent | None,
    isolate: bool,
) -> WorkerSetup:
    hidden = answer_folders(suite, out, agent)
    meter = Meter(settings.caps, spent)
    if settings.judge:
        meter.require_price(settings.judge)
    if function and isolate:
        pickled = _pickle(function, is_far=bool(settings.sandbox) or settings.executor != "local")
        return WorkerSetup(agent, settings, meter, out.resolve(), hidden, pickled=pickled)
    return WorkerSetup(agent, settings, meter, out.resolve(), hidden, function=function)


def _pickle(function: Agent, *, is_far: bool) -> bytes:
    """The function for its own process, by value unless that process could import it."""
    import cloudpickle

    module = sys.modules.get(getattr(function, "__module__", None) or "")
    by_value = module is not None and (is_far or not _can_be_imported(module.__name__))
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        raise InputError(
            f"the agent cannot be sent to a worker process ({error}); put it in a file and pass its path"
        ) from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)


def _can_be_imported(name: str) -> bool:
    try:
        return bool(module_source(name, Path.cwd()))
    except InputError:
        return False


def _default_folder(agent: AgentInfo) -> Path:
    name = re.sub(r"[^\w]+", "-", agent.name.removesuffix(".py"))[:30].strip("-")
    # The folder appears only once the suite is made, so looking for a free name would not keep two runs apart.
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{name}-{uuid.uuid4().hex[:8]}")


def corrected(settings: RunOptions, **names: str | None) -> RunOptions:
    """Each keyword is a model of the settings. A bare name keeps the address and the key that the run has."""
    changes: dict[str, Endpoint] = {}
    for role, name in names.items():
        if name is not None:
            if not (old := getattr(settings, role)):
                flag = f"--{role.replace('_', '-')}"
                raise InputError(f"the run began with no {flag}, so there is none to correct; start a new run")
            new = resolve_endpoint(name, _NO_ADDRESS)
            changes[role] = (
                replace(old, model=new.model) if new.base_url == _NO_ADDRESS else replace(new, options=old.options)
            )
    return replace(settings, **changes)


def replaced_models(before: RunOptions, after: RunOptions) -> list[Endpoint]:
    pairs = ((before.model, after.model), (before.shopper, after.shopper), (before.image_model, after.image_model))
    return [old for old, new in pairs if old and new and (old.model, old.base_url) != (new.model, new.base_url)]


def require_no_score(run: Run, model: Endpoint) -> None:
    """Refuse to replace a model that may have had a part in a score."""
    if any(result.is_scored for result in run.history()):
        raise InputError(
            f"{run.path} has episodes that were scored with {model.model}, and a run never mixes two models; "
            "start a new run, or if only its server has moved, give --base-url alone"
        )


def forget_progress(run: Run) -> None:
    """An episode that one model began is not finished by another."""
    for saved in read_journals(run.path):
        discard_journal(run.path, saved.job)
