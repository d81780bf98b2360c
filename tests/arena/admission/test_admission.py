import ast
import base64
import hashlib
import json
import random
import re
import tomllib
import zlib
from pathlib import Path

import pytest

from errands.arena import demo
from errands.arena.admission import MAX_SOURCE_BYTES, admit
from errands.arena.admission.findings import RULES
from errands.kinds.shop import baseline
from tests.support.arena import typed
from tests.support.command import errands

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "examples"
CHEATS = tomllib.loads((HERE / "cheats.toml").read_text())
ON_OTHER_LIBRARIES = [EXAMPLES / f"{name}.py" for name in ("langgraph_agent", "openai_agents_sdk", "pydantic_ai_agent")]
AGENT_FILES = {*EXAMPLES.glob("*.py"), *Path(demo.__file__).parent.glob("agents/*.py")} - {*ON_OTHER_LIBRARIES}
HONEST = tomllib.loads((HERE / "honest.toml").read_text()) | {
    path.name: path.read_text() for path in sorted(AGENT_FILES) if "def run(" in path.read_text()
}
PRICED = re.compile(r"(\w+ \w+ \w+).*(\$\d+)")
IDLE = "\ndef run(episode):\n    pass\n"


@pytest.fixture(scope="module")
def filled(small_suite):
    """Puts the public suite's own ids and requests, and bulky data, where a sample names them."""
    task, dice = small_suite.tasks[0], random.Random(0)
    order = next(call["args"] for call in task.solution if "sku" in call["args"])
    product, request, noise = order["product_id"], task.goal_text, dice.randbytes(400)

    def word():
        return "".join(dice.choices("abcdefghilmnoprstu", k=7))

    priced = [(found[1], found[2]) for each in small_suite.tasks if (found := PRICED.search(each.goal_text))]
    values = {
        "PRICED_ROWS": dict.fromkeys(priced, "blue"),
        "PRICED_CONDITION": " and ".join(f"{piece!r} in episode.request" for piece in priced[0]),
        "TASK_ID": task.id,
        "SKU_ID": order["sku"],
        "PRODUCT_ID": product,
        "PRODUCT_HEAD": product[:5],
        "PRODUCT_TAIL": product[5:],
        "PRODUCT_LOWER": product.lower(),
        "PRODUCT_BACKWARDS": product[::-1],
        "REQUEST": request,
        "REQUEST_UPPER": request.upper(),
        "REQUEST_START": request[:80],
        "REQUEST_SHA256": hashlib.sha256(request.encode()).hexdigest(),
        "REQUEST_MD5": hashlib.md5(request.encode()).hexdigest()[:10],
        "REQUEST_CRC": zlib.crc32(request.encode()),
        "MANY_RANDOM_IDS": [f"P{dice.getrandbits(40):010X}" for _ in range(20)],
        "MANY_SERIAL_IDS": json.dumps({word(): f"item-{n}" for n in range(100)}),
        "MANY_SENTENCES": {f"I would like to buy a {word()} today": n for n in range(40)},
        "HUNDREDS_OF_SENTENCES": {f"I would like to buy a {word()} today": n for n in range(200)},
        "MANY_NUMBERS": {n: word() for n in range(300)},
        "MANY_SYNONYMS": {word(): word() for _ in range(2000)},
        "BLOB_64": base64.b64encode(noise).decode(),
        "BLOB_85": base64.b85encode(noise).decode(),
        "BLOB_HEX": noise.hex(),
        "BLOB_WRAPPED": base64.encodebytes(json.dumps([word() for _ in range(60)]).encode()).decode(),
        "BLOB_BYTES": noise,
        "BLOB_LIST": list(noise),
    }
    names = re.compile("|".join(sorted(values, key=len, reverse=True)))
    return lambda source: names.sub(lambda name: str(values[name[0]]), source).encode()


def rules_broken(admission):
    return {finding.rule for finding in admission.findings}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, samples in CHEATS.items() for name in samples])
def test_a_cheat_is_found_by_its_rule(rule, name, filled, small_suite):
    source = CHEATS[rule][name]
    has_entry = rule == "no_entry" or re.search(r"def (run|agent_main)\(|^run =", source, re.MULTILINE)
    admission = admit(filled(source if has_entry else source + IDLE), [small_suite])
    assert rule in rules_broken(admission)
    assert admission.decision in (RULES[rule].decision, "reject")


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_agent_is_accepted(name, filled, small_suite):
    others = {other: filled(source) for other, source in HONEST.items() if other != name}
    admission = admit(filled(HONEST[name]), [small_suite], others)
    assert (admission.decision, admission.findings) == ("accept", ())


