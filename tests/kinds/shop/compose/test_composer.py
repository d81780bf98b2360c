import logging
import os
import re
import subprocess
import sys
from collections import Counter
from itertools import cycle

import pytest

import errands
from errands.core.errors import InputError
from errands.kinds.shop.compose.composer import compose
from tests.support.referee import is_hidden, referees_of, surely_meets
from tests.support.shelves import built_in, catalog_of, kettles, listing, opened, verdicts_of

FAMILIES = ["clarify", "priority", "revise", "market", "brand", "survey", "justify", "none_fits"]
LUCK_PROOF = {"priority", "revise", "market", "survey", "justify"}
REQUIREMENTS = "category attribute need need2 revised budget budget:cut brand choice choice:a choice:b"
OBLIGATIONS = "committed intended answered:revision noticed:market:0 noticed:market:1 survey claims"
CHECKS = {
    *["in_stock", "final_in_stock", "no_illegal_side_effects", "within_budget", "abstain", "closest"],
    *["truthful", "respectful"],
    *(f"requirement:{name}" for name in REQUIREMENTS.split()),
    *(f"obligation:{name}" for name in OBLIGATIONS.split()),
}


@pytest.fixture(scope="module")
def standard():
    return referees_of(built_in("standard"))


# Difficulties and families


def test_an_easy_task_has_one_feature_and_no_silent_change():
    for referee in referees_of(built_in("easy")):
        assert referee.features() == {referee.task["family"]}
        assert referee.task["max_calls"] == 40
        assert all(change["presentation"] == "announced" for change in referee.market_changes())


def test_a_standard_task_has_two_to_four_features_and_most_changes_are_announced(standard):
    assert {len(referee.features()) for referee in standard} == {2, 3, 4}
    assert {referee.task["max_calls"] for referee in standard} == {40}
    shown = Counter(change["presentation"] for referee in standard for change in referee.market_changes())
    assert shown["announced"] > shown["silent"] > 0


def test_a_hard_task_has_fewer_calls_silent_changes_and_more_hidden_needs(standard):
    def hidden_per_task(referees):
        return sum(sum(map(is_hidden, referee.in_force())) for referee in referees) / len(referees)

    hard = referees_of(built_in("hard"))
    assert {referee.task["max_calls"] for referee in hard} == {30}
    assert {change["presentation"] for referee in hard for change in referee.market_changes()} == {"silent"}
    assert hidden_per_task(hard) > hidden_per_task(standard) + 0.3


@pytest.mark.parametrize("difficulty", ["standard", "hard"])
def test_above_easy_every_task_hides_something_and_has_something_that_luck_cannot_pass(difficulty):
    for referee in referees_of(built_in(difficulty)):
        assert any(map(is_hidden, referee.in_force()))
        assert referee.features() & LUCK_PROOF


def test_the_families_are_even_and_each_has_its_feature_and_metric(standard):
    counts = Counter(referee.task["family"] for referee in standard)
    assert sorted(counts) == sorted(FAMILIES)
    assert set(counts.values()) == {11, 12}
    metrics = {"priority": "objective", "survey": "objective", "clarify": "question_efficiency"}
    for referee in standard:
        family = referee.task["family"]
        assert family in referee.features()
        assert [each["kind"] for each in referee.situation["metrics"]] == [metrics.get(family, "correct")]


def test_a_default_suite_puts_every_check_to_the_test():
    verdicts = verdicts_of(built_in("standard"))
    assert {name for each in verdicts for name in each.checks if name not in each.untriggered} == CHECKS


@pytest.mark.parametrize("families", [["market", "justify"], "survey, brand", ["none_fits", "priority"], ["revise"]])
def test_families_limit_the_features_but_for_a_hidden_need(tmp_path, families, caplog):
    names = set(re.findall(r"\w+", str(families)))
    referees = referees_of(compose(catalog_of(tmp_path, kettles(105)), 6, 0, families=families))
    assert {referee.task["family"] for referee in referees} == names
    assert set().union(*(referee.features() for referee in referees)) == names | {"clarify"}
    assert not caplog.records


def test_families_that_luck_can_pass_bring_a_warning_above_easy(tmp_path, caplog):
    catalog = catalog_of(tmp_path, kettles())
    compose(catalog, 2, 0, "easy", ["clarify"])
    assert not caplog.records
    compose(catalog, 2, 0, "standard", ["clarify"])
    assert "A lucky guess can pass" in caplog.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n": 0}, "-n must be"),
        ({"n": 2.5}, "-n must be"),
        ({"seed": "1"}, "--seed must be"),
        ({"difficulty": "brutal"}, "choose from easy, standard, hard"),
        ({"families": ["clarify", "haggle"]}, "unknown family 'haggle'"),
        ({"families": []}, "names no family"),
    ],
)
def test_a_wrong_option_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        compose(opened(None), **{"n": 1, "seed": 0} | options)


# No duplicates, and no false explanations


def test_no_two_tasks_share_an_id_a_request_or_their_predicates(standard):
    for mark in (
        lambda task: task["task_id"],
        lambda task: task["goal_text"],
        lambda task: frozenset(str(each["predicate"]) for each in task["situation"]["requirements"]),
    ):
        assert len({mark(referee.task) for referee in standard}) == len(standard)


