import gc
import hashlib
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict, deque
from itertools import combinations, islice, pairwise, permutations
from statistics import mean

import msgspec
import pytest

from errands.catalog.sample import DEFAULT_SIZE, SAMPLE_VERSION, sample_listings
from errands.catalog.sample.categories import departments
from errands.catalog.sample.products import EDITIONS, MODELS, brand_names
from errands.catalog.terms import attribute_key, attribute_kind, name_key, nouns
from errands.core.errors import InputError

MEASURES = ("Rating", "Reviews", "Weight")
MAIN = {category.path: category for department in departments() for category in department}


def group(listings, key):
    groups = defaultdict(list)
    for listing in listings:
        groups[key(listing)].append(listing)
    return groups


def facts_of(listing):
    return {name: value for name, value in listing.facts.items() if name not in MEASURES}


def values_of(listing, variant):
    """Every (attribute, value) that holds of a variant."""
    found = (facts_of(listing) | variant.options).items()
    return [(name, one) for name, value in found for one in (value if isinstance(value, tuple) else (value,))]


def vocabulary(listings):
    values = defaultdict(set)
    for listing in listings:
        for variant in listing.variants:
            for name, value in values_of(listing, variant):
                values[name].add(value)
    return values


def phrase(text):
    return f" {' '.join(nouns(text))} "


def digest(listings):
    return hashlib.sha256(msgspec.json.encode(list(listings))).hexdigest()[:16]


def main_categories(listings):
    return group((item for item in listings if item.category_path in MAIN), lambda item: item.category_path)


@pytest.fixture(scope="module")
def catalog():
    return list(sample_listings())


@pytest.fixture(scope="module")
def categories(catalog):
    return main_categories(catalog)


@pytest.fixture(scope="module")
def large():
    """Enough of each category for shares to settle."""
    return main_categories(sample_listings(30_000, seed=1))


@pytest.fixture(scope="module")
def offers(large):
    """Each category's variants as (price, values), cheapest first."""
    return {
        path: sorted((float(each.price), values_of(item, each)) for item in listings for each in item.variants)
        for path, listings in large.items()
    }


def test_a_version_always_gives_the_same_catalog(catalog):
    assert (SAMPLE_VERSION, digest(catalog)) == (2, "945fb5d38683079b"), "raise SAMPLE_VERSION with the digest"


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_another_process_gives_the_same_catalog(hash_seed):
    code = "from errands.catalog.sample import sample_listings; print(list(sample_listings(300, 7)))"
    env = os.environ | {"PYTHONHASHSEED": hash_seed}
    printed = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(list(sample_listings(300, 7)))


def test_each_seed_gives_other_products():
    assert len({digest(sample_listings(50, seed)) for seed in (-1, 0, 1, 2**70)}) == 4


def test_the_size_is_exact_and_never_cuts_a_split_product_short(catalog):
    assert len(catalog) == DEFAULT_SIZE
    for size in range(1, 80):
        listings = list(sample_listings(size, seed=size))
        assert len(listings) == size
        assert 1 not in Counter(item.source_id for item in listings if item.source_id).values()


@pytest.mark.parametrize("size", [0, -5, 2.5, "10"])
def test_a_bad_size_is_refused_at_the_call(size):
    with pytest.raises(InputError, match="size must be a whole number of at least 1"):
        sample_listings(size)


def test_memory_does_not_grow_as_listings_stream():
    stream = sample_listings(2_500_000)

    def held_after(count):
        deque(islice(stream, count), maxlen=0)
        gc.collect()
        return sys.getallocatedblocks()

    early, late = held_after(10_000), held_after(10_000)
    assert late - early < 5000  # Keeping only the ids would take twice as many.


def test_ids_and_skus_never_repeat(large):
    listings = [item for listings in large.values() for item in listings]
    codes = [item.id for item in listings] + [each.sku for item in listings for each in item.variants]
    assert len(set(codes)) == len(codes)
    assert all(re.fullmatch("[PS][0-9A-F]{10}", code) for code in codes)


@pytest.mark.parametrize("order", [lambda item: 0, lambda item: item.id, lambda item: item.variants[0].sku[::-1]])
def test_neighbours_by_place_id_or_sku_are_unrelated(catalog, order):
    pairs = list(pairwise(sorted(catalog, key=order)))
    assert mean(a.category_path == b.category_path for a, b in pairs) < 0.04
    assert mean(a.product == b.product for a, b in pairs) < 0.002
    assert 0.47 < mean(a.variants[0].price < b.variants[0].price for a, b in pairs) < 0.53


