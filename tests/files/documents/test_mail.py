from email.message import EmailMessage

import pytest

from tests.support import documents as make


def letter(subject="Größe", body="Er kostet 12,50 €.", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", subject
    message.set_content(body, **content)
    return message


@pytest.mark.parametrize("name", ["a.eml", "a.txt", "noname"])
@pytest.mark.parametrize("content", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-15"}, {}])
def test_headers_and_body_are_decoded(files, name, content):
    document = files.read(name, letter(**content).as_bytes())
    assert document.text.splitlines() == ["From: Zoë <zoe@example.org>", "Subject: Größe", "", "Er kostet 12,50 €."]
    assert (document.kind, document.notes) == ("mail", ())


def test_attachments_and_forwarded_mail_are_read_and_one_version_of_the_body(files):
    message, inner = letter(body="See the web version."), letter("Older", "First offer")
    message.add_alternative("<table><tr><td>Tür</td><td>40</td></tr></table>", subtype="html")
    inner.add_attachment(make.saved(make.workbook(["Fee", 310])), "application", "octet-stream", filename="Gebühr.xlsx")
    message.add_attachment(inner)
    message.add_attachment(make.picture(), "image", "png")
    message.add_attachment(b"%PDF-1.7 rubbish", "application", "pdf", filename="bad.pdf")
    document = files.read("a.eml", message.as_bytes())
    for part in ("| Tür | 40 |", "Subject: Older", "First offer", "Attachment: Gebühr.xlsx", "A1: Fee | B1: 310"):
        assert part in document.text
    assert "web version" not in document.text
    assert len(document.images) == 1
    assert any(note.startswith("bad.pdf: ") for note in document.notes)


def test_a_mailbox_gives_each_message(files):
    start = b"From zoe@example.org Mon Jan  5 10:00:00 2026\n"
    text = files.read("a.mbox", start + letter("One").as_bytes() + b"\n" + start + letter("Two").as_bytes()).text
    assert text.index("Subject: One") < text.index("Message 2 of 2") < text.index("Subject: Two")


@pytest.mark.parametrize(
    ("kind", "note"), [("application/pkcs7-mime", "Encrypted"), ("multipart/mixed; boundary=x", "cut short")]
)
def test_what_cannot_be_read_is_said(files, kind, note):
    assert note in files.read("a.eml", f"Subject: x\nContent-Type: {kind}\n\n--x\n\nHalf").notes[0]


def test_notes_that_start_like_a_letter_stay_text(files):
    assert files.read("a.txt", "From: Ana\nTo: Bo\n\nHello").kind == "text"


def test_spaces_at_the_ends_of_lines_do_not_stop_the_decoding(files):
    assert "12,50 €" in files.read("a.EML", letter(cte="base64").as_bytes().replace(b"\n", b"  \r\n")).text
