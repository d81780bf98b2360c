"""Folders in AgentIF-OneDay's layout, and a scripted judge. Its scores say nothing of any model."""

import json
import re

from tests.support.endpoint import call


def row(task_id="t1", weights=(1, 1, -1), **fields):
    criteria = [{"content": f"Point {n} of {task_id}", "score": weight} for n, weight in enumerate(weights)]
    return {"question_id": task_id, "description": f"Do task {task_id}.", "score_criteria": criteria, **fields}


def oneday_folder(folder, rows, files=None):
    """`files` are by their paths under Attachments/. By default each listed name is there, and holds itself."""
    shelves = {"attachment_filenames": "Questions", "reference_answer_attachment_filenames": "Reference_answer"}
    if files is None:
        listed = ((shelf, name) for each in rows for key, shelf in shelves.items() for name in each.get(key, ()))
        files = {f"{shelf}/{name}": name for shelf, name in listed}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path := folder / "Attachments" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "data.jsonl").write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in rows), "utf-8")
    return folder


def parts_of(body):
    content = body["messages"][-1]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(body):
    return "".join(part.get("text", "") for part in parts_of(body))


def pictures_in(body):
    return sum(part["type"] == "image_url" for part in parts_of(body))


def task_in(body):
    return re.search(r"Do task (\w+)\.", text_of(body))[1]


def scores(*satisfied, reasoning="Seen in the file"):
    marks = [{"index": n, "satisfied": found, "reasoning": f"{reasoning} ({n})."} for n, found in enumerate(satisfied)]
    return call("submit_scores", criteria=marks)


def delivering(**files):
    """An agent that writes these files, whose names have `_` for the dot."""

    def agent(episode):
        for name, content in files.items():
            episode.call("write_file", path=f"output/{name.replace('_', '.')}", content=content)
        episode.call("finish", summary="It is all in the files.", files=[])

    return agent
