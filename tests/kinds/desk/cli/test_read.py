import base64

from tests.support import documents as make
from tests.support.command import errands, errands_json


def test_read_prints_text_images_and_notes_and_no_escape_code(tmp_path):
    path = tmp_path / "a.zip"
    path.write_bytes(make.zipped({"a.txt": "[bold]red\x1b[31m", "b.png": make.picture(), "c.docx": "no"}))
    printed = errands("read", path, PYTHONIOENCODING="ascii").stdout
    assert "[bold]red␛[31m" in printed
    assert "[image: b.png" in printed
    assert "[note: c.docx" in printed
    document = errands_json("read", path)
    assert list(document) == ["kind", "text", "images", "notes"]
    assert base64.b64decode(document["images"][0]["data"]).startswith(b"\x89PNG")


def test_an_unreadable_file_is_bad_input(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04 and no more")
    done = errands("read", tmp_path / "a.xlsx", status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
