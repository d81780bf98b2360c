import json
import shutil

import pyarrow.parquet
import pytest
from msgspec.structs import replace

import errands as product
from errands.arena.archive.publishing import publish
from errands.arena.archive.verifying import verify
from errands.arena.shapes import NewRace
from errands.core.errors import InputError
from errands.core.registry import kind_for_reading
from errands.formats.checksums import write_checksums
from tests.support.arena import Venue, typed

SHOP = type(kind_for_reading("shop"))


@pytest.fixture(scope="module")
def held(tmp_path_factory, public_suite):
    """Race 1 is cancelled. In race 2 one validator of three plays from the answers, and cat is dropped. 3 is open."""
    with Venue(tmp_path_factory.mktemp("archive") / "arena", public_suite) as venue:
        versions = venue.start_race(ann=1.0, bob=0.5, cat=0.5)
        venue.operator.cancel("A rehearsal")
        venue.operator.open_race(NewRace(4, 3))
        venue.operator.freeze()
        venue.work("v1", "v2")
        venue.operator.drop(versions["cat"], "Withdrawn")
        venue.work("v3", skill=1.0)
        venue.race = venue.operator.close_race()
        venue.operator.open_race(NewRace(4, 1))
        yield venue


@pytest.fixture(scope="module")
def published(held):
    out = held.folder.parent / "published"
    return out, typed(f"publish '{held.folder}' --out '{out}' --sample-agents 1 --json")


@pytest.fixture
def archive(published, tmp_path):
    return shutil.copytree(published[0], tmp_path / "copy")


def failed_checks(archive, **options):
    return [check.name for check in verify(archive, **options).checks if not check.passed]


def forge_record(archive, change):
    path = archive / "race" / "race.json"
    record = json.loads(path.read_text())
    change(record["race"])
    path.write_text(json.dumps(record))
    write_checksums(archive)


def forge_plays(archive, change):
    for path in (archive / "race" / "plays").iterdir():
        plays = change([json.loads(line) for line in path.read_text().splitlines()])
        path.write_text("".join(json.dumps(play) + "\n" for play in plays))
    write_checksums(archive)


def excuse_failures(plays):
    return [play | {"outcome": "environment_error"} if not play["calls"] else play for play in plays]


def test_one_command_rebuilds_the_cohort_and_the_standings(held, archive, tmp_path):
    found = typed(f"verify '{archive}' --commitment {held.race.commitment} --out '{tmp_path}/cohort' --json")
    assert found["verified"]
    assert found["standings"] == held.http("GET", "/races/2").json()["standings"]
    assert [(row["name"], row["score"]["mean"]) for row in found["standings"]["leaderboard"]] == [
        ("ann", 1),
        ("bob", 0.5),
    ]
    assert product.load_suite(tmp_path / "cohort").digest == found["cohort"] == held.race.cohort
    assert [(each["name"], each["dropped"]) for each in found["dropped"]] == [("cat", "Withdrawn")]
    assert "of cat was dropped: Withdrawn" in typed(f"verify '{archive}'")


def test_the_sample_has_whole_runs_of_one_version_and_the_archive_no_code(published):
    out, summary = published
    assert (summary["race"], summary["race_runs"], len(summary["runs"])) == (2, 6, 3)
    assert {run["name"].partition("-by-")[2] for run in summary["runs"]} == {"v1", "v2", "v3"}
    assert set(summary["runs"][0]) & {"score", "pass_rate", "reward"} == {"pass_rate", "reward"}
    assert "| Pass rate (95% interval) | Mean reward (95% interval) |" in (out / "README.md").read_text()
    episodes = pyarrow.parquet.read_table(out / "data" / "episodes")
    assert (episodes.num_rows, len(set(episodes["agent_version_id"].to_pylist()))) == (12, 1)
    assert (out / "harbor" / "recorded-jobs.zip").is_file()
    assert [path for path in out.rglob("*") if path.is_file() and b"def run(" in path.read_bytes()] == []


def test_a_zip_of_the_archive_is_verified_too(archive):
    assert verify(archive.parent / shutil.make_archive(str(archive), "zip", archive.parent, archive.name)).verified


@pytest.mark.parametrize(
    ("change", "checks"),
    [
        (lambda race: race["standings"]["leaderboard"][1]["score"].update(mean=0.75), ["standings"]),
        (lambda race: race["standings"]["title"].update(name="bob"), ["standings"]),
        (lambda race: race["entries"][0]["deliveries"].pop(), ["standings"]),
        (lambda race: race["entries"][0].update(digest="0" * 64), ["cohort"]),
        (lambda race: race.update(seed="1" * 64), ["commitment", "cohort"]),
        (lambda race: race.update(commitment=""), ["commitment"]),
    ],
    ids=["score", "title", "run left out", "frozen file", "seed", "no commitment"],
)
def test_a_forged_record_fails_though_its_checksums_are_new(archive, change, checks):
    forge_record(archive, change)
    assert failed_checks(archive) == checks


