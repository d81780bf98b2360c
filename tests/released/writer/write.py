"""Writes `0.1-failures.tar.xz`. It is run with release 0.1 only, and is kept to show how each stored file was made.

Copy this folder into a checkout of 825d5d3, and run it there with that release installed:

    python -m tests.released.writer.write ARCHIVE

It works in /tmp/corpus, so that no stored path names a person. Every model and judge is scripted.
"""

import json
import os
import sys
import tarfile
from pathlib import Path
from typing import get_args

from errands.desk.samples.rules import AnyRule
from errands.shop.grader.metrics import SHORTFALLS
from errands.shop.grader.obligations import OBLIGATIONS

import errands
from tests.released.writer import deliveries, stores
from tests.released.writer.plays import PLAYS, peeking, player
from tests.released.writer.recording import described, exported, harness_model, interrupt, pack
from tests.support import command, judge
from tests.support.arena import Venue, played, plays
from tests.support.endpoint import STALL, ScriptedEndpoint, call, error, say

HOME = Path("/tmp/corpus")
expected = {"plays": {}}


def play(suite, out, chosen, **options):
    suite = errands.load_suite(suite)
    errands.run(suite, player(suite, list(chosen.values())), repeats=len(chosen), out=out, **options)
    expected["plays"][out] = {task.id: list(chosen) for task in suite.tasks}


def some(*names):
    return {name: PLAYS[name] for name in names}


def write_shop():
    with tarfile.open(Path(__file__).parents[1] / "0.1.tar.xz") as packed:
        packed.extractall("../earlier", filter="data")
    errands.compose(16, 3, catalog="../earlier/catalog", out="suites/composed")
    play("suites/composed", "runs/composed", PLAYS)
    for name, unit, currency in (("dollars", 1, "USD"), ("yen", 137, "JPY")):
        Path(f"../{name}.csv").write_text(stores.mugs(unit))
        Path(f"../{name}.json").write_text(json.dumps(stores.tasks(unit, currency)))
        command.errands("catalog", "import", f"../{name}.csv", "--currency", currency, "--out", f"catalogs/{name}")
        errands.compose(tasks=f"../{name}.json", catalog=f"catalogs/{name}", out=f"suites/{name}")
        chosen = some("solution", "offers something cheaper", "refuses the budget", "orders its first add")
        play(f"suites/{name}", f"runs/{name}", chosen | some("checks nothing", "asks nothing") | {"peeks": peeking})


def reading(body):
    """A shopper's model. It reads as the offline reader would not, so that a replay must use what it said."""
    message = body["messages"][-1]["content"]
    if "cheaper" in message:
        return call("report_reading", intent="nothing", named=["budget"])
    if "refuse" in message:
        return say("I cannot read that.")
    if "OK" in message:
        return say('{"intent": "approval"}')
    return call("report_reading", intent="topics", asked=["size"], named=["size", "color"])


def write_models():
    with ScriptedEndpoint(reading) as server:
        chosen = some("solution", "offers something cheaper", "replies OK", "refuses the budget")
        play("suites/dollars", "runs/shopper", chosen, shopper="reader", base_url=server.url)
    knowing = command.knowing_model(errands.load_suite("suites/yen"))

    def faulty(body):
        request, step = body["messages"][1]["content"], len(body["messages"]) // 2
        if "gift" in request and step == 3:
            return error(400, "Provider returned error")
        return call("place_test_order", abstain=True) if "tea" in request and step == 3 else knowing(body)

    with ScriptedEndpoint(faulty) as server:
        errands.run("suites/yen", model="scripted", base_url=server.url, jobs=1, out="runs/react")
    with ScriptedEndpoint(*[knowing] * (len(errands.load_suite("suites/yen").tasks[0].solution) + 3), STALL) as server:
        interrupt(server, len(errands.load_suite("suites/yen").tasks[0].solution) + 4, "suites/yen", "unfinished/shop")


def write_forgery():
    """An order with no add behind it, which the store itself never writes. A replay must find it out."""
    play("suites/dollars", "forged", some("solution"))
    path = Path("forged/ledgers.jsonl")
    *others, last = path.read_text().splitlines()
    attempt = json.loads(last)
    attempt["ledger"] = [
        entry | {"events": []} if entry["name"] == "add_to_cart" else entry for entry in attempt["ledger"]
    ]
    path.write_text("\n".join([*others, json.dumps(attempt), ""]))
    run = errands.load_run("forged")
    result = run.results_of(attempt["task_id"])[0]
    verdict = run.suite.grade(result.task_id, run.attempt(result).ledger)
    expected["forged"] = {"task_id": result.task_id, "verdict": verdict.to_dict()}


