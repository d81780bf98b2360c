from decimal import Decimal

import pytest

from errands.speech.amounts import amounts_in


@pytest.mark.parametrize(
    ("text", "currency", "expected"),
    [
        ("It is $1,299.50.", "USD", "1299.50"),
        ("1299.5 USD or USD 20", "USD", "1299.5 20"),
        ("ARS 15.725,00, or $ 15.725", "ARS", "15725 15725"),
        ("¥1200, ¥1,200, 1200円 or 1,200 yen", "JPY", "1200 1200 1200 1200"),
        ("**$45.90** and $**3**", "USD", "45.90 3"),
        ("45 dollars, 2 bucks, US$7, $8 USD and $1.2k", "USD", "45 2 7 8 1200"),
        ("1 299,00 € or €12.50 or 3 euros", "EUR", "1299 12.50 3"),
        ("$10-$20, -$5 and 2 $30 mugs", "USD", "10 20 5 30"),
        ("$4.995 each, size M $20, $45 100% wool", "USD", "4.995 20 45"),
        ("KWD 1.250", "KWD", "1.25"),
        ("order 1042 weighs 3 pounds, is 10% off and was €5 or CA$6", "USD", ""),
        ("try 2 of them for TRY 40", "TRY", "40"),
        ("$" + "9" * 5000, "USD", ""),
    ],
)
def test_sums_of_money_are_read_as_people_write_them(text, currency, expected):
    assert amounts_in(text, currency) == [Decimal(each) for each in expected.split()]
