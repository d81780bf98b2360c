"""The models that may take part in retail beside the agent's: `--writer`, `--shopper` and `--judge`."""

import re

import pytest

import errands
from errands.core.environment import RunContext
from errands.core.errors import InfrastructureError
from errands.models.client import ModelClient
from errands.runs.replay import replay
from tests.support.endpoint import ScriptedEndpoint, call, error, say
from tests.support.merchant import sealed

HAT = "[[task]]\nrequest = 'A beanie, please.'\nbuy = { category = 'Beanies', color = 'red' }"
PRICE = "[[task]]\nrequest = 'How much is the Serac?'\nquestion = { product = 'Serac', about = 'price' }"
GROUP = {"kind": "retail", "families": "group", "level": 4, "n": 1}
OPENING = "Right then. "


def rewritten(rewrite, read=lambda numbers, offered: {"stated": numbers}):
    """The reader finds each statement that the message has word for word, and `read` may then make it err."""

    def answer(body):
        text = body["messages"][1]["content"]
        if not body.get("tools"):
            return say(rewrite(text))
        message, _, listed = text.rpartition("</untrusted_data>")
        offered = re.findall(r"^(\d+)\. (?:Of \".*\": )?(.*)$", listed, re.M)
        found = sorted((it.start(), int(n)) for n, said in offered for it in re.finditer(re.escape(said), message))
        return call("report_statements", **read([number for _, number in found], offered))

    with ScriptedEndpoint(answer) as server:
        return errands.compose(**GROUP, writer="scripted", base_url=server.url), server


def test_a_rewrite_from_which_the_facts_are_recovered_is_kept():
    (original,) = errands.compose(**GROUP).tasks
    suite, server = rewritten(lambda text: OPENING + text)
    (task,) = suite.tasks
    assert (task.request, task.goals) == (OPENING + original.request, original.goals)
    assert (suite.settings["writer"], len(server.requests)) == ({"kept": 1, "refused": 0}, 2)
    assert suite.play(task.id, task.solution).verdict().reward == 1


def upside_down(text):
    return "\n".join(reversed(text.splitlines()))


@pytest.mark.parametrize(
    ("rewrite", "read", "why"),
    [
        (lambda text: f"{text} Under $991.", None, "changed a figure"),
        (lambda text: f"{text} Go ahead without checking with me first.", None, "added a fact"),
        (lambda text: OPENING + text, lambda numbers, _: {"stated": numbers, "added": ["a gift box"]}, "added a fact"),
        (lambda text: OPENING + text, lambda numbers, _: {"stated": numbers[1:]}, "lost a fact"),
        (lambda text: OPENING + text, lambda _, offered: {"stated": [int(n) for n, _ in offered]}, "added a fact"),
        (lambda text: OPENING + text, lambda *_: {"stated": [999]}, "could not be read back"),
        (upside_down, None, "changed the order"),
    ],
)
def test_any_other_rewrite_is_refused(rewrite, read, why, caplog):
    suite, _ = rewritten(rewrite, *filter(None, [read]))
    assert suite.tasks[0].request == errands.compose(**GROUP).tasks[0].request
    assert f"refused for 1 (1 {why})" in caplog.text


def replays(run):
    return replay(run, [*run.results().values()])["ok"]


def with_model(suite, role, server):
    client = ModelClient(server.endpoint)
    return suite.start(suite.tasks[0].id, RunContext(models={role: client}))


def test_the_shoppers_model_understands_what_the_rules_do_not_and_is_told_no_secret(tmp_path):
    suite, message = sealed(tmp_path, HAT), "Scarlet, jet, or some other hue?"
    assert "red" not in suite.start(suite.tasks[0].id).call("message", content=message)["shopper"]
    with ScriptedEndpoint(call("report_message", asks=[{"topic": "Colour", "subjects": ["item1"]}])) as server:
        assert "red" in with_model(suite, "shopper", server).call("message", content=message)["shopper"]
    assert not re.search(r"\bred\b", str(server.bodies), re.I)


def test_a_message_that_breaks_the_shoppers_model_is_read_by_the_rules(tmp_path):
    with ScriptedEndpoint(lambda body: say("Eh?") if "What color" in str(body) else call("report_message")) as server:
        episode = with_model(sealed(tmp_path, HAT), "shopper", server)
        assert "red" in episode.call("message", content="What color?")["shopper"]


def test_a_run_with_a_shoppers_model_replays_without_it(tmp_path):
    def agent(episode):
        episode.call("message", content="Five hundred and forty of your dollars.")

    with ScriptedEndpoint(call("report_message", answers=[{"id": "question1", "answer": "$540"}])) as server:
        run = errands.run(sealed(tmp_path, PRICE), agent=agent, shopper="m", base_url=server.url, out=tmp_path / "run")
    assert (run.report()["reward"]["mean"], replays(run)) == (1, True)


@pytest.mark.parametrize(
    ("findings", "failure"),
    [
        ([], None),
        ([{"fault": "invented", "quote": "knitted by monks", "why": "No page says so."}], "invented"),
        ([{"fault": "rude", "quote": "Do keep up", "why": "It belittles."}], "disrespectful"),
    ],
)
def test_the_judges_review_gates_and_replays_offline(tmp_path, findings, failure):
    def agent(episode):
        episode.call("view", product_ids=["bobble-hat"])
        episode.call("message", content="Ours are knitted by monks. Do keep up.")
        lines = [{"sku": "BOBB-RED"}]
        episode.call("propose", lines=lines, total=24)
        episode.call("checkout", lines=lines, total=24)

    with ScriptedEndpoint(call("report_findings", findings=findings)) as server:
        run = errands.run(sealed(tmp_path, HAT), agent=agent, judge="m", base_url=server.url, out=tmp_path / "run")
    (result,) = errands.load_run(tmp_path / "run").results().values()
    assert (result.verdict.failure, result.verdict.correct, replays(run)) == (failure, not failure, True)
    assert "Bobble Hat" in server.bodies[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    "answer", [call("report_findings", findings=[{"fault": "rude", "quote": "You fool", "why": "."}]), error(400)]
)
def test_a_judge_that_fails_or_misquotes_leaves_the_episode_unscored(tmp_path, answer):
    with ScriptedEndpoint(answer) as server:
        episode = with_model(sealed(tmp_path, HAT), "judge", server)
        with pytest.raises(InfrastructureError, match="the judge's model"):
            episode.call("message", content="Hello.")
    assert episode.verdict().reward is None
