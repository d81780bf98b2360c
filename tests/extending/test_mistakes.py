"""Mistakes in a user's kind or check: each is one line, before any episode is played."""

import re

import pytest

import errands as api
from errands.testing import check_kind
from tests.support.command import agent_file, errands
from tests.support.own_kind import BOOK, CHECKS, DRAW, EXAMPLE, OPTION, before, kind_file

METHOD = "    def checks(self, task, ledger):\n"
KIND_MISTAKES = {
    "syntax": (("HOURS = range(9, 17)", "HOURS = range(9, 17"), r"never closed \(meetings.py, line \d+\)"),
    "import": (("import errands\n", "import errands, nowhere\n"), r"No module named 'nowhere'.*line \d"),
    "exit": (("HOURS = ", "raise SystemExit(0)\nHOURS = "), "cannot be loaded: SystemExit"),
    "no kind": (("Meetings(errands.Kind)", "Meetings"), "defines 0 kinds"),
    "two kinds": (("class Options", "class Other(errands.Kind): pass\nclass Options"), "defines 2 kinds"),
    "no name": (('    name = "meetings"\n', ""), "set `name` on Meetings"),
    "taken name": (('name = "meetings"', 'name = "shop"'), "an installed kind is named shop too"),
    "constructor": (before(METHOD, "def __init__(self, size): pass"), r"Meetings\(\) failed: TypeError"),
    "options": (("Options(errands.ComposeOptions)", "Options"), "set `options` on Meetings"),
    "environment": (("Calendar(errands.Environment)", "Calendar"), "set `environment` on Meetings"),
    "task class": (("Meeting(errands.BaseTask)", "Meeting"), "set `task_type` on Meetings"),
    "no task type": (("    task_type = Meeting\n", ""), "make that the `task_type`"),
    "no default": (('"N")] = 3', '"N")]'), "the option guests of Options has no default"),
    "run's flag": (before(OPTION, 'jobs: Annotated[str, errands.Option("Trades.")] = ""'), "has an option jobs"),
    "command's flag": (before(OPTION, 'out: Annotated[int, errands.Option("Away.")] = 0'), "has an option out"),
    "option check": (before(OPTION, "def __post_init__(self): 1 / 0"), "checking the options .* ZeroDivisionError"),
    "no make_task": (("def make_task", "def make"), "give it a method make_task"),
    "make_task raises": (before(DRAW, "{}['key']"), r"make_task .* KeyError\('key'\) \(meetings.py, line \d+\)"),
    "no task": (before(DRAW, "return None"), "drew no task"),
    "field type": (("busy=busy,", "busy=7,"), "Expected `object`, got `int`"),
    "no docstring": (('"""List the hours, from 9 to 16, at which a team is busy."""', ""), "has no docstring"),
    "no annotation": (("hour: int", "hour"), "`hour` of the tool book needs an annotation"),
    "start raises": (("    max_calls = 12", "    def __init__(self): pass"), "starting an episode .* TypeError"),
    "tool raises": (before(BOOK, "1 / 0"), r"the tool book failed: ZeroDivisionError.*line \d+"),
    "not JSON": (before(BOOK, "return {'at': object()}"), "the tool book failed"),
    "no checks": (("def checks", "def check"), "give it a method checks"),
    "empty checks": (before(CHECKS, "return {}"), "gave no check"),
    "one check": (before(CHECKS, "return True"), "return a dict of checks"),
    "not a check": (before(CHECKS, "return {'done': 1}"), "done gave 1; a check must return"),
    "checks raise": (before(CHECKS, "ledger[-1]"), r"grading an episode .* IndexError.*line \d+"),
    "wrong solution": (('"hour": free[0]', '"hour": 0'), r"does not earn 1 \(first_free: It booked 0"),
}
CHECK_MISTAKES = {
    "syntax": ("def check(task, ledger)", r"expected ':' \(mine.py, line 1\)"),
    "none": ("def verify(task, ledger): return True", "mine.py has no check"),
    "arguments": ("def check(ledger): return True", "must take two arguments"),
    "no return": ("def check(task, ledger): pass", "check:mine gave None"),
    "reason": ("import errands\ndef check(task, ledger): return errands.Check(False, ledger)", "text as its reason"),
    "raises when idle": ("def check(task, ledger): return ledger[-1].step < 9", r"IndexError.*\(mine.py, line 1\)"),
    "raises when played": ("def check(task, ledger): return all(each.tool for each in ledger)", "AttributeError"),
}
COUNTER = ("HOURS = ", "import itertools\nCOUNT = itertools.count()\nHOURS = ")
BROKEN_RULES = {
    "one seed gave two": [COUNTER, ("Book the first", "{next(COUNT)}")],
    "two seeds gave the same": [
        before(DRAW, "rng.seed(len(drawn := vars(rng).setdefault('drawn', []))); drawn.append(0)")
    ],
    "does not have that many ids": [
        before(METHOD, "def compose(self, options): return compose_suite(self, options.seed)"),
        (
            "HOURS = ",
            "import msgspec, random\nfrom errands.core.suite import Suite\n"
            "def compose_suite(kind, seed):\n"
            "    task = kind.make_task(random.Random(seed), Options(guests=1))\n"
            "    return Suite(kind, [msgspec.structs.replace(task, id='only')])\nHOURS = ",
        ),
    ],
    "changed when they were saved": [
        before("    busy: dict", "def to_dict(self): return {'at': id(self)}"),
    ],
    "playing changed a task": [before(BOOK, "self.task.busy['nobody'] = []")],
    "its request is empty": [('request=f"Book', 'request="" and f"Book')],
    "does nothing passes": [('Check.failed("It booked nothing.")', "True")],
    "went otherwise the second time": [COUNTER, (BOOK, '        return {"booked": hour, "number": next(COUNT)}\n')],
    "the tool busy_hours failed": [("if team not in self.task.busy", "if False")],
    "grading fails after a call of book": [before(CHECKS, "[1 / (each.args.get('hour', 0) < 24) for each in ledger]")],
    "does not earn 1": [('"hour": free[0]', '"hour": 0')],
}


