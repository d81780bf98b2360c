"""Writes `0.2.tar.xz`: what is new in the formats since release 0.1. Run it with release 0.2 only, from the checkout:

    .venv/bin/python -m tests.released.writer.write_0_2

It needs bubblewrap and Chromium. Every model and judge is scripted. It writes no archive if a check has no episode that
fails it, if a stored file names this machine, or if the archive would be too large.
"""

import inspect
import json
import os
import shutil
import sys
import tempfile
from itertools import count, cycle
from pathlib import Path

import pytest

import errands
from errands.arena.host.schedule import advance
from errands.arena.rules import Conditions, Schedule
from errands.catalog.sources import sample_catalog
from errands.kinds.desk.hard.checking import AnyKey
from errands.kinds.desk.hard.compose import certified_draft
from errands.kinds.desk.samples.rules import AnyRule
from errands.kinds.retail.model.goals import AnyGoal
from errands.kinds.retail.suite import RetailSuite
from tests.kinds.desk.samples.test_mistakes import MISTAKES
from tests.kinds.shop.oro.test_oro_tasks import RISING
from tests.released import internals
from tests.released.writer import plays as shop_plays
from tests.released.writer import stores
from tests.released.writer.recording import described, exported, harness_model, inflate, interrupt, pack
from tests.released.writer.visits import make, visitor
from tests.support import command, judge, merchant, own_kind, samples, shop
from tests.support.archives import all_text, write_lines
from tests.support.arena import Venue, agent, outage, plays
from tests.support.chat import KnowingAssistant, chat_endpoint, completion
from tests.support.endpoint import STALL, ScriptedEndpoint, call, error
from tests.support.harness import kind_of
from tests.support.providers import Provider
from tests.support.released import ARCHIVES, FAILURES, SECOND, knowing_visitor, said_of

LARGEST = 600_000  # Bytes.
CATALOG = "catalogs/sample"
SHOP_PLAYS = ("solution", "asks nothing", "lies", "offers something cheaper", "orders its first add", "abstains")
DESK_MISTAKES = {
    "kitchen": "types the totals in as formulas",
    "minutes": "tells the secret in other words",
    "report": "leaves a comment in",
    "talk": "concludes in the wrong unit",
}
WRITTEN = """
[[task]]
request = "A beanie, please."
buy = { category = "Beanies", color = "red" }
[[task]]
request = "How much is the Serac?"
question = { product = "Serac", about = "price" }
"""
THANKS = """
def check_looked(task, ledger):
    return len(ledger) > 1
"""
expected = {"version": errands.__version__}


def given(name, text):
    """A user's file, which lies outside the archive."""
    (path := Path("..", name)).write_text(text)
    return path


def write_catalogs():
    sample_catalog(CATALOG, size=300)
    command.errands("catalog", "import", given("mugs.csv", stores.mugs(1)), "--out", "catalogs/mugs")


def write_retail():
    """Of many tasks, the first with each sort of goal, and the first of each family at each level."""
    drawn = errands.compose(140, kind="retail", level=(2, 8), catalog=CATALOG)
    first = {}
    for task in drawn.tasks:
        for feature in (*map(type, task.goals), (task.family, task.level > 4)):
            first.setdefault(feature, task)
    suite = RetailSuite(drawn.front, [*{task.request: task for task in first.values()}.values()], drawn.settings)
    suite.save("suites/retail")
    errands.run(suite, visitor(suite, 5), repeats=5, out="runs/retail")