def test_categories_are_many_even_and_plainly_named(catalog, categories):
    assert len(categories) >= 28
    assert all(110 < len(listings) < 180 for listings in categories.values())
    assert all(phrase(path[-1]) == phrase(MAIN[path].nouns[0]) and path[-1].endswith("s") for path in categories)
    paths = {item.category_path for item in catalog}
    assert all(len(path) in (2, 3) and "&" not in path[-1] for path in paths)
    names = [name_key(path[-1]) for path in paths]
    assert len(set(names)) == len(names)
    assert set(names).isdisjoint(name_key(name) for path in paths for name in path[:-1])


def test_a_category_has_six_to_nine_brands_and_more_in_a_larger_catalog(categories, large):
    assert all(6 <= len({item.brand for item in listings}) <= 9 for listings in categories.values())
    assert all(len({item.brand for item in listings}) >= 14 for listings in large.values())


def test_no_invented_name_is_a_value_or_another_name(catalog):
    values = {word for values in vocabulary(catalog).values() for value in values for word in nouns(value)}
    names = [name_key(name) for name in (*brand_names(), *MODELS, *EDITIONS)]
    assert len(set(names)) == len(names)
    assert values.isdisjoint(names)
    assert not [(name, word) for word in values if len(word) > 3 for name in names if word in name]


def test_a_category_has_four_to_six_attributes_of_four_to_seven_values(categories):
    for path, listings in categories.items():
        values = vocabulary(listings)
        assert 4 <= len(values) <= 6, path
        assert all(4 <= len(found) <= 7 and name[0].isupper() for name, found in values.items()), path
        assert all(len(each.options) in (1, 2) for item in listings for each in item.variants), path
        assert all({*facts_of(item), *item.variants[0].options} == set(values) for item in listings), path


def test_a_question_about_colour_size_or_material_has_one_meaning(categories):
    for path, listings in categories.items():
        kinds = {name: attribute_kind(attribute_key(name)) for name in vocabulary(listings)}
        known = [kind for kind in kinds.values() if kind != "other"]
        assert len(set(known)) == len(known), path
        assert all(name == "Size" for name, kind in kinds.items() if kind == "size"), path


def test_no_value_can_be_taken_for_another_or_for_a_name(categories):
    for path, listings in categories.items():
        found = vocabulary(listings)
        values = [set(nouns(value)) for values in found.values() for value in values]
        assert not [(a, b) for a, b in permutations(values, 2) if a <= b], path
        assert not [value for value in values for name in (*found, *path) if value <= set(nouns(name))], path
        assert not [value for value in values if value & {"yes", "no", "none"}], path


def test_a_page_names_only_values_that_all_its_variants_have(categories):
    named = 0
    for listings in categories.values():
        phrases = {value: phrase(value) for values in vocabulary(listings).values() for value in values}
        for item in listings:
            text = phrase(f"{item.title} {item.description}")
            said = {value for value, words in phrases.items() if words in text}
            assert all(said <= {value for _, value in values_of(item, each)} for each in item.variants), item
            named += bool(said)
    assert named > DEFAULT_SIZE / 2


def test_a_title_runs_from_brand_to_noun_and_a_description_is_one_sentence(categories):
    for path, listings in categories.items():
        for item in listings:
            assert item.title.startswith(f"{item.brand} ") and item.title.endswith(f" {MAIN[path].nouns[0]}")
            assert re.fullmatch(r"[A-Z][^.{}]+\.", item.description)


def test_values_come_in_even_shares(offers):
    for path, variants in offers.items():
        counts = Counter(pair for _, values in variants for pair in values)
        for name, pairs in group(counts, lambda pair: pair[0]).items():
            shares = [counts[pair] for pair in pairs]
            assert max(shares) < 1.8 * min(shares), (path, name)


def test_one_value_tells_nothing_of_another(large):
    for path, listings in large.items():
        products = [dict(values_of(item, item.variants[0])) for item in {x.product: x for x in listings}.values()]
        for a, b in combinations(products[0], 2):
            rows, columns = Counter(x[a] for x in products), Counter(x[b] for x in products)
            cells = Counter((x[a], x[b]) for x in products)
            squared = sum(count * count / (rows[i] * columns[j]) for (i, j), count in cells.items()) - 1
            assert squared / (min(len(rows), len(columns)) - 1) < 0.15**2, (path, a, b)  # Cramér's V.


