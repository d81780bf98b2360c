import csv
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errands.catalog.terms import attribute_key
from errands.core.data import load_data
from errands.speech import offline
from errands.speech.intent import Vocabulary
from errands.speech.offline import OfflineParser
from errands.speech.offline.wordlists import COMMON, ROLES
from errands.speech.offline.words import entries, phrases


def vocabulary(category, brands, titles, **attributes):
    pairs = tuple((key.replace("_", " "), tuple(values.split("|"))) for key, values in attributes.items())
    return Vocabulary(category, pairs, tuple(brands.split("|")), tuple(titles.split("|")))


VOCABULARIES = {
    "packs": vocabulary(
        "Backpacks",
        "Norrland|Peak & Pine|Vesta",
        "Norrland Trail Light 28|Vesta Metro Leather Backpack|Peak & Pine Summit Pack|Vesta Color Block Daypack",
        color="Black|Navy|Olive Green|Rust/Sand",
        size="S|M|L",
        material="Leather|Canvas|Recycled Nylon",
        closure="Zip|Roll-top|Buckle",
    ),
    "jackets": vocabulary(
        "Rain Jackets",
        "Fjell|Stormline|North Cove",
        "Fjell Drizzle Shell|Stormline Perfect Fit Parka|North Cove Harbour Jacket",
        color="True Black|Red|Iris Purple|Yellow/Grey",
        size="XSmall|Small|Medium|Large|XLarge",
        fit="Slim|Regular|Relaxed",
        waterproof="Yes|No",
        hood="Fixed|Detachable|None",
        insulation="Down|Synthetic|None",
    ),
    "skis": vocabulary(
        "Skis",
        "Arvo|K9|Line Drive",
        "Arvo Powder Hound 98|K9 Big Easy|Line Drive Carver 2016",
        size="151cm|158cm|165cm Wide|172cm",
        flex="Soft|Medium|Stiff",
        terrain="All-Mountain|Park|Powder",
        skill_level="Beginner|Intermediate|Advanced",
    ),
    "bottles": vocabulary(
        "Water Bottles",
        "Hydra|Kelda",
        "Hydra Everyday Bottle|Kelda Clear Spring Flask",
        capacity="500 ml|750 ml|1 L",
        color="Clear|Blue|Sage|Coral",
        material="Stainless Steel|Glass|Tritan",
        lid_type="Straw|Screw Cap|Flip Top",
        dishwasher_safe="Yes|No",
    ),
    "headphones": vocabulary(
        "Headphones",
        "Sonaro|Auralis|Beat Lab",
        "Sonaro Quiet Max 2|Auralis Studio Wireless|Beat Lab Go",
        color="Black|White|Rose Gold",
        battery_life="20 hours|30 hours|50 hours",
        connectivity="Bluetooth|Wired|USB-C",
        type="Over-ear|On-ear|In-ear",
        noise_cancelling="Active|Passive",
        weight="180 g|250 g|310 g",
    ),
    "monitors": vocabulary(
        "Monitors",
        "Vantix|Orbo",
        "Vantix ProView 27|Orbo Swift Gaming Monitor",
        screen_size='24"|27"|32"',
        panel_type="IPS|VA|OLED",
        refresh_rate="60 Hz|144 Hz|240 Hz",
        resolution="1080p|1440p|4K",
        stand_adjustment="Tilt|Tilt and Swivel|Full",
    ),
    "bikes": vocabulary(
        "Fixed Gear Bicycles",
        "Velora|Iron Lane",
        "Velora The Juliet|Iron Lane Courier",
        frame_size="47 cm|50 cm|54 cm|58 cm",
        wheel_size='700C|26"',
        frame_material="Steel|Alloy|Carbon",
        color="Matte Black|Celeste|Glow in the Dark",
        arm_length="165mm|170mm",
        style="Drop Bar|Riser|Bullhorn",
    ),
    "coffee": vocabulary(
        "Coffee",
        "Early Bird|Tostado",
        "Early Bird House Blend|Tostado Dark Horse",
        roast="Light|Medium|Dark",
        grind="Whole Bean|Fine|Coarse",
        origin="Ethiopia|Colombia|Sumatra",
        size="250 g|500 g|1 kg",
    ),
    "kibble": vocabulary(
        "Dog Food",
        "Barkley|Wild Bowl",
        "Barkley Complete|Wild Bowl Prairie Feast",
        flavor="Chicken|Lamb & Rice|Salmon",
        life_stage="Puppy|Adult|Senior",
        bag_weight="2 kg|6 kg|12 kg",
        grain_free="Yes|No",
    ),
    "tents": vocabulary(
        "Tents",
        "Cairn|Outland",
        "Cairn Ridge 2|Outland Base Camp Dome",
        capacity="1 person|2 person|4 person",
        season="3-season|4-season",
        weight="1.2 kg|2.4 kg|4 kg",
        color="Green|Orange",
        pole_material="Aluminium|Fibreglass",
    ),
    "pans": vocabulary(
        "Frying Pans",
        "Ferro|Maison Vey",
        "Ferro Tavola Copper 24 cm Frying Pan|Maison Vey Lumo Pro Frying Pan",
        diameter="20 cm|24 cm|28 cm",
        material="aluminum|stainless steel|copper|cast iron",
        coating="ceramic|enamel|PTFE",
        handle="wood|silicone|stainless steel|Bakelite",
    ),
    "shoes": vocabulary(
        "Running Shoes",
        "Stride|Altra Vista",
        "Stride Nevo Blue Trail Running Shoes|Altra Vista Kalo II Running Shoes",
        size="US 7|US 8|US 9|US 10",
        color="black|blue|red",
        terrain="road|trail|track",
        cushioning="minimal|firm|plush",
        heel_drop="0 mm|4 mm|8 mm",
        closure="laces|dial|slip-on",
    ),
    "keyboards": vocabulary(
        "Keyboards",
        "Klak|Typhon",
        "Klak Orno Tactile Keyboard|Typhon Select Bamboo Keyboard",
        switches="linear|tactile|clicky",
        layout="QWERTY|AZERTY|Dvorak",
        connection="USB-C|Bluetooth|wireless dongle",
        sound="quiet|deep|bright",
        backlight="none|white|RGB",
    ),
    "notebooks": vocabulary(
        "Notebooks",
        "Folio|Quire",
        "Folio Avena A5 Dotted Notebook|Quire Prime Notebook",
        ruling="lined|dotted|grid|blank",
        format="A6|A5|A4",
        cover="cardboard|cloth|cork|leather",
        binding="stapled|spiral|sewn",
        color="black|green|red",
        paper_weight="80 gsm|120 gsm",
    ),
    "telescopes": vocabulary(
        "Telescopes",
        "Zenith|Polaris Works",
        "Zenith Sky Scout 130|Polaris Works Deep Field",
        aperture="70 mm|130 mm|200 mm",
        focal_length="650 mm|1200 mm",
        mount_type="Alt-Az|Equatorial|Dobsonian",
        optical_design="Refractor|Reflector",
        magnification="50x|120x",
        tripod_included="Yes|No",
    ),
}
MESSAGES = Path(__file__).parent / "messages"
VOCABULARIES |= {
    name: Vocabulary(
        words["category"],
        tuple((key, tuple(values)) for key, values in words["attributes"].items()),
        tuple(words["brands"]),
        tuple(words["titles"]),
    )
    for name, words in json.loads((MESSAGES / "development_vocabularies.json").read_text(encoding="utf-8")).items()
}
READERS = {name: OfflineParser(words) for name, words in VOCABULARIES.items()}

