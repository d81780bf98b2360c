"""A race between real processes, which are killed while they work."""

import re
import signal
from contextlib import ExitStack
from pathlib import Path

import errands
from errands.arena.client import Client
from errands.arena.host.founding import create_arena
from errands.arena.rules import Conditions, Rules
from errands.arena.shapes import NewRace
from tests.support.arena import UNHURRIED, lines, plays
from tests.support.command import launch, verdict_lines
from tests.support.endpoint import ScriptedEndpoint, say

EXAMPLE = Path(__file__).parents[2] / "examples" / "rule_based.py"
# The model's call is the moment, in the middle of an episode, at which a process is killed.
ASKS_FIRST = b'    episode.chat([{"role": "user", "content": "Hello"}])\n    said = episode.request\n'
HI = say("Hi")


def test_killing_the_server_and_a_validator_ends_in_the_standings_of_an_undisturbed_run(
    can_sandbox, public_suite, db, tmp_path
):
    folder, rules = tmp_path / "arena", Rules(conditions=Conditions(models=("scripted",)), **UNHURRIED)
    first = create_arena(folder, lambda: public_suite, rules, db=db)
    with ExitStack() as stack:

        def start(*args, **env):
            process = stack.enter_context(launch("arena", *args, **env))
            stack.callback(process.kill)
            return process

        def serve(port):
            server = start("serve", folder, "--port", port)
            return server, next(found[1] for line in server.stderr if (found := re.match(r"Serving (\S+);", line)))

        server, url = serve(0)
        operator = stack.enter_context(Client(url, first.token))
        token = operator.add_user("v1", "validator").token
        with Client(url, operator.add_user("ann", "participant").token) as ann, Client(url, token) as v1:
            ann.submit(EXAMPLE.read_bytes().replace(b"    said = episode.request\n", ASKS_FIRST))
            v1.upload(v1.claim().id, lambda: lines(plays(public_suite)))
        operator.open_race(NewRace(4, 1))
        operator.freeze()

        def validate():
            flags = ["--server", url, "--model", f"scripted@{model.url}", "--jobs", 1, "--poll", 0.05, "--until-idle"]
            return start("validator", *flags, ERRANDS_ARENA_TOKEN=token, ERRANDS_CACHE=tmp_path / "cache")

        def kill(process):
            process.kill()
            process.wait()
            return HI

        model = stack.enter_context(ScriptedEndpoint(HI, lambda _: kill(validator), HI, lambda _: kill(server), HI))
        validator = validate()
        assert validator.wait() == -signal.SIGKILL
        validator = validate()
        assert any("cannot reach" in line for line in validator.stderr)  # It has finished, and cannot upload.
        serve(url.rpartition(":")[2])
        assert validator.wait() == 0
        race = operator.close_race()

    (delivery,) = race.entries[0].deliveries
    stored = errands.load_run(folder / "runs" / delivery.id)
    undisturbed = errands.run(stored.suite, EXAMPLE, out=tmp_path / "run")
    assert (stored.verdicts(), verdict_lines(stored.path)) == (undisturbed.verdicts(), 4)
    assert len(model.requests) == 5  # Only the episode that was under way was played twice.
    assert race.standings.leaderboard[0].score == undisturbed.report()["reward"]