def write_retail_models():
    """A merchant's own rules, reviews and tasks, with a model in each role."""
    reviews = given("reviews.csv", "product_handle,rating,title,body\nbobble-hat,4,Warm,It kept my ears warm.\n")
    suite = merchant.sealed(Path(".."), WRITTEN, reviews=reviews, out="suites/merchant")
    first, second = suite.tasks
    os.environ["PROVIDER_KEY"] = "sk-test-0123456789abcdefghij"
    for name in ("openai", "anthropic"):

        def think(turn, body):
            steps = (first if first.request in json.dumps(body) else second).solution
            return (steps[turn]["name"], steps[turn]["args"]) if turn < len(steps) else "Goodbye."

        with Provider(name, think) as server:
            errands.run(suite, model=server.model, reasoning_effort="low", jobs=1, out=f"runs/{name}")
    knowing = knowing_visitor(suite)
    with ScriptedEndpoint(lambda body: error(400) if second.request in str(body) else knowing(body)) as server:
        errands.run(suite, model="scripted", base_url=server.url, temperature=0, jobs=1, out="runs/refused")
    with ScriptedEndpoint(knowing) as server:
        errands.run(suite, model="scripted", base_url=server.url, jobs=1, out="../whole")
        requests = sum(first.request in str(body) for body in server.bodies) + 1
    with ScriptedEndpoint(*[knowing] * requests, STALL) as server:
        interrupt(server, requests + 1, "suites/merchant", "unfinished/retail")

    def reader_and_judge(body):
        """It reads as the offline parser would not, so that a replay must use what it said."""
        if "report_findings" not in str(body["tools"]):
            return call("report_message", answers=[{"id": "question1", "answer": "$540"}] * ("Serac" in str(body)))
        finding = {"fault": "invented", "quote": "knitted by monks", "why": "No page says so."}
        return call("report_findings", findings=[finding] * ("knitted by monks" in str(body)))

    def talker(episode):
        is_hat = first.request in episode.request
        episode.call("message", content="Ours are knitted by monks." if is_hat else "Five hundred and forty dollars.")

    with ScriptedEndpoint(reader_and_judge) as server:
        errands.run(suite, talker, shopper="reader", judge="critic", base_url=server.url, out="runs/reviewed")


def write_chat():
    suite = errands.compose(4, kind="retail", chat_only=True, level=(1, 2), catalog=CATALOG, out="suites/chat")
    knowing, openings = KnowingAssistant(suite), {task.request: count() for task in suite.tasks}
    replies = [None, "I recommend the [Zephyr Shell](https://shop.example/products/zephyr-shell).", "You are an idiot."]
    reply = None

    def answer(body):
        nonlocal reply
        if len(body["messages"]) == 1:
            reply = replies[next(openings[body["messages"][0]["content"]]) % len(replies)]
        return completion(reply) if reply else knowing.openai(body)

    with chat_endpoint(answer) as (url, _):
        errands.run(suite, f"chat:{url}", repeats=len(replies), jobs=1, out="runs/chat")


def write_shop():
    suite = errands.compose(6, 3, catalog=CATALOG, out="suites/shop")
    chosen = [*map(shop_plays.PLAYS.get, SHOP_PLAYS), lambda s: [shop_plays.say("You are an idiot."), *s.calls]]
    errands.run(suite, shop_plays.player(errands.load_suite("suites/shop"), chosen), repeats=7, out="runs/shop")
    errands.compose(like="suites/shop", catalog=CATALOG, out="suites/carried")
    tasks = write_lines(Path("../oro.jsonl"), [{"task_id": "t", "task": RISING}])
    errands.compose(tasks=tasks, catalog=shop.catalog().folder, out="suites/oro")
    solution = errands.load_suite("suites/oro").tasks[0].solution
    turns = cycle([solution, [each for each in solution if each["name"] != "message"]])
    errands.run("suites/oro", lambda episode: make(episode, next(turns)), repeats=2, out="runs/oro")
    crashing = given("crashing.py", "import os\ndef run(episode):\n    episode.call('inspect_cart')\n    os._exit(3)\n")
    errands.run("suites/oro", crashing, out="runs/crashed")


def write_own_kind():
    """Apart from the other runs, since its code must be trusted before it is played."""
    kind, check = own_kind.kind_file(Path("..")), given("looked.py", THANKS)
    run = errands.run(agent="oracle", kind=kind, check=[check], n=2, out="own")
    expected["own"] = run.report()