def test_every_value_is_common_among_both_cheap_and_dear_variants(offers):
    for path, variants in offers.items():
        overall = Counter(pair for _, values in variants for pair in values)
        third = len(variants) // 3
        for band in (variants[:third], variants[-third:]):
            counts = Counter(pair for _, values in band for pair in values)
            assert all(0.14 < counts[pair] / total < 0.56 for pair, total in overall.items()), path


def test_prices_follow_attributes_and_brands(large, offers):
    sweaters = ("Clothing", "Tops", "Sweaters")

    def typical(material):
        return mean(price for price, values in offers[sweaters] if ("Material", material) in values)

    assert typical("cashmere") > 1.08 * typical("acrylic")
    brands = group(large[sweaters], lambda item: item.brand).values()
    levels = [mean(float(item.variants[0].price) for item in listings) for listings in brands]
    assert max(levels) > 1.4 * min(levels)


def test_prices_have_two_places_and_shop_endings(catalog):
    assert all(re.fullmatch(r"[1-9]\d*\.(99|95|00)", str(each.price)) for item in catalog for each in item.variants)


def test_a_whole_product_has_two_to_six_different_variants(catalog):
    whole = [item for item in catalog if not item.source_id]
    assert {len(item.variants) for item in whole} == {2, 3, 4, 5, 6}
    assert 3.7 < mean(len(item.variants) for item in whole) < 4.3
    assert all(len({tuple(each.options.values()) for each in item.variants}) == len(item.variants) for item in whole)


def test_every_listing_is_rated_and_a_category_weighs_in_one_unit(catalog, categories):
    assert all(re.fullmatch(r"[34]\.\d|5\.0", item.facts["Rating"]) for item in catalog)
    assert all(item.facts["Reviews"].isdigit() for item in catalog)
    units = [{item.facts.get("Weight", "").partition(" ")[2] for item in listings} for listings in categories.values()]
    assert all(len(found) == 1 for found in units)
    assert set.union(*units) == {"g", "kg", ""}


def test_some_variants_and_a_few_whole_listings_are_sold_out(catalog):
    assert 0.11 < mean(not each.in_stock for item in catalog for each in item.variants) < 0.13
    whole = [item for item in catalog if len(item.variants) > 3]
    assert 0.005 < mean(not any(each.in_stock for each in item.variants) for item in whole) < 0.03


def test_near_duplicates_differ_in_one_fact_and_in_price(catalog):
    def lookalike(item):
        return item.title.split()[1], item.brand, item.description, str([each.options for each in item.variants])

    pairs = [found for found in group(catalog, lookalike).values() if len(found) == 2]
    assert 0.03 < len(pairs) / len(catalog) < 0.05
    for a, b in pairs:
        assert sum(value != b.facts[name] for name, value in facts_of(a).items()) == 1
        assert all(x.price != y.price for x, y in zip(a.variants, b.variants, strict=True))
        assert a.product != b.product


def test_a_split_product_has_a_listing_for_each_value_of_an_option(catalog):
    products = group(catalog, lambda item: item.product)
    parted = [parts for parts in products.values() if parts[0].source_id]
    assert 0.02 < len(parted) / len(products) < 0.04
    for parts in parted:
        values = [{next(iter(each.options.values())) for each in part.variants} for part in parts]
        assert len(set.union(*values)) == sum(map(len, values)) == len({part.title for part in parts}) == len(parts)
        assert all(part.facts == parts[0].facts for part in parts)


def test_accessories_borrow_a_main_noun_but_end_in_their_own(catalog):
    owners = {category.accessories.path: path for path, category in MAIN.items()}
    accessories = [item for item in catalog if item.category_path not in MAIN]
    assert 0.08 < len(accessories) / len(catalog) < 0.12
    endings = tuple(phrase(path[-1]) for path in MAIN)
    for item in accessories:
        assert phrase(owners[item.category_path][-1]) in phrase(item.title)
        assert not phrase(item.title).endswith(endings) and " for " not in item.title
        assert len(vocabulary([item])) in (1, 2)
