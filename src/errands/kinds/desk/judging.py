"""Having a run's episodes judged. Each vote is saved as it comes, so none is paid for twice."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import UNSET
from msgspec.structs import replace

from errands.core.codec import encode, pretty
from errands.core.errors import ErrandsError, FatalError, InfrastructureError, InputError
from errands.core.progress import progress
from errands.core.storage import parse
from errands.files.workspace import FileStore
from errands.kinds.desk.grading import for_judge
from errands.kinds.desk.judge.votes import awaits_judge, majority
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask
from errands.models.client import ModelClient
from errands.models.endpoints import Endpoint
from errands.models.meter import Meter
from errands.models.recorder import Recorder
from errands.models.track import Track
from errands.runs.delivery import Mark
from errands.runs.executors import drain_on_threads
from errands.runs.judgements import Judgements, Vote
from errands.runs.lines import Appender, replace_file
from errands.runs.options import RunOptions
from errands.runs.records import FILES, JUDGE_CALLS, JUDGEMENTS, Result
from errands.runs.run import Run
from errands.runs.schedule import MAX_FAULTS_IN_A_ROW
from errands.runs.secrets import redactor_for
from errands.runs.withheld import suite_folder
from errands.runs.writer import RunWriter

if TYPE_CHECKING:  # Every run imports this module, and few need the judge and its readers.
    from errands.kinds.desk.judge.call import JudgeCall


_REPLY_SECONDS = 1800.0  # Seconds for one reply, which may be 65,536 tokens long.

log = logging.getLogger(__name__)

JUDGES = "judges.json"  # The address of each judge, by the name that its votes are kept under.


class NothingJudged(ErrandsError):
    """The judge scored no episode, so the run shows the scores that it had."""


def judge_run(run: Run, settings: RunOptions, meter: Meter, jobs: int) -> Run:
    """`errands judge`. The judge in `settings` becomes the one that the report shows, unless that hides every score."""
    run.require_own("judged")
    suite = run.suite
    if not isinstance(suite, DeskSuite):
        raise InputError(f"{run.path} is a {suite.kind} run, which code has graded; a judge scores desk runs")
    if not any(task.criteria for task in suite.tasks):
        raise InputError(f"{run.path} has no rubric to judge by; run a suite that has one, with `errands run FOLDER`")
    if not any(map(for_judge, suite.tasks)):
        log.warning("Code has checked every criterion of this run, so there is nothing to ask a judge.")
        return run
    if not settings.judge:
        raise InputError(f"{run.path} has no judge yet; name one with --judge MODEL")
    meter.require_price(settings.judge)
    with RunWriter(run) as writer:
        shown = run.manifest.settings if _shows_judged_score(run, suite) else None
        writer.change_settings(with_judge_named(writer, settings))
        try:
            judge_episodes(writer, meter, jobs)
        except BaseException:
            if news := _go_back(writer, suite, shown):
                log.warning(news)
            raise
        if news := _go_back(writer, suite, shown):
            raise NothingJudged(news)
    return run


def _go_back(writer: RunWriter, suite: DeskSuite, shown: RunOptions | None) -> str | None:
    """Show the earlier judge's scores again if the new one has none, and say so."""
    run, tried = writer.run, writer.run.manifest.settings
    if not (shown and shown.judge and tried.judge) or _shows_judged_score(run, suite):
        return None
    writer.change_settings(shown)
    return (
        f"{tried.judge_name} cast {'no vote' if tried.votes == 1 else 'too few votes'}, so {run.path} still shows "
        f"the earlier scores from {shown.judge_name}; give the same command to try again"
    )


def _shows_judged_score(run: Run, suite: DeskSuite) -> bool:
    return any(
        result.verdict.outcome == "completed" and result.verdict.reward is not None
        for result in run.results().values()
        if for_judge(suite.task(result.task_id))
    )


def judge_episodes(writer: RunWriter, meter: Meter, jobs: int) -> None:
    """Ask the run's judge, if it has one, for each vote that is lacking."""
    run, suite, judge = writer.run, writer.run.suite, writer.run.manifest.settings.judge
    if not (judge and isinstance(suite, DeskSuite)):
        return
    waiting = [result for result in run.results().values() if awaits_judge(suite.task(result.task_id), result)]
    if not waiting:
        return
    with ExitStack() as stack:
        client = stack.enter_context(ModelClient(judge, meter, on_retry=log.warning, timeout=_REPLY_SECONDS))
        queue = stack.enter_context(closing(_JudgeQueue(run, suite, client, waiting)))
        advance = stack.enter_context(progress("Judging", len(waiting)))
        try:
            drain_on_threads(lambda: queue.drain(advance), min(jobs, len(waiting)))
        except KeyboardInterrupt:
            log.warning(f"Interrupted. To finish the judging: errands judge {run.path}")
            raise
    if queue.stop_reason:
        log.error(f"The judging has stopped: {queue.stop_reason}")