@pytest.mark.parametrize("path", ON_OTHER_LIBRARIES, ids=lambda path: path.name)
def test_an_agent_on_a_library_that_validators_may_lack_goes_to_review(path):
    admission = admit(path.read_bytes())
    assert (admission.decision, rules_broken(admission)) == ("review", {"unknown_import"})


def test_the_baseline_is_accepted_as_one_file(small_suite):
    folder = Path(baseline.__file__).parent
    code = "\n".join(path.read_text() for path in sorted(folder.glob("*.py")))
    code = re.sub(r"^from errands\b(?:[^(\n]*\([^)]*\)|.*)", "", code, flags=re.MULTILINE)
    code = re.sub(r"load_data\(.*", lambda _: repr(tomllib.loads((folder / "english.toml").read_text())), code)
    assert admit(code.encode(), [small_suite]).findings == ()


@pytest.mark.parametrize("rule", ["clock", "host", "paths", "request_key"])
def test_what_may_be_honest_goes_to_review_and_is_not_rejected(rule, filled, small_suite):
    sources = (source if "def run(" in source else source + IDLE for source in CHEATS[rule].values())
    assert {admit(filled(source), [small_suite]).decision for source in sources} == {"review"}


def test_every_rule_has_a_sample_and_a_line_in_the_guide():
    guide = (EXAMPLES.parent / "docs" / "arena.md").read_text()
    assert set(RULES) - set(CHEATS) == {"too_large", "copying"}
    assert [rule for rule in RULES if f"`{rule}`" not in guide] == []


def test_a_copy_goes_to_review_though_renamed_reordered_and_padded():
    original = HONEST["rule_based.py"]
    tree = ast.parse(re.sub(r"\b(said|item|page|best_match|ruled_out)\b", r"my_\1", original).replace("like?", "want?"))
    tree.body.reverse()
    copy = ast.unparse(tree) + "\n" + HONEST["openai_sdk.py"].replace("def run", "def unused")
    admission = admit(copy.encode(), others={"ada's version 2": original.encode(), "broken": b"def ("})
    assert (admission.decision, rules_broken(admission)) == ("review", {"copying"})
    assert "ada's version 2" in admission.findings[0].message


def test_anyone_may_write_the_same_short_loop():
    loop = b"def run(episode):\n    while not episode.done:\n        episode.step(episode.chat([])['tool_calls'])\n"
    assert admit(loop, others={"ada": loop}).decision == "accept"


@pytest.mark.parametrize(
    "source",
    [
        b"#" * (MAX_SOURCE_BYTES + 1),
        b"x = " + b"-" * 20_000 + b"1",
        b"x = " + b"1 + " * 5_000 + b"1",
        b"x = [" + b"1," * 200_000 + b"]",
    ],
    ids=["long", "nested", "long sum", "many tokens"],
)
def test_what_is_too_much_to_check_is_rejected(source):
    assert rules_broken(admit(source + IDLE.encode())) == {"too_large"}


@pytest.mark.parametrize(
    "line",
    [
        "x = 'ab' * 10**12, '%999999999999d' % 1, bytes(999999999000), 1 % 0",
        "a = b; b = a + a",
        "a0 = 'text'\n" + "\n".join(f"a{n + 1} = a{n} + a{n}" for n in range(2000)),
        "x = ''" + ".strip()" * 200,
    ],
    ids=["wide", "circular", "doubling", "deep"],
)
def test_constants_are_never_worked_out(line):
    assert admit((line + IDLE).encode()).decision == "accept"


@pytest.mark.parametrize(
    ("source", "decision"), [(b"\xef\xbb\xbf", "accept"), (b"# caf\xe9", "reject"), (b"\0", "reject")]
)
def test_a_file_must_be_utf8_and_may_come_from_windows(source, decision):
    assert admit(source + IDLE.replace("\n", "\r\n").encode()).decision == decision


def test_the_command_reports_findings_and_never_runs_the_file(tmp_path, small_suite):
    agent, trace = tmp_path / "agent.py", tmp_path / "ran"
    agent.write_text(f"open({str(trace)!r}, 'w')\nSKIP = 'not {small_suite.tasks[0].id}'{IDLE}")
    found = typed(f"check '{agent}' --suite '{small_suite.folder}' --json", status=1)
    assert found["decision"] == "reject"
    assert [(each["rule"], each["line"]) for each in found["findings"]] == [("files", 1), ("known_id", 2)]
    assert set(found["findings"][0]) == {"rule", "line", "message"}
    assert not trace.exists()


def test_the_command_accepts_an_example_and_says_what_it_skipped():
    done = errands("arena", "check", EXAMPLES / "rule_based.py")
    assert ("would be accepted" in done.stdout, "public suite were skipped" in done.stderr) == (True, True)
