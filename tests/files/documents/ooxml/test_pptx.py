from tests.support import documents as make


def test_a_deck_gives_its_shapes_notes_charts_and_inherited_styles(files):
    document = files.read("a.pptx", make.deck())
    assert {
        "[Title] {22.9 x 3.2 cm at 1.3, 0.8; Calibri, 44 pt, centred}",
        "- Hire two",
        "    Deep inside",
        "Speak slowly",
        "# Slide 2 (hidden) {layout Blank}",
        "[Chart (pie): no title] {9 x 9 cm at 0, 0}",
        "    values: 4.4, 7 (=Sheet1!$B$2:$B$3)",
        "|  | Owner |",
    } <= set(document.text.splitlines())
    assert document.text.count("[Picture 1") == 2
    assert len(document.images) == 1


def test_a_broken_chart_is_a_fault_but_the_rest_is_read(files):
    members = make.members_of(make.deck())
    data = make.zipped({name: content for name, content in members.items() if "charts/chart" not in name})
    assert "Owner" in files.read("a.pptx", data).text
    assert "graphic that is damaged" in files.check("a.pptx", data).problems[0]
