import hashlib
import json
import zipfile

import pytest

import errands
from errands.files.workspace import StoredFile
from errands.kinds.desk.request import describe_attachment, request_suite
from errands.kinds.desk.samples.compose import compose_desk
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import Criterion, DeskTask, Reference

SOLUTION = [
    {"name": "write_file", "args": {"path": "output/sum.md", "content": "Three"}},
    {"name": "finish", "args": {"summary": "Summed."}},
]

TASK = {"id": "a", "request": "Do it."}
FILE = {"path": "a.txt", "sha256": "0" * 64, "bytes": 1}


@pytest.fixture
def saved(tmp_path):
    files = {}
    for name, text in {"numbers.csv": "1,2", "answer.md": "the-reference"}.items():
        (tmp_path / name).write_text(text)
        files[tmp_path / name] = describe_attachment(tmp_path / name)
    given, answer = files.values()
    task = DeskTask(
        id="sum",
        request="Add them up.",
        attachments=(given,),
        tags={"domain": ("Work",)},
        criteria=(Criterion("the-rubric", 2), Criterion("It invents a number.", -1)),
        reference=Reference("the-description", (answer,)),
        solution=SOLUTION,
    )
    suite = DeskSuite([task], {file.sha256: path for path, file in files.items()})
    suite.save(tmp_path / "suite")
    return suite, tmp_path / "suite"


def test_a_suite_is_read_back_as_it_was_saved(saved):
    suite, folder = saved
    loaded = errands.load_suite(folder)
    assert (loaded.kind, loaded.digest, loaded.tasks) == ("desk", suite.digest, suite.tasks)


def test_the_agent_sees_neither_rubric_nor_reference(saved, tmp_path, can_sandbox):
    def agent(episode):
        seen.extend([episode.request, episode.call("run_shell", command=f"grep -rs the- . {tmp_path}")["output"]])
        seen.append([file["path"] for file in episode.call("list_files")["files"]])

    seen = []
    errands.run(saved[1], agent, out=tmp_path / "run")
    assert seen == ["Add them up.\n\nAttached files (read-only):\n- inputs/numbers.csv", "", ["inputs/numbers.csv"]]


def test_the_oracle_plays_the_solution_in_worker_processes_and_gets_no_score_without_a_judge(saved, tmp_path):
    report = errands.run(saved[1], "oracle", repeats=2, jobs=2, sandbox=False, out=tmp_path / "run").report()
    assert [(row["answer"], row["files"][0]["bytes"]) for row in report["deliveries"]] == [("Summed.", 5)] * 2
    assert not {"pass_rate", "reward"} & report.keys()


def test_a_changed_task_or_file_and_a_newer_format_are_refused(saved):
    _, folder = saved
    content = (file := next((folder / "files").iterdir())).read_bytes()
    file.write_text("changed")
    with pytest.raises(errands.InputError, match=r"which holds .* has changed"):
        errands.load_suite(folder)
    file.write_bytes(content)
    (folder / "tasks.jsonl").write_text((folder / "tasks.jsonl").read_text().replace("Add", "Sum"))
    with pytest.raises(errands.InputError, match="since it was sealed"):
        errands.load_suite(folder)
    (folder / "suite.json").write_text(json.dumps({"format_version": 99, "kind": "desk"}))
    with pytest.raises(errands.InputError, match="upgrade"):
        errands.load_suite(folder)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"request": " "}, "empty"),
        ({"attachments": (StoredFile("../a", "0" * 64, 1),)}, "rename"),
        ({"attachments": (StoredFile("a", "0" * 64, 1), StoredFile("A", "1" * 64, 1))}, "2 attachments"),
        ({"drafts": (StoredFile("run.json", "0" * 64, 1),)}, "not under output/"),
        ({"criteria": (Criterion("A fault.", -1),)}, "nothing to earn"),
    ],
)
def test_a_faulty_task_is_refused(fields, fault):
    with pytest.raises(errands.InputError, match=fault):
        DeskSuite([DeskTask(**{"id": "a", "request": "Do it.", **fields})], {})


def test_an_attachment_that_is_too_large_packed_or_unpacked_is_refused(tmp_path, monkeypatch):
    with (tmp_path / "large.bin").open("wb") as file:
        file.truncate(200 * 1024**2 + 1)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(5001))
    monkeypatch.setattr("errands.kinds.desk.request.MAX_UNPACKED_BYTES", 5000)
    for name, fault in {"large.bin": "200 MB", "packed.xlsx": "unpacks", "": "folder", "gone": "not exist"}.items():
        with pytest.raises(errands.InputError, match=fault):
            request_suite("Read it.", [tmp_path / name])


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
