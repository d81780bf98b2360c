from tests.support import documents as make

BODY, LINKS = "word/document.xml", "word/_rels/document.xml.rels"


def test_a_document_gives_its_structure_styles_changes_and_margins(files):
    document = files.read("a.docx", make.memo())
    assert {
        "Usual style: Cambria, 11 pt, line spacing 1.15",
        "## Findings {Calibri, 13 pt, bold, #4F81BD}",
        'Sales rose by a third in the north. {14 pt, bold, #C00000: "a third"}',
        "2. Report",
        "| Region | {spans 2 columns}",
        "| North | 12 |",
        "Due in [deleted by Bo: May][inserted by Bo: June]",
        "[Picture 1]",
        "Acme Ltd {line spacing 1}",
        "Private {line spacing 1}",
        'Ana, on "a third": Check this',
    } <= set(document.text.splitlines())
    assert [image.label for image in document.images] == ["Picture 1"]
    assert document.notes == ("Pages were not rendered: LibreOffice is not available.",)


def test_a_text_box_is_read_once_though_it_is_saved_twice(files):
    box = "<w:txbxContent><w:sdt><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:sdt></w:txbxContent>"
    both = f"""<w:body><w:p><w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>
        <mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r></w:p>"""
    text = files.read("a.docx", make.edited(make.memo(), BODY, b"<w:body>", both.encode())).text
    assert "[Text box]\n  Boxed" in text
    assert text.count("Boxed") == 1


def test_a_footnote_is_marked_in_place_and_given_at_the_end(files):
    link = b'<Relationship Id="notes" Type="x/footnotes" Target="notes.xml"/></Relationships>'
    data = make.edited(make.memo(), LINKS, b"</Relationships>", link)
    data = make.edited(data, BODY, b"North</w:t>", b'North</w:t><w:footnoteReference w:id="2"/>')
    notes = f'<w:footnotes {make.WORD}><w:footnote w:id="2"><w:p><w:r><w:t>Of the river</w:t></w:r></w:p></w:footnote>'
    text = files.read("a.docx", make.zipped(make.members_of(data) | {"word/notes.xml": f"{notes}</w:footnotes>"})).text
    assert "| North[^2] |" in text
    assert "[^2]: Of the river" in text
