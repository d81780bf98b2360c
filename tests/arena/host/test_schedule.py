"""Races that need no operator, and what an operator is shown of those that are stuck."""

from datetime import timedelta

import pytest

from errands.arena.host.arena import moment
from errands.arena.host.schedule import advance
from errands.arena.rules import Schedule
from errands.arena.shapes import NewRace, RunProgress
from tests.support.arena import agent, refused, typed

DAY = 86_400
DOUBTFUL = b"import platform\ndef run(episode):\n    if platform.node():\n        episode.call('view')\n"


@pytest.fixture
def daily(new_venue):
    venue = new_venue(schedule=Schedule(every=DAY, tasks=4, validators=2), grace_seconds=600, race_seconds=7200)
    advance(venue.arena)
    return venue


def at(venue, when, seconds=0):
    """The newest race, once the schedule has looked at this time."""
    venue.now = when.timestamp() + seconds
    advance(venue.arena)
    return venue.operator.race()


def test_a_schedule_opens_freezes_and_closes_races_and_takes_only_what_came_in_time(daily):
    closes = daily.operator.race().closes
    assert f"{closes:%d %H:%M}" == "16 00:00"
    daily.enter(ann=0.5)
    daily["eve"].submit(DOUBTFUL)
    assert at(daily, closes, -1).waiting_for.startswith("entries, until 16 Jan 2027, 00:00 UTC")
    daily["bob"].submit(agent(1))
    assert at(daily, closes, 1).waiting_for.startswith("1 version to qualify")
    daily["late"].submit(agent(1, "late"))
    daily["ann"].submit(agent(1, "too late"))
    daily.work("v1")
    daily.stop()
    daily.start()
    race = at(daily, closes, 2)
    assert (race.phase, [entry.version for entry in race.entries]) == ("running", [1, 3])
    daily.work("v1")
    assert at(daily, closes, 3).phase == "running"
    daily.work("v2")
    assert at(daily, closes, 4).standings.title.name == "bob"
    following = at(daily, closes, 5)
    assert (following.id, following.closes) == (2, closes + timedelta(days=1))
    assert [each.name for each in following.expected] == ["bob", "late", "ann"]
    assert {each.who for each in daily.operator.log() if each.subject.startswith("race")} == {"schedule"}


def test_neither_a_version_that_never_qualifies_nor_a_dead_validator_holds_a_race_for_ever(daily):
    closes = daily.operator.race().closes
    daily.enter(ann=1)
    daily["bob"].submit(agent(0))
    assert at(daily, closes, 599).phase == "open"
    deadline = at(daily, closes, 600).deadline
    daily.work("v1")
    assert at(daily, deadline, -1).phase == "running"
    race = at(daily, deadline)
    assert (race.phase, race.note.endswith("Closed 1 run short: the deadline has passed")) == ("closed", True)


def test_a_race_with_no_challenger_is_put_off_and_one_with_no_run_is_cancelled(daily):
    closes = daily.operator.race().closes
    race = at(daily, closes)
    assert (race.id, race.phase, race.closes) == (1, "open", closes + timedelta(days=1))
    daily.enter(ann=1)
    assert at(daily, at(daily, race.closes).deadline).note == "Cancelled: it has no run to rank"


def test_one_race_can_be_given_a_closing_time_and_another_is_left_to_its_operator(venue):
    with refused(422, "entries must close within"):
        venue.operator.open_race(NewRace(4, 1, closes=moment(venue.now - 1)))
    typed("race open -n 4 --validators 1 --closes 2027-02-01T19:00+01:00", venue, "operator")
    closes = venue.operator.race().closes
    assert (closes.hour, at(venue, closes).phase, at(venue, closes, DAY).id) == (18, "cancelled", 1)
    venue.enter(ann=1)
    venue.operator.open_race(NewRace(4, 1))
    assert at(venue, closes, 99 * DAY).waiting_for == "the operator to freeze it"


def test_an_open_race_lists_its_entrants_and_says_what_holds_up_the_freeze(venue):
    venue.token("v1")
    assert venue.operator.open_race(NewRace(4, 1)).waiting_for == "its first entry"
    venue.enter(ann=1)
    venue["eve"].submit(DOUBTFUL)
    venue["bob"].submit(agent(0))
    race = venue["ann"].race()
    assert race.waiting_for == "the operator to review 1 version and 1 version to qualify"
    assert [each.name for each in race.expected] == ["ann"]


def test_a_stuck_race_names_its_validators_and_a_lapsed_lease_is_not_held(venue):
    venue.start_race(4, 3, ann=1)
    venue.work("v1")
    venue.token("v3")
    venue["v2"].claim()
    assert venue.operator.race().waiting_for == "2 more runs of ann, from v2 (at work) and v3 (never in contact)"
    venue.now += 121
    race, load = venue.operator.race(), venue.operator.workload()
    assert "from v2 (silent since 15 Jan 2027, 08:00 UTC) and v3" in race.waiting_for
    assert {each.validator: each.state for each in race.entries[0].deliveries} == {"v1": "accepted", "v2": "expired"}
    assert [(each.silent, each.holding) for each in load.validators] == [(True, None)] * 3
    assert [(due.lacking, due.held, due.eligible) for due in load.queue] == [(2, (), ("v2", "v3"))]
    assert "1 of ann race 1 2 v2, v3" in typed("queue", venue, "operator")


def test_a_version_that_is_qualifying_shows_how_far_it_has_come(venue):
    def said(name, version):
        return venue[name].version(version).qualifying.message

    venue["ann"].submit(agent(1))
    venue["bob"].submit(agent(0))
    assert said("bob", 2) == "It is queued behind 1 run, but no validator that could run it is in contact."
    venue["v1"].heartbeat(venue["v1"].claim().id, RunProgress(3, 4))
    assert said("ann", 1) == "A validator is running it: 3 of 4 episodes played."
    assert said("bob", 2) == "It is next in the queue."
