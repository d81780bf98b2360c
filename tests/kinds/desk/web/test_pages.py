import pytest

from errands.kinds.desk.web import fetch_page, pages
from tests.support.web import page, policy, redirect

PROSE = "".join(
    f"<p>In week {n} the river rose again, and the ferry kept to the near bank all day.</p>" for n in range(9)
)
ARTICLE = f"""<!doctype html><html><head><title>River &amp; ferry</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/login">Sign in</a></nav>
<article><h1>The flood</h1>{PROSE}<p>The readings are in <a href="data.csv">the gauge table</a> for each day.</p>
<table><tr><th>Day</th><th>Level</th></tr><tr><td>Monday</td><td>4.2</td></tr></table></article></body></html>"""


def test_a_page_becomes_its_main_text_with_tables_and_whole_links(serve):
    site = serve(redirect("/news/flood"), page(ARTICLE))
    fetched = fetch_page(site.named, policy=policy())
    assert (fetched.url, fetched.title, fetched.data) == (f"{site.named}/news/flood", "River & ferry", None)
    assert f"[the gauge table]({site.named}/news/data.csv)" in fetched.text
    assert "| Monday | 4.2 |" in fetched.text
    assert "track()" not in fetched.text
    assert "Sign in" not in fetched.text


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<p>Привет, мир</p>".encode("cp1251"), "text/html; charset=windows-1251", "Привет, мир"),
        ('<html><meta charset="gbk"><body><p>你好世界</p></body></html>'.encode("gbk"), "text/html", "你好世界"),
        ("café €5".encode(), "text/plain; charset=iso-8859-1", "café €5"),
        ("café €5".encode("cp1252"), "text/csv; charset=iso-8859-1", "café €5"),
        ("café crème".encode("cp1252"), "text/plain; charset=nonsense", "café crème"),
        ("こんにちは".encode("iso-2022-jp"), "text/plain; charset=iso-2022-jp", "こんにちは"),
        (b'{"a": 1}', "application/ld+json", '{"a": 1}'),
        (b"<html><body><p>Unlabelled</p></body></html>", "", "Unlabelled"),
        (b'<html><body><div id="app"></div><script>draw()</script></body></html>', "text/html", pages.NO_TEXT),
        (b'<html><head><base href="http://["></head><body><p>Broken base</p></body></html>', "", "Broken base"),
        (rb"\ud800", "text/plain; charset=unicode_escape", r"\ud800"),
        (b"", "text/html", pages.NO_TEXT),
    ],
)
def test_text_is_read_however_it_is_labelled(serve, body, content_type, text):
    assert fetch_page(serve(page(body, content_type=content_type)).named, policy=policy()).text == text


@pytest.mark.parametrize(
    ("name", "body", "content_type", "media_type"),
    [
        ("paper", b"%PDF-1.7 \xff", "text/html", "application/pdf"),
        ("chart.png", b"\x89PNG\r\n", "application/octet-stream", "image/png"),
        ("rows.csv.gz", b"\x1f\x8b", "", "application/octet-stream"),
    ],
)
def test_a_file_comes_back_as_it_is(serve, name, body, content_type, media_type):
    fetched = fetch_page(f"{serve(page(body, content_type=content_type)).named}/{name}", policy=policy())
    assert (fetched.title, fetched.text, fetched.media_type, fetched.data) == (name, "", media_type, body)


def test_a_page_of_very_many_elements_is_given_as_plain_text(serve):
    html = f"<html><body><script>track()</script>{'<p><b>a</b> </p>' * pages.MAX_ELEMENTS}</body></html>"
    assert fetch_page(serve(page(html)).named, policy=policy()).text.split() == ["a"] * pages.MAX_ELEMENTS


def test_a_very_long_page_says_that_it_was_cut(serve):
    html = f"<html><body>{PROSE}{' ' * pages.MAX_HTML}<p>The very end.</p></body></html>"
    text = fetch_page(serve(page(html)).named, policy=policy()).text
    assert text.startswith("In week 0")
    assert text.endswith(pages.CUT)
    assert "The very end" not in text