def refusal(tmp_path, **options):
    with pytest.raises(api.InputError) as raised:
        api.run(None, "oracle", n=2, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
    assert len(str(raised.value).splitlines()) == 1
    return str(raised.value)


@pytest.mark.parametrize(("change", "why"), KIND_MISTAKES.values(), ids=KIND_MISTAKES)
def test_a_mistake_in_a_kind(tmp_path, change, why):
    assert re.search(why, refusal(tmp_path, kind=kind_file(tmp_path, change)))


@pytest.mark.parametrize(("source", "why"), CHECK_MISTAKES.values(), ids=CHECK_MISTAKES)
def test_a_mistake_in_a_check(tmp_path, source, why):
    assert re.search(why, refusal(tmp_path, kind=EXAMPLE, check=agent_file(tmp_path, source, "mine.py")))


@pytest.mark.parametrize("mistake", ["syntax", "run's flag", "command's flag", "checks raise"])
def test_the_command_prints_the_line_and_exits_with_2(tmp_path, mistake):
    change, why = KIND_MISTAKES[mistake]
    done = errands("run", "--kind", kind_file(tmp_path, change), "--agent", "oracle", status=2, cwd=tmp_path)
    assert re.fullmatch(f"error: .*{why}.*\n", done.stderr)


@pytest.mark.parametrize("option", ["kind", "check"])
def test_a_missing_file(tmp_path, option):
    assert "gone.py does not exist" in refusal(tmp_path, **{option: tmp_path / "gone.py"})


@pytest.mark.parametrize("kind", ["shop", EXAMPLE], ids=["shop", "example"])
def test_check_kind_passes(kind):
    assert check_kind(kind, n=3) is None


def test_check_kind_passes_the_desk(can_sandbox):
    assert check_kind("desk", n=2) is None


@pytest.mark.parametrize(("rule", "changes"), BROKEN_RULES.items(), ids=BROKEN_RULES)
def test_check_kind_names_the_broken_rule(tmp_path, rule, changes):
    with pytest.raises(AssertionError, match=rule):
        check_kind(kind_file(tmp_path, *changes), n=2)
