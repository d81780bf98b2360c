"""Who pays whom is read the right way round, however it is put."""

import pytest

from errands.kinds.desk.samples.content.payments import find_payments
from errands.kinds.desk.samples.content.reading import read_markdown

SHARES = "Total cost: £3,303.72\n\n| Person | Share |\n|-|-|\n| Goran | £714.69 |\n| Zoe | £655.33 |\n\n"


def read(text):
    return {payment for _, payment in find_payments(read_markdown(text), ["Goran", "Hugo", "Zoe"])}


@pytest.mark.parametrize(
    "text",
    [
        "Goran pays Zoe £1,275.95, and Hugo pays Zoe £92.86.",
        "Goran pays £1,275.95 to Zoe and Hugo pays £92.86 to Zoe by 5 June.",
        "Goran pays £1,275.95 and Hugo £92.86, both to Zoe.",
        "Goran (£1,275.95) and Hugo (£92.86) pay Zoe.",
        "Goran → Zoe: £1,275.95 · Hugo → Zoe: £92.86",
        "- £1,275.95: Goran to Zoe\n- £92.86 from Hugo to Zoe",
        "- Zoe gets £1,275.95 from Goran\n- Zoe should receive £92.86 from Hugo",
        "- Zoe is owed £1,275.95 by Goran\n- £92.86 is to be paid to Zoe by Hugo",
        "Zoe gets £1,275.95 from Goran and £92.86 from Hugo.",
        "Zoe is owed £1,368.81: £1,275.95 by Goran, £92.86 by Hugo.",
        "Zoe is owed £1,368.81:\n- Goran: £1,275.95\n- Hugo: £92.86",
        "Zoe should get:\n- Goran: £1,275.95\n- Hugo: £92.86",
        "Zoe paid the most, so everyone pays her:\n- Goran: £1,275.95\n- Hugo: £92.86",
        "Hugo already sent Zoe £50, so Hugo pays Zoe £92.86 and Goran pays Zoe £1,275.95.",
        "Goran pays Zoe £1,275.95, Hugo pays Zoe £92.86 (after the £50 already sent).",
        "Goran pays Zoe £1,275.95, and Hugo pays Zoe £92.86 on top of what he already sent.",
        "Please pay Zoe: Goran £1,275.95, Hugo £92.86",
        "## Please pay Zoe\n\n- Goran: £1,275.95\n- Hugo: £92.86\n\nZoe receives £1,368.81 in total.",
        "## Payments to Zoe\nBy Friday, please:\n- Goran: £1,275.95\n- Hugo: £92.86\n\nBefore:\n- Hugo: £142.86",
        "### Goran\n- Share: £714.69\n- Pays Zoe £1,275.95\n### Hugo\n- £92.86 to Zoe",
        "Everyone pays Zoe:\n\n| Who | Amount |\n|-|-|\n| Goran | £1,275.95 |\n| Hugo | £92.86 |\n| All | £1,368.81 |",
        "Everyone pays Zoe.\n\n" + SHARES + "- Goran owes Zoe £1,275.95\n- Hugo owes Zoe £92.86",
        "| Who | Pays Zoe | Share |\n|-|-|-|\n| Goran | £1,275.95 | £7 |\n| Hugo | £92.86 | £6 |",
        "| Recipient | Sender | Amount |\n|-|-|-|\n| Zoe | Goran | £1,275.95 |\n| Zoe | Hugo | £92.86 |",
        "| From / to | Hugo | Zoe |\n|-|-|-|\n| Goran | 0 | £1,275.95 |\n| Hugo | - | £92.86 |",
    ],
)
def test_payments_are_read_however_they_are_put(text):
    assert read(SHARES + text) == {("Goran", "Zoe", 1275.95), ("Hugo", "Zoe", 92.86)}


@pytest.mark.parametrize(
    "text",
    [
        "Zoe pays Goran £5.50 and Hugo £7.",
        "Goran gets £5.50 from Zoe, and Hugo is owed £7 by Zoe.",
        "## Zoe pays\n- Goran: £5.50\n- Hugo: £7",
        "Zoe owes:\n\n| Who | Amount |\n|-|-|\n| Goran | £5.50 |\n| Hugo | £7 |",
    ],
)
def test_payments_the_other_way_are_read_the_other_way(text):
    assert read(SHARES + text) == {("Zoe", "Goran", 5.5), ("Zoe", "Hugo", 7)}


@pytest.mark.parametrize(
    "text",
    [
        "- Zoe is owed £12.50\n- Goran owes £5.50\n- Hugo owes £7",
        "Zoe is owed £12.50, Goran owes £5.50 and Hugo owes £7.",
        "Hugo already sent Zoe £50.00.",
        "## Please pay Zoe\n\n## Balances\n- Goran: £5.50",
    ],
)
def test_balances_and_past_payments_are_not_payments(text):
    assert read(SHARES + text) == set()
