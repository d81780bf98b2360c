import gzip
import zipfile

import pytest

from errands.files.documents import limits
from tests.support import documents as make


def test_members_are_read_in_turn_and_a_bad_one_is_named(files):
    inner = make.zipped({"chart.png": make.picture(), "../up.txt": "stays inside"})
    members = {"bad.docx": "no", "budget.xlsx": make.budget(), "in.zip": inner, "__MACOSX/._x": "litter"}
    document = files.read("all.zip", make.zipped(members))
    assert "A2: Rent" in document.text
    assert "stays inside" in document.text
    assert "litter" not in document.text
    assert [image.label for image in document.images] == ["in.zip: chart.png: chart.png"]
    assert document.notes[0].startswith("bad.docx: It is not a real .docx")


def test_names_in_a_windows_code_page_are_decoded(files):
    name = "季度销售报告和预算.txt".encode("gbk")
    data = make.zipped({"x" * len(name): "text"}).replace(b"x" * len(name), name)
    assert "季度销售报告和预算.txt" in files.read("a.zip", data).text


def test_a_gzipped_file_is_read_as_what_it_holds(files):
    assert files.read("a.csv.gz", gzip.compress(b"a,b\n1,2")).text == "a,b\n1,2"


@pytest.mark.parametrize(
    ("name", "build", "member"),
    [("a.zip", lambda: make.zipped({"a.txt": "x" * 500_000}), "a.txt"), ("a.xlsx", make.budget, "xl/styles.xml")],
)
@pytest.mark.parametrize(("stated", "cause"), [(2**30 + 1, "limit of 1 GB"), (10, "more than the 10 bytes")])
def test_an_oversized_or_lying_archive_is_refused(files, name, build, member, stated, cause):
    assert cause in files.refusal(name, make.with_entry(build(), member, 24, stated))


def test_nested_archives_share_one_allowance(files, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 25_000)
    inner = make.zipped({"a.txt": "x" * 10_000})
    assert files.read("two.zip", make.zipped({"1.zip": inner, "2.zip": inner})).notes == ()
    assert "unpacks to more" in files.refusal("three.zip", make.zipped({f"{n}.zip": inner for n in range(3)}))


def test_nesting_and_the_number_of_members_are_bounded(files, monkeypatch):
    data = b"the core"
    for _ in range(5):
        data = make.zipped({"next": data})
    assert "inside 3 other archives" in files.read("deep.zip", data).notes[0]
    monkeypatch.setattr(limits, "MEMBERS_READ", 2)
    assert "last 3 files were not read" in files.read("a.zip", make.zipped(dict.fromkeys("abcde", "x"))).notes[0]


def test_a_method_that_cannot_be_unpacked_in_steps_is_refused(files):
    assert "Deflate" in files.refusal("a.zip", make.zipped({"a.txt": "x"}, zipfile.ZIP_BZIP2))


def test_one_long_member_does_not_hide_the_next(files, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARS", 1000)
    document = files.read("a.zip", make.zipped({"long.txt": "x" * 5000, "last.txt": "the end"}))
    assert len(document.text) < 1100
    assert "[cut here]" in document.text
    assert document.text.endswith("the end")
    assert "was cut" in document.notes[0]
