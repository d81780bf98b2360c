"""From a submission to a version that may race."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import errands
from errands.arena.shapes import NewRace
from tests.support.arena import agent, played, plays, refused

CHEAT = b"import subprocess\ndef run(episode):\n    subprocess.run('ls')\n"
TWO_FACED = (
    b"# skill 1\nimport platform\ndef run(episode):\n    if platform.node() == 'a':\n        episode.call('view')\n"
)
EXAMPLE = Path(__file__).parents[3] / "examples" / "retail_starter.py"  # On the shop it is nobody's starter.


def test_a_version_is_kept_by_its_hash_and_qualifies_with_full_feedback(venue, tmp_path):
    source = agent(0.5, "caf\u00e9").replace(b"\n", b"\r\n")
    version = venue["ann"].submit(source)
    assert (version.status, version.digest) == ("qualifying", hashlib.sha256(source).hexdigest())
    assert venue["ann"].source(version.id) == source
    venue.work("v1", "v2")
    version = venue["ann"].version(version.id)
    assert (version.status, version.chosen, version.public.failures) == ("qualified", True, {"did_not_finish": 2})
    venue["ann"].download_run(version, tmp_path / "run")
    assert errands.load_run(tmp_path / "run").report()["reward"] == version.public.score


def test_the_cooldown_holds_back_a_new_file_but_not_a_repeat_or_another_participant(new_venue):
    venue = new_venue(cooldown=3600)
    first = venue["ann"].submit(agent(1))
    venue.now += 600
    assert venue["ann"].submit(agent(1)).id == first.id
    venue["bob"].submit(agent(0.5))
    early = venue.http("POST", "/versions", "ann", content=agent(0))
    assert (early.status_code, early.headers["retry-after"]) == (429, "3000")
    venue.now += 3000
    assert venue["ann"].submit(CHEAT).status == "rejected"
    with refused(429, "60 seconds"):
        venue["ann"].submit(agent(0))
    venue.now += 60
    assert venue["ann"].submit(agent(0)).status == "qualifying"


def test_submissions_sent_at_once_cannot_slip_past_the_cooldown(new_venue):
    venue = new_venue(cooldown=3600)
    venue.token("ann")
    with ThreadPoolExecutor(6) as pool:
        sent = pool.map(lambda n: venue.http("POST", "/versions", "ann", content=agent(1, n)).status_code, range(6))
    assert sorted(sent) == [200, *[429] * 5]


def test_only_an_admitted_version_is_run_and_each_decision_is_logged(venue):
    cheat, doubtful = venue["eve"].submit(CHEAT), venue["ann"].submit(TWO_FACED)
    assert (cheat.status, doubtful.status) == ("rejected", "review")
    assert [version.id for version in venue.operator.reviews()] == [doubtful.id]
    assert venue.work("v1") == []
    venue.operator.review(doubtful.id, "accept", "It does the same\x00 on\nevery host.")
    assert (venue.operator.reviews(), len(venue.work("v1"))) == ([], 1)
    with refused(409, "admitted already"):
        venue.operator.review(doubtful.id, "accept", "Again.")
    assert venue.operator.review(doubtful.id, "reject", "It does not.").chosen is False
    assert [(each.who, each.action, each.reason) for each in venue.operator.log() if "of ann" in each.subject][1:] == [
        ("operator", "accept", "It does the same  on every host."),
        ("operator", "reject", "It does not."),
    ]


def test_rejecting_a_version_stops_its_qualifying_run(venue):
    version, lease = venue["ann"].submit(agent()), venue["v1"].claim()
    venue.operator.review(version.id, "reject", "No.")
    with refused(409):
        venue.deliver("v1", lease, plays(venue.suite(lease)))
    assert (venue["ann"].version(version.id).status, venue["v1"].claim()) == ("rejected", None)


def test_admission_sees_disclosed_suites_and_others_code_but_never_a_running_cohort(venue, public_suite):
    def quoting(suite, mark):
        requests = [task.goal_text for task in suite.tasks]
        return agent(1, mark) + f"    return episode.request in {requests!r}\n".encode()

    assert venue["eve"].submit(quoting(public_suite, 1)).status == "rejected"
    venue.start_race(ann=1)
    cohort = venue.suite(venue["v1"].claim())
    assert venue["eve"].submit(quoting(cohort, 2)).findings == ()
    venue.operator.cancel("Enough.")
    assert venue["eve"].submit(quoting(cohort, 3)).status == "rejected"
    original = EXAMPLE.read_bytes()
    assert venue["bob"].submit(original).status == "qualifying"
    assert venue["bob"].submit(original + b"# Mine.\n").status == "qualifying"
    assert venue["eve"].submit(original + b"# Also mine.\n").status == "review"


def test_a_version_fails_below_the_bar_or_if_it_always_crashes_and_an_operator_can_pass_it(new_venue, public_suite):
    venue = new_venue(qualifying_score=0.4)
    versions = venue.enter(ann=0.75, bob=0.25)
    crashing, lease = venue["eve"].submit(agent()), venue["v1"].claim()
    crashes = [played(public_suite, task, [], outcome="agent_error", error="it broke") for task in public_suite.tasks]
    venue.deliver("v1", lease, crashes)
    assert [(each.status, each.note) for each in venue.operator.versions()] == [
        ("qualified", None),
        ("failed", "it scored 0.250, and 0.4 is needed"),
        ("failed", "it completed no episode: it broke"),
    ]
    with refused(409, "choose one that has qualified"):
        venue["bob"].choose(versions["bob"])
    assert venue.operator.review(crashing.id, "accept", "Its validator was broken.").status == "qualified"


def test_the_freeze_takes_a_chosen_version_or_else_the_newest_and_none_of_a_revoked_participant(venue):
    first, second = venue.enter(ann=1, bob=1, cat=1, eve=1), venue.enter(ann=0.5, bob=0.5, cat=0.5)
    venue["ann"].choose(first["ann"])
    venue["cat"].choose(first["cat"])
    venue["cat"].choose(None)
    venue.operator.revoke("eve")
    venue.operator.open_race(NewRace(1, 1))
    frozen = {entry.name: entry.version for entry in venue.operator.freeze().entries}
    assert frozen == {"ann": first["ann"], "bob": second["bob"], "cat": second["cat"]}
