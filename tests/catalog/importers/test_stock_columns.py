import pytest

from tests.support.exports import jsonl, load, only

HAT = {"name": "Hat", "price": "5"}


def read(folder, columns, /, **flags):
    """Whether each row is in stock, the names of all facts, and the warnings."""
    cells = zip(*columns.values(), strict=True)
    rows = [HAT | {"id": f"{n:04}"} | dict(zip(columns, row, strict=True)) for n, row in enumerate(cells)]
    listings, result = load(folder, rows, currency="USD", **flags)
    facts = {name for listing in listings.values() for name in listing.facts}
    return [listing.variants[0].in_stock for listing in listings.values()], facts, result.warnings


@pytest.mark.parametrize(
    "columns",
    [
        {"Status": ["In stock", "Out of stock"]},
        {"Status": ["Active", "Sold out"]},
        {"Item state": ["Available", "Unavailable"]},
        {"Status": ["", "OOS"], "Qty": ["3", ""]},
        {"itemStatus": ["Live", "Sold"]},
        {"Sold out": ["no", "yes"]},
        {"is_out_of_stock": ["0", "1"]},
        {"Sold out? (Y/N)": ["N", "Y"]},
        {"Out of stock": ["", "Out of stock"]},
        {"Discontinued": ["", "x"], "Sold out": ["no", "no"], "Qty": ["3", "3"]},
    ],
    ids=str,
)
def test_a_status_or_an_inverted_name_gives_the_stock(tmp_path, columns):
    assert read(tmp_path, columns) == ([True, False], set(), [])


@pytest.mark.parametrize("cells", [["In stock (3)", "Out of stock"], ["New", "Sold out"], ["Auf Lager", "Ausverkauft"]])
def test_a_column_of_any_name_is_told_by_its_values_and_named(tmp_path, cells):
    stock, facts, (warning,) = read(tmp_path, {"Badge": cells})
    assert (stock, facts, "read from 'Badge'" in warning) == ([True, False], set(), True)


def test_the_last_row_of_a_long_file_is_enough(tmp_path):
    assert read(tmp_path, {"Badge": [""] * 300 + ["Sold out"]})[0] == [True] * 300 + [False]


def test_without_a_stock_column_there_is_a_warning_and_lookalikes_stay_facts(tmp_path):
    stock, facts, (warning,) = read(tmp_path, {"Gift wrap": ["Available", "Not available"], "Edition": ["Limited", ""]})
    assert (stock, facts) == ([True, True], {"Gift wrap", "Edition"})
    assert "everything was taken as in stock; pass --map stock=COLUMN" in warning


@pytest.mark.parametrize("pair", ["stock=Sold out", "ignore=Discontinued"])
def test_map_overrules_what_is_found(tmp_path, pair):
    columns = {"Sold out": ["no", "yes"], "Discontinued": ["yes", "no"]}
    assert read(tmp_path, columns, columns=[pair])[0] == [True, False]


def test_an_estate_is_no_state(tmp_path):
    assert read(tmp_path, {"Estate": ["Nietvoorbij", "Tea Limited"], "Qty": ["1", "1"]}) == (
        [True, True],
        {"Estate"},
        [],
    )


def test_a_status_that_is_not_understood_is_never_passed_in_silence(tmp_path):
    stock, _, (warning,) = read(tmp_path, {"Status": ["Limited edition", "Awaited", "Sold out"]})
    assert (stock, "'Awaited'" in warning) == ([True, True, False], True)


def test_a_mapped_status_may_say_active(tmp_path):
    assert read(tmp_path, {"Zed": ["Active", "Draft"]}, columns=["stock=Zed"]) == ([True, False], set(), [])


def test_variants_inside_a_record_have_their_own_stock(tmp_path):
    variants = [{"sku": "a", "sold_out": False}, {"sku": "b", "sold_out": True}, {"sku": "c", "status": "Sold out"}]
    hat = only(tmp_path, jsonl([HAT | {"variants": variants}]))
    assert [variant.in_stock for variant in hat.variants] == [True, False, False]
