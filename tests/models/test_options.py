import json

import pytest

import errands
from errands.core.errors import InputError
from errands.models.options import options_by_role
from tests.support.command import errands as command
from tests.support.command import knowing_model
from tests.support.endpoint import error

MODELS = {"model": "a", "judge": "b"}


def test_an_option_is_the_agents_unless_it_names_a_role():
    given = {
        "reasoning_effort": ["judge:low", "high"],
        "temperature": 0,
        "model_options": ['judge:provider={"only": ["x:y"]}', "service_tier=flex", {"top_p": 0.5}],
    }
    assert options_by_role(MODELS | given) == {
        "agent": {"reasoning_effort": "high", "temperature": 0, "service_tier": "flex", "top_p": 0.5},
        "judge": {"reasoning_effort": "low", "provider": {"only": ["x:y"]}},
    }
    assert options_by_role({"judge": "b", "temperature": "1"}) == {"judge": {"temperature": 1}}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"temperature": "warm"}, "must be a number"),
        ({"temperature": "nan"}, "must be a number"),
        ({"temperature": "shopper:0"}, "name one with --shopper"),
        ({"temperature": "jugde:0"}, "judge"),
        ({"reasoning_effort": "hihg"}, "high"),
        ({"model_options": "top_p"}, "top_p=0.9"),
        ({"model_options": "model=other"}, "cannot set 'model'"),
        ({"model_options": "provider={only: x}"}, "not valid JSON"),
        ({"temperature": 1, "model": None, "judge": None}, "name one with --model"),
    ],
)
def test_a_wrong_option_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        options_by_role(MODELS | given)


def test_options_are_sent_kept_in_the_run_and_used_again_on_resume(serve, tmp_path):
    suite = errands.compose(n=1, seed=4, out=tmp_path / "suite")
    server, run = serve(error(401)), tmp_path / "run"
    flags = ["--reasoning-effort", "low", "--temperature", "0.2", "--model-option", "seed=7", "--jobs", 1]
    command("run", tmp_path / "suite", "--model", f"m@{server.url}", *flags, "--out", run, status=1)
    server.play(knowing_model(suite))
    assert errands.resume(run, model=f"other@{server.url}").report()["reward"]["mean"] == 1
    options = {"reasoning_effort": "low", "temperature": 0.2, "seed": 7}
    assert json.loads((run / "run.json").read_text())["settings"]["model"]["options"] == options
    assert all(body.items() >= options.items() for body in server.bodies)


def test_a_writer_takes_its_own_options_and_not_the_agents(serve, tmp_path):
    writer, agent = serve(error(401)), serve(error(401))
    with pytest.raises(errands.ErrandsError):
        models = {"model": f"m@{agent.url}", "writer": f"w@{writer.url}"}
        errands.run(n=1, out=tmp_path, reasoning_effort=["high", "writer:low"], temperature=1.5, **models)
    assert writer.bodies[0]["reasoning_effort"] == "low" and writer.bodies[0].get("temperature") != 1.5
