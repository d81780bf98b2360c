import re

import pytest

from errands.kinds.desk.hard.webpage.tariff import HireOrder, SpecialTerm, Tariff
from tests.support.hard import draft_of, faults, needs_browser, play


def page_faults(tmp_path, change=lambda html: html, ignored=None):
    needs_browser()
    (path,) = play(tmp_path, draft := draft_of("webpage", 2), ignored)
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")
    return faults(draft, path)


def test_an_order_is_priced_in_the_stated_order():
    tariff = Tariff(
        {"Saw": 10}, {"Trade": 10}, {"Town": 30}, 10, 100, is_cover_discounted=False, is_delivery_taxed=False
    )
    order, half = (
        HireOrder("Saw", "Trade", "Town", 2, 5, True),
        SpecialTerm("reduction", 50, ["Saw"], ["Trade"], ["Town"], 2),
    )
    assert tariff.price(order, []) == pytest.approx((90 + 10) * 1.2 + 30)
    assert tariff.price(order, [half]) == pytest.approx((45 + 10) * 1.2 + 30)
    assert tariff.price(order._replace(quantity=1, days=12, cover=False), [half]) == pytest.approx(108 * 1.2)


def test_a_right_page_passes_in_another_layout(tmp_path):
    def as_table(html):
        html = re.sub(r"<label>([^<]*)<output.*", r'<p>Hire: £1.00</p><h2>\1(inc. VAT)</h2><div id="sum"></div>', html)
        html = re.sub(r"<label>([^<]*)(.*)</label>", r"<div><span>\1:</span>\2</div>", html)
        return html.replace("form.total.value", "document.getElementById('sum').textContent").replace('"£"', '"GBP "')

    assert page_faults(tmp_path, as_table) == {}


def test_a_page_that_looks_right_but_misses_a_term_fails_that_decision(tmp_path):
    missed = draft_of("webpage", 2).decisions[1].id
    assert missed in page_faults(tmp_path, ignored=missed)


def test_a_page_that_throws_meets_no_decision(tmp_path):
    found = page_faults(tmp_path, lambda html: html.replace("const form =", "const from ="))
    assert set(found) == {"term-1", "term-2", "nothing_extra"}
    assert any("form is not defined" in fault for fault in found["nothing_extra"])
