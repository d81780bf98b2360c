import pytest
from hypothesis import given
from hypothesis import strategies as st

from errands.catalog.values import Match, match, mentions, spoken_form

YES = [
    ("black", "BLACK ", "color"),
    ("black", "True Black", "color"),
    ("black", "Black/Black", "color"),
    ("grey", "Gray", "color"),
    ("XL", "X-Large", "size"),
    ("medium", "M", "size"),
    ("42cm", "420 mm", "size"),
    ("10.5", "10 1/2", "size"),
    ("10.5", "10\u00bd", "size"),
    ("42.5", "42,5", "size"),
    ("1.5 L", "1,5 litres", "other"),
    ("1 L", "1,000 ml", "other"),
    ("27 inch", '27"', "other"),
    ("0.5 in", '1/2"', "other"),
    ("1 TB", "1000GB", "other"),
    ("aluminum", "Aluminium", "material"),
]
UNCLEAR = [
    ("black", "Black/White", "color"),
    ("black", "Black & Tan", "color"),
    ("grey", "GrayYellow", "color"),
    ("blue", "Navy", "color"),
    ("navy", "Blue", "color"),
    ("white", "Off White", "color"),
    ("red", "Multi", "color"),
    ("Blau", "Dunkelblau", "color"),
    ("M", "S/M", "size"),
    ("M", "One Size", "size"),
    ("7", "7/8", "size"),
    ("32", "32 x 30", "size"),
    ("10", "US 10", "size"),
    ("9", "8-10", "size"),
    ("leather", "Suede", "material"),
    ("leather", "Faux leather", "material"),
    ("wood", "Oak", "other"),
    ("12 oz", "355 ml", "other"),
    ("68.6 cm", "27 inch", "other"),
    ("WiFi", "Wi-Fi", "other"),
    ("Women", "Unisex", "other"),
    ("5 \u00b0C", "-5 \u00b0C", "other"),
    ("A", "A+", "other"),
]
NO = [
    ("black", "White", "color"),
    ("red", "Blue/White", "color"),
    ("black", "N/A", "color"),
    ("L", "XL", "size"),
    ("large", "Extra Large", "size"),
    ("10", "10.5", "size"),
    ("5 L", "1,5 L", "other"),
    ("12 oz", "500 ml", "other"),
    ("Men", "Women", "other"),
    ("wired", "wireless", "other"),
    ("cotton", "Wool", "material"),
]


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (case, verdict)
        for cases, verdict in [(YES, Match.YES), (UNCLEAR, Match.UNCLEAR), (NO, Match.NO)]
        for case in cases
    ],
    ids=str,
)
def test_a_value_fits_is_in_doubt_or_does_not_fit(case, verdict):
    assert match(*case) is verdict


@pytest.mark.parametrize(
    ("value", "kind", "spoken"),
    [
        ("Matte Black", "color", "black"),
        ("Black/White", "color", None),
        ("Rose Gold", "color", None),
        ("Striped Tuna", "color", None),
        ("Leather", "material", "leather"),
        ("XL", "size", "XL"),
        ("1,5 L", "other", "1,5 L"),
        ("Cotton, Wool", "material", None),
        ("Yes", "other", None),
        ("https://example.com/a.png", "other", None),
        ("A long sentence about how good this product is", "other", None),
    ],
)
def test_a_shopper_asks_only_for_plain_values(value, kind, spoken):
    assert spoken_form(value, kind) == spoken


def test_a_text_mentions_a_value_in_any_spelling_but_not_inside_another():
    assert mentions("I will look for extra large.", "XL", "size")
    assert mentions("Up to $1,200, then.", "1200", "other")
    assert not mentions("I will look for extra large.", "L", "size")
    assert not mentions("I'm sure it's a hundred.", "M", "size")
    assert not mentions("I'm sure it's a hundred.", "red", "color")


@given(
    st.text(st.sampled_from('ab 0129,./-+"\u00bd\u0663\u00b2inozml')) | st.text(),
    st.sampled_from(["color", "size", "other"]),
)
def test_any_value_can_be_compared_and_fits_the_way_that_it_is_asked_for(value, kind):
    assert match("12 oz", value, kind) in Match
    assert match(spoken_form(value, kind) or value, value, kind) is Match.YES
