"""The episode server's routes. Each route function's name and docstring go into the OpenAPI document."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Set
from typing import Annotated, Any, NamedTuple, Protocol

from fastapi import APIRouter, Body, Depends, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from errands.bridges.http import shapes
from errands.bridges.oro.session import Session, read_request, unknown_binding
from errands.bridges.shared_episode import HttpError, SharedEpisode
from errands.core.codec import JsonObject, decode
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.kind import import_name
from errands.core.suite import Suite
from errands.core.verdict import Verdict


class EpisodeHost(Protocol):
    """What the server needs of a run: it starts, saves and grades episodes. It is called from many threads."""

    @property
    def suite(self) -> Suite: ...

    @property
    def played(self) -> Set[str]:
        """The ids of the tasks that have had an episode."""

    def start(self, task_id: str) -> Episode:
        """Begin an episode that saves each call, and is graded when it ends."""

    def finish(self, episode: Episode) -> Verdict:
        """End the episode if it is still open. Every call gives the same verdict."""


MAX_EPISODES = 4096


class _StartedEpisode(NamedTuple):
    task_id: str
    shared: SharedEpisode
    session: Session  # Its id is the episode's.
    apps: dict[str, ASGIApp]  # For the kind's other protocols, each made at its first request.


class _EpisodeRegistry:
    """The episodes that clients have started, by id. Clients may crash, so past a limit the longest idle is ended."""

    def __init__(self, host: EpisodeHost) -> None:
        self._host = host
        self._task_ids: set[str] = set()
        self._episodes: OrderedDict[str, _StartedEpisode] = OrderedDict()
        self._lock = threading.Lock()

    def played(self, task_id: str) -> bool:
        return task_id in self._task_ids or task_id in self._host.played

    def start(self, task_id: str | None) -> _StartedEpisode:
        """Begin an episode of this task, or of the first that nobody has played. Raises HttpError."""
        with self._lock:
            task_id = self._unplayed() if task_id is None else self._known(task_id)
            if len(self._episodes) >= MAX_EPISODES:
                self._host.finish(self._episodes.popitem(last=False)[1].shared.episode)
            shared = SharedEpisode(self._host.start(task_id))
            started = _StartedEpisode(task_id, shared, Session(shared), {})
            self._task_ids.add(task_id)
            self._episodes[started.session.id] = started
            return started

    def find(self, episode_id: str) -> _StartedEpisode | None:
        with self._lock:
            if episode_id in self._episodes:
                self._episodes.move_to_end(episode_id)
            return self._episodes.get(episode_id)

    def _known(self, task_id: str) -> str:
        try:
            return str(self._host.suite.task(task_id).id)
        except InputError:
            raise HttpError(404, f"the suite has no task {task_id[:100]!r}; GET /tasks lists them") from None

    def _unplayed(self) -> str:
        for task in self._host.suite.tasks:
            if not self.played(task.id):
                return str(task.id)
        raise HttpError(409, "every task has been played; give a `task_id` to play one again")


class _ProtocolMount:
    """Passes a request on to its episode's own application for one of the kind's protocols."""

    def __init__(self, name: str, suite: Suite, find: Callable[[str], _StartedEpisode]) -> None:
        self._name, self._suite, self._find = name, suite, find
        self._make_app = import_name(suite.definition.protocols[name])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = self._find(scope["path_params"]["episode_id"])
        if self._name not in started.apps:
            url = _protocol_url(Request(scope), started, self._name)
            started.apps[self._name] = self._make_app(started.shared, self._suite, started.task_id, url)
        await started.apps[self._name](scope, receive, send)


def _protocol_url(request: Request, started: _StartedEpisode, name: str) -> str:
    return f"{request.url.scheme}://{request.url.netloc}/episodes/{started.session.id}/{name}"


_ORO_EXAMPLE = {"session_id": "...", "step": 1, "action": {"name": "search", "args": {"query": "rain jacket"}}}


def _errors(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    meanings = meanings | {422: "The body is malformed. This costs no call."}
    return {status: {"model": shapes.Problem, "description": text} for status, text in meanings.items()}


def add_routes(router: APIRouter, host: EpisodeHost) -> None:
    registry = _EpisodeRegistry(host)
    no_episode = _errors({404: "There is no such episode."})

    def find(episode_id: str) -> _StartedEpisode:
        started = registry.find(episode_id)
        if started is None:
            raise HttpError(404, "there is no such episode; POST /episodes starts one")
        return started

    @router.get("/tasks")
    def list_tasks() -> shapes.Tasks:
        """List the ids of the suite's tasks."""
        tasks = [shapes.TaskEntry(task_id=task.id, played=registry.played(task.id)) for task in host.suite.tasks]
        return shapes.Tasks(tasks=tasks)

    @router.post(
        "/episodes",
        status_code=201,
        responses=_errors({404: "There is no such task.", 409: "No task was named, and every one has been played."}),
    )
    def start_episode(request: Request, start: shapes.Start | None = None) -> shapes.Started:
        """Start an episode. Clients that name no task never get the same one."""
        started = registry.start(start.task_id if start else None)
        episode = started.shared.episode
        return shapes.Started(
            episode_id=started.session.id,
            task_id=started.task_id,
            request=episode.request,
            tools=episode.tools,
            max_calls=episode.max_calls,
            problem_data=started.session.problem_data,
            **{f"{name}_url": _protocol_url(request, started, name) for name in host.suite.definition.protocols},
        )

    @router.post("/episodes/{episode_id}/call", responses=no_episode)
    def call_tool(started: Annotated[_StartedEpisode, Depends(find)], call: shapes.Call) -> shapes.Observed:
        """Call one tool. A bad call gets an observation with `error`, and the episode goes on."""
        episode = started.shared.episode
        (observation,) = started.shared.send([episode.read_call(call.name, call.args)])
        return shapes.Observed(observation=decode(observation), done=episode.done)

    @router.post("/episodes/{episode_id}/step", responses=no_episode)
    def send_tool_calls(started: Annotated[_StartedEpisode, Depends(find)], step: shapes.Step) -> shapes.Stepped:
        """Carry out a model's tool calls as one group, or send its plain reply to the person."""
        if step.tool_calls or not isinstance(step.content, str):
            messages = started.shared.step(step.tool_calls or ())
        else:
            answer = started.shared.say(step.content)
            messages = [{"role": "user", "content": answer}] if answer else []
        return shapes.Stepped(messages=messages, done=started.shared.episode.done)

    @router.post("/episodes/{episode_id}/end", responses=no_episode)
    def end_episode(started: Annotated[_StartedEpisode, Depends(find)]) -> shapes.Verdict:
        """End the episode if it is still open, and get its verdict. Asking again gives the same one."""
        return shapes.Verdict(**host.finish(started.shared.episode).to_dict())

    @router.post(
        "/environment/call",
        responses=_errors({409: "A wrong turn or step, a reused key, an unknown binding, or the episode has ended."}),
    )
    def call_as_oro(body: Annotated[JsonObject, Body(examples=[_ORO_EXAMPLE])]) -> JsonObject:
        """Call tools as an agent for ORO Bench does, with the binding from `problem_data`.

        Send `step` with `action` or `actions`; or `turn`, `call_id` and `idempotency_key` with `action` or `calls`.
        A repeated request gets the stored reply, with `replayed` true.
        """
        request = read_request(body)
        started = registry.find(request.session_id)
        if started is None:
            raise unknown_binding()
        return started.session.answer(request)

    for name in host.suite.definition.protocols:
        router.mount(f"/episodes/{{episode_id}}/{name}", _ProtocolMount(name, host.suite, find))
