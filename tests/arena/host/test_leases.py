"""Who gets which work, and what comes of it when they are slow, repeat themselves or fail."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from errands.arena.host.leases import deliver
from tests.support.arena import agent, lines, outage, played, plays, refused

EIGHT = [f"v{number}" for number in range(1, 9)]


def at_once(call, names):
    start = threading.Barrier(len(names))

    def when_all_are_ready(name):
        start.wait()
        return call(name)

    with ThreadPoolExecutor(len(names)) as pool:
        return list(pool.map(when_all_are_ready, names))


def test_eight_validators_claiming_at_once_never_hold_the_same_lease(venue):
    versions = venue.start_race(1, 3, ann=1, bob=1)
    clients = {name: venue[name] for name in EIGHT}
    given = []
    for _ in range(5):
        held = [lease for lease in at_once(lambda name: clients[name].claim(), EIGHT) if lease]
        assert Counter(lease.version for lease in held) == dict.fromkeys(versions.values(), 3)
        given += [lease.id for lease in held]
        venue.now += 121
    assert len(set(given)) == len(given) == 30


def test_a_validator_that_asks_again_gets_the_lease_that_it_holds(venue):
    venue.start_race(1, 3, ann=1, bob=1)
    assert len({lease.id for lease in at_once(lambda name: venue[name].claim(), ["v1"] * 8)}) == 1


def test_heartbeats_keep_a_lease_and_silence_queues_it_again(venue):
    venue.start_race(ann=0.5)
    lease = venue["v1"].claim()
    for _ in range(3):
        venue.now += 100
        venue["v1"].heartbeat(lease.id)
        assert venue["v2"].claim() is None
    venue.now += 120
    with refused(409, "has ended"):
        venue["v1"].heartbeat(lease.id)
    with refused(409):
        venue["v1"].leased_source(lease.id)
    assert venue["v2"].claim().version == lease.version


def test_a_late_or_repeated_upload_changes_nothing(venue):
    venue.start_race(ann=0.5)
    late = venue["v1"].claim()
    perfect = plays(venue.suite(late))
    venue.now += 120
    with refused(409):
        venue.deliver("v1", late, perfect)
    lease = venue["v2"].claim()
    first = venue.deliver("v2", lease, plays(venue.suite(lease), 0.5))
    assert venue.deliver("v2", lease, perfect) == venue["v2"].give_up(lease.id, "On second thoughts.") == first
    with refused(409):
        venue.deliver("v1", late, perfect)
    with refused(404):
        venue.deliver("v1", lease, perfect)
    (row,) = venue.operator.close_race().standings.leaderboard
    assert (row.score["mean"], row.runs) == (0.5, 1)


def test_of_two_uploads_that_are_graded_at_once_only_one_is_kept(venue):
    venue.start_race(ann=1)
    lease, both_began = venue["v1"].claim(), threading.Barrier(2)

    def upload(skill):
        both_began.wait()
        yield from lines(plays(venue.suite(lease), skill))

    first, second = at_once(lambda skill: deliver(venue.arena, "v1", lease.id, upload(skill)), [0, 1])
    assert first == second
    (row,) = venue.operator.close_race().standings.leaderboard
    verdicts = (venue.arena.folder.run_path(lease.id) / "verdicts.jsonl").read_bytes()
    assert verdicts.count(b'"correct":true') == 4 * row.score["mean"]


def test_a_lease_that_lapses_while_its_upload_is_graded_is_not_filled_twice(venue):
    venue.start_race(ann=0.5)
    lease = venue["v1"].claim()

    def slow_upload():
        yield from lines(plays(venue.suite(lease)))
        venue.now += 120
        venue.work("v2")

    with refused(409):
        deliver(venue.arena, "v1", lease.id, slow_upload())
    (row,) = venue.operator.close_race().standings.leaderboard
    assert (row.score["mean"], row.runs) == (0.5, 1)


def test_a_run_that_reached_the_disk_but_not_the_database_is_replaced(venue):
    venue.start_race(ann=1)
    lease = venue["v1"].claim()
    (left := venue.arena.folder.run_path(lease.id)).mkdir()
    (left / "stale").touch()
    assert venue.deliver("v1", lease, plays(venue.suite(lease))).state == "accepted"
    assert not (left / "stale").exists()


def test_a_ledger_is_kept_as_it_was_played_whatever_the_servers_environment_holds(venue, public_suite, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-needed")
    venue["ann"].submit(agent())
    guess, lease = [{"name": "search", "args": {"query": "not-needed"}}], venue["v1"].claim()
    venue.deliver("v1", lease, [played(public_suite, task, guess) for task in public_suite.tasks])
    assert (venue.arena.folder.run_path(lease.id) / "ledgers.jsonl").read_text().count("not-needed") == 4


def test_leases_outlast_an_outage_of_the_server(venue):
    venue.start_race(ann=1)
    lease = venue["v1"].claim()
    venue.stop()
    venue.now += 10_000
    venue.start()
    assert venue["v2"].claim() is None
    assert venue.deliver("v1", lease, plays(venue.suite(lease))).state == "accepted"


def test_a_voided_run_is_queued_again_and_its_validator_waits_longer_each_time(venue, public_suite):
    version, down = venue["ann"].submit(agent()), [outage(public_suite, task) for task in public_suite.tasks]
    waits = []
    for _ in range(4):
        began = venue.now
        while not (lease := venue["v1"].claim()):
            venue.now += 120
        waits.append(venue.now - began)
        assert venue.deliver("v1", lease, down).state == "void"
    assert waits == [0, 0, 120, 240]
    assert "the provider is down" in venue["ann"].version(version.id).note
    venue.work("v2")
    assert (venue["ann"].version(version.id).status, venue["ann"].version(version.id).note) == ("qualified", None)


def test_the_race_comes_before_qualifying_and_a_run_that_was_begun_before_a_new_one(venue):
    versions = venue.start_race(1, 1, ann=1, bob=1)
    venue["cat"].submit(agent())
    assert [venue[name].claim().version for name in ("v1", "v2")] == list(versions.values())
    venue.now += 120
    assert venue["v2"].claim().version == versions["bob"]


def test_revoking_a_validator_frees_its_lease_at_once(venue):
    venue["ann"].submit(agent())
    lease = venue["v1"].claim()
    venue.operator.revoke("v1")
    with refused(401):
        venue["v1"].heartbeat(lease.id)
    assert venue["v2"].claim().version == lease.version


def test_a_validator_on_another_release_gets_no_work(venue):
    venue["ann"].submit(agent())
    reply = venue.http("POST", "/leases", "v1", json={"errands_version": "0.0.1"})
    assert (reply.status_code, "install the same" in reply.text) == (409, True)
