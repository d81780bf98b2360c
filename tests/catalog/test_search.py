import random
from decimal import Decimal

import pytest
import tantivy
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from errands.catalog import catalog as catalog_module
from errands.catalog import index
from errands.catalog.model import Variant
from errands.catalog.query import Filter
from errands.catalog.sample import sample_listings
from tests.support.shelves import catalog_of, kettles, listing


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    listings = [
        listing("shoe", title="Trail Running Shoes", category="Footwear > Trainers", brand="Levi's", Sole="Vibram"),
        listing("board", title="Clash", category="Snowboards", variants=[{"Size": "158cm", "Colour": "Gray"}]),
        listing("jacket", title="Rain Jacket", category="Jackets", Tags=("waterproof", "caf\u00e9")),
        listing("hanger", title="Wooden Hanger", category="Storage", Suits="jacket"),
        listing("coat", title="\u30ec\u30a4\u30f3\u30b3\u30fc\u30c8", category="\u670d"),
    ]
    return catalog_of(tmp_path_factory.mktemp("store"), listings)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return catalog_of(tmp_path_factory.mktemp("sample"), sample_listings(600, 3))


def ids(listings):
    return [each.id for each in listings]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("run shoe", "shoe"),
        ("RUNS", "shoe"),
        ("levis", "shoe"),
        ("footwear", "shoe"),
        ("vibram", "shoe"),
        ("snowboarding", "board"),
        ("158 cm", "board"),
        ("grey", "board"),
        ("waterproofing", "jacket"),
        ("cafe", "jacket"),
        ("\u30b3\u30fc\u30c8", "coat"),
    ],
)
def test_search_matches_titles_brands_categories_options_and_facts_with_stemming(store, query, found):
    assert ids(store.search(query, 10)) == [found]


def test_what_a_thing_is_counts_for_more_than_what_it_mentions(store):
    assert ids(store.search("jackets", 10)) == ["jacket", "hanger"]


def test_listings_elsewhere_have_all_the_words_of_a_category_in_either_number(tmp_path):
    titles = {"both": "Steak Knife", "plural": "Knives for Steak", "one": "Steak Pan"}
    others = [listing(name, title=title, category="Sale") for name, title in titles.items()]
    catalog = catalog_of(tmp_path, [listing("own", title="Steak Knife", category="Steak Knives"), *others])
    assert sorted(ids(catalog.elsewhere("Steak Knives", 10))) == ["both", "plural"]
    assert catalog.elsewhere("", 10) == []


@pytest.mark.parametrize(
    "query",
    ["-clash", "NOT clash", "clash AND zzz", "+zzz clash", "id:zzz clash^9", '"clash', "(clash~2", "IN [clash]"],
)
def test_query_syntax_is_plain_words(store, query):
    assert ids(store.search(query, 10)) == ["board"]


@pytest.mark.parametrize("query", ["", "  ", "*", "the", "?!", "cla*", "\x00", "x" * 60_000])
def test_a_query_with_no_known_word_finds_nothing(store, query):
    assert store.search(query, 10) == []


@given(st.text())
@example(" ".join(f"w{n}x" for n in range(5000)))
def test_any_text_is_a_query_a_name_and_an_id(store, text):
    assert "board" in ids(store.search(f"clash {text}", 10))
    assert store.filter(Filter(category=text, brand=text), 0, 10)[1] <= 5
    assert store.listing(f"?{text}") is None


def test_a_deeper_search_begins_with_the_shallower(sample):
    deep = ids(sample.search("black steel", 200))
    assert len(deep) == 200
    assert all(ids(sample.search("black steel", depth)) == deep[:depth] for depth in (1, 10, 37))


def test_an_index_built_in_another_order_and_in_pieces_gives_the_same_answers(tmp_path):
    tied = [listing(f"t{n}", title="Black Kettle") for n in range(150)]
    rows = list(enumerate([*sample_listings(300, 3), *tied]))
    plain, pieced = tmp_path / "plain", tmp_path / "pieced"
    plain.mkdir(), pieced.mkdir()
    index.write_index(plain, rows)
    random.Random(0).shuffle(rows)
    for start in range(0, len(rows), 100):  # Each call adds a segment.
        index.write_index(pieced, rows[start : start + 100])
    assert tantivy.Index.open(str(pieced)).searcher().num_segments > 1
    one, other = index.SearchIndex(plain), index.SearchIndex(pieced)
    for query in ("black kettle", "red cotton sweater slim", "tent", "12 oz blue"):
        assert one.search(query, 10) == other.search(query, 10) != []
    for wanted in (Filter(category="kettle"), Filter(in_stock=True, dearest_first=True), Filter(max_price=Decimal(20))):
        assert one.filter(wanted, 50) == other.filter(wanted, 50)