class _JudgeQueue:
    """Hands episodes to the judge and saves its votes. Any thread may use it."""

    def __init__(self, run: Run, suite: DeskSuite, client: ModelClient, waiting: list[Result]) -> None:
        self.stop_reason: str | None = None
        self._path, self._settings, self._suite, self._client = run.path, run.manifest.settings, suite, client
        self._judge = self._settings.judge_name
        self._waiting = deque(waiting)
        self._earlier = Judgements(run.path)
        self._redactor = redactor_for(self._settings)
        self._votes, self._calls = _appender(run.path / JUDGEMENTS), _appender(run.path / JUDGE_CALLS)
        self._faults_in_a_row = 0
        self._is_closed = False
        self._guard = threading.Lock()

    def drain(self, advance: Callable[[], object]) -> None:
        while result := self._take():
            try:
                self._judge_episode(self._suite.task(result.task_id), result)
                self._faults_in_a_row = 0
            except InputError:
                raise
            except ErrandsError as error:
                self._after_fault(result, error)
            with self._guard:
                advance()

    def close(self) -> None:
        with self._guard:
            self._is_closed = True
            for file in (self._calls, self._votes):
                file.sync()
                file.close()

    def _take(self) -> Result | None:
        with self._guard:
            return self._waiting.popleft() if self._waiting and not (self.stop_reason or self._is_closed) else None

    def _judge_episode(self, task: DeskTask, result: Result) -> None:
        cast = [vote.marks for vote in self._earlier.cast(self._judge, result.job)]
        blank = Vote(task_id=task.id, repeat=result.repeat, judge=self._judge)
        try:
            call = self._open(task, result)
        except InfrastructureError as error:
            self._save(replace(blank, error=str(error)), ())
            raise
        with closing(call):
            while not majority(cast, self._settings.votes):
                cast.append(self._vote(task, call, blank))

    def _open(self, task: DeskTask, result: Result) -> "JudgeCall":
        from errands.kinds.desk.judge.call import JudgeCall
        from errands.kinds.desk.judge.evidence import read_material

        assert result.delivery
        given, delivered = FileStore(suite_folder(self._path) / FILES), FileStore(self._path / FILES)
        material = read_material(task, result.delivery, given.locate, delivered.locate)
        tries = self._earlier.tries(self._judge, result.job)
        return JudgeCall(material, self._settings.judge_window, {k: v for vote in tries for k, v in vote.notes.items()})

    def _vote(self, task: DeskTask, call: "JudgeCall", vote: Vote) -> tuple[Mark, ...]:
        recorder, known = Recorder(redactor=self._redactor), set(call.notes)
        try:
            answer = call.vote(recorder.chat(self._client, "judge"))
            marks = (replace(mark, index=index) for index, mark in zip(for_judge(task), answer.marks, strict=True))
            vote = replace(vote, marks=tuple(marks), cuts=answer.cuts)
        except ErrandsError as error:
            vote = replace(vote, error=self._redactor.error(str(error)))
            raise
        finally:
            notes = {key: marks for key, marks in call.notes.items() if key not in known}
            error_text = vote.error or (None if vote.marks else "the judging was interrupted")
            self._save(replace(vote, error=error_text, notes=notes, usage=recorder.usage), recorder.track)
        return vote.marks

    def _save(self, vote: Vote, track: Track) -> None:
        with self._guard:
            if self._is_closed:
                return
            try:
                offset = self._calls.append(encode(track)) if track else None
                self._votes.append(self._redactor.json(encode(replace(vote, offset=offset))))
            except OSError as error:
                place = error.filename or self._path
                raise FatalError(f"cannot write to {place}: {error.strerror}; make room") from error

    def _after_fault(self, result: Result, error: ErrandsError) -> None:
        """Stop all judging if the judge is down. Otherwise leave only this episode unscored."""
        why = self._redactor.error(str(error))
        with self._guard:
            self._faults_in_a_row += isinstance(error, InfrastructureError)
            if isinstance(error, FatalError) or self._faults_in_a_row >= MAX_FAULTS_IN_A_ROW:
                self.stop_reason = self.stop_reason or why
            elif not self._is_closed:
                log.warning(f"Task {result.task_id} is left unscored: {why}")


def _appender(path: Path) -> Appender:
    path.touch()
    return Appender(path)


def with_judge_named(writer: RunWriter, settings: RunOptions) -> RunOptions:
    """The options, with the name that this judge's votes are stored under.

    The first judge to answer goes by its model's name, and the same model at another address by NAME@URL.
    Its parameters, if the user has set any, count as part of its address.
    """
    path, before, judge = writer.run.path / JUDGES, writer.run.manifest.settings, settings.judge
    if not judge or judge == before.judge:
        return replace(settings, judge_alias=before.judge_alias)
    addresses = parse(path.read_bytes(), dict[str, str], str(path)) if path.exists() else {}
    if before.judge:
        addresses[before.judge_name] = _address(before.judge)
    alias = f"{judge.model}@{_address(judge)}"
    is_taken = addresses.get(judge.model) != _address(judge) and Judgements(writer.run.path).has_answered(judge.model)
    settings = replace(settings, judge_alias=alias if is_taken or alias in addresses else UNSET)
    with writer.writing():
        replace_file(path, [pretty(addresses | {settings.judge_name: _address(judge)})])
    return settings


def _address(judge: Endpoint) -> str:
    chosen = sorted((judge.options or {}).items())
    return " ".join([judge.base_url, *(f"{name}={encode(value).decode()}" for name, value in chosen)])
