"""The environment, used as GRPOTrainer uses it. `benchmarks/trl_plays.py` runs the trainer itself, with torch."""

import inspect
import json
import pickle
import re
from itertools import islice
from typing import get_type_hints

import pytest

import errands
from tests.support.training import Slate, Sums


def tools_of(env):
    names = (name for name, _ in inspect.getmembers(type(env), inspect.isfunction))
    return {name: getattr(env, name) for name in names if name not in ("reset", "get_reward") and name[0] != "_"}


@pytest.fixture(params=["visits", "small_suite"])
def suite(request):
    return request.getfixturevalue(request.param)


def test_each_reference_play_earns_1(suite):
    factory = errands.trl_environment(suite.folder)
    env = factory()
    for row, task in zip(factory.dataset(), suite.tasks, strict=True):
        assert env.reset(**row).startswith(task.request)
        for call in task.solution:
            tools_of(env)[call["name"]](**call["args"])
        assert env.get_reward() == env.get_reward() == 1


def test_each_tool_is_a_typed_and_documented_method(suite):
    methods = tools_of(errands.trl_environment(suite)())
    specs = {each["function"]["name"]: each["function"] for each in suite.start(suite.tasks[0].id).tools}
    assert methods.keys() == specs.keys()
    for name, method in methods.items():
        schema, parameters = specs[name]["parameters"], inspect.signature(method).parameters
        assert [*parameters] == [*get_type_hints(method)] == [*schema["properties"]]
        assert {each.name for each in parameters.values() if each.default is each.empty} == {*schema["required"]}
        assert all(f"\n    {each}: " in method.__doc__ for each in parameters)
        assert "{max_calls}" not in method.__doc__


class Archive(Slate):
    @errands.tool
    def look_up(self, word: str, page: int = 1):
        """Look a word up.

        Args:
            word: In lower case.

        Returns:
            Its meaning.
        """
        return {"meaning": word}

    def offers(self, name):
        return name != "look_up" or self.task.level > 1


class Archives(Sums):
    environment = Archive


def test_a_tool_that_the_first_task_lacks_is_offered_with_all_of_its_docstring():
    stream = errands.stream(Archives, level=[1, 2])
    env = errands.trl_environment(stream)()
    env.reset()
    assert "There is no tool" in env.look_up(word="sum")
    env.reset()
    assert json.loads(env.look_up(word="sum")) == {"meaning": "sum"}
    description, arguments = re.split("Args:|Returns:|Raises:", env.look_up.__doc__)  # As transformers cuts it.
    assert "In lower case." in description and "Its meaning." in description and "page: " in arguments


def test_a_nested_schema_is_kept(visits):
    doc = errands.trl_environment(visits)().quote.__doc__
    line = next(each for each in doc.splitlines() if each.startswith("    lines:"))
    spec = next(tool for tool in visits.tools if tool.name == "quote").parameters["properties"]["lines"]
    assert json.loads(line.partition("JSON Schema is ")[2])["items"] == spec["items"]


@pytest.mark.parametrize("args", [{}, {"self": 1}, {"lines": object()}, {"lines": "\ud800"}, {"lines": [[[]]]}])
def test_a_bad_call_gets_an_observation(visits, args):
    env = errands.trl_environment(visits)()
    env.reset()
    assert "error" in json.loads(env.quote(**args))
    assert env.get_reward() == 0


def test_the_dataset_of_a_stream_follows_the_rewards():
    stream = errands.stream(Sums, level="auto")
    factory = errands.trl_environment(stream)
    env = factory()
    for row in islice(factory.dataset().with_format(None), 60):
        env.reset(**row)
        env.answer(total=(task := stream.task(row["task_id"])).total)
        assert env.get_reward() == 1
    assert task.level == 32


def test_a_pickled_factory_plays_the_rows_of_the_original():
    factory = errands.trl_environment(errands.stream(Sums))
    copy = pickle.loads(pickle.dumps(factory))
    row = next(islice(factory.rows(), 45, None))
    assert copy().reset(**row) == factory().reset(**row)
