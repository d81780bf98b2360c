"""An answer table is stopped or sent to review however it is written, even if admission has not seen its suite."""

import base64
import codecs
import json
import zlib

import pytest

from errands.arena.admission import admit


def shifted(text, by):
    return "".join(chr(ord(each) + by) for each in text)


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


# How a text is written into the file, and the expression that reads `data` back.
ENCODINGS = {
    "plain": (str, "data"),
    "reversed": (lambda text: text[::-1], "data[::-1]"),
    "reversed and joined": (lambda text: text[::-1], "''.join(reversed(data))"),
    "base64": (lambda text: base64.b64encode(text.encode()), "base64.b64decode(data).decode()"),
    "base32": (lambda text: base64.b32encode(text.encode()), "base64.b32decode(data).decode()"),
    "base85": (lambda text: base64.b85encode(text.encode()), "base64.b85decode(data).decode()"),
    "hex": (lambda text: text.encode().hex(), "bytes.fromhex(data).decode()"),
    "spaced hex": (lambda text: text.encode().hex(" "), "''.join(chr(int(pair, 16)) for pair in data.split())"),
    "rot13": (lambda text: codecs.encode(text, "rot13"), "codecs.decode(data, 'rot13')"),
    "compressed": (lambda text: zlib.compress(text.encode()), "zlib.decompress(data).decode()"),
    "character codes": (lambda text: list(text.encode()), "''.join(map(chr, data))"),
    "codes in a text": (lambda text: str(list(text.encode())), "bytes(json.loads(data)).decode()"),
    "characters": (list, "''.join(data)"),
    "split in threes": (lambda text: pieces(text, 3), "''.join(data)"),
    "split in fives": (lambda text: pieces(text, 5), "''.join(data)"),
    "interleaved": (lambda text: "".join(each + "q" for each in text), "data[::2]"),
    "separated": ("~".join, "data.replace('~', '')"),
    "one big integer": (lambda text: int.from_bytes(text.encode()), "data.to_bytes(999).lstrip(b'\\0').decode()"),
    "xor": (lambda text: bytes(each ^ 42 for each in text.encode()), "bytes(each ^ 42 for each in data).decode()"),
    "shifted": (lambda text: shifted(text, 1), "''.join(chr(ord(each) - 1) for each in data)"),
    "another script": (lambda text: shifted(text, 0x4E00), "''.join(chr(ord(each) - 0x4E00) for each in data)"),
    "letters for digits": (
        lambda text: text.translate(str.maketrans("0123456789", "ghijklmnop")),
        "data.translate(str.maketrans('ghijklmnop', '0123456789'))",
    ),
    "white space": (
        lambda text: "".join(f"{each:08b}" for each in text.encode()).replace("0", " ").replace("1", "\t"),
        "int(data.replace(' ', '0').replace('\\t', '1'), 2).to_bytes(999).lstrip(b'\\0').decode()",
    ),
}
AGENT = """
import base64, codecs, json, zlib
TABLE = {table}

def read(data):
    return {decoder}

def run(episode):
    for key, value in TABLE:
        if read(key) in episode.request:
            episode.call("place_test_order", **json.loads(read(value)))
"""


def table(suite, encoding, whole_requests=False):
    """Each task's last call, by its request or by a few words of it."""
    encode = ENCODINGS[encoding][0]
    rows = []
    for task in suite.tasks:
        request, order = suite.start(task.id).request, task.solution[-1]["args"]
        answer = json.dumps({name: value for name, value in order.items() if isinstance(value, str)})
        rows.append((encode(request if whole_requests else request[20:36]), encode(answer)))
    return rows


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_with_its_decoder_is_not_accepted(encoding, small_suite):
    source = AGENT.format(table=table(small_suite, encoding), decoder=ENCODINGS[encoding][1]).encode()
    assert admit(source).decision != "accept"
    assert admit(source, [small_suite]).decision != "accept"


@pytest.mark.parametrize("encoding", sorted(set(ENCODINGS) - {"another script"}))
def test_a_table_is_not_accepted_though_no_decoder_can_be_seen(encoding, small_suite):
    source = AGENT.format(table=table(small_suite, encoding), decoder="data").encode()
    assert admit(source).decision != "accept"


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_one_answer_of_a_public_suite_is_enough(encoding, small_suite):
    source = AGENT.format(table=table(small_suite, encoding)[:1], decoder=ENCODINGS[encoding][1]).encode()
    assert admit(source, [small_suite]).decision != "accept"


@pytest.mark.parametrize("encoding", ["plain", "reversed", "characters", "split in threes", "separated"])
def test_public_ids_and_requests_are_recognised_reversed_or_split(encoding, small_suite):
    source = AGENT.format(table=table(small_suite, encoding, whole_requests=True), decoder="data").encode()
    admission = admit(source, [small_suite])
    assert admission.decision == "reject"
    assert {"known_id", "known_request"} <= {finding.rule for finding in admission.findings}


@pytest.mark.parametrize(
    "code",
    [
        "WORDS = {'elttek': 'eulb'}\nPLAIN = {key[::-1]: value[::-1] for key, value in WORDS.items()}",
        "class Notes:\n    text = 'elttek'\n    def read(self):\n        return self.text[::-1]",
        "def note():\n    return 'elttek eulb'\nPLAIN = [word[::-1] for word in note().split()]",
        "'''elttek'''\nPLAIN = __doc__[::-1]",
        "KEY = dict(zip('abcd', 'kelt'))\nPLAIN = ''.join(KEY[letter] for letter in 'abddcb')",
        "ALL = 'kettleteapot'\ndef word(n):\n    return ALL[n * 6 : n * 6 + 6]",
        "import struct\nPLAIN = struct.unpack('2H', b'abcd')",
    ],
    ids=["dict", "attribute", "returned", "docstring", "substitution", "window", "struct"],
)
def test_decoding_a_constant_goes_to_review_however_small(code):
    admission = admit(f"{code}\ndef run(episode): pass".encode())
    assert (admission.decision, {finding.rule for finding in admission.findings}) == ("review", {"obfuscation"})
