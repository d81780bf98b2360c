"""The routes. Each function's name and docstring go into the OpenAPI document."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends

from errands.bridges.host import EpisodeHost
from errands.bridges.http import shapes
from errands.bridges.http.lobby import Lobby, Seat
from errands.bridges.oro.session import unknown_binding
from errands.bridges.oro.wire import Refusal, read_request
from errands.core.codec import JsonObject, decode

_ORO_EXAMPLE = {"session_id": "...", "step": 1, "action": {"name": "search", "args": {"query": "rain jacket"}}}


def _errors(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    meanings = meanings | {422: "The body is malformed. This costs no call."}
    return {status: {"model": shapes.Problem, "description": text} for status, text in meanings.items()}


def routes(host: EpisodeHost) -> APIRouter:
    lobby = Lobby(host)
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    no_episode = _errors({404: "There is no such episode."})

    def find(episode_id: str) -> Seat:
        seat = lobby.find(episode_id)
        if seat is None:
            raise Refusal(404, "there is no such episode; POST /episodes starts one")
        return seat

    @router.get("/tasks")
    def list_tasks() -> shapes.Tasks:
        """List the ids of the suite's tasks."""
        tasks = [shapes.TaskEntry(task_id=task.id, played=lobby.played(task.id)) for task in host.suite.tasks]
        return shapes.Tasks(tasks=tasks)

    @router.post(
        "/episodes",
        status_code=201,
        responses=_errors({404: "There is no such task.", 409: "No task was named, and every one has been played."}),
    )
    def start_episode(start: shapes.Start | None = None) -> shapes.Started:
        """Start an episode. Clients that name no task never get the same one."""
        seat = lobby.start(start.task_id if start else None)
        episode = seat.line.episode
        return shapes.Started(
            episode_id=seat.session.id,
            task_id=seat.task_id,
            request=episode.request,
            tools=episode.tools,
            max_calls=episode.max_calls,
            problem_data=seat.session.problem_data,
        )

    @router.post("/episodes/{episode_id}/call", responses=no_episode)
    def call_tool(seat: Annotated[Seat, Depends(find)], call: shapes.Call) -> shapes.Observed:
        """Call one tool. A bad call gets an observation with `error`, and the episode goes on."""
        episode = seat.line.episode
        (observation,) = seat.line.send([episode.read_call(call.name, call.args)])
        return shapes.Observed(observation=decode(observation), done=episode.done)

    @router.post("/episodes/{episode_id}/step", responses=no_episode)
    def send_tool_calls(seat: Annotated[Seat, Depends(find)], step: shapes.Step) -> shapes.Stepped:
        """Carry out a model's tool calls as one group."""
        return shapes.Stepped(messages=seat.line.step(step.tool_calls), done=seat.line.episode.done)

    @router.post("/episodes/{episode_id}/end", responses=no_episode)
    def end_episode(seat: Annotated[Seat, Depends(find)]) -> shapes.Verdict:
        """End the episode if it is still open, and get its verdict. Asking again gives the same one."""
        return shapes.Verdict(**host.finish(seat.line.episode).to_dict())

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
        seat = lobby.find(request.session_id)
        if seat is None:
            raise unknown_binding()
        return seat.session.answer(request)

    return router
