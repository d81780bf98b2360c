"""A judge that computes and looks. It is scripted, so its scores show only what it was given to go on."""

import json
import re

import pytest

import errands
from errands.kinds.desk.browser import find_browser
from errands.kinds.desk.judge.call import MAX_CALLS
from errands.kinds.desk.judge.fitting import IMAGE_TOKENS, tokens
from errands.runs.replay import replay
from tests.support import documents as make
from tests.support.command import errands as command
from tests.support.desk import turn_of
from tests.support.endpoint import ScriptedEndpoint, call, error
from tests.support.judge import delivering, oneday_folder, pictures_in, row, scores, text_of

pytestmark = pytest.mark.usefixtures("can_sandbox")


def size(body):
    """By the judge's own estimate, which is three bytes a token."""
    text, pictures = re.subn(r"data:image/[^\"]+", "", json.dumps(body, ensure_ascii=False))
    return tokens(text) + pictures * IMAGE_TOKENS


def judged(tmp_path, agent, judge, task=None, files=None):
    tasks = oneday_folder(tmp_path / "tasks", [task or row(weights=(1,))], files)
    with ScriptedEndpoint(judge) as server:
        return errands.run(tasks, agent, judge=f"j@{server.url}", out=tmp_path / "run"), server.bodies


def test_one_wrong_row_in_ten_thousand_is_found_within_30000_tokens_and_the_calls_are_recorded(tmp_path):
    orders = [[f"A{n:05}", f"Customer {n % 97}", n % 9 + 1, n % 40 + 0.5] for n in range(10_000)]
    header = ["Order", "Customer", "Count", "Price"]
    files = {
        "Questions/orders.xlsx": make.saved(make.workbook(header, *orders)),
        "Reference_answer/good.xlsx": make.saved(
            make.workbook([*header, "Total"], *([*o, o[2] * o[3]] for o in orders))
        ),
    }
    work = "import pandas as p; t = p.read_excel('inputs/orders.xlsx'); t['Total'] = t.Count * t.Price\n"
    work += "t.loc[6543, 'Total'] += 100; t.to_excel('output/totals.xlsx', index=False)"
    code = "import pandas as p; t = p.read_excel('output/totals.xlsx')\n"
    code += "print('wrong:', *t.Order[t.Total != t.Count * t.Price]); open('output/totals.xlsx', 'w')"

    def agent(episode):
        episode.call("run_python", code=work)
        episode.call("finish", summary="All totals are right.")

    def judge(body):
        return scores("wrong: A06543" not in text_of(body)) if turn_of(body) else call("run_python", code=code)

    names = {"attachment_filenames": ["orders.xlsx"], "reference_answer_attachment_filenames": ["good.xlsx"]}
    run, (first, second) = judged(tmp_path, agent, judge, row(weights=(1,), **names), files)

    assert run.report()["score"]["mean"] == 0 and size(first) + size(second) < 30_000
    assert "Cells changed (1):\n- Sheet1!E6545 (row of A06543): 23.5 -> 123.5" in text_of(first)
    assert "Read-only file system" in text_of(second)
    assert "wrong: A06543" in (run.path / "judge_calls.jsonl").read_text()
    assert "judge run_python" in command("replay", run.path, "--task", "t1").stdout
    assert replay(run, list(run.results().values()))["differences"] == []


def test_a_judge_that_never_stops_calling_is_told_to_and_then_leaves_the_episode_unscored(tmp_path):
    run, bodies = judged(tmp_path, delivering(a_txt="42"), call("read_file", path="../run.json"))
    assert "may lead out of the workspace" in text_of(bodies[1]) and "No calls are left" in text_of(bodies[-1])
    assert len(bodies) == MAX_CALLS + 3 and run.report()["unscored"] == 1


@pytest.mark.skipif(not find_browser(), reason="needs Chromium")
@pytest.mark.parametrize("sees", [True, False])
def test_the_judge_is_shown_a_page_as_it_runs_and_can_use_it(tmp_path, sees):
    page = "<p id=a></p><button onclick='a.textContent=6*7'>Go</button><script>a.textContent='Re'+'ady'; no()</script>"

    def judge(body):
        if not sees and "image_url" in json.dumps(body):
            return error(400, "this model takes no images")
        if turn_of(body):
            return scores("text: 42" in json.dumps(body["messages"][2:]))
        return call("open_page", path="output/a.html", steps=[{"action": "click", "label": "Go"}])

    run, bodies = judged(tmp_path, delivering(a_html=page), judge)
    assert all(each in text_of(bodies[0]) for each in ("text: Ready", "ReferenceError: no is not defined"))
    assert (pictures_in(bodies[0]), pictures_in(bodies[-1]), run.report()["score"]["mean"]) == (1, sees, 1)
