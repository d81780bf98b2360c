import hashlib
import json
import random
import shutil

import pytest

from errands.core.codec import plain
from errands.core.errors import InputError
from errands.core.suite import FORMAT_VERSION
from errands.kinds.shop.compose.composer import compose
from errands.kinds.shop.suite import ShopSuite
from errands.runs.suites import load_suite
from tests.support.shelves import catalog_of, kettles

FILES = ["catalog/catalog.json", "catalog/listings.jsonl", "suite.json", "tables.jsonl", "tasks.jsonl", "tools.json"]


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    listings = kettles(70)
    return compose(catalog_of(tmp_path_factory.mktemp("suite"), listings), 8, 0)


@pytest.fixture
def folder(suite, tmp_path):
    """A copy, since a saved suite shares its listings with the catalog."""
    suite.save(tmp_path / "saved")
    return shutil.copytree(tmp_path / "saved", tmp_path / "suite")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*.*"))}


def play(suite, task):
    episode = suite.start(task.id)
    for call in task.solution:
        episode.call(call["name"], **call["args"])
    return episode


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def swap(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def relist(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def test_a_saved_suite_loads_as_it_was_and_saves_the_same_bytes(suite, folder, tmp_path):
    loaded = load_suite(folder)
    assert (loaded.digest, loaded.settings, loaded.description) == (suite.digest, suite.settings, suite.description)
    assert [task.to_dict() for task in loaded.tasks] == [task.to_dict() for task in suite.tasks]
    loaded.save(tmp_path / "again")
    assert list(contents(folder)) == FILES
    assert contents(tmp_path / "again") == contents(folder)


def test_a_moved_suite_plays_the_same_on_a_machine_with_no_cache(suite, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(tmp_path / "empty"))
    moved = load_suite(folder.rename(tmp_path / "elsewhere"))
    for task in suite.tasks:
        episode = play(moved, task)
        assert episode.ledger == play(suite, task).ledger
        assert episode.verdict().reward == 1


def test_a_missing_index_is_built_before_the_episode_begins(suite, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(cache := tmp_path / "empty"))
    load_suite(folder).start(suite.tasks[0].id)
    assert len(list(cache.rglob("seal.txt"))) == 1


def test_a_loaded_suite_can_be_saved_after_its_folder_has_gone(suite, folder, tmp_path):
    loaded = load_suite(folder)
    shutil.rmtree(folder)
    loaded.save(tmp_path / "rescued")
    assert load_suite(tmp_path / "rescued").digest == suite.digest


def test_a_suite_from_a_release_with_fewer_fields_keeps_its_digest_when_saved(suite, folder, tmp_path):
    swap(folder / "tasks.jsonl", b'"max_calls":40,', b"")
    sealed = suite.catalog.digest.encode() + b"\n" + (folder / "tasks.jsonl").read_bytes().rstrip()
    edit(folder / "suite.json", format_version=1, digest=hashlib.sha256(sealed).hexdigest())
    load_suite(folder).save(tmp_path / "again")
    assert load_suite(tmp_path / "again").digest == hashlib.sha256(sealed).hexdigest()


def test_a_shared_table_is_stored_once(suite, folder):
    tables = [
        frozenset(table) for task in suite.tasks for table in task.to_dict()["grading"]["situation_tables"].values()
    ]
    assert len((folder / "tables.jsonl").read_bytes().splitlines()) == len(set(tables)) < len(tables)


def test_the_digest_covers_the_tasks_their_order_and_the_catalog(suite, tmp_path):
    others = [
        ShopSuite(suite.catalog, suite.tasks[1:]),
        ShopSuite(suite.catalog, suite.tasks[::-1]),
        ShopSuite(catalog_of(tmp_path, kettles(71)), suite.tasks),
    ]
    assert suite.digest not in {other.digest for other in others}
    assert ShopSuite(suite.catalog, suite.tasks, {"seed": 99}).digest == suite.digest


def test_a_folder_that_holds_something_is_not_overwritten(suite, folder):
    with pytest.raises(InputError, match="never overwritten"):
        suite.save(folder)


def other_catalog(at):
    shutil.rmtree(at / "catalog")
    catalog_of(at, kettles(3)).folder.rename(at / "catalog")


DAMAGE = {
    "no folder": (shutil.rmtree, "does not exist"),
    "no catalog": (lambda at: shutil.rmtree(at / "catalog"), "needs its catalog"),
    "other catalog": (other_catalog, "is not the catalog that suite.json names"),
    "other kind": (lambda at: edit(at / "suite.json", kind="garden"), "kind"),
    "newer format": (lambda at: edit(at / "suite.json", format_version=FORMAT_VERSION + 1), "upgrade Errands"),
    "newer rules": (lambda at: edit(at / "suite.json", rules=99), "upgrade Errands"),
    "reworded tool": (lambda at: swap(at / "tools.json", b"cart", b"bag"), "has changed since it was sealed"),
    "other digest": (lambda at: edit(at / "suite.json", digest="0"), "has changed since it was sealed"),
    "other count": (lambda at: edit(at / "suite.json", tasks=9), "has 8 tasks, but suite.json says 9"),
    "lost task": (lambda at: relist(at / "tasks.jsonl", lambda lines: lines[1:]), "has 7 tasks"),
    "task twice": (lambda at: relist(at / "tasks.jsonl", lambda lines: lines[:1] * 8), "has changed"),
    "reworded": (lambda at: swap(at / "tasks.jsonl", b"kettle", b"teapot"), "has changed"),
    "unknown field": (
        lambda at: swap(at / "tasks.jsonl", b'"family"', b'"fam\\nily\\u001b"'),
        "line 1: .*unknown field",
    ),
    "dangling id": (lambda at: swap(at / "tasks.jsonl", b'"facet":"need"', b'"facet":"x"'), "line .*facet 'x'"),
    "changed table": (lambda at: swap(at / "tables.jsonl", b"k1::v0", b"k999::v0"), "missing from tables.jsonl"),
    "changed price": (lambda at: swap(at / "catalog/listings.jsonl", b'"price":20', b'"price":2'), "does not match"),
}
for file in FILES:
    DAMAGE[f"no {file}"] = (lambda at, file=file: (at / file).unlink(), "")
    DAMAGE[f"empty {file}"] = (lambda at, file=file: (at / file).write_bytes(b""), "")
    DAMAGE[f"cut {file}"] = (lambda at, file=file: (at / file).write_bytes((at / file).read_bytes()[:-20]), "")
    DAMAGE[f"binary {file}"] = (lambda at, file=file: (at / file).write_bytes(b"\xff\x00\n\x1b"), "")
    DAMAGE[f"deep {file}"] = (lambda at, file=file: (at / file).write_bytes(b'{"x":' * 100_000), "")
    DAMAGE[f"folder for {file}"] = (lambda at, file=file: ((at / file).unlink(), (at / file).mkdir()), "")


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_suite_is_refused_in_one_line_that_names_it(folder, name):
    damage, words = DAMAGE[name]
    damage(folder)
    with pytest.raises(InputError, match=words or None) as refusal:
        load_suite(folder)
    assert str(folder) in str(refusal.value)
    assert str(refusal.value).isprintable()


def test_no_changed_byte_in_the_tasks_goes_unnoticed(folder):
    rng, sound = random.Random(0), (folder / "tasks.jsonl").read_bytes()
    for _ in range(150):
        at = rng.randrange(len(sound) - 1)
        byte = rng.choice([each for each in b'x0"-[\xff' if each != sound[at]])
        (folder / "tasks.jsonl").write_bytes(sound[:at] + bytes([byte]) + sound[at + 1 :])
        with pytest.raises(InputError):
            load_suite(folder)


def test_an_unknown_task_is_refused(suite):
    with pytest.raises(InputError, match="no task 'nope'"):
        suite.start("nope")


def test_a_ledger_is_graded_the_same_after_it_has_been_stored(suite):
    for task in suite.tasks:
        episode = play(suite, task)
        assert suite.grade(task.id, plain(episode.ledger)) == episode.verdict()
    with pytest.raises(InputError, match="not a shop ledger"):
        suite.grade(task.id, [{"step": "one"}])