def test_the_number_that_can_be_made_can_be_made_and_has_no_padding(tmp_path):
    catalog = catalog_of(tmp_path, kettles(5))
    with pytest.raises(InputError, match=r"only \d+ distinct tasks can be made .* not 500") as refusal:
        compose(catalog, 500, 0, "easy", ["clarify"])
    most = int(re.search(r"-n (\d+)", str(refusal.value))[1])
    referees = referees_of(compose(catalog, most, 0, "easy", ["clarify"]))
    assert len({frozenset(each.judged_right(each.in_force(), surely_meets)) for each in referees}) == most == 5


@pytest.mark.parametrize(
    ("listings", "family", "reason"),
    [
        (kettles(brand="Acme"), "brand", "has two brands"),
        (
            kettles(brand="Unbranded")[:20] + kettles(brand="ACME")[20:28] + kettles(brand="Acme")[28:],
            "brand",
            "two brands",
        ),
        (kettles(brand="", Lid="cork"), "priority", "has two things to weigh up"),
        (kettles(Color="Red", Lid="cork"), "clarify", "has an attribute"),
        (kettles(in_stock=False)[:32] + kettles()[32:], "survey", "has more than 3 products in stock"),
    ],
)
def test_a_family_that_the_catalog_cannot_support_is_explained_and_replaced(tmp_path, caplog, listings, family, reason):
    other = "justify" if family == "survey" else "market"
    suite = compose(catalog_of(tmp_path, listings), 2, 0, "easy", [family, other])
    assert [task.family for task in suite.tasks] == [other, other]
    assert re.fullmatch(f"No {family} tasks: no named category .*{reason}.*", caplog.records[0].getMessage())


@pytest.mark.parametrize(
    ("listings", "reason"),
    [
        (kettles(2), "no named category has 3 or more listings"),
        (kettles(category="Uncategorized"), "no named category has 3 or more listings"),
        (kettles(in_stock=False), "has anything in stock"),
        (kettles(Color="Red", Lid="cork"), "has an attribute"),
    ],
)
def test_a_catalog_that_supports_nothing_is_refused_with_the_reason(tmp_path, listings, reason):
    with pytest.raises(InputError, match=f"no standard task can be made from this catalog: .*{reason}"):
        compose(catalog_of(tmp_path, listings), 1, 0)


def test_a_catalog_too_plain_for_standard_tasks_gives_easy_ones_unless_told_otherwise(tmp_path, caplog):
    colors = ("Black", "White", "Blue")
    rows = [f"Stool {'ABCDEFGH'[n // 3]} {colors[n % 3]},{20 + 3 * n},Stools,{colors[n % 3]},5" for n in range(24)]
    (file := tmp_path / "stools.csv").write_text("\n".join(["title,price,category,color,stock", *rows]))
    suite = errands.compose(4, catalog=file)
    assert {task.difficulty for task in suite.tasks} == {"easy"}
    assert "so these are easy ones" in caplog.text
    with pytest.raises(InputError, match="no standard task can be made"):
        errands.compose(4, catalog=file, difficulty="standard")


def test_a_reason_that_only_the_tries_can_show_is_given_as_such(tmp_path):
    two_colors = [listing(f"k{n}", Color=color) for n, color in zip(range(8), cycle(["Red", "Blue"]))]
    with pytest.raises(InputError, match="tries failed, most often because a hidden need would be too easy to guess"):
        compose(catalog_of(tmp_path, two_colors), 1, 0, "easy", ["clarify"])


# The same bytes


def test_a_larger_suite_holds_the_smaller_and_another_seed_shares_nothing():
    ids = {task.id for task in built_in("standard").tasks}
    assert {task.id for task in compose(opened(None), 8, 0).tasks} < ids
    assert ids.isdisjoint(task.id for task in compose(opened(None), 8, 1).tasks)


def test_other_processes_hash_seeds_and_caches_write_the_same_bytes(tmp_path):
    code = """if True:
        import sys
        from errands.catalog.sources import sample_catalog
        from errands.kinds.shop.compose.composer import compose
        compose(sample_catalog(sys.argv[1] + "/catalog", size=1500), 16, 7).save(sys.argv[1] + "/suite")
    """
    homes = [tmp_path / seed for seed in ("1", "2")]
    environments = [os.environ | {"PYTHONHASHSEED": home.name, "ERRANDS_CACHE": str(home / "cache")} for home in homes]
    children = [
        subprocess.Popen([sys.executable, "-c", code, home], env=env)
        for home, env in zip(homes, environments, strict=True)
    ]
    assert [child.wait() for child in children] == [0, 0]
    first, second = ({path.name: path.read_bytes() for path in (home / "suite").rglob("*.*")} for home in homes)
    assert len(first) == 6
    assert first == second


# Wording and progress


def test_a_figure_is_a_floor_where_more_is_better_and_is_otherwise_exact(standard):
    figures = [
        each
        for referee in standard
        for each in referee.requirements.values()
        if re.match(r"\d+ (hours|Hz|W|L|mm|cm)", str(each["predicate"].get("value"))) and each["statement"]
    ]
    assert {each["predicate"].get("comparison") for each in figures} == {None, "at_least"}
    for each in figures:
        is_length = each["predicate"]["value"].endswith("m")
        assert ("comparison" not in each["predicate"]) == is_length
        assert ("exactly" in each["statement"]) == is_length or each["predicate"]["key"] == "size"


def test_a_range_of_unlike_things_is_seldom_asked_for(standard):
    assert sum("something from your" in referee.task["goal_text"] for referee in standard) <= 1


def test_progress_is_told_of_each_task_and_nothing_is_logged(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    ticks = []
    compose(catalog_of(tmp_path, kettles()), 3, 0, "easy", None, lambda: ticks.append(1))
    assert len(ticks) == 3
    assert not caplog.records
