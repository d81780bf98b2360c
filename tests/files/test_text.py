import gzip
import os
import random

import pytest

from errands.core.errors import InputError
from errands.files.text import open_text


def read(tmp_path, data):
    path = tmp_path / "file.csv"
    path.write_bytes(data)
    return "".join(open_text(path).lines())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_with_or_without_a_mark(tmp_path, encoding, pack):
    text = "name,price\nCafé 帽子,5\n"
    assert read(tmp_path, pack(text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Café"),
        ("cp1252", "12,50 €"),
        ("cp1252", "Tube ø 25 mm"),
        ("cp1252", "Waterproof†"),
        ("cp1252", "Acme®"),
        ("cp1252", "Piñata"),
        ("cp1252", "5\u00a0kg"),
        ("cp850", "Größe, Mütze für Jäger"),
        ("cp1252", "Men\u2019s “best” Gore-Tex® jacket™, ½ price"),
        ("cp1252", "Crème, très légère, skjørt, blå, rød, señor, Größe"),
        ("cp1250", "Żółta koszulka męska, świetna jakość"),
        ("cp1250", "Pánské tričko, červené, příliš žluťoučký"),
        ("mac_roman", "Größe, Mütze für Jäger"),
        ("cp1251", "Куртка зимняя мужская, красный цвет"),
        ("cp932", "メンズ ジャケット 赤 冬用の暖かい上着です"),
        ("gbk", "男士冬季夹克 红色 保暖的外套"),
    ],
)
def test_code_pages_are_told_apart(tmp_path, encoding, words):
    text = f"name\n{words}\n"
    assert read(tmp_path, text.encode(encoding)) == text


def test_an_accent_far_into_the_file_still_decides_the_encoding(tmp_path):
    text = "plain\n" * 50_000 + "Café"
    assert read(tmp_path, text.encode("cp1252")) == text


def test_a_very_long_line_of_utf8_is_still_utf8(tmp_path):
    text = "帽" * 200_000
    assert read(tmp_path, text.encode()) == text


def test_every_line_ending_becomes_a_newline(tmp_path):
    assert read(tmp_path, b"a\r\nb\rc\nd") == "a\nb\nc\nd"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (random.Random(0).randbytes(5000), "binary"),
        (bytes(5000), "binary"),
        (b"PK\x03\x04 and so on", "Excel workbook"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(b"name\n" * 100)[:-10], "gzip data is damaged"),
        (b"name\n" * 100 + b"a\0b\n", "line 101: holds binary data"),
        ("name\nCafé\n".encode() + "Mütze\n".encode("cp1252"), "line 3: is not valid UTF-8"),
        ("name\nhat".encode("utf-16")[:-1], "not valid UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=rf"file\.csv.*{cause}"):
        read(tmp_path, data)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        open_text(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        open_text(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is a pipe"):
        open_text(tmp_path / "pipe")