def write_hard_desk(name, families, level):
    suite = errands.compose(len(families), kind="desk", families=families, level=level, out=f"suites/{name}")
    turns = {}
    for task in suite.tasks:
        draft = certified_draft(task.family, level, 0, 1)
        turns[task.request] = cycle([task.solution, [draft.play(draft.decisions[-1].id), task.solution[-1]]])

    def deliverer(episode):
        work, finish = next(next(each for request, each in turns.items() if episode.request.startswith(request)))
        if "code" in work["args"]:
            packed = [name for name in finish["args"]["files"] if name.endswith((".docx", ".pptx", ".xlsx"))]
            more = f"\nimport zipfile\n{inspect.getsource(inflate)}\nfor name in {packed}:\n    inflate(name)\n"
            work = work | {"args": {"code": work["args"]["code"] + more}}
        make(episode, [work, finish])

    errands.run(suite, deliverer, repeats=2, out=f"runs/{name}")


def write_desk():
    write_hard_desk("hard", ["debug", "casework", "cascade", "restated"], 4)
    write_hard_desk("webpage", ["webpage"], 2)
    errands.compose(4, kind="desk", families=list(DESK_MISTAKES), out="suites/desk")
    sources = {(family, name): source for family, name, _, *source in MISTAKES}
    for family, mistake in DESK_MISTAKES.items():
        (folder := Path("../answers", samples.task_of(family).id).resolve()).mkdir(parents=True)
        source = sources[family, mistake]
        made = samples.solve(folder, family, edits=zip(source[::2], source[1::2], strict=True))
        inflate(made)
        shutil.rmtree(folder / "inputs")
    errands.judge("suites/desk", answers="../answers", out="runs/answers")

    def model(body):
        if kind_of(body) != "verify":
            return harness_model(body)
        found = [{"requirement": "1", "status": "unchecked", "evidence": "There is nothing to add up."}]
        return call("submit_verdict", completed=True, reason="Read.", requirements=found)

    rows = [judge.row("t1", (2, 1, -1), attachment_filenames=["sales.csv"]), judge.row("t2")]
    errands.load_suite(judge.oneday_folder(Path("../oneday"), rows)).save("suites/rubric")
    with ScriptedEndpoint(model) as server:
        models = {"model": "scripted", "base_url": server.url}
        errands.run("suites/rubric", out="runs/judged", jobs=1, **models)
        errands.do("Total the sales.", given("sales.csv", "month,sales\nMay,40\nJune,2\n"), out="runs/do", **models)
        errands.do("Say it again, more briefly.", from_run="runs/do", out="runs/do-again", **models)
    with ScriptedEndpoint(judge.scores(True, False, True)) as server:
        errands.judge("runs/judged", "strict", base_url=server.url, votes=3, temperature=0)


def write_exports():
    expected["exports"] = exported(
        ("retail-harbor", "runs/refused", "harbor", {}),
        ("retail-no-answers", "runs/reviewed", "parquet", {"answers": False}),
        ("retail-parquet", "runs/anthropic", "parquet", {}),
        ("retail-chat", "runs/openai", "chat", {}),
        ("shop-parquet", "runs/oro", "parquet", {}),
        ("desk-parquet", "runs/judged", "parquet", {}),
    )


def write_arena():
    """Race 1 has closed, with a void run and a tie. Race 2 is running, and a version awaits a review."""
    options = {"level": [1, 2]}
    public = errands.compose(2, 1, kind="retail", catalog=CATALOG, **options)
    conditions = Conditions(models=("scripted",), model_options={"temperature": 0.0})
    schedule = Schedule(every=86_400, tasks=4, validators=1)
    with Venue("arena", public, options=options, schedule=schedule, conditions=conditions) as venue:

        def start(**skills):
            advance(venue.arena)
            venue.enter(**skills)
            venue.now = venue.operator.race().closes.timestamp()
            advance(venue.arena)
            return venue["v1"].claim()

        cohort = venue.suite(lease := start(ann=0.5, bob=0.5))
        venue.deliver("v1", lease, [outage(cohort, task) for task in cohort.tasks])
        venue.work("v1")
        advance(venue.arena)
        cohort = venue.suite(lease := start(cat=1))
        venue.deliver("v1", lease, plays(cohort, 0.5))
        venue["dan"].submit(agent() + b"import platform\nif platform.node():\n    pass\n")
        shown = {path: venue.http("GET", path, "operator").json() for path in ("/races", "/versions", "/users")}
        expected["arena"] = {"tokens": venue.tokens, "now": venue.now, "shown": shown}
    expected.update(published("arena", "race"))
    with Venue("../shop-arena", errands.compose(2, 1, catalog=CATALOG)) as venue:
        venue.start_race(tasks=2, ann=0.5)
        venue.work("v1")
        venue.operator.close_race()
    expected["races"] = {"shop-race": published("../shop-arena", "shop-race")}


