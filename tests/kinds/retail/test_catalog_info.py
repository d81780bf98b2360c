"""What `errands catalog info` says of retail."""

from tests.support.command import errands, errands_json
from tests.support.merchant import catalog


def test_it_gives_each_familys_levels_and_why_there_are_no_others():
    found = errands_json("catalog", "info", catalog().folder)["retail"]
    assert (found["consult"]["levels"], found["advise"]["levels"][0]) == ([], 1)
    assert "no category has eight products" in found["consult"]["unsupported"]["4"]
    assert "Not 1, 4, 16: no category has eight products" in errands("catalog", "info", catalog().folder).stdout
