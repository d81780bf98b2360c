import pytest

from errands.catalog.terms import attribute_key, attribute_kind, name_key, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Rain Jackets", "rain-jacket"),
        ("Head Set", "HEADSETS"),
        ("Hats & Scarves", "hat and scarf"),
        ("Men's Watches", "mens watch"),
        ("Batteries", "battery"),
        ("Nighties", "nightie"),
        ("Quiches", "quiche"),
        ("Tomatoes", "tomato"),
        ("Boxes", "box"),
        ("TVs", "tv"),
        ("Tyres", "tire"),
        ("Caf\u00e9", "cafe"),
    ],
)
def test_case_plural_spacing_and_spelling_do_not_change_a_name(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("Caps", "Capes"), ("Skis", "Skirts"), ("\u2603", "\u2602"), ("Pans", "Panes")]
)
def test_different_names_stay_different(one, other):
    assert name_key(one) != name_key(other)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Frame_COLOUR", "color"),
        ("Color name", "color"),
        ("Size (EU)", "size"),
        ("Gr\u00f6\u00dfe", "size"),
        ("Outer fabric", "material"),
        ("Color temperature", "other"),
        ("cm", "other"),
    ],
)
def test_an_attributes_name_says_what_sort_of_thing_it_is(name, kind):
    assert attribute_kind(attribute_key(name)) == kind


def test_a_number_is_a_word_of_its_own():
    assert words("158cm, 1.5L") == ["158", "cm", "1.5", "l"]
