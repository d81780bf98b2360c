import gc
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import fmean

import pytest

import errands
from errands.bridges.training import stream as streams
from tests.support.own_kind import kind_file
from tests.support.training import Sums


def take(stream, n):
    return list(islice(stream, n))


def solved(stream, task):
    episode = stream.start(task)
    for call in task.solution:
        episode.call(call["name"], **call["args"])
    return episode.verdict().reward


@pytest.mark.parametrize(
    ("kind", "options"), [("retail", {"level": 2}), ("shop", {"level": "easy"})], ids=["retail", "shop"]
)
def test_tasks_are_fresh_and_solvable_and_nothing_is_written(kind, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stream = errands.stream(kind, seed=3, **options)
    tasks = take(stream, 30)
    assert len({task.request for task in tasks}) == 30
    assert len({task.family for task in tasks}) >= 7
    assert [solved(stream, task) for task in tasks[::6]] == [1] * 5
    assert list(tmp_path.iterdir()) == []


def test_a_desk_stream_plays(can_sandbox):
    stream = errands.stream("desk", level=2, families="casework")
    assert solved(stream, next(stream)) == 1


def test_the_seed_decides_the_tasks_and_levels_take_turns():
    first, same, other = (take(errands.stream(Sums, seed=seed, level=[1, 4]), 50) for seed in (1, 1, 2))
    assert first == same
    assert {task.request for task in first}.isdisjoint(task.request for task in other)
    assert [task.level for task in first[:4]] == [1, 4, 1, 4]


def test_any_task_can_be_started_much_later_or_by_another_stream():
    stream = errands.stream(Sums)
    first, *_, last = take(stream, 600)
    assert (solved(stream, first), solved(errands.stream(Sums), last)) == (1, 1)
    assert errands.stream(Sums).task(last.id) == last
    with pytest.raises(errands.InputError, match="the stream has no task"):
        errands.stream(Sums, seed=1).start(last)


def test_a_pickled_stream_goes_on_from_the_same_place(tmp_path):
    take(stream := errands.stream(kind_file(tmp_path)), 5)
    assert take(pickle.loads(pickle.dumps(stream)), 30) == take(stream, 30)


def test_threads_never_draw_the_same_task():
    stream = errands.stream(Sums)
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: next(stream).id, range(400)))) == 400


def test_memory_stops_growing(monkeypatch):
    monkeypatch.setattr(streams, "_TASKS_REMEMBERED", 100)
    stream, held = errands.stream(Sums, level="auto"), []
    tracemalloc.start()
    try:
        for _ in range(2):
            for task in islice(stream, 800):
                stream.start(task)
                stream.report(task, 0)
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 20_000  # The ids alone of 800 tasks would be three times that.


@pytest.mark.parametrize("together", [1, 128])
def test_auto_holds_the_pass_rate_near_a_half_as_a_learner_improves(together):
    stream, rng = errands.stream(Sums, level="auto"), random.Random(0)
    for skill in (0.75, 0.96):  # The chance of getting one number right.
        passes, levels = [], []
        while len(passes) < 1500:
            for task in take(stream, together):
                passes.append(rng.random() < skill**task.level)
                levels.append(task.level)
                stream.report(task, float(passes[-1]))
        assert fmean(passes[700:]) == pytest.approx(0.5, abs=0.06)
    assert fmean(levels[700:]) > 12


def test_auto_stays_below_a_level_that_cannot_be_made(caplog):
    class Short(Sums):
        def make_task(self, rng, options):
            return super().make_task(rng, options) if options.level < 4 else None

    stream = errands.stream(Short, level="auto")
    for task in islice(stream, 100):
        stream.report(task, 1)
    assert next(stream).level == 2
    assert "stays below level 4" in caplog.text


def test_a_test_suite_is_kept_out_and_a_small_kind_goes_on_with_repeats(caplog):
    test = errands.compose(n=6, kind=Sums, level=1, largest=10)
    drawn = {task.total for task in take(errands.stream(Sums, level=1, largest=10, disjoint_from=test), 60)}
    assert drawn == set(range(1, 11)) - {task.total for task in test.tasks}
    assert caplog.text.count("repeats earlier ones") == 1
    whole = errands.compose(n=10, kind=Sums, level=1, largest=10)
    with pytest.raises(errands.InputError, match="every sums task that was drawn is in `disjoint_from`"):
        next(errands.stream(Sums, level=1, largest=10, disjoint_from=[whole]))


def test_a_retail_stream_avoids_the_very_tasks_that_it_would_have_drawn():
    seen = errands.stream("retail", level=1).first_batch()
    tasks = take(errands.stream("retail", level=1, disjoint_from=[seen]), 21)
    assert {task.request for task in tasks}.isdisjoint(task.request for task in seen.tasks)


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("retail", {"level": 999}, "from 1 to 256"),
        ("retail", {"level": "automatic"}, "whole number"),
        ("retail", {"level": []}, "names no level"),
        ("retail", {"n": 5}, "takes no `n`"),
        ("retail", {"seed": "x"}, "whole number"),
        ("shop", {"level": "hard", "difficulty": "easy"}, "give one"),
        (type("Flat", (errands.Kind,), {"name": "flat"}), {"level": "auto"}, "no levels"),
    ],
)
def test_a_wrong_argument_is_refused_at_once(kind, options, said):
    with pytest.raises(errands.InputError, match=said):
        errands.stream(kind, **options)


@pytest.mark.parametrize("reward", ["1", 2, float("nan")])
def test_a_reward_is_from_0_to_1(reward):
    stream = errands.stream(Sums)
    with pytest.raises(errands.InputError, match="from 0 to 1"):
        stream.report(next(stream), reward)


@pytest.mark.parametrize(("kind", "options", "n"), [("retail", {"level": 2}, 50), ("shop", {"level": "easy"}, 190)])
def test_what_a_stream_keeps_between_batches_changes_no_task(kind, options, n):
    warm, cold = (errands.stream(kind, **options) for _ in range(2))
    last = take(warm, n)[-1]
    assert last.id.endswith(".2")
    assert warm.locate(last)[0].digest == cold.locate(last)[0].digest