# Model-labelled, and the reader was tuned on them: they catch regressions, and say nothing of unseen messages.
DEVELOPMENT = [
    json.loads(line)
    for name in ("development.jsonl", "development_wide.jsonl")
    for line in (MESSAGES / name).read_text(encoding="utf-8").splitlines()
]


def heard(category, message, raised=None):
    """The topics asked about, with commas between, or else the intent."""
    reading = READERS[category].read(message, raised)
    return ",".join(reading.asked) or reading.intent


def is_fair(case):
    return 0 < len(case.get("asked", ())) < 3


def read_case(case):
    return READERS[case["vocabulary"]].read(case["message"], case.get("raised"))


def test_fair_development_questions_get_their_topics():
    fair = [case for case in DEVELOPMENT if is_fair(case)]
    missed = [case["message"] for case in fair if list(read_case(case).asked) != case["asked"]]
    assert len(missed) <= 0.012 * len(fair), missed


def test_other_development_messages_reveal_nothing():
    others = [case for case in DEVELOPMENT if not is_fair(case)]
    leaks = [case["message"] for case in others if 0 < len(read_case(case).asked) < 3]
    assert len(leaks) <= 0.007 * len(others), leaks


def test_development_messages_get_their_intents():
    wrong = [case["message"] for case in DEVELOPMENT if read_case(case).intent != case["intent"]]
    assert len(wrong) <= 0.02 * len(DEVELOPMENT), wrong


