import itertools
import json

import pytest

from errands.agents import react
from errands.agents.loop import run_loop
from errands.core.environment import Effect
from errands.core.episode import AgentView
from errands.core.errors import InfrastructureError
from errands.models.client import ModelClient
from errands.models.errors import ContextOverflow
from errands.models.recorder import Recorder
from errands.models.track import rebuild_requests
from tests.support import counter
from tests.support.endpoint import ScriptedEndpoint, call, calls, error, flaky, say, tool_call

SEARCH = call("search", query="kettle")
ORDER = call("order", product="kettle-1")


def play(agent, *steps, episode=None):
    """What the agent returned, its episode, and the requests that it made."""
    episode, recorder = episode or counter.start(), Recorder()
    with ScriptedEndpoint(*steps) as server, ModelClient(server.endpoint, sleep=lambda seconds: None) as client:
        returned = agent(AgentView(episode, recorder.chat(client)))
    return returned, episode, list(rebuild_requests(recorder.track))


def loop(view, **options):
    return run_loop(view, [{"role": "user", "content": view.request}], **options)


def searches():
    numbers = itertools.count()
    return lambda body: call("search", query=f"kettle {next(numbers)}")


def test_react_searches_reads_the_result_and_orders():
    def order_what_was_found(body):
        return call("order", product=json.loads(body["messages"][-1]["content"])["found"])

    _, episode, requests = play(react.run, SEARCH, order_what_was_found)
    assert episode.verdict().correct
    assert [message["role"] for message in requests[-1]["messages"]] == ["system", "user", "assistant", "tool"]
    assert requests[0]["messages"][1]["content"] == episode.request
    assert requests[0].keys() == {"model", "messages", "tools"}


def test_react_finishes_on_an_endpoint_that_often_fails():
    assert play(react.run, flaky(lambda body: SEARCH if len(body["messages"]) < 6 else ORDER, 0.6))[1].verdict().correct


def test_a_providers_fault_is_not_swallowed():
    with pytest.raises(InfrastructureError):
        play(react.run, error(500))


def test_a_broken_call_gets_an_error_and_the_model_can_mend_it():
    _, episode, requests = play(react.run, calls(tool_call("order", '{"product": "ket')), ORDER)
    assert "not valid JSON" in requests[1]["messages"][-1]["content"]
    assert episode.verdict().correct


def test_plain_text_is_nudged_and_progress_renews_the_patience():
    stop, _, requests = play(loop, *[say("Sure!")] * 3, SEARCH, *[say("Found one.")] * 3, ORDER)
    assert stop == "done"
    assert "calling one of the tools: search, order." in requests[1]["messages"][-1]["content"]


def test_a_model_that_only_talks_is_stopped():
    stop, episode, requests = play(loop, say("Sure!"))
    assert (stop, len(requests), episode.ledger) == ("no_calls", 4, ())


def test_a_model_that_never_calls_a_tool_is_tried_once_more_with_the_request_alone():
    _, episode, _ = play(react.run, lambda body: say("Sure!") if body["messages"][0]["role"] == "system" else ORDER)
    assert episode.verdict().correct
    assert len(play(react.run, say("Sure!"))[2]) == 8
    assert len(play(react.run, SEARCH, say("Found one."))[2]) == 5


def test_a_repeated_call_is_warned_about_however_it_is_spelled():
    spelled = [calls(tool_call("search", text)) for text in ('{"query":"a"}', '{"query": "a"}', '{ "query":"a" }')]
    stop, _, requests = play(loop, *spelled, ORDER)
    assert stop == "done"
    assert ["same call" in request["messages"][-1]["content"] for request in requests] == [False, False, False, True]


@pytest.mark.parametrize(("queries", "made"), [("a", 6), ("ab", 8)])
def test_a_model_that_goes_round_in_circles_is_stopped(queries, made):
    cycle = itertools.cycle(queries)
    stop, episode, _ = play(loop, lambda body: call("search", query=next(cycle)))
    assert (stop, len(episode.ledger)) == ("repeating", made)


def test_the_same_call_with_a_new_result_is_no_repeat():
    stop, episode, _ = play(loop, SEARCH, episode=counter.start(max_calls=10, found=lambda query, step: step))
    assert (stop, len(episode.ledger)) == ("done", 10)


def test_the_loop_ends_even_if_the_episode_does_not():
    stop, _, requests = play(lambda view: loop(view, max_turns=5), searches())
    assert (stop, len(requests)) == ("out_of_turns", 5)


def test_a_full_context_is_pruned_and_the_errand_is_finished():
    search = searches()

    def small_model(body):
        if len(json.dumps(body["messages"])) > 6000:
            return error(400, "the request exceeds the available context size")
        return ORDER if "kettle 29" in body["messages"][-1]["content"] else search

    episode = counter.start(found=lambda query, step: f"{query} " * (2000 if step == 9 else 100))
    _, _, requests = play(react.run, small_model, episode=episode)
    assert episode.verdict().correct
    assert requests[-1]["messages"][:2] == requests[0]["messages"]
    assert "removed to make room" in requests[-1]["messages"][2]["content"]


def test_a_context_that_nothing_fits_is_an_error():
    with pytest.raises(ContextOverflow):
        play(react.run, SEARCH, SEARCH, error(413))


def showing_a_picture():
    episode = counter.start()
    picture = {"label": "kettle", "media_type": "image/png", "data": "AAAA"}
    episode._environment.act = lambda name, args, step, group: Effect({"images": [picture]}, ends=name == "order")
    return episode


def test_a_picture_is_shown_in_a_user_message():
    _, _, requests = play(react.run, SEARCH, ORDER, episode=showing_a_picture())
    result, shown = requests[1]["messages"][-2:]
    assert json.loads(result["content"]) == {"images": ["kettle"]}
    assert (shown["role"], shown["content"][1]["image_url"]["url"]) == ("user", "data:image/png;base64,AAAA")


def test_a_model_without_vision_is_asked_again_without_the_picture():
    def blind(body):
        return error(400, "image input is not supported") if "base64" in json.dumps(body) else ORDER

    _, episode, requests = play(react.run, SEARCH, blind, episode=showing_a_picture())
    assert episode.ledger[-1].name == "order" and "takes no images" in requests[-1]["messages"][-1]["content"]
