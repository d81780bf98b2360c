"""Runs for the viewer to show, and a quick way to read its pages with no browser."""

import io

import lxml.html
from fastapi.testclient import TestClient

import errands
from errands.core.verdict import Verdict
from errands.formats.builder import Builder, Heading
from errands.runs.delivery import Delivery
from errands.runs.recorded import RecordedTask
from errands.runs.records import Attempt, Origin, Result
from errands.viewer.app import create_app
from tests.support import shop


class Visitor:
    def __init__(self, path):
        self.client = TestClient(create_app(path), base_url="http://127.0.0.1")

    def open(self, address, code=200, /, **query):
        response = self.client.get(address, params=query or None)
        assert response.status_code == code, words(lxml.html.fromstring(response.text))
        return lxml.html.fromstring(response.text)


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def part(page, name):
    return words(page.get_element_by_id(name))


def rows(page):
    return page.xpath("//*[@data-row]")


def too_small_to_tap(tab):
    """The links and controls that a browser's tab draws under 44 pixels high."""
    return tab.locator("a:not(.skip), button, summary, select, label:has(input)").evaluate_all(
        """all => all.filter(each => each.checkVisibility() && each.getBoundingClientRect().height < 43.5)
            .map(each => `${each.getBoundingClientRect().height}: ${each.outerHTML.slice(0, 80)}`)"""
    )


def played(folder, task, *calls, on=None):
    """A run of one hand-written shop task, whose id is `t`."""

    def agent(episode):
        for group in calls:
            episode.step(group)

    return errands.run(shop.seal(task, on), agent, out=folder)


def imported(root, name, kind, *episodes):
    """Each episode is the fields of its result, and any of `ledger`, `inference`, `request`, `files` and `answer`."""
    builder = Builder(root)
    builder.origin = Origin(format="test", name="an archive", digest="0" * 64)
    draft = builder.begin(Heading(name=name, kind=kind))
    for number, given in enumerate(episodes):
        fields = {"task_id": f"t{number}", "family": "f", "verdict": Verdict(correct=None, reward=None), **given}
        draft.add_task(RecordedTask(id=fields["task_id"], request=fields.pop("request", "Do it.")))
        if files := fields.pop("files", None):
            stored = tuple(draft.files.add(path, io.BytesIO(data)) for path, data in files.items())
            fields["delivery"] = Delivery(files=stored, finished=True, answer=fields.pop("answer", ""))
        tracks = {key: tuple(fields.pop(key, ())) for key in ("ledger", "inference")}
        attempt = Attempt(task_id="", repeat=0, outcome="completed", started=1.0, seconds=1.0, **tracks)
        draft.add(Result(repeat=draft.next_repeat(fields["task_id"]), **fields), attempt)
    builder.finish()
    return draft.folder