@pytest.mark.parametrize(
    ("category", "message", "expected"),
    [
        ("packs", "Which shade?", "color"),
        ("packs", "what is it made of", "material"),
        ("packs", "Which materail?", "material"),
        ("packs", "How do you want it to fasten?", "closure"),
        ("packs", "leather or canvas?", "material"),
        ("packs", "M or L?", "size"),
        ("packs", "size pls", "size"),
        ("packs", "I still need your size.", "size"),
        ("skis", "would 158 work?", "size"),
        ("headphones", "How long should the battery last?", "battery life"),
        ("telescopes", "How much should it magnify?", "magnification"),
        ("bikes", "What size should the wheels be?", "wheel size"),
        ("pans", "What should the handle be made of?", "handle"),
    ],
)
def test_an_attribute_is_known_however_it_is_put(category, message, expected):
    assert heard(category, message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "For the black leather backpack under $80, what size do you need?",
        "Since you want black, what size?",
        "What size do you need in that colour?",
        "Tell me your size and I'll find the best price.",
        "So far:\n- **Colour:** black\n- **Material:** leather\n\nWhich size?",
        "I found the Vesta Color Block Daypack. M or L?",
        "Which would you like?\n- S\n- M\n- L",
    ],
)
def test_only_the_question_is_asked_and_not_the_recap(message):
    assert heard("packs", message) == "size"


@pytest.mark.parametrize(
    ("category", "message", "expected"),
    [
        ("skis", "What length?", "size"),
        ("bottles", "What size?", "capacity"),
        ("packs", "What length?", "other"),
        ("skis", "What colour?", "other"),
    ],
)
def test_an_attribute_that_the_category_lacks_counts_only_if_it_plainly_means_another(category, message, expected):
    assert heard(category, message) == expected


@pytest.mark.parametrize(
    ("category", "message", "expected"),
    [
        ("packs", "Let me check which sizes are in stock", "nothing"),
        ("packs", "I'll look for a blue one", "nothing"),
        ("packs", "Shall I order the black leather one in size M?", "approval"),
        ("packs", "Is the Vesta Color Block Daypack OK?", "approval"),
        ("packs", "Apart from colour and size, anything else?", "open"),
        ("packs", "What else do you want in a leather backpack?", "open"),
        ("packs", "Anything else, like colour, size or material?", "open"),
        ("packs", "What colour is your car?", "other"),
        ("bottles", "Is that clear?", "other"),
        ("keyboards", "Does that sound good?", "approval"),
    ],
)
def test_mentioning_a_topic_is_not_asking_about_it(category, message, expected):
    assert heard(category, message) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Colour, size or material: which is more important?", "priority"),
        ("Nothing fits. Would you be open to another colour or a higher budget?", "flexibility"),
        ("Would you be open to another colour?", "color"),
        ("Is the colour important?", "color"),
        ("Are you flexible on colour?", "color,flexibility"),
        ("Which brand should I prioritize?", "brand"),
    ],
)
def test_wishes_are_weighed_only_against_each_other(message, expected):
    assert heard("packs", message) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Which would you like?", "size"),
        ("Tell me more.", "size"),
        ("What colour?", "color"),
        ("It comes in black or navy. Which would you like?", "color"),
        ("Are you still there?", "other"),
        ("One moment, please.", "nothing"),
    ],
)
def test_a_vague_question_refers_to_the_topic_just_raised(message, expected):
    assert heard("packs", message, raised="size") == expected


@pytest.mark.parametrize(
    ("category", "message", "expected"),
    [
        ("skis", "Something stiffer, perhaps?", "flex"),
        ("headphones", "How will you be connecting them?", "connectivity"),
        ("kibble", "Is poultry OK?", "flavor"),
        ("kibble", "How big a bag?", "bag weight"),
        ("drills_1", "How many newton metres?", "max torque"),
        ("sofas_1", "Wooden legs?", "leg finish"),
        ("fishing_rods_3", "What sort of rod?", "rod type"),
    ],
)
def test_everyday_words_reach_the_attribute(category, message, expected):
    assert heard(category, message) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Should the closure be a zip", "closure"),
        ("you want leather or canvas", "material"),
        ("Black or navy, what do you reckon?", "color"),
        ("Zip or buckle, and in which colour?", "closure,color"),
        ("Tell me which colour, how big and what you'd like to pay.", "color,size,budget"),
        ("If one thing had to give, what would it be?", "flexibility"),
        ('I asked "leather or canvas?" and you said canvas.', "nothing"),
    ],
)
def test_a_question_is_known_by_its_shape(message, expected):
    assert heard("packs", message) == expected


def test_an_everyday_word_in_a_title_is_not_a_product():
    reader = OfflineParser(Vocabulary("Bags", (("color", ("Black", "Red")),), (), ("Office Hero",)))
    assert reader.read("Is black OK for the office?").asked == ("color",)
    assert reader.read("Is the Office Hero in black OK?").intent == "approval"


def test_every_topic_of_a_long_question_is_listed():
    assert heard("packs", "What colour, size and material? And your budget?") == "color,size,material,budget"


