import base64
import io
import json

import pytest
from PIL import Image

from errands.files.documents import limits
from tests.support import documents as make


def opened(image):
    return Image.open(io.BytesIO(image.data))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name;city\nJosé;Besançon\n", "cp1252"),
        ("name,city\nJosé,東京\n", "utf-8-sig"),
        ("name\tcity\nJosé\t東京\n", "utf-16"),
        ("name,city\nJosé,Köln\n", "utf-16-be"),
        ("姓名,城市\n张伟,北京市朝阳区\n王芳,上海市浦东新区\n", "gb18030"),
        ("имя,город\nИван,Москва\nОльга,Новосибирск\n", "cp1251"),  # noqa: RUF001
    ],
)
def test_a_table_is_given_as_it_stands_in_any_common_encoding(files, text, encoding):
    document = files.read("a.csv", text.replace("\n", "\r\n").encode(encoding))
    assert (document.kind, document.text) == ("csv", text)
    assert bool(document.notes) == (not encoding.startswith("utf"))


def test_bad_bytes_are_marked_and_placed(files):
    document = files.read("a.txt", "é ü ö\nà ".encode() + b"\xff")
    assert document.text == "é ü ö\nà \ufffd"
    assert "line 2" in document.notes[0]


def test_a_page_keeps_its_structure_and_drops_its_scripts(files):
    dot = base64.b64encode(make.picture()).decode()
    page = f"""<meta charset=gb2312><title>报告</title><style>h2 {{ color: #036 }}</style><script>track()</script>
        <h2>Sa<b>les</b></h2><ol start=3><li>One<ul><li><a href="https://example.com/a">Two</a></ul></ol>
        <table><tr><th colspan=2>Q1<tr><td><p>4<td>5</table><pre>a\n  b</pre>
        <img alt=Dot src="data:image/png;base64,{dot}">"""
    document = files.read("a.html", page.encode("gbk"))
    assert document.text.splitlines() == [
        *("Title: 报告", "", "## Sales", "3. One", "  - Two {links: https://example.com/a}"),
        *("| Q1 {spans 2 columns} |", "| 4 | 5 |", "a", "  b", "[Picture 1: Dot]"),
        *("", "# Styles, commonest first", "color: #036"),
    ]
    assert len(document.images) == 1
    assert "scripts were not run" in document.notes[0]


def test_text_after_the_end_of_a_page_is_read_as_a_browser_would(files):
    assert files.read("a.html", "<html><body><p>One</p></body></html><p>Two").text == "One\nTwo"


def test_a_script_that_draws_the_page_is_shown(files):
    assert "[4, 7]" in files.read("a.html", "<h1>Sales</h1><canvas></canvas><script>plot([4, 7])</script>").text


def test_a_notebook_gives_cells_results_errors_and_plots(files):
    outputs = [
        {"data": {"text/plain": ["<Figure>"], "image/png": base64.b64encode(make.picture()).decode()}},
        {"traceback": ["\x1b[31mKeyError\x1b[0m: 'x'"]},
    ]
    cells = [{"cell_type": "code", "source": ["a = 1\n", "plot(a)"], "outputs": outputs}]
    document = files.read("work.json", json.dumps({"cells": cells, "nbformat": 4}))
    assert "```\na = 1\nplot(a)\n```" in document.text
    assert "\nKeyError: 'x'" in document.text
    assert [image.label for image in document.images] == ["Cell 1, output 1"]


def test_a_pdf_gives_every_page_with_its_comments_and_fonts(files):
    comment = "<</Subtype/Text/Rect[0 0 9 9]/T(Ana)/Contents(Too long)>>"
    document = files.read("a.pdf", make.pdf("First", "Second", annotations=comment))
    assert "# Page 2 of 2\nSecond\n[comment by Ana: Too long]" in document.text
    assert "Helvetica, 12 pt" in document.text
    assert [image.label for image in document.images] == ["Page 1"]


def test_scanned_pages_become_images_and_those_past_the_limit_are_named(files, monkeypatch):
    monkeypatch.setattr(limits, "IMAGES", 2)
    first, *rest = (Image.new("RGB", (60, 80), colour) for colour in ("white", "blue", "red"))
    document = files.read("scan.pdf", make.saved(first, "PDF", save_all=True, append_images=rest))
    assert [image.label for image in document.images] == ["Page 1", "Page 2"]
    assert opened(document.images[1]).getpixel((30, 30)) == pytest.approx((0, 0, 255), abs=5)
    assert "from images: 1, 2, 3" in document.notes[0]
    assert "left out: Page 3" in document.notes[1]


def test_a_native_reader_that_overruns_is_stopped(files, monkeypatch):
    monkeypatch.setattr(limits, "ISOLATED_SECONDS", 0)
    assert "seconds to read" in files.refusal("a.pdf", make.pdf("x"))


def test_a_picture_is_scaled_turned_upright_and_put_on_white(files):
    turned = Image.Exif()
    turned[0x0112] = 6
    (photo,) = files.read("a.jpg", make.saved(Image.new("RGB", (2000, 1000)), "JPEG", exif=turned)).images
    assert (photo.media_type, opened(photo).size) == ("image/jpeg", (784, 1568))
    (clear,) = files.read("a.png", make.picture(mode="RGBA", colour=(0, 0, 0, 0))).images
    assert opened(clear).getpixel((0, 0)) == (255, 255, 255)


def test_a_long_screenshot_is_cut_into_strips_that_can_be_read(files):
    assert [opened(image).size for image in files.read("a.png", make.picture((300, 4500))).images] == [(300, 1500)] * 3


@pytest.mark.parametrize("side", [9000, 60_000])
def test_an_image_bomb_is_refused_alone_and_left_out_of_a_document(files, side):
    bomb = make.picture_claiming(side, side)
    assert "megapixels" in files.refusal("a.png", bomb)
    document = files.read("a.docx", make.zipped(make.members_of(make.memo()) | {"word/media/image1.png": bomb}))
    assert "Findings" in document.text
    assert not document.images
    assert any("megapixels" in note for note in document.notes)
