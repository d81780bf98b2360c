"""Which items surely meet a need, which might, and which do not."""

import pytest

from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.task.situation import Attribute, Brand, Category
from tests.support.shelves import catalog_of, kettles, listing


@pytest.fixture
def sort(tmp_path):
    def sort(listings, predicate, category="Kettles"):
        variants = VariantTable(catalog_of(tmp_path, listings), category)
        rows = variants.of(predicate)
        return [
            {row.key.removesuffix("::v0") for row in variants.select(mask)}
            for mask in (rows.sure, rows.plausible & ~rows.sure)
        ]

    return sort


def test_names_and_values_are_compared_in_any_spelling(sort):
    listings = [
        listing("upper", COLOUR="GREY"),
        listing("option", variants=[{"color": "Gray"}, {"color": "Blue"}]),
        listing("shade", Color="Light Grey"),
        listing("among", Color=("Red", "Grey")),
        listing("overruled", Color="Grey", variants=[{"Colour": "Red"}]),
        listing("mixed", Color="Grey/White"),
    ]
    assert sort(listings, Attribute("color", "grey")) == [{"upper", "option", "shade", "among"}, {"mixed"}]


def test_a_title_raises_doubt_unless_it_names_one_of_its_own_variants(sort):
    listings = [
        listing("no field", title="Red Kettle"),
        listing("contradicted", title="Red Kettle", Color="Blue"),
        listing("explained", title="Red Kettle", variants=[{"Color": "Red"}, {"Color": "Blue"}]),
        listing("inside a word", title="Hundred Kettle", Color="Blue"),
    ]
    assert sort(listings, Attribute("color", "red")) == [{"explained"}, {"no field", "contradicted"}]


def test_a_brand_is_in_doubt_under_a_longer_name_or_in_a_title(sort):
    listings = [
        listing("same", brand="ACME"),
        listing("longer", brand="Acme Pro"),
        listing("resold", brand="The Store", title="Acme Kettle"),
        listing("other", brand="Borel"),
        listing("blank", brand="-"),
    ]
    assert sort(listings, Brand("Acme")) == [{"same"}, {"longer", "resold"}]


def test_lookalikes_and_strays_are_in_doubt_and_other_things_are_out(sort):
    listings = [
        *(listing(f"own{n}", category="Bikes > Saddles", title="Road Saddle") for n in range(4)),
        listing("singular", category="Saddle", title="Saddle with Bag"),
        listing("bag", category="Saddles", title="Leather Saddle Bag"),
        listing("cover", category="Saddles", title="Cover for Wide Saddles"),
        listing("tape", category="Saddles", title="Bar Tape"),
        listing("narrower", category="Racing Saddles"),
        listing("misfiled", category="Sale", title="City Saddle XL (Black)"),
        listing("part", category="Saddle Clamps", title="Saddle Clamp"),
        listing("care", category="Care", title="Wax for Saddles"),
    ]
    sure, doubtful = sort(listings, Category("Saddles"), "Saddles")
    assert sure == {"own0", "own1", "own2", "own3", "singular"}
    assert doubtful == {"bag", "cover", "tape", "narrower", "misfiled"}


def test_where_titles_do_not_name_the_product_none_is_a_stray(sort):
    assert sort(kettles(5), Category("Kettles"))[1] == set()


def test_all_of_a_large_lookalike_category_is_in_doubt(sort):
    electric = [listing(f"e{n}", category="Electric Kettles") for n in range(300)]
    assert len(sort(kettles(5) + electric, Category("Kettles"))[1]) == 300


def test_a_measure_is_usable_only_if_every_item_gives_it_in_one_system(tmp_path):
    def weights(*texts):
        listings = [listing(f"k{n}", **({"Weight": text} if text else {})) for n, text in enumerate(texts)]
        variants = VariantTable(catalog_of(tmp_path, listings), "Kettles")
        return variants.values("weight", variants.everything)

    assert weights("1,2 kg", "900 g") == {"k0::v0": 1200, "k1::v0": 900}
    assert weights("1 kg", "2 lb") is weights("1 kg", "") is weights("light", "heavy") is None