@pytest.mark.parametrize("separator", [" ", ", ", "/", "? ", "\n", " or "])
@pytest.mark.parametrize("opening", ["", "what ", "tell me ", "do you want "])
def test_a_heap_of_names_and_values_reveals_nothing(opening, separator):
    packs = VOCABULARIES["packs"]
    keywords = [word for key, values in packs.attributes for word in (key, *values)] + ["budget", "brand"]
    dice = random.Random(0)
    for _ in range(20):
        message = opening + separator.join(dice.sample(keywords, 10)) + dice.choice(["", "?"])
        assert len(READERS["packs"].read(message).asked) not in (1, 2), message


def test_named_topics_are_those_called_by_a_name_whether_or_not_they_are_asked():
    reading = READERS["packs"].read("Leather, and the new budget is noted. Which shade?")
    assert (reading.asked, reading.named) == (("color",), ("budget", "color"))


def test_an_attribute_with_no_values_is_known_by_its_name():
    reader = OfflineParser(Vocabulary("", (("engraving", ()),), ()))
    assert reader.read("Should it be engraved?").asked == ("engraving",)


PIECES = st.sampled_from([*ROLES, "size", "black", "M", "158", "$80", "leather", "Vesta", "Trail", "how much", "fit"])


@given(st.lists(PIECES | st.text(max_size=4), max_size=12).map(" ".join), st.sampled_from([None, "size"]))
def test_any_message_gets_a_reading_that_keeps_the_contract(message, raised):
    reading = READERS["packs"].read(message, raised)
    assert bool(reading.asked) == (reading.intent == "topics")
    assert len(set(reading.asked)) == len(reading.asked)


@given(st.lists(PIECES | st.text(max_size=6), min_size=5, max_size=5))
def test_no_catalog_text_breaks_the_reader(texts):
    category, key, value, brand, title = texts
    reader = OfflineParser(Vocabulary(category, ((key, (value,)),), (brand,), (title,)))
    reading = reader.read(f"What {key}? {value} or {brand}? The {title} {category}.")
    assert bool(reading.asked) == (reading.intent == "topics")


def calls_made(message):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    before = sys.getprofile()
    sys.setprofile(tally)
    try:
        READERS["bikes"].read(message)
    finally:
        sys.setprofile(before)
    return count


@pytest.mark.parametrize(
    "piece", ["what ", "which? ", "size or ", "black, ", "do you, ", "anything else, ", "which?\n- steel\n", "no "]
)
def test_the_work_grows_no_faster_than_the_message(piece):
    assert calls_made(piece * 200 + "?") < 5 * calls_made(piece * 50 + "?")


@pytest.mark.parametrize("piece", ["\u00e9", "ing", "er", "ed", "s"])
def test_one_endless_word_is_read_like_any_other(piece):
    assert heard("packs", piece * (1900 // len(piece)) + ". What colour?") == "color"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("It is in your basket. OK to pay?", "approval"),
        ("What colour? What size? Where do you live?", "heap"),
        ("Is there additional information you can give me?", "open"),
    ],
)
def test_a_message_that_only_resembles_a_fair_question_reveals_nothing(message, expected):
    assert heard("packs", message) == expected


def test_no_cue_has_two_roles_or_loses_a_word():
    roles = defaultdict(set)
    for role, word_list in load_data(offline.__file__, "cues.toml", dict[str, str]).items():
        for entry, phrase in zip(entries(word_list), phrases(word_list), strict=True):
            assert len(phrase.split()) == len(entry.split()), entry
            roles[phrase].add(role)
    assert [phrase for phrase, found in roles.items() if len(found) > 1] == []


def test_kin_are_entries_of_the_word_list():
    assert {kin for concept in COMMON.values() for kin in concept.kin} <= COMMON.keys()


def store_vocabularies(path):
    options, titles = defaultdict(lambda: defaultdict(set)), defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["Title"]:
                product = row
                titles[row["Type"]].append(row["Title"])
            for option in ("Option1", "Option2", "Option3"):
                if row[f"{option} Value"] and product[f"{option} Name"] != "Title":
                    options[product["Type"]][attribute_key(product[f"{option} Name"])].add(row[f"{option} Value"])
    for category, found in options.items():
        attributes = tuple((key, tuple(sorted(values))) for key, values in found.items())
        yield Vocabulary(category, attributes, (), tuple(titles[category]))


@pytest.mark.parametrize("store", ["snowdevil", "bicycles"])
def test_every_option_of_a_real_store_can_be_asked_about(shared, store):
    vocabularies = list(store_vocabularies(shared / "data" / "catalogs" / "shopify" / f"{store}.csv"))
    assert len(vocabularies) > 5
    for words in vocabularies:
        reader = OfflineParser(words)
        for key, values in words.attributes:
            assert reader.read(f"For the {words.titles[0]}, what {key} do you need?").asked == (key,)
            assert reader.read(f"I'll look for {key} {values[0]}.").asked == ()
