import logging

import pytest

from errands.core.errors import InfrastructureError, InputError
from errands.kinds.shop.compose.composer import compose
from errands.models.client import ModelClient
from errands.runs.suites import load_suite
from tests.support.endpoint import ScriptedEndpoint, error, say
from tests.support.shelves import catalog_of, kettles, listing


def model(answer):
    """A `Chat` that answers with a function of the line. It keeps the conversations in `.asked`."""

    def chat(messages, **_):
        chat.asked.append(messages)
        return {"role": "assistant", "content": answer(messages[1]["content"])}

    chat.asked = []
    return chat


def lines_of(task):
    situation = task.to_dict()["situation"]
    said = [effect["text"] for step in situation["timeline"] for effect in step["effects"] if "text" in effect]
    return [task.goal_text, *(each["statement"] for each in situation["facets"] if each["id"] != "flexibility"), *said]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return catalog_of(tmp_path_factory.mktemp("writer"), kettles(70))


@pytest.fixture(scope="module")
def plain(catalog):
    return compose(catalog, 8, 0)


def test_each_line_is_reworded_and_the_task_is_otherwise_the_same_and_solvable(catalog, plain, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    ticks = []
    with (
        ScriptedEndpoint(lambda body: say(f'<think>Hm.</think>\n"Well,\n {body["messages"][1]["content"]}"')) as server,
        ModelClient(server.endpoint) as client,
    ):
        compose(catalog, 8, 0, on_task=lambda: ticks.append(len(server.requests)), writer=client).save(
            tmp_path / "suite"
        )
    suite, count = load_suite(tmp_path / "suite"), sum(len(lines_of(task)) for task in plain.tasks)
    for before, after in zip(plain.tasks, suite.tasks, strict=True):
        assert lines_of(after) == [f"Well, {line}" for line in lines_of(before)]
        assert after.to_dict()["grading"] == before.to_dict()["grading"]
        assert after.id != before.id
        episode = suite.start(after.id)
        for call in after.solution:
            episode.call(call["name"], **call["args"])
        assert episode.verdict().reward == 1
    assert any(step.id == "revision" for task in suite.tasks for step in task.situation.timeline)
    assert suite.settings["rewordings"] == {"kept": count, "refused": 0}
    assert f"kept for {count} lines and refused for 0." in caplog.text
    assert len(set(ticks)) == len(ticks) == 8


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda line: f"{line} It is for my aunt.", "added something"),
        (lambda line: "Please get me one.", "lost something"),
        (lambda line: f"{line} Actually, no.", "changed the meaning"),
        (lambda line: None, "gave nothing new"),
    ],
)
def test_a_line_whose_rewordings_are_refused_stays_as_it_was(catalog, plain, caplog, answer, why):
    chat, count = model(answer), sum(len(lines_of(task)) for task in plain.tasks)
    assert compose(catalog, 8, 0, writer=chat).digest == plain.digest
    assert f"kept for 0 lines and refused for {count} ({count} {why})" in caplog.text
    assert len(chat.asked) == 2 * count


def test_a_refused_rewording_gets_a_second_try_with_the_reason(catalog):
    chat = model(lambda line: f"Well, {line}" if len(chat.asked) % 2 == 0 else f"Howdy. {line}")
    suite = compose(catalog, 1, 0, "easy", ["market"], writer=chat)
    assert suite.tasks[0].goal_text.startswith("Well, ")
    assert "it brings in 'howdy'" in chat.asked[1][-1]["content"]


def test_a_rewording_is_certified_again(tmp_path):
    """The gist is the same, but "matter" has the hidden value inside it."""
    catalog = catalog_of(tmp_path, [listing(f"k{n}", Finish="Matte" if n < 2 else "Glossy") for n in range(10)])
    chat = model(lambda line: f"{line} That matters to me.")
    task = compose(catalog, 1, 0, "easy", ["clarify"], writer=chat).tasks[0]
    assert "matters" in task.situation.facets[0].statement
    assert "matters" not in task.goal_text
    assert "matte" not in str(chat.asked[1]).lower().replace("matters", "")


def test_the_model_sees_one_line_at_a_time_and_never_the_offer_to_bend(catalog, plain):
    chat = model(lambda line: f"Well, {line}")
    compose(catalog, 8, 0, writer=chat)
    assert any(task.situation.abstain for task in plain.tasks)
    assert [messages[1]["content"] for messages in chat.asked] == [
        line for task in plain.tasks for line in lines_of(task)
    ]
    assert {messages[0]["content"] for messages in chat.asked} == {chat.asked[0][0]["content"]}


def test_no_model_is_asked_about_a_suite_that_cannot_be_made(tmp_path):
    chat = model(str)
    with pytest.raises(InputError, match="only 5 distinct"):
        compose(catalog_of(tmp_path, kettles(5)), 6, 0, "easy", ["clarify"], writer=chat)
    assert not chat.asked


def test_an_endpoint_that_is_down_stops_the_composing(catalog):
    with (
        ScriptedEndpoint(error(500)) as server,
        ModelClient(server.endpoint, sleep=lambda _: None) as client,
        pytest.raises(InfrastructureError),
    ):
        compose(catalog, 1, 0, writer=client)
