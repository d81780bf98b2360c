"""Races from opening to standings, over HTTP."""

import sys
from itertools import islice

import pytest

import errands
from errands.arena.cohort import commitment, compose_cohort
from errands.arena.host import races
from errands.arena.shapes import NewRace
from errands.arena.standings import Entrant, RunScores, Title, standings
from errands.kinds.shop.audit.overlap import overlap_of
from errands.kinds.shop.compose.composer import Composer
from errands.kinds.shop.compose.plan import FAMILIES
from errands.runs.replay import replay
from tests.support.arena import agent, lines, outage, plays, refused, typed


def scores(race):
    return {row.name: row.score["mean"] for row in race.standings.leaderboard}


def test_a_race_ranks_by_skill_and_can_be_rebuilt_from_its_seed_and_its_runs(venue, public_suite, tmp_path):
    venue.enter(ann=0.5, bob=1, cat=0)
    opened = venue.operator.open_race(NewRace(4, 2))
    assert (opened.seed, opened.note) == (None, None)
    venue.operator.freeze()
    venue.work("v1", "v2", "v3")
    race = venue.operator.close_race()
    assert list(scores(race).items()) == [("bob", 1), ("ann", 0.5), ("cat", 0)]
    assert (len(race.seed), commitment(race.seed, opened.terms)) == (64, opened.commitment)
    frozen = [entry.digest for entry in race.entries]
    assert compose_cohort(race.seed, race.terms, frozen, public_suite.catalog, [public_suite]).digest == race.cohort
    entrants = []
    for entry in race.entries:
        runs = {each.validator: errands.load_run(venue.arena.folder.run_path(each.id)) for each in entry.deliveries}
        assert sorted(runs) == ["v1", "v2"]
        assert replay(runs["v1"], runs["v1"].standing())["ok"]
        found = {name: RunScores.of(run.standing()) for name, run in runs.items()}
        entrants.append(Entrant(entry.name, entry.version, entry.public, found))
    assert standings(entrants, race.champion) == race.standings
    venue["ann"].download_suite(tmp_path / "cohort", race.id)
    assert errands.load_suite(tmp_path / "cohort").digest == race.cohort


def test_one_validator_in_three_that_plays_from_the_answers_moves_nothing_and_is_flagged(venue):
    venue.start_race(12, 3, ann=0.25)
    venue.work("v1")
    assert [each.state for each in venue.work("v2", skill=1)] == ["accepted"]  # Its play is real, so it replays.
    venue.work("v3")
    (row,) = venue.operator.close_race().standings.leaderboard
    assert (row.score["mean"], row.strays) == (0.25, ("v2",))


def test_a_forged_run_is_refused_and_goes_to_another_validator(venue):
    venue.start_race(ann=0)
    lease = venue["v1"].claim()
    forged = [line.replace(b'"reward":0.0', b'"reward":1.0') for line in lines(plays(venue.suite(lease), 0))]
    assert venue["v1"].upload(lease.id, lambda: forged).state == "refused"
    assert venue.deliver("v1", lease, plays(venue.suite(lease))).state == "refused"  # It has had its say.
    assert (venue.work("v1"), len(venue.work("v2"))) == ([], 1)
    race = venue.operator.close_race()
    assert scores(race) == {"ann": 0}
    assert [(each.validator, each.state) for each in race.entries[0].deliveries if each.reason] == [("v1", "refused")]
    assert not venue.arena.folder.run_path(lease.id).exists()


def test_nothing_that_is_submitted_or_chosen_after_the_freeze_changes_the_race(venue):
    versions = venue.start_race(ann=0.5, bob=0.25)
    before = venue.operator.race()
    better, newcomer = venue["ann"].submit(agent(1)), venue["cat"].submit(agent(1))
    venue.work("v1")
    venue["ann"].choose(better.id)
    with refused(409, "is running"):
        venue.operator.freeze()
    race = venue.operator.close_race()
    assert venue["cat"].version(newcomer.id).status == "qualified"
    assert [each.digest for each in race.entries] == [each.digest for each in before.entries]
    assert {row.version: row.score["mean"] for row in race.standings.leaderboard} == {
        versions["ann"]: 0.5,
        versions["bob"]: 0.25,
    }


def test_the_champion_defends_with_its_winning_file_on_a_fresh_cohort_until_it_is_clearly_beaten(venue):
    def race(tasks, **skills):
        versions = venue.start_race(tasks, **skills)
        venue.work("v1")
        return versions, venue.operator.close_race()

    winner, first = race(4, ann=0.25)
    _, second = race(4, ann=0, bob=0.5)
    assert [(each.name, each.version == second.champion) for each in second.entries] == [
        ("ann", True),
        ("ann", False),
        ("bob", False),
    ]
    assert second.standings.title == Title("ann", winner["ann"], "defended")
    challenger, third = race(8, bob=1)
    assert venue.operator.about().champion == third.standings.title == Title("bob", challenger["bob"], "taken")
    assert set(third.terms.excluded) == {venue.arena.manifest.public_suite, first.cohort, second.cohort}
    for digest in third.terms.excluded:
        shared = overlap_of(*map(venue.arena.folder.suite, (digest, third.cohort)))
        assert (shared["request"], shared["predicates"], shared["answers"]) == (0, 0, 0)
    venue.operator.review(challenger["bob"], "reject", "It cheated.")
    assert venue.operator.about().champion is None