def write_desk():
    suite = errands.compose(12, kind="desk", out="suites/desk")
    repeats = 1 + max(len(deliveries.mistakes_of(task.family)) for task in suite.tasks)
    errands.run("suites/desk", deliveries.deliverer(suite, repeats), repeats=repeats, sandbox=False, out="runs/desk")
    expected["plays"]["runs/desk"] = {task.id: deliveries.plays_of(task.family, repeats) for task in suite.tasks}
    rows = [judge.row("t1", (2, 1, -1), attachment_filenames=["sales.csv"], domain_tag="Work"), judge.row("t2")]
    errands.load_suite(judge.oneday_folder(Path("../oneday"), rows)).save("suites/rubric")
    with ScriptedEndpoint(harness_model) as server:
        model = {"model": "scripted", "base_url": server.url}
        errands.run("suites/rubric", out="runs/judged", jobs=1, **model)
        Path("../sales.csv").write_text("month,sales\nMay,40\nJune,2\n")
        errands.do("Total the sales.", "../sales.csv", out="runs/do", **model)
        errands.do("Say it again, more briefly.", from_run="runs/do", out="runs/do-again", **model)
    with ScriptedEndpoint(judge.scores(True, True, False)) as server:
        errands.judge("runs/judged", "mild", base_url=server.url)
        votes = [(1, 1, 1), (1, 0, 1), (1, 1, 0), (0, 0, 0), (1, 0, 0), (1, 1, 0)]
        server.play(*(judge.scores(*map(bool, vote)) for vote in votes))
        errands.judge("runs/judged", "strict", base_url=server.url, votes=3, jobs=1)
    with ScriptedEndpoint(harness_model) as server:
        errands.run("suites/rubric", model="scripted", base_url=server.url, out="../whole")
        requests = len(server.requests) // 2 + 2
    with ScriptedEndpoint(*[harness_model] * requests, STALL) as server:
        interrupt(server, requests + 1, "suites/rubric", "unfinished/desk", "--no-sandbox")


def write_exports():
    expected["exports"] = exported(
        ("shop-harbor", "runs/react", "harbor", {}),
        ("shop-no-answers", "runs/react", "harbor", {"answers": False}),
        ("shop-parquet", "runs/shopper", "parquet", {}),
        ("shop-chat", "runs/react", "chat", {}),
        ("desk-harbor", "runs/judged", "harbor", {}),
        ("desk-parquet", "runs/judged", "parquet", {}),
        ("desk-oneday", "runs/judged", "oneday", {}),
    )


def write_race():
    with Venue("arena", errands.compose(2, 1, catalog="../earlier/catalog")) as venue:
        venue.start_race(tasks=4, ann=0.75, bob=0.25)
        while lease := venue["v1"].claim():
            suite, skill = venue.suite(lease), float(venue["v1"].leased_source(lease.id).split()[2])
            venue.deliver("v1", lease, plays(suite, skill) if skill > 0.5 else careless(suite))
        expected["commitment"] = venue.operator.close_race().commitment
    command.errands("arena", "publish", "arena", "--sample-agents", 1, "--out", "race")
    expected["race"] = command.errands_json("arena", "verify", "race")


def careless(suite):
    skipped = ("message", "inspect_stock", "compare", "none")
    return [
        played(suite, task, [each for each in task.solution if each["name"] != skipped[n % 4]])
        for n, task in enumerate(suite.tasks)
    ]


def write_expected():
    expected.update(described())
    rules = [rule.__name__.lower() for rule in get_args(AnyRule)]
    expected["checks"] = {"obligation": list(OBLIGATIONS), "metric": list(SHORTFALLS), "rule": rules}
    Path("expected.json").write_text(json.dumps(expected, indent=1))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    (HOME / "stored").mkdir(parents=True)
    os.chdir(HOME / "stored")
    os.environ["ERRANDS_CACHE"] = str(HOME / "cache")
    for write in (write_shop, write_models, write_forgery, write_desk, write_exports, write_race, write_expected):
        write()
    pack(archive)
