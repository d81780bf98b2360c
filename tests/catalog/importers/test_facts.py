import pytest

from tests.support.exports import jsonl, load, only

HAT = {"name": "Hat", "price": "5.50"}


def facts(tmp_path, cells):
    return only(tmp_path, [HAT | cells]).facts


@pytest.mark.parametrize(
    ("column", "cell", "name", "fact"),
    [
        ("screen_size", "27.0", "Screen size", "27"),
        ("screenSize", '27"', "Screen size", "27 in"),
        ("SCREEN SIZE (inches)", "27", "Screen size", "27 in"),
        ("screen_size_in", "68 cm", "Screen size", "68 cm"),
        ("refresh_rate_hz", "144", "Refresh rate", "144 Hz"),
        ("ram", "16gb", "RAM", "16 GB"),
        ("battery", "5,000mAh", "Battery", "5000 mAh"),
        ("Line in", "2", "Line in", "2"),
        ("Vitamin A", "2", "Vitamin a", "2"),
        ("network", "5G", "Network", "5G"),
        ("model", "007", "Model", "007"),
        ("resolution", "1920,1080", "Resolution", "1920 x 1080"),
        ("resolution", "[800, 600]", "Resolution", "800 x 600"),
        ("frequency_response", "15,25", "Frequency response", "15 - 25"),
        ("speed", "5,6000", "Speed", ("5", "6000")),
        ("wireless", "TRUE", "Wireless", "Yes"),
        ("is_wireless", "0", "Is wireless", "No"),
        ("ports", "1", "Ports", "1"),
        ("colour", "Sand", "Color", "Sand"),
        ("color", "Black / Red", "Color", "Black / Red"),
        *[("yarn", cell, "Yarn", ("wool", "silk")) for cell in ("wool|silk", "wool, silk", "['wool', 'silk']")],
        ("image_stabilization", "Optical", "Image stabilization", "Optical"),
    ],
)
def test_a_column_becomes_a_plain_fact(tmp_path, column, cell, name, fact):
    assert facts(tmp_path, {column: cell}) == {name: fact}


def test_the_stores_own_business_never_becomes_a_fact(tmp_path):
    names = (
        "vendorId,EAN13,Barcode,image_url,Image 2,Warehouse address,unit_cost,Margin %,Wholesale Price,reorder_level,"
        "created_at,Release date,is_featured,internal_notes,SEO Title,meta_keywords,_rev,Unnamed: 0"
    )
    cells = ["https://example.com/a", "a@example.com", "a.jpg", "2024-01-02", "31/12/2024", "4006381333931", "N/A"]
    assert facts(tmp_path, dict.fromkeys(names.split(","), "7") | dict(zip("abcdefg", cells, strict=True))) == {}


def test_tags_and_bullets_add_facts_but_do_not_overrule_columns(tmp_path):
    lines = [
        "Material: leather",
        "• Weight: 1.5kg.",
        "Fit: Loose",
        "Note: runs small",
        "Value: $40",
        "SKU: H1",
        "Why: it is the warmest hat that we have ever made",
        "Brim: 5 cm",
        "Brim: 7 cm",
    ]
    cells = {
        "fit": "Slim",
        "tags": "warm, season:fall, Season:winter, Color_Red, big_hit, cost:2, __label:new",
        "description": "".join(f"<li>{line}</li>" for line in lines),
    }
    assert facts(tmp_path, cells) == {
        "Color": "Red",
        "Fit": "Slim",
        "Material": "leather",
        "Season": ("fall", "winter"),
        "Tags": ("big_hit", "warm"),
        "Weight": "1.5 kg",
    }


def test_the_commonest_spelling_of_a_name_or_value_wins(tmp_path):
    stated = [("ear_fit", "over ear"), ("Ear Fit", "Over-Ear"), ("earfit", "Over-Ear"), ("ear_fit", "Over-Ear+")]
    listings, _ = load(tmp_path, jsonl(HAT | {name: value} for name, value in stated))
    assert [each.facts for each in listings.values()] == [{"Ear fit": "Over-Ear"}] * 3 + [{"Ear fit": "Over-Ear+"}]


def test_options_are_respelled_unless_only_spelling_tells_them_apart(tmp_path):
    rows = [
        HAT | {"id": key, "options": f"Color={color}"}
        for key, color in zip("1233", ["RED", "Red", "Red", "red"], strict=True)
    ]
    found = [[variant.options["Color"] for variant in each.variants] for each in load(tmp_path, rows)[0].values()]
    assert found == [["Red"], ["Red"], ["Red", "red"]]
