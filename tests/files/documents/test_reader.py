import json
import random
import sys

import docx
import pptx
import pytest

from errands.core.errors import InputError
from errands.files.documents import DocumentCheck, check_document, limits, read_document
from tests.support import documents as make


def test_real_files_give_what_is_expected_of_them_even_without_libreoffice(shared):
    folder = shared / "data" / "documents"
    for case in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        document = read_document(folder / case["file"])
        needs_vision = not case["must_contain"]
        wanted = [] if needs_vision else case["must_contain"] + case["deep_must_contain"]
        assert [text for text in wanted if text not in document.text] == [], case["file"]
        assert document.images or not needs_vision


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("report.bin", make.memo, "docx"),
        ("report.xls", make.budget, "xlsx"),
        ("export.xls", lambda: "<table><tr><td>1</td></tr></table>", "html"),
        ("export.xls", lambda: "a\tb\n1\t2\n", "csv"),
        ("photo.png", lambda: make.picture(kind="JPEG"), "jpeg"),
        ("page", lambda: "<!-- saved -->\n<!DOCTYPE html><p>Hello", "html"),
        ("notes.md", lambda: "<html> is a tag", "markdown"),
        ("letter", lambda: "PK and BM are initials", "text"),
    ],
)
def test_content_decides_the_kind(files, name, data, kind):
    assert files.read(name, data()).kind == kind


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", lambda: make.budget()[:-200], "damaged or cut short"),
        ("a.xlsx", lambda: b"", "it is empty"),
        ("a.xlsx", lambda: make.zipped({"a.txt": "x"}), "no xlsx document"),
        ("a.docx", lambda: "# Only Markdown", "holds plain text"),
        ("a.docx", lambda: make.edited(make.memo(), "word/document.xml", b"</w:body>", b""), "not valid XML"),
        ("a.pdf", lambda: b"%PDF-1.7\nrubbish", "does not open as a PDF"),
        ("a.png", lambda: make.picture((400, 400))[:200], "damaged"),
        ("a.ipynb", lambda: '{"cells": 3}', "not a valid notebook"),
        ("a.dat", lambda: random.Random(0).randbytes(4000), "binary format"),
        ("a.mp3", lambda: b"ID3\x03" + bytes(99), "audio or video"),
        ("a.ppt", lambda: make.compound("PowerPoint Document"), "takes LibreOffice"),
        ("a.xls", lambda: make.compound("Workbook"), "damaged"),
        ("a.xlsx", lambda: make.compound("EncryptedPackage"), "is encrypted"),
        ("a.doc", lambda: make.compound("WordDocument", bytes(11) + b"\x01"), "is encrypted"),
        ("a.xls", lambda: make.compound("Workbook", b"\x09\x08\x10\0" + bytes(16) + b"\x2f\0"), "is encrypted"),
        ("a.zip", lambda: make.with_entry(make.zipped({"a.txt": "x"}), "a.txt", 8, 1, "<H"), "is encrypted"),
        ("a.pdf", lambda: make.pdf("x", trailer="/Encrypt<</Filter/Standard/V 1/R 2/O(a)/U(b)/P 0>>"), "is encrypted"),
    ],
)
def test_what_cannot_be_read_gets_one_line_with_the_cause(files, name, data, cause):
    assert cause in files.refusal(name, data())


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    for name, cause in (("absent", "no such file"), (".", "is a folder"), ("huge", "limit of 200 MB")):
        with pytest.raises(InputError, match=cause):
            read_document(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "build", "part"),
    [("a.xlsx", make.budget, make.SHEET), ("a.docx", make.memo, "word/document.xml"), ("a.svg", None, None)],
)
def test_entity_expansion_is_refused(files, name, build, part):
    laughs = b'<!DOCTYPE x [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><x>&b;</x>'
    data = make.zipped(make.members_of(build()) | {part: laughs}) if build else laughs
    assert "XML entities" in files.refusal(name, data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", lambda: "red\x1b[31m \x9b2J \x07 \u202e"),
        ("a.html", lambda: "<p>red&#27;[31m &#x202e;</p>"),
        ("a.xlsx", lambda: make.saved(make.workbook(["red_x001B_[31m _xD800_"]))),
        ("a.zip", lambda: make.zipped({"red\x1b[31m.png": make.picture(), "\x1b]0;x\x07.docx": "no"})),
    ],
)
def test_escape_codes_never_come_out(files, name, data):
    document = files.read(name, data())
    said = "".join([document.text, *document.notes, *(image.label for image in document.images)])
    assert "red" in said
    assert said.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("a.md", lambda: " \n", "is empty"),
        ("a.xlsx", lambda: make.saved(make.workbook()), "only empty sheets"),
        ("a.docx", lambda: make.saved(docx.Document()), "no text or pictures"),
        ("a.pptx", lambda: make.saved(pptx.Presentation()), "no slide"),
        ("a.pdf", lambda: make.pdf(""), "only blank pages"),
        ("a.xlsx", lambda: "a,b\n1,2\n", "named .xlsx but holds csv"),
        ("a.png", lambda: bytes(range(32)) * 9, "does not open as .png"),
        ("a.json", lambda: '{"a": 1,', "not valid JSON at line 1"),
        ("a.svg", lambda: "<svg><g></svg>", "not valid XML"),
        ("a.csv", lambda: 'a,b\n1,"2\n3,4\n', "line 2 that never closes"),
        ("a.zip", lambda: make.zipped({"b.docx": "text"}), "b.docx: is not a real"),
    ],
)
def test_a_check_finds_what_is_unfit_to_hand_over(files, name, data, problem):
    (found,) = files.check(name, data()).problems
    assert found.startswith(name)
    assert problem in found


def test_a_check_passes_sound_files_and_owns_up_to_formats_that_it_cannot_open(files):
    for name, data in (("a.docx", make.memo()), ("a.pptx", make.deck()), ("a.csv", 'a,b\n5" nail,"x\ny"\n')):
        assert files.check(name, data) == DocumentCheck()
    check = files.check("a.mp3", b"ID3\x03" + bytes(99))
    assert not check.problems
    assert "was not opened" in check.notes[0]


def test_a_missing_library_names_the_extra_and_is_no_fault_of_the_file(files, monkeypatch):
    path = files.put("a.png", make.picture())
    monkeypatch.setitem(sys.modules, "PIL", None)
    monkeypatch.delitem(sys.modules, "errands.files.documents.pictures", raising=False)
    with pytest.raises(InputError, match=r"errands\[desk\]"):
        check_document(path)


@pytest.mark.parametrize(("name", "build"), [("a.xlsx", make.budget), ("a.pptx", make.deck)])
def test_a_corrupted_file_is_read_or_refused_and_never_crashes(files, name, build):
    dice, whole = random.Random(1), build()
    members, outcomes = make.members_of(whole), set()
    for _ in range(40):
        part = dice.choice(sorted(members))
        pieces = members[part].split(b'"')
        pieces[dice.randrange(len(pieces))] = dice.choice([b"", b"-1", b"9" * 30, b"x", b"<"])
        at = dice.randrange(len(whole))
        for data in (make.zipped(members | {part: b'"'.join(pieces)}), whole[:at] + b"\xff" + whole[at + 1 :]):
            try:
                outcomes.add(files.read(name, data).kind)
            except InputError:
                outcomes.add("refused")
    assert outcomes == {name[2:], "refused"}
