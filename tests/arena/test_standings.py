"""The median, the flags and the title, on scores that are made up."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from errands.arena.standings import Entrant, PassEffort, RunScores, Title, standings, title_reason
from errands.runs.levels import horizon
from errands.runs.statistics import interval

TASKS = [f"task{number:03}" for number in range(300)]


def run(passed, tasks=TASKS):
    """Passes the first so many tasks, or those at the given places."""
    chosen = frozenset(tasks[:passed] if isinstance(passed, int) else (tasks[place] for place in passed))
    return RunScores({task: float(task in chosen) for task in tasks}, chosen, {}, len(TASKS) - len(tasks))


def entrant(version, *passed, public=None):
    return Entrant(f"p{version}", version, public, {f"v{n}": run(each) for n, each in enumerate(passed, 1)})


def row(*passed, public=None):
    return standings([entrant(1, *passed, public=public)], None).leaderboard[0]


@pytest.mark.parametrize("lie", [0, 300])
def test_one_validator_in_three_cannot_move_a_score_either_way(lie):
    honest, lied = row(120, 120, 120), row(120, lie, 120)
    assert (lied.score, lied.pass_rate) == (honest.score, honest.pass_rate)
    assert (honest.strays, lied.strays) == ((), ("v2",))


def test_a_liar_moves_a_varying_score_no_further_than_an_honest_run():
    assert row(110, 300, 125).score["mean"] == pytest.approx(125 / 300)


def test_an_even_number_of_runs_gives_the_mean_of_the_middle_two():
    assert row(0, 100, 110, 300).score["mean"] == pytest.approx(105 / 300)


def test_validators_that_differ_by_chance_are_seldom_flagged():
    rng = random.Random(1)
    rows = [row(*([place for place in range(300) if rng.random() < 0.6] for _ in range(3))) for _ in range(50)]
    assert sum(len(each.strays) for each in rows) <= 1


def test_unscored_tasks_are_shown_and_never_count_as_zero():
    (only,) = standings([Entrant("p", 1, None, {"v": run(295, TASKS[:295])})], None).leaderboard
    assert (only.score["mean"], only.unscored) == (1.0, 5)


@settings(max_examples=15)
@given(st.permutations(range(3)), st.permutations(range(3)))
def test_neither_the_order_of_entrants_nor_who_ran_what_changes_the_standings(places, validators):
    same_mean = [range(100), range(2, 102), range(4, 104)]
    entrants = [entrant(1, *(same_mean[n] for n in validators)), entrant(2, 100, 100, 100), entrant(3, 130, 130, 130)]
    expected = standings([entrant(1, *same_mean), *entrants[1:]], 2)
    assert standings([entrants[place] for place in places], 2) == expected


def test_equal_scores_share_a_rank_and_the_earlier_version_takes_a_vacant_title():
    result = standings([entrant(7, 90), entrant(3, 90), entrant(1, 10), entrant(9)], None)
    assert [(each.rank, each.version) for each in result.leaderboard] == [(1, 3), (1, 7), (3, 1)]
    assert result.title == Title("p3", 3, "vacant")


def test_a_score_of_zero_takes_no_title():
    assert standings([entrant(1, 0)], None).title is None


def test_the_top_score_does_not_take_the_title_without_a_clear_lead():
    result = standings([entrant(1, 150), entrant(2, range(20, 175))], champion=1)
    assert [each.version for each in result.leaderboard] == [2, 1]
    assert result.title == Title("p1", 1, "defended")


def test_a_lead_that_beats_one_challengers_test_is_not_enough_among_ten():
    duel = [entrant(1, 150), entrant(2, 156)]
    assert standings(duel, champion=1).title == Title("p2", 2, "taken")
    assert standings([*duel, *(entrant(n, 20) for n in range(3, 12))], champion=1).title == Title("p1", 1, "defended")


def test_the_best_of_several_winners_takes_the_title_and_a_clear_loser_never_does():
    result = standings([entrant(1, 150), entrant(2, 200), entrant(3, 250), entrant(4, 10)], champion=1)
    assert result.title == Title("p3", 3, "taken")
    assert [each.challenge and each.challenge.won for each in result.leaderboard] == [True, True, None, False]


def test_luck_alone_seldom_takes_the_title_from_an_equal_champion():
    rng = random.Random(2)

    def race():
        equals = [entrant(n, [place for place in range(300) if rng.random() < 0.5]) for n in range(1, 12)]
        return standings(equals, champion=1).title.how

    assert [race() for _ in range(30)].count("taken") <= 2


def test_a_champion_that_was_never_run_keeps_the_title_and_a_dropped_one_leaves_it_vacant():
    assert standings([entrant(1), entrant(2, 300)], champion=1).title == Title("p1", 1, "defended")
    assert standings([entrant(2, 300)], champion=1).title == Title("p2", 2, "vacant")


@pytest.mark.parametrize(("public", "flagged"), [(88, True), (50, False), (45, False), (5, False)])
def test_only_a_public_score_far_above_the_races_is_flagged(public, flagged):
    assert row(135, public=interval([float(place < public)] for place in range(90))).overfit is flagged


def spending(version, *runs):
    """Each run is the calls that it took for each task that it passed, by the task's place."""
    efforts = [{TASKS[place]: PassEffort(calls) for place, calls in each.items()} for each in runs]
    scores = [replace(run(list(each)), efforts=effort) for each, effort in zip(runs, efforts, strict=True)]
    return Entrant(f"p{version}", version, None, {f"v{n}": each for n, each in enumerate(scores)})


