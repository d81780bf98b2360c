import pytest

from errands.catalog.quantities import reaches
from errands.catalog.values import Match

YES, NO, UNCLEAR = Match.YES, Match.NO, Match.UNCLEAR


@pytest.mark.parametrize(
    ("key", "value", "bound", "verdict"),
    [
        ("refresh rate", "144", "144 Hz", YES),
        ("refresh rate", "143Hz", "144", NO),
        ("length", "1.2 m", "115 cm", YES),
        ("length", "900 mm", "115 cm", NO),
        ("storage", "2 TB", "512 GB", YES),
        ("storage", "512 MB", "1 GB", NO),
        ("storage", "1 TB", "1024 GB", UNCLEAR),
        ("storage", "512", "256 GB", UNCLEAR),
        ("battery life", "90 minutes", "2 hours", NO),
        ("battery life", "2 days", "30 hours", YES),
        ("battery life", "5,000 mAh", "30 hours", UNCLEAR),
        ("battery life", "up to 40 hours", "30 hours", UNCLEAR),
        ("battery life", "20-40 hours", "30 hours", UNCLEAR),
        ("battery life", "10-20 hours", "30 hours", NO),
        ("battery life", "20+ hours", "30 hours", UNCLEAR),
        ("battery life", "all day", "30 hours", UNCLEAR),
        ("battery life", "N/A", "30 hours", NO),
        ("screen size", '32"', "27 inches", YES),
        ("screen size", "80 cm", "27 inches", YES),
        ("screen size", "23.8", "24 inches", UNCLEAR),
        ("screen size", "21.5", "24 inches", NO),
        ("resolution", "4K", "2560 x 1440", YES),
        ("resolution", "2560 x 1080", "1440p", NO),
        ("resolution", "3440 x 1440", "2560 x 1600", UNCLEAR),
    ],
)
def test_a_figure_reaches_a_floor_in_any_unit_and_is_unclear_where_people_would_differ(key, value, bound, verdict):
    assert reaches(key, value, "at_least", bound) is verdict


def test_a_ceiling_takes_what_is_not_above_it():
    assert [reaches("response time", each, "at_most", "1 ms") for each in ("0.5", "1", "4")] == [YES, YES, NO]
