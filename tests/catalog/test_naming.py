import random

import pytest

from errands.catalog.naming import Name, is_nameless, label_of, name_of
from errands.catalog.terms import attribute_key, name_key
from errands.kinds.shop.compose.voice import Voice
from errands.kinds.shop.task.situation import Brand


@pytest.mark.parametrize(
    ("category", "phrase"),
    [
        ("Rain Jackets", "a rain jacket"),
        ("Umbrellas", "an umbrella"),
        ("Unicycles", "a unicycle"),
        ("Dresses", "a dress"),
        ("Watches", "a watch"),
        ("Car Batteries", "a car battery"),
        ("Kitchen Knives", "a kitchen knife"),
        ("Gaming Mice", "a gaming mouse"),
        ("T-Shirts", "a T-shirt"),
        ("Men's T-Shirts", "a men's T-shirt"),
        ("MEN'S COATS", "a men's coat"),
        ("Womens Hoodies", "a women's hoodie"),
        ("TVs", "a TV"),
        ("USB CABLES", "a USB cable"),
        ("LED Bulbs", "an LED bulb"),
        ("iPhone Cases", "an iPhone case"),
        ("3D Printers", "a 3D printer"),
        ("desk_lamps", "a desk lamp"),
        ("Skis", "a pair of skis"),
        ("Ski Boot", "a pair of ski boots"),
        ("Wine Glasses", "some wine glasses"),
        ("Bar Tape", "some bar tape"),
        ("Apparel", "something from your apparel range"),
        ("Baby", "something from your baby range"),
        ("Lighting", "something from your lighting range"),
        ("Cookware", "something from your cookware range"),
        ("Hats & Scarves", "something from your hats & scarves range"),
        ("Gifts under $50", "something from your gifts under $50 range"),
        ("New Arrivals", "something from your new arrivals range"),
        ("Куртки", "something from your куртки range"),
    ],
)
def test_a_category_is_named_as_a_person_would_and_in_words_that_find_it(category, phrase):
    assert name_of(category).phrase() == phrase
    assert name_key(name_of(category).noun) == name_key(category)


def test_the_article_follows_the_adjective():
    assert name_of("Tents").phrase("orange") == "an orange tent"
    assert name_of("Umbrellas").phrase("red") == "a red umbrella"


def test_a_category_that_says_nothing_is_nameless():
    assert all(map(is_nameless, ["Uncategorized", "MISC.", "Default Category", "-"]))
    assert not is_nameless("Mugs")


@pytest.mark.parametrize(
    ("written", "label"),
    [("Frame_Colour", "frame color"), ("SIZE:", "size"), ("RAM", "RAM"), ("USB-C Ports", "USB-C ports")],
)
def test_an_attribute_is_called_in_words_and_keeps_its_initials(written, label):
    assert label_of(attribute_key(written), written) == label


def test_a_brand_that_ends_in_a_stop_does_not_get_another():
    voice = Voice(Name("mug", "{a} {words}"), {}, random.Random(0))
    sentences = {voice.need(Brand("Dalman Co.")) for _ in range(40)}
    assert "The brand has to be Dalman Co." in sentences
