import pytest

from errands.catalog.importers.cells import identifier, label, plain_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Warm\nand <b>dr</b>y</p><ul><li>Wool</li><li>Silk</li></ul>", "Warm and dry\nWool\nSilk"),
        ("<table><tr><td>Weight</td><td>5&nbsp;kg</td></tr></table>", "Weight 5 kg"),
        ("<style>p {color: red}</style><!-- <p>old</p> -->New<SCRIPT>a<b</SCRIPT>", "New"),
        ('<a title="a > b <c>">Link</a><![endif]>', "Link"),
        ("Under <5 kg, a<b & R&D\nSecond line", "Under <5 kg, a<b & R&D\nSecond line"),
        ("Write to <help@example.com>", "Write to <help@example.com>"),
        ("&lt;b&gt; &#233;", "<b> é"),
    ],
)
def test_html_becomes_the_text_that_a_browser_shows(markup, text):
    assert plain_text(markup) == text


@pytest.mark.parametrize("piece", ["<a ", '<a x="<a "', "&#" + "9" * 5000 + ";"], ids=range(3))
def test_a_long_run_of_broken_markup_stays_text(piece):
    text = piece * (500_000 // len(piece))
    assert plain_text(text) == text.strip()


def test_a_label_is_one_printable_line():
    assert label("\x1b[31mCafe\u0301\x1b[0m\u202e \n Tom &amp; Co\x07") == "Café Tom & Co"


@pytest.mark.parametrize("cell", ["007", "'007", '="007"'])
def test_an_identifier_loses_its_spreadsheet_guard(cell):
    assert identifier(cell) == "007"
