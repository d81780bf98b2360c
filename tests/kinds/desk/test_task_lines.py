import hashlib
import json

import pytest

import errands
from errands.kinds.desk.samples.compose import compose_desk

TASK = {"id": "a", "request": "Do it."}
FILE = {"path": "a.txt", "sha256": "0" * 64, "bytes": 1}


def sealed(folder, task):
    line = json.dumps(task)
    manifest = {"format_version": 1, "kind": "desk", "tasks": 1, "digest": hashlib.sha256(line.encode()).hexdigest()}
    (folder / "tasks.jsonl").write_text(line + "\n")
    (folder / "suite.json").write_text(json.dumps(manifest))
    return folder


def checked(rule):
    return {"criteria": [{"content": "Right", "weight": 1, "check": {"file": "a.md", "rules": [rule]}}]}


def test_a_composed_task_has_rules_2_in_its_digest(tmp_path):
    compose_desk(1, 0, ["trip"]).save(tmp_path)
    assert errands.load_suite(tmp_path).tasks[0].rules == 2
    (tmp_path / "tasks.jsonl").write_text((tmp_path / "tasks.jsonl").read_text().replace('"rules":2,', ""))
    with pytest.raises(errands.InputError, match="since it was sealed"):
        errands.load_suite(tmp_path)


def test_a_task_that_names_no_rules_has_rules_1_and_is_written_as_it_was(tmp_path):
    (task,) = errands.load_suite(sealed(tmp_path, TASK)).tasks
    assert (task.rules, task.to_dict()) == (1, TASK)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"rules": 3, "novelty": 1, "criteria": "of another shape"}, "rules version 3.*upgrade Errands"),
        ({"rules": 0}, "no version"),
        ({"attachment": [FILE]}, "`attachment`; did you mean `attachments`"),
        ({"attachments": [FILE | {"byte": 1}]}, r"`byte` in attachments\[0\]; did you mean `bytes`"),
        ({"reference": {"files": [{"paht": "a"}]}}, r"`paht` in reference.files\[0\]; did you mean `path`"),
        ({"criteria": [{"content": "Right", "wieght": 1}]}, "did you mean `weight`"),
        ({"solution": [{"name": "finish", "arg": {}}]}, r"`arg` in solution\[0\]; did you mean `args`"),
        (checked({"rule": "says", "baned": {}}), r"in criteria\[0\].check.rules\[0\]; did you mean `banned`"),
    ],
)
def test_newer_rules_and_unknown_fields_are_refused_by_name(tmp_path, fields, fault):
    with pytest.raises(errands.InputError, match=f"line 1: .*{fault}"):
        errands.load_suite(sealed(tmp_path, TASK | fields))
