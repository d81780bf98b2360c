import io
import json
import random

import docx
import pytest

from errands.formats.scrub_files import scrub_file
from errands.models import hints
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber

# Each holds SECRET, which the tests replace, so that no scanner takes this file for a leak.
PRIVATE = r"""
postgres://bob:SECRETp@ss@db.example/x
redis://:SECRET@h:6379
https:\/\/bob:SECRET@h.example
https%3A%2F%2Fbob%3ASECRET%40h.example
curl -s -u bob:SECRET https://h.example
mysql --password SECRET
export DB_PASS=SECRET
Server=h;Uid=a;Pwd=SECRET;
{'api_key': 'SECRET'}
os.environ["OPENAI_API_KEY"] = "SECRET"
api_key: str = "SECRET"
password = "two SECRET words"
password: "ab\"SECRET"
Cookie: theme=dark; session=SECRET
Authorization: Basic SECRET
https://h.example/?access_token=SECRET&x=1
<password>SECRET</password>
**Password:** SECRET
| api_key | SECRET |
My password is SECRET!
ESC[1msk-proj-SECRETabcdefghijklmnop
密钥是sk-proj-SECRETabcdefghijklmnop
arn:aws:s3:::SECRET/k
https://SECRET.s3.us-east-1.amazonaws.com/k
ESC[31m/home/SECRET/a.pyESC[0m
文件在/home/SECRET/a.txt
gcc -I/home/SECRET/include
/home/al/My Documents/SECRET/a.txt
C:\Users\SECRET Smith\a.txt
c:/users/SECRET/a.txt
\\nas\SECRET\a.txt
{"name": "API_KEY", "value": "SECRET"}
{"api_key": ["SECRET"]}
"""
ORDINARY = r"""
The secret: simmer for 20 minutes
password: 8-64 characters
max_tokens=4096, token: 1500
https://shop.example/home/garden/chairs
<a href="/home/index.html"><img src="/media/logo.png"></a>
sk-8-skateboard-deck-maple-blue-large
api_key = os.environ['X']
password = input('x')
def login(user, password: Optional[str] = None):
Prior authorization: 2024-05-01
http://h.example:8080/a@b
Bearer bonds at 5m/data/s
Cookie: chocolate chip
| password | required |
sort -u a:b.txt
re.compile("\\d+\\s\\w")
{"price": 1.10,   "token": 5, "password": true}
"""
SECRET = "Zq7xK29fWm4"


@pytest.mark.parametrize("line", PRIVATE.strip().splitlines())
def test_a_private_value_is_removed_from_text_and_from_json_at_any_depth(line):
    text, scrubber = line.replace("SECRET", SECRET).replace("ESC", "\x1b"), Scrubber()
    assert SECRET not in scrubber.text(text)
    nested = scrubber.value({"result": json.dumps({"output": text})})
    assert SECRET not in json.loads(nested["result"])["output"]
    assert SECRET not in json.loads(scrubber.text(json.dumps([text])))[0]


@pytest.mark.parametrize("line", ORDINARY.strip().splitlines())
def test_ordinary_text_is_left_as_it_is(line):
    scrubber = Scrubber()
    assert (scrubber.text(line), scrubber.value({"output": line})) == (line, {"output": line})
    assert scrubber.removed.total() == 0


SPELLINGS = {
    "python": json.dumps,
    "go": lambda value: json.dumps(value, ensure_ascii=False).replace("&", "\\u0026"),
    ".net": lambda value: json.dumps(value).replace("+", "\\u002B"),
    "as a name": lambda value: json.dumps({value[0]: 1}),
    "twice": lambda value: json.dumps([json.dumps(value)]),
    "thrice": lambda value: json.dumps([json.dumps([json.dumps(value)])]),
    "in a log": lambda value: f"Got {json.dumps(value)} \\ud83d",
}


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("key", ["pässwörd-1", "tr0ub4dor&3+", "🔑-opens-42", 'a"b\\c/d-1234'])
def test_a_known_key_is_removed_however_json_spells_it(key, spelled):
    scrubber, text, clean = Scrubber(Redactor([key])), spelled([key]), spelled(["[key]"])
    found = [scrubber.text(text), scrubber.value([text])[0], *(scrubber.records([{"a": text}])[0]["a"] for _ in "12")]
    assert {each.replace(" ", "") for each in found} == {clean.replace(" ", "")}
    assert scrubber.removed.total() == 4
    assert scrubber.text(other := spelled(["café & 🔑+"])) == other


