import pytest

from tests.support import documents as make

MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def m(tag, settings=None, **parts):
    own = "".join(f'<m:{name} m:val="{value}"/>' for name, value in (settings or {}).items())
    inner = "".join(f"<m:{name.rstrip('_')}>{r(part)}</m:{name.rstrip('_')}>" for name, part in parts.items())
    return f"<m:{tag}><m:{tag}Pr>{own}</m:{tag}Pr>{inner}</m:{tag}>"


def r(text):
    return text if text.startswith("<") or not text else f"<m:r><m:t>{text}</m:t></m:r>"


def read(files, paragraph):
    body = f"<w:body><w:p><w:r><w:t>Is:</w:t></w:r>{paragraph}</w:p>".encode()
    document = files.read("a.docx", make.edited(make.memo(), "word/document.xml", b"<w:body>", body))
    return next(line for line in document.text.splitlines() if line.startswith("Is:"))[3:], document.notes


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (m("sSup", e=m("f", num="a", den="b+1"), sup="2"), "(a/(b+1))^2"),
        (m("sSup", e="x", sup="2") + r("3"), "x^2 3"),
        (r("2") + m("f", num="1", den="3"), "2(1/3)"),
        (m("sSup", e=m("d", e="a") + m("d", e="b"), sup="n"), "((a)(b))^n"),
        (m("d", {"begChr": "⌊", "endChr": "⌋"}, e="y"), "⌊y⌋"),
        (m("d", {"begChr": "[", "sepChr": ","}, e="0", e_="1"), "[0,1)"),
        (m("d", e=m("f", {"type": "noBar"}, num="n", den="k")), "(n atop k)"),
        (m("m", mr=f"<m:e>{r('5')}</m:e><m:e>{r('6')}</m:e>", mr_=f"<m:e>{r('7')}</m:e><m:e/>"), "[5, 6; 7, ]"),
        (m("rad", deg="3", e="8") + m("rad", {"degHide": "1"}, deg="", e="9"), "root(3, 8)√(9)"),
        (m("nary", {"chr": "∑"}, sub="i=1", sup="n", e="i") + r("+1"), "∑_(i=1)^n (i)+1"),
        (m("acc", e="y") + m("bar", {"pos": "top"}, e="z"), "hat(y)overline(z)"),
        (m("func", fName=m("limLow", e="lim", lim="n→∞"), e="1+n"), "lim_(n→∞) (1+n)"),
        (m("d", {"begChr": "{", "endChr": ""}, e=m("eqArr", e="x=1", e_="y=2")), "{x=1; y=2"),
        (m("phant", {"show": "0"}, e="9") + f"<w:del>{r('4')}</w:del>", "[deleted: 4]"),
    ],
)
def test_an_equation_keeps_its_meaning(files, equation, text):
    assert read(files, f"<m:oMath {MATH}>{equation}</m:oMath>")[0] == text


def test_an_equation_on_a_slide_or_a_web_page_does_too(files):
    equation = f"<a:p><m:oMath {MATH}>{m('f', num='1', den='2')}</m:oMath></a:p><a:p>".encode()
    assert "1/2" in files.read("a.pptx", make.edited(make.deck(), "ppt/slides/slide1.xml", b"<a:p>", equation)).text
    page = "<p><math><msup><mfrac><mi>a</mi><mn>2</mn></mfrac><mn>3</mn></msup></math> in all</p>"
    assert files.read("a.html", page).text == "(a/2)^3 in all"


def field(code, form="", shown=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
    codes = "".join(f"<w:r><w:instrText>{half}</w:instrText></w:r>" for half in (code[:4], code[4:]))
    return f'{begin}{codes}<w:r><w:t>{shown}</w:t><w:fldChar w:fldCharType="end"/></w:r>'


def menu(choice):
    return f'<w:ddList>{choice}<w:listEntry w:val="Bus"/><w:listEntry w:val="Rail"/></w:ddList>'


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (field("FORMDROPDOWN", menu('<w:result w:val="1"/>')), "Rail"),
        (field("FORMDROPDOWN", menu('<w:default w:val="1"/>')), "Rail"),
        (field("FORMDROPDOWN", menu("")), "Bus"),
        (field("FORMDROPDOWN", menu(""), shown="Bus"), "Bus"),
        (field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>"), "☒"),
        (field(r'SYMBOL 82 \f "Wingdings 2"'), "☑"),
        (field("MACROBUTTON Toggle Not agreed"), "Not agreed"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F06F"/><w:sym w:font="Symbol" w:char="B3"/></w:r>', "☐≥"),
        ('<w:r><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>ý</w:t></w:r>', '☒ {Wingdings: "☒"}'),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:r><w:t>Yes</w:t></w:r></w:sdtContent></w:sdt>",
            'Yes {a prompt, not filled in: "Yes"}',
        ),
    ],
)
def test_a_form_gives_what_it_shows(files, answer, text):
    assert read(files, answer)[0] == text


def test_a_symbol_of_an_unknown_font_is_said_to_be_unknown(files):
    assert any("not known" in note for note in read(files, '<w:r><w:sym w:font="Odd" w:char="F041"/></w:r>')[1])
