from errands.catalog import category
from errands.catalog.category import CategoryListings
from tests.support.shelves import catalog_of, kettles, listing


def category_of(tmp_path, listings):
    return CategoryListings(catalog_of(tmp_path, listings), "Kettles")


def test_an_attribute_is_usable_if_it_is_common_and_offers_a_choice(tmp_path):
    listings = [
        listing(
            f"k{n}",
            Finish=["Matte", "MATTE", "Glossy"][n % 3],
            Range=("20", str(100 + n % 2)),
            Voltage="230 V",
            Model=f"K-{n}",
            Cordless=["Yes", "No"][n % 2],
            **({"Whistle": ["loud", "soft"][n % 2]} if n < 4 else {}),
        )
        for n in range(12)
    ]
    assert category_of(tmp_path, listings).usable_attributes() == {
        "cordless": ["No", "Yes"],
        "finish": ["Glossy", "Matte"],
    }


def test_the_stores_own_books_are_no_need(tmp_path):
    names = ["Rating", "Review count", "Supplier ID", "stock_status", "Compare at price", "Temperature rating"]
    listings = [listing(f"k{n}", **dict.fromkeys(names, str(n % 2))) for n in range(6)]
    assert list(category_of(tmp_path, listings).usable_attributes()) == ["temperature rating"]


def test_a_brand_is_usable_in_one_spelling_if_it_has_two_listings(tmp_path):
    brands = ["Acme", "Acme", "ACME", "Borel", "borel", "Corvo", "N/A", "N/A", "", ""]
    listings = [listing(f"k{n}", brand=brand) for n, brand in enumerate(brands)]
    assert category_of(tmp_path, listings).usable_brands() == ["Acme", "Borel"]


def test_a_large_category_is_known_up_to_a_price(tmp_path, monkeypatch):
    monkeypatch.setattr(category, "MAX_LISTINGS", 10)
    assert category_of(tmp_path, kettles(10)).horizon is None
    cut = category_of(tmp_path, kettles(30)[::-1])
    assert ([each.id for each in cut.listings], cut.horizon) == ([f"k{n}" for n in range(10)], 29)


def test_so_is_one_with_many_variants(tmp_path, monkeypatch):
    monkeypatch.setattr(category, "MAX_VARIANTS", 9)
    sizes = [{"Size": size} for size in "SML"]
    assert category_of(tmp_path, kettles(3, variants=sizes)).horizon is None
    cut = category_of(tmp_path, kettles(10, variants=sizes)[::-1])
    assert ([each.id for each in cut.listings], cut.horizon) == (["k0", "k1", "k2"], 22)