def ranks(result):
    return [(each.rank, each.version) for each in result.leaderboard]


def test_effort_ranks_equal_scores_and_never_outweighs_a_pass():
    entrants = [spending(1, {0: 9}), spending(2, {0: 4}), spending(3, {0: 4}), spending(4, {0: 50, 1: 50})]
    assert ranks(standings(entrants, None)) == [(1, 4), (2, 2), (2, 3), (4, 1)]
    assert ranks(standings(entrants, None, by_effort=False)) == [(1, 4), (2, 1), (2, 2), (2, 3)]


def test_a_tie_is_broken_on_the_tasks_that_both_passed():
    long_task, short_task = spending(2, {0: 5, 1: 90}), spending(1, {0: 6, 2: 2})
    result = standings([short_task, long_task], None)
    assert [(each.version, each.effort.calls, each.tie_effort.calls) for each in result.leaderboard] == [
        (2, 47.5, 5),
        (1, 4, 6),
    ]
    assert ranks(standings([spending(1, {0: 9}), spending(2, {1: 3})], None)) == [(1, 1), (1, 2)]


@pytest.mark.parametrize("lie", [1, 500])
def test_one_validator_in_three_cannot_move_the_effort(lie):
    assert standings([spending(1, {0: lie}, {0: 7}, {0: 7})], None).leaderboard[0].effort.calls == 7


def test_the_horizon_is_that_of_the_median_run():
    levels = {task: 2 ** (place // 100) for place, task in enumerate(TASKS)}
    runs = {name: replace(run(passed), levels=levels) for name, passed in (("a", 0), ("b", 150), ("c", 300))}
    (only,) = standings([Entrant("p", 1, None, runs)], None).leaderboard
    assert only.horizon == horizon({1: (100, 100), 2: (50, 100), 4: (0, 100)})
    assert (only.horizon["level"], row(10).horizon) == (2, None)


@pytest.mark.parametrize(
    ("entrants", "champion", "saying"),
    [
        ([entrant(1, 0)], None, "Nobody scored above 0"),
        ([entrant(1, 9), entrant(2, 8)], None, "p1 takes the vacant title with the highest score."),
        (
            [spending(1, {0: 9}), spending(2, {0: 4})],
            None,
            "p2 takes the vacant title with the highest score and the l",
        ),
        ([entrant(2, 9)], 1, "as the champion was dropped"),
        ([entrant(1, 9)], 1, "nobody challenged it"),
        ([entrant(1), entrant(2, 9)], 1, "no run of it came in"),
        ([entrant(1, 150), entrant(2, 90)], 1, "no challenger scored higher, and the best, p2, had 0.30 against 0.50"),
        ([entrant(1, 150), entrant(2, 153)], 1, "p2 scored higher, 0.51 against 0.50, but luck alone could give"),
        ([entrant(1, 150), entrant(2, 240)], 1, "p2 takes the title from p1: 0.80 against 0.50 is a wider lead"),
    ],
)
def test_the_title_is_explained(entrants, champion, saying):
    assert saying in title_reason(standings(entrants, champion), champion)