def test_a_version_that_knows_only_the_public_suite_is_flagged(venue):
    venue.start_race(8, ann=1, bob=0)
    venue.work("v1", skill=0)
    assert [row.overfit for row in venue.operator.close_race().standings.leaderboard] == [True, False]


def test_each_step_of_a_race_waits_for_the_one_before(venue):
    operator = venue.operator
    with refused(409, "unknown difficulty"):
        operator.open_race(NewRace(4, 1, "cruel"))
    assert operator.races() == []
    operator.open_race(NewRace(2, 1))
    with refused(409, "race 1 is still open; first freeze it"):
        operator.open_race(NewRace(2, 1))
    with refused(409, "only one that is running"):
        operator.close_race()
    with refused(409, "no version has qualified"):
        operator.freeze()
    venue.enter(ann=1)
    venue["bob"].submit(agent())
    with refused(409, "would leave out 1 version"):
        operator.freeze()
    assert [entry.name for entry in operator.freeze(force="Time is up.").entries] == ["ann"]
    with refused(409, "lacks 1 run"):
        operator.close_race()
    venue.work("v1")
    assert "Time is up." in operator.close_race().note
    with refused(409, "race 1 is closed"):
        operator.cancel("I do not like the result.")


def test_a_race_does_not_open_on_a_catalog_that_cannot_supply_its_cohort(venue, monkeypatch):
    """The families are cut short, since a real catalog takes seconds to run out."""
    family, supply = Composer.family, dict.fromkeys(FAMILIES, 1)
    monkeypatch.setattr(Composer, "family", lambda self, name: islice(family(self, name), supply[name]))
    with refused(409, "no fresh cohort can be composed: only 8 distinct tasks"):
        venue.operator.open_race(NewRace(9, 1))
    assert venue.operator.races() == []
    supply.update(dict.fromkeys(FAMILIES, 0), clarify=2, priority=2, revise=2)
    assert venue.operator.open_race(NewRace(6, 1)).note.endswith("short of fresh tasks in: market")


def test_an_operator_can_end_a_race_with_too_few_validators_and_a_version_that_always_voids(venue):
    versions = venue.start_race(4, 3, ann=1, bob=1, cat=1)
    assert "needs 3 validators, and the arena has 1" in venue.operator.race().waiting_for
    lease = venue["v1"].claim()
    venue.deliver("v1", lease, plays(cohort := venue.suite(lease)))
    while lease := venue["v1"].claim():
        assert venue.deliver("v1", lease, [outage(cohort, task) for task in cohort.tasks]).state == "void"
    lease = venue["v2"].claim()
    venue.operator.drop(versions["bob"], "It always voids.")
    race = venue.operator.close_race(force="Only one validator came.")
    assert [(row.name, row.runs) for row in race.standings.leaderboard] == [("ann", 1)]
    assert [(each.voided, each.dropped) for each in race.entries] == [(0, None), (2, "It always voids."), (2, None)]
    assert race.note == "Closed 5 runs short: Only one validator came."
    with refused(409):
        venue.deliver("v2", lease, plays(cohort))
    assert venue.operator.race().standings == race.standings


def test_a_cancelled_race_reveals_its_seed_and_its_cohort_is_not_used_again(venue):
    venue.start_race(ann=1)
    race = venue.operator.cancel("The cohort has leaked.")
    assert (commitment(race.seed, race.terms), race.standings) == (race.commitment, None)
    assert venue["v1"].claim() is None
    assert race.cohort in venue.operator.open_race(NewRace(1, 1)).terms.excluded


def test_a_server_that_died_between_the_freeze_and_the_cohort_goes_on_when_it_starts(venue, monkeypatch):
    venue.enter(ann=1)
    venue.operator.open_race(NewRace(4, 1))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(venue.arena.folder, "add_suite", lambda _suite: sys.exit())
        races.freeze(venue.arena, "operator", 1)
    assert (venue.operator.race().phase, venue["v1"].claim()) == ("frozen", None)
    venue["bob"].submit(agent())
    venue.stop()
    venue.start()
    venue.work("v1")
    assert scores(venue.operator.close_race()) == {"ann": 1}


def champion_in_a_second_race(venue):
    champion = venue.start_race(ann=0.5)["ann"]
    venue.work("v1")
    venue.operator.close_race()
    return champion, venue.start_race(bob=0.25)["bob"]


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_champion_that_is_rejected_during_a_race_leaves_it_unless_it_is_accepted_again(venue, is_undone):
    champion, challenger = champion_in_a_second_race(venue)
    venue.operator.review(champion, "reject", "A private reason.")
    shown = typed("race show", venue, "bob")
    assert ("was dropped" in shown, "private" in shown) == (True, False)
    if is_undone:
        venue.operator.review(champion, "accept", "A mistake.")
    venue.work("v1")
    title = Title("ann", champion, "defended") if is_undone else Title("bob", challenger, "vacant")
    assert venue.operator.close_race().standings.title == venue.operator.about().champion == title


def test_a_revoked_champion_does_not_race_again(venue):
    venue.start_race(ann=0.5)
    venue.work("v1")
    venue.operator.close_race()
    typed("user revoke ann", venue, "operator")
    assert venue.operator.about().champion is None
    venue.start_race(bob=0.25)
    venue.work("v1")
    assert [entry.name for entry in venue.operator.close_race().entries] == ["bob"]


def test_a_race_with_no_run_cannot_replace_the_leaderboard(venue):
    champion_in_a_second_race(venue)
    with refused(409, "race cancel"):
        typed("race close --force --reason Gone", venue, "operator")
