import pytest

from errands.cli.display import display_for
from errands.kinds.shop.catalog_info import catalog_info
from errands.kinds.shop.kind import SHOP
from tests.support.shelves import catalog_of, kettles, listing


@pytest.fixture(autouse=True)
def give_up_soon(monkeypatch):
    monkeypatch.setattr("errands.kinds.shop.compose.composer._MAX_PLANS", 1)


@pytest.mark.parametrize(
    ("listings", "words"),
    [
        (kettles(brand=""), "No listing has a brand, which brand tasks need"),
        (kettles(brand="Acme"), "two brands of two listings each"),
        ([listing(f"k{n}", title=f"{'ABC'[n % 3]}co {n}") for n in range(12)], "begin with Aco, Bco, Cco"),
        (kettles(5), "The largest category, Kettles, has only 5 listings"),
        (kettles(category="Uncategorized"), "--map category=COLUMN"),
        (kettles(in_stock=False), "Only 0 of 35 variants are in stock"),
        (kettles(), "Kettles has the most: color and lid"),
        (kettles(16) + [listing(f"x{n}", Base=["flat", "round"][n % 2]) for n in range(4)], '"base" is on only 20%'),
        ([listing(f"k{n}", RAM=f"{8 + n % 2} GB") for n in range(12)], "only figures can be hidden"),
    ],
)
def test_advice_names_what_this_catalog_lacks(tmp_path, listings, words):
    assert words in " ".join(catalog_info(catalog_of(tmp_path, listings))["advice"])


def test_a_catalog_that_lacks_nothing_gets_none_and_the_terminal_shows_the_rest(tmp_path, capsys):
    full = [listing(f"k{n}", brand=each.brand, Base="ab"[n % 2], **each.facts) for n, each in enumerate(kettles())]
    assert catalog_info(catalog_of(tmp_path, full))["advice"] == []
    brandless = catalog_of(tmp_path, kettles(brand=""))
    display_for(SHOP).show_catalog(catalog_info(brandless) | {"categories": brandless.manifest.categories})
    assert "--map brand=COLUMN" in " ".join(capsys.readouterr().out.split())