def test_the_standings_follow_from_the_calls(archive):
    forge_plays(archive, lambda plays: [play | {"calls": play["calls"][:-1]} for play in plays])
    said = typed(f"verify '{archive}'", status=1)
    assert "FAILED standings.leaderboard[0].score.mean is published as 1.0, and the calls give 0.0" in said


def test_another_commitment_or_a_changed_file_fails(archive):
    (archive / "SCHEMA.md").write_text("")
    assert failed_checks(archive, noted="a" * 64) == ["files", "commitment"]


@pytest.mark.parametrize(
    ("damage", "saying"),
    [
        (lambda archive: forge_plays(archive, lambda plays: plays[:2]), "one line for each task"),
        (lambda archive: forge_plays(archive, excuse_failures), "more unscored episodes"),
        (lambda archive: forge_record(archive, lambda race: race.update(seed=None)), "not the record of a closed race"),
        (lambda archive: forge_record(archive, lambda race: race["terms"].update(excluded=[".."])), "not the record"),
        (lambda archive: shutil.rmtree(archive / "race" / "excluded"), "is missing"),
        (lambda archive: shutil.rmtree(archive / "race"), "has no race/race.json"),
        (lambda archive: (archive / "race" / "race.json").write_text('{"format_version": 3}'), "upgrade Errands"),
    ],
    ids=["failures left out", "failures excused", "no seed", "path outside", "no suites", "no race", "newer format"],
)
def test_an_archive_that_cannot_be_rebuilt_is_refused(archive, damage, saying):
    damage(archive)
    with pytest.raises(InputError, match=saying):
        verify(archive)


@pytest.mark.parametrize(("race", "saying"), [(1, "is cancelled"), (3, "is open"), (4, "no race"), (2**70, "no race")])
def test_only_a_closed_race_is_published(held, tmp_path, race, saying):
    with pytest.raises(InputError, match=saying):
        publish(held.arena, tmp_path / "out", race)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("has_cohort", [True, False], ids=["with its cohort", "as release 0.1 wrote it"])
def test_under_another_composer_a_race_verifies_but_for_its_seed(archive, monkeypatch, has_cohort):
    published = verify(archive)
    monkeypatch.setattr(SHOP, "composer_version", 99)
    if not has_cohort:
        shutil.rmtree(archive / "race/cohort")
        write_checksums(archive)
    found = verify(archive)
    assert (found.verified, found.standings, found.cohort) == (True, published.standings, published.cohort)
    assert [(check.name, "not checked" in check.message) for check in found.checks if check.passed is None] == [
        ("cohort", True)
    ]
    forge_plays(archive, lambda plays: [play | {"calls": []} for play in plays])
    assert not verify(archive).verified


def test_under_another_composer_the_archived_cohort_must_be_the_recorded_one(archive, monkeypatch):
    monkeypatch.setattr(SHOP, "composer_version", 99)
    forge_record(archive, lambda race: race.update(cohort="0" * 64))
    assert (verify(archive).verified, failed_checks(archive)) == (False, ["cohort"])


@pytest.fixture
def reword_tools(monkeypatch):
    """Call it to become a later release, which describes every tool in other words."""
    tools = {name: replace(tool, description="Other words.") for name, tool in SHOP.environment.tools().items()}
    return lambda: monkeypatch.setattr(SHOP.environment, "tools", classmethod(lambda _: tools))


@pytest.mark.parametrize(("composer", "cohort_check"), [(SHOP.composer_version, True), (99, None)])
def test_a_race_verifies_when_a_later_release_describes_the_tools_in_other_words(
    held, archive, reword_tools, monkeypatch, tmp_path, composer, cohort_check
):
    reword_tools()
    monkeypatch.setattr(SHOP, "composer_version", composer)
    found = verify(archive, noted=held.race.commitment, out=tmp_path / "cohort")
    assert {check.name: check.passed for check in found.checks} == {
        "files": True,
        "commitment": True,
        "cohort": cohort_check,
        "standings": True,
    }
    assert (found.verified, found.standings) == (True, held.race.standings)
    saved = product.load_suite(tmp_path / "cohort")
    assert saved.digest == found.cohort == held.race.cohort
    assert "Other words." not in {tool.description for tool in saved.tools}


def test_other_words_for_the_tools_do_not_excuse_other_tasks(archive, reword_tools):
    reword_tools()
    forge_record(archive, lambda race: race["entries"][0].update(digest="0" * 64))
    assert failed_checks(archive) == ["cohort"]