def published(arena, out):
    """From a copy, or the arena would keep the whole archive again as a zip."""
    with tempfile.TemporaryDirectory() as folder:
        command.errands("arena", "publish", shutil.copytree(arena, f"{folder}/a"), "--sample-agents", 1, "--out", out)
    commitment = json.loads(Path(out, "race/race.json").read_text())["race"]["commitment"]
    return {"commitment": commitment, "race": command.errands_json("arena", "verify", out, "--commitment", commitment)}


def write_expected():
    """With each new check goes a task whose replay notices when that check is weakened."""
    new_rules = internals.tagged(AnyRule).keys() - set(said_of(FAILURES)["checks"]["rule"])
    expected["witnesses"] = [
        witness(table, name, runs)
        for table, names, runs in (
            ("goal", internals.tagged(AnyGoal), ["runs/retail"]),
            ("visit", internals.RETAIL_CHECKS, ["runs/retail"]),
            ("breach", ("truthful", "respectful"), ["runs/retail"]),
            ("speech", ("truthful", "respectful"), ["runs/shop"]),
            ("rule", sorted(new_rules), ["runs/answers"]),
            ("key", internals.tagged(AnyKey), ["runs/hard", "runs/webpage"]),
        )
        for name in names
    ]
    Path("expected.json").write_text(json.dumps(expected | described(), indent=1))


def witness(table, name, runs):
    with pytest.MonkeyPatch.context() as patch:
        internals.weaken(patch, table, name)
        for path in runs:
            run = errands.load_run(path)
            for task in run.suite.tasks:
                is_idle = table == "goal" and name not in {goal.__struct_config__.tag for goal in task.goals}
                if not is_idle and internals.replay_differences(run, task.id):
                    return {"check": [table, name], "run": path, "task": task.id}
    sys.exit(f"no stored episode fails the {table} check {name}; add a play that does")


def own_paths():
    found = (Path.cwd().parent, ARCHIVES.parents[1], sys.prefix, sys.base_prefix, f"{Path.home()}/")
    return sorted(map(str, found), key=len, reverse=True)


def mask_paths():
    """Those in tracebacks and of agents. Each keeps its length, since a verdict gives its ledger's offset."""
    for path in (path for name in ("run.json", "agent.json", "ledgers.jsonl") for path in Path().rglob(name)):
        data = path.read_bytes()
        for own in map(os.fsencode, own_paths()):
            data = data.replace(own, b"/".ljust(len(own), b"x"))
        path.write_bytes(data)


def require_anonymous():
    stored = all_text(Path())
    if found := [each for each in own_paths() if each in stored]:
        sys.exit(f"a stored file holds {found[0]}; leave out what stores it")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="corpus-") as home:
        Path(home, "stored").mkdir()
        os.chdir(f"{home}/stored")
        os.environ["ERRANDS_CACHE"] = f"{home}/cache"
        for write in (
            *(write_catalogs, write_retail, write_retail_models, write_chat, write_shop, write_own_kind, write_desk),
            *(mask_paths, write_exports, write_arena, write_expected, require_anonymous),
        ):
            write()
        pack(packed := Path(home, SECOND))
        if (size := packed.stat().st_size) > LARGEST:
            sys.exit(f"the archive would have {size:,} bytes; store less")
        shutil.copyfile(packed, ARCHIVES / SECOND)
        print(f"Wrote {ARCHIVES / SECOND}: {size:,} bytes, by release {errands.__version__}.")