class PlainScrubber(Scrubber):
    """Tries every rule on every text of every record, and remembers nothing."""

    def _suspected(self, json):
        return self._rules

    def records(self, records):
        return [self.record(each) for each in records]


def drawn_value(rng, texts, depth=3):
    shape = rng.choice(["text", "text", "number", "list", "object", "json", "escaped"][: 7 if depth else 3])
    if shape in ("text", "number"):
        return rng.choice(texts) if shape == "text" else rng.choice([1.5, None, 123456789012])
    inner = [drawn_value(rng, texts, depth - 1) for _ in range(rng.randint(1, 3))]
    if shape == "object":
        return {rng.choice(["name", "value", "token", "Cookie", "credentials", *texts[:20]]): each for each in inner}
    if shape == "escaped":
        return '["' + "".join(f"\\u{ord(char):04x}" for char in rng.choice(texts)) + '"]'
    return inner if shape == "list" else json.dumps(inner)


@pytest.mark.parametrize("memory", [3000, 4 * 1024**2])
def test_skipping_what_was_met_before_removes_and_counts_the_same_as_trying_everything(memory, monkeypatch):
    monkeypatch.setattr(hints, "_MOST_BYTES", memory)
    rng = random.Random(memory)
    private = PRIVATE.replace("SECRET", SECRET).replace("ESC", "\x1b").strip().splitlines()
    private += ['known"key-1234', "say tulips", "/vault/jo/a.txt"]
    pieces = [part for line in private for at in [rng.randrange(len(line))] for part in (line[:at], line[at:])]
    texts = [*private, *pieces, *ORDINARY.splitlines(), *(f"Plain ΟΔΟΣ {number}" for number in range(300))]
    rng.shuffle(texts)
    known = Redactor(['known"key-1234'], ["tulips"]), ["/vault/jo"]
    fast, plain = Scrubber(*known), PlainScrubber(*known)
    records = [{"text": text} for text in private] + [{"it": drawn_value(rng, texts)} for _ in range(300)]
    for _ in range(400):
        some = rng.sample(records, rng.randint(0, 4))
        assert (fast.records(some), fast.removed) == (plain.records(some), plain.removed)
    assert all(count > 10 for count in fast.removed.values())


def test_json_keeps_its_layout_and_a_path_its_files_name():
    text = '{\n  "price": 1.10,\n  "log": "/tmp/run.log",\n  "home": "/home/jo.doe"\n}'
    assert Scrubber().text(text) == text.replace("/tmp", "[path]").replace("/home/jo.doe", "[path]")
    assert Scrubber().text('{"price": 1.10, "password": 12345678}') == '{"price":1.10,"password":"[key]"}'


def test_a_value_that_a_change_of_style_cuts_in_two_is_removed_from_a_document():
    document = docx.Document()
    for runs in (("Password: ", SECRET, " & more"), ("sk-proj-ab", f"{SECRET}abcdef"), ("Plain ", "words")):
        paragraph = document.add_paragraph()
        for number, text in enumerate(runs):
            paragraph.add_run(text).bold = number == 0
    document.save(packed := io.BytesIO())
    clean = docx.Document(io.BytesIO(scrub_file(packed.getvalue(), Scrubber())))
    assert [each.text for each in clean.paragraphs] == ["Password: [key] & more", "[key]", "Plain words"]
    assert [run.text for run in clean.paragraphs[2].runs] == ["Plain ", "words"]