@given(st.lists(st.text("aé'\u2019s1.5 \u00a0\u0301İß-レイン"), min_size=4, max_size=4))
@example(["The Women's Running Shoes", "1.5 L", "Colours", "x" * 120])
def test_words_analyzed_one_by_one_are_indexed_as_their_whole_text_would_be(texts):
    title, brand, category, fact = texts
    item = replace(listing("a"), title=title, brand=brand, category_path=("Wide", category), facts={"Fact": fact})
    options = [value for variant in item.variants for value in variant.options.values()]
    whole = " ".join(index.search_terms(" ".join([title, category, title, brand, "Wide", category, *options, fact])))
    assert sorted(index.index_entry(item)[0].split()) == sorted(index.analyzer().analyze(whole))


def test_a_wide_tie_is_broken_by_place_without_being_fetched_whole(tmp_path, monkeypatch):
    rows = [(n, listing(f"t{n}", title="Black Kettle")) for n in range(900)]
    rows.append((900, listing("best", title="Black Steel Kettle", price=5)))
    random.Random(0).shuffle(rows)
    index.write_index(tmp_path, rows)
    opened, fetched = index.SearchIndex(tmp_path), []
    offsets = opened._offsets
    monkeypatch.setattr(opened, "_offsets", lambda hits: fetched.append(len(hits)) or offsets(hits))
    monkeypatch.setattr(index, "_WIDE_TIE", 100)
    assert opened.search("black steel", 4) == [900, 0, 1, 2]
    assert opened.filter(Filter(), 4) == ([900, 0, 1, 2], 901)
    assert max(fetched) < 300


@given(st.data())
def test_a_filter_agrees_with_a_look_at_every_listing(sample, everything, data):
    model = data.draw(st.sampled_from(everything))
    category, brand = (
        data.draw(st.sampled_from([None, *model.category_path])),
        data.draw(st.sampled_from([None, model.brand])),
    )
    most = data.draw(st.sampled_from([None, model.variants[0].price, Decimal(0)]))
    in_stock, dearest_first, start = (
        data.draw(st.booleans()),
        data.draw(st.booleans()),
        data.draw(st.sampled_from([0, 10, 45])),
    )
    passing = []
    for each in everything:
        prices = [variant.price for variant in each.variants if variant.in_stock or not in_stock]
        is_kind = category in (None, *each.category_path) and brand in (None, each.brand)
        if is_kind and prices and (most is None or min(prices) <= most):
            passing.append((min(prices), each.id))
    passing.sort(key=lambda pair: -pair[0] if dearest_first else pair[0])
    wanted = Filter(
        category=category and category.upper(),
        brand=brand,
        max_price=most,
        in_stock=in_stock,
        dearest_first=dearest_first,
    )
    found, total = sample.filter(wanted, start, start + 10)
    assert (ids(found), total) == ([name for _, name in passing[start : start + 10]], len(passing))


@pytest.fixture(scope="module")
def everything(sample):
    return list(sample)


def test_a_filter_takes_a_path_and_prices_a_listing_by_what_is_in_stock(tmp_path):
    variants = (Variant("cheap", {}, Decimal(5), False), Variant("dear", {}, Decimal(50), True))
    listings = [
        replace(listing("men", category="Men > Hats"), variants=variants),
        listing("women", category="Women > Hats"),
    ]
    catalog = catalog_of(tmp_path, listings)
    assert ids(catalog.filter(Filter(category="men > hat"), 0, 10)[0]) == ["men"]
    assert ids(catalog.filter(Filter(category="hats"), 0, 10)[0]) == ["men", "women"]
    assert ids(catalog.filter(Filter(category="hats", in_stock=True), 0, 10)[0]) == ["women", "men"]


def test_a_listing_is_found_by_its_exact_id_however_long_and_however_few_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog_module, "_KEPT_BYTES", 2000)
    listings = [*kettles(5), listing("x" * 2000 + "a"), listing("x" * 2000 + "b"), listing('a "b" c:d')]
    catalog = catalog_of(tmp_path, listings)
    assert [catalog.listing(each.id) for each in listings * 2] == listings * 2
    assert catalog.listing("K1") is None


def test_a_search_gives_what_a_parsed_query_with_every_hit_ranked_would(sample):
    found, rng = sample.open_index(), random.Random(0)
    words = ["the", "and", "jackets", "jacket", "10.5", "zzz", *" ".join(each.title for each in sample).split()]
    for _ in range(200):
        text, depth = " ".join(rng.sample(words[: rng.choice([9, 999])], rng.randint(1, 5))), rng.choice([1, 12, 48])
        query = found._index.parse_query_lenient(" ".join(dict.fromkeys(index.search_terms(text))), ["text"])[0]
        hits = found._searcher.search(query, 1000).hits
        ranked = sorted(zip([-round(score, 3) for score, _ in hits], found._offsets(hits), strict=True))
        assert found.search(text, depth) == [offset for _, offset in ranked[:depth]], text
