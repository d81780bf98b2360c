import json
import re
from pathlib import Path

import pytest

import errands
from errands.catalog import category
from errands.catalog.sources import open_catalog
from errands.core.errors import InputError
from errands.kinds.shop.compose.handwritten import seal_tasks
from tests.support import shop as s
from tests.support.shop import NORRA, USUAL, VELTO, task

ONE, TWO = task(USUAL, task_id="one"), task(USUAL, s.NEED, task_id="two")
DOCS = Path(__file__).parents[4] / "docs" / "shop.md"


def seal(tmp_path, content, catalog=None):
    path = tmp_path / "mine.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return seal_tasks(path, catalog or s.catalog())


def lines(*tasks):
    return "".join(json.dumps(each) + "\n" for each in tasks)


def reward_of_solution(suite, task_id):
    episode = suite.start(task_id)
    s.send(episode, *suite.task(task_id).solution)
    return episode.verdict().reward


def test_the_examples_in_the_docs_seal_on_the_built_in_catalog(tmp_path):
    examples = re.findall(r"```json\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    suite = seal(tmp_path, "".join(examples), open_catalog())
    assert [reward_of_solution(suite, each.id) for each in suite.tasks] == [1] * len(examples) != []


def test_tables_are_worked_out_from_the_catalog_for_the_tasks_category():
    tables = s.seal(TWO).tasks[0].grading.situation_tables
    black = {
        "fjord::black-L",
        "mist2::black-S",
        *(f"{name}::black-M" for name in ["fjord", "squall", "drizzle", "summit", "mist"]),
    }
    assert tables["attribute"].keys == black
    assert tables.keys() == {"category", "attribute", "need"}


def test_a_table_or_solution_that_is_written_out_is_kept():
    solution = list(s.buy(s.RED))
    written = task(USUAL, solution=solution, tables={"attribute": [s.RED, s.CUP]})
    written["grading"]["situation_tables"]["attribute"]["fjord::black-M"] = False
    (sealed,) = s.seal(written).tasks
    assert sealed.grading.situation_tables["attribute"].keys == {"fjord::red-M", "caf\u00e9::1::cr\u00e8me-M"}
    assert sealed.solution == solution


def test_a_sealed_suite_can_be_saved_loaded_and_played(tmp_path):
    suite = seal(tmp_path, lines(ONE, TWO, s.nothing_fits()))
    suite.save(tmp_path / "suite")
    loaded = errands.load_suite(tmp_path / "suite")
    assert loaded.digest == suite.digest
    assert [reward_of_solution(loaded, name) for name in ("one", "two", "t")] == [1, 1, 1]


def test_composed_tasks_written_out_seal_to_the_same_tasks(tmp_path):
    composed = errands.compose(8, seed=3)
    sealed = seal(tmp_path, lines(*(each.to_dict() for each in composed.tasks)), composed.catalog)
    assert [each.to_dict() for each in sealed.tasks] == [each.to_dict() for each in composed.tasks]


def test_an_edited_suite_is_sealed_again_with_the_tables_and_the_catalog_beside_it(small_suite, tmp_path):
    small_suite.save(tmp_path / "suite")
    first, path = small_suite.tasks[0], tmp_path / "suite" / "tasks.jsonl"
    path.write_text(path.read_text().replace('"goal_text":"', '"goal_text":"Hello. ', 1))
    sealed = errands.compose(tasks=path)
    assert sealed.catalog.digest == small_suite.catalog.digest
    assert sealed.tasks[0].to_dict() == first.to_dict() | {"goal_text": f"Hello. {first.goal_text}"}
    with pytest.raises(InputError, match="leave out -n, --difficulty"):
        errands.compose(5, tasks=path, difficulty="hard")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([ONE, TWO], indent=2),
        json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2),
        "\ufeff" + lines(ONE, TWO).replace("\n", "\r\n\r\n"),
        lines(ONE, TWO).encode("utf-16"),
    ],
    ids=["a list", "one after another", "BOM and CRLF", "UTF-16"],
)
def test_any_way_to_save_the_tasks_gives_the_same_suite(tmp_path, content):
    assert seal(tmp_path, content).digest == seal(tmp_path, lines(ONE, TWO)).digest


def test_the_order_of_keys_makes_no_difference(tmp_path):
    written = lines(task(USUAL, s.CHOICE))
    backwards = json.loads(written, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert seal(tmp_path, lines(backwards)).digest == seal(tmp_path, written).digest


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_accents_survive_any_usual_encoding(tmp_path, encoding, caplog):
    accented = ONE | {"goal_text": "I\u2019m off to the caf\u00e9. " + ONE["goal_text"]}
    content = "\r\n" + json.dumps(accented, ensure_ascii=False) + "\r\n\r\n"
    assert seal(tmp_path, content.encode(encoding)).digest == seal(tmp_path, lines(accented)).digest
    assert ("is not UTF-8" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n\n", "has no tasks"),
        ("[]", "has no tasks"),
        (lines(ONE, TWO, ONE), "line 3: the task_id 'one' is used twice"),
        (
            lines(ONE) + '\n{\n"task_id": two}',
            "line 3: the task is not valid JSON (Expecting value, at line 4, column 12)",
        ),
        (lines(ONE)[:-5], "line 1: the task is not valid JSON"),
        ('"a task"', "line 1: Expected `object`"),
        ('{"a":' * 100_000, "line 1: it is nested too deeply"),
        (lines(ONE).encode("utf-16")[:-1], "is not valid UTF-16"),
        (b"PK\x03\x04", "is a zip archive"),
        (lines(task(s.requirement("c", "category", value="Kayaks"))), "the catalog has no category 'Kayaks'"),
        (lines(task(USUAL, s.requirement("c", "category", value="Hats"))), "for one category only"),
        (lines(task(USUAL, tables={"x": [s.item("fjord", "black-m")]})), "table 'x' has the key 'fjord::black-m'"),
        (lines(task(USUAL, s.attribute("x", "material", "wool"))), "task t seems unsolvable"),
        (lines(task(USUAL, solution=[*s.buy(s.RED)])), "does not earn reward 1; mend one or the other. At step 2"),
        (
            lines(task(USUAL, s.metric("objective", measure="price", best="lowest"), solution=[*s.buy(VELTO)])),
            "It earns 0.529.",
        ),
        (
            lines(task(USUAL, s.facet("bend", s.BEND), {"abstain": "bend"}, tables={"closest": [NORRA]})),
            "says that nothing fits, but drizzle::black-M does",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_file_that_cannot_be_sealed_is_refused_in_one_line(tmp_path, content, cause):
    with pytest.raises(InputError) as error:
        seal(tmp_path, content)
    (line,) = str(error.value).splitlines()
    assert line.startswith(str(tmp_path / "mine.json"))
    assert cause in line


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"no such file|is a folder"):
        seal_tasks(tmp_path / name, s.catalog())


def test_in_a_category_too_large_to_judge_whole_the_budget_must_stay_within_what_is_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(category, "MAX_LISTINGS", 10)
    mugs = s.requirement("category", "category", value="Mugs")
    assert seal(tmp_path, lines(task(mugs, s.budget(12)))).tasks
    for written in (task(mugs), task(mugs, s.budget(13))):
        with pytest.raises(InputError, match=r"give it a budget below \$13"):
            seal(tmp_path, lines(written))


def test_a_key_in_a_request_is_not_sealed(tmp_path):
    suite = seal(tmp_path, lines(ONE | {"goal_text": "A jacket. My key is sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"}))
    assert suite.tasks[0].goal_text == "A jacket. My key is [key]"
