import json
import unicodedata

import pytest

import errands
from errands import InputError
from tests.support.judge import oneday_folder, row


def real_rows(shared, name):
    return [json.loads(line) for line in (shared / "data/oneday" / name).read_text("utf-8").splitlines()]


def names(files):
    return [file.path for file in files]


def test_the_real_rows_load_and_the_agent_is_told_no_answer(shared, tmp_path):
    rows = real_rows(shared, "agentif_oneday_sample.jsonl")
    suite = errands.load_suite(oneday_folder(tmp_path, rows))
    assert [task.id for task in suite.tasks] == [each["question_id"] for each in rows] and len(rows) == 16
    for task, given in zip(suite.tasks, rows, strict=True):
        assert [(c.content, c.weight) for c in task.criteria] == [tuple(c.values()) for c in given["score_criteria"]]
        told = task.briefing.removeprefix(given["description"])
        assert told.splitlines()[3:] == [f"- inputs/{n.split(' + ')[-1]}" for n in given["attachment_filenames"]]


@pytest.mark.parametrize(
    "on_disk",
    [
        lambda name: name,
        lambda name: name.replace(".", "_", name.count(".") - 1),
        lambda name: " ".join(name.replace("attachement", "attachment").split()),
        lambda name: unicodedata.normalize("NFD", name).replace("\u2019", "_").replace("\u2011", "-").upper(),
    ],
)
def test_every_name_in_the_benchmark_finds_its_own_file(shared, tmp_path, on_disk):
    index = real_rows(shared, "agentif_oneday_index_104.jsonl")
    shelves = {"Questions": "attachment_filenames", "Reference_answer": "reference_answer_attachment_filenames"}
    rows = [row(each["question_id"], each["weights"], **{key: each[key] for key in shelves.values()}) for each in index]
    files = {f"{shelf}/{on_disk(n)}": n for shelf, key in shelves.items() for each in rows for n in each[key]}
    suite = errands.load_suite(oneday_folder(tmp_path, rows, files))
    for task, given in zip(suite.tasks, rows, strict=True):
        listed = [name for key in shelves.values() for name in given[key]]
        assert [suite.sources[file.sha256].read_text("utf-8") for file in task.files] == listed
        assert names(task.files) == [" ".join(name.split(" + ", 2)[2].split()) for name in listed]


def test_names_with_no_prefix_or_the_same_plain_name_are_kept_apart(tmp_path):
    listed = ["A+F2000+List.csv", "t1 + attachment + a.txt", "t0 + atachment + a.txt"]
    task = errands.load_suite(oneday_folder(tmp_path, [row(attachment_filenames=listed)])).tasks[0]
    assert names(task.attachments) == ["A+F2000+List.csv", "a.txt", "a (2).txt"]


def test_all_missing_files_are_listed_at_once_and_none_is_mistaken_for_another(tmp_path):
    rows = [
        row("t1", attachment_filenames=["t1 + attachment + image (1).png", "t1 + attachment + image-1.png"]),
        row("t2", attachment_filenames=["t2 + attachment + image (1).png", "../../data.jsonl", "big.pdf"]),
        row("t3", reference_answer_attachment_filenames=["t3 + answer + sums.xlsx"]),
    ]
    files = {
        "Questions/t1 + attachment + image (1).png": "x",
        "Questions/big.pdf": "version https://git-lfs.github.com/spec/v1",
    }
    with pytest.raises(InputError) as refusal:
        errands.load_suite(oneday_folder(tmp_path, rows, files))
    said = str(refusal.value)
    assert "3 files are missing" in said and "git lfs pull" in said and "\n" not in said
    assert all(name in said for name in ("image-1.png", "t2 + attachment + image (1)", "../data.jsonl", "sums.xlsx"))


ROWS = [row("t1", title="Caf\u00e9 \u57c3\u53ca", task_tag="Iterative Refinement", time="1-4h"), row("t2", [2, -1])]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in ROWS)
SAVED = {
    "byte order mark": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "windows lines": LINES.replace("\n", "\r\n\r\n").encode(),
    "array": json.dumps(ROWS, indent=2).encode(),
    "indented rows": "\n".join(json.dumps(each, indent=2) for each in ROWS).encode(),
    "weights as text": LINES.replace(": 1}", ': "+1"}').replace(": -1}", ': "\u22121.0"}').encode(),
    "nulls": LINES.replace('"description"', '"attachment_filenames": null, "domain_tag": NaN, "description"').encode(),
    "criteria with ids": LINES.replace('"content"', '"criterion_id": "c1", "content"').encode(),
    "tags retyped": LINES.replace('"Iterative Refinement"', '["iterative_refinement"]').replace("4h", "4 H").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_however_the_rows_were_saved_the_suite_is_the_same(tmp_path, how):
    expected = errands.load_suite(oneday_folder(tmp_path, ROWS)).digest
    (tmp_path / "data.jsonl").write_bytes(SAVED[how])
    assert errands.load_suite(tmp_path).digest == errands.load_suite(tmp_path / "data.jsonl").digest == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question_id": "t3", "descri', "not valid JSON"),
        ("7", "not a JSON object"),
        (json.dumps(row("t1")), "question_id 't1' too"),
        (json.dumps(row("t3", description=" ")), "`description` is missing"),
        (json.dumps(row("t3", [])), "`score_criteria` is missing"),
        (json.dumps(row("t3", [1, "1,5"])), r"score_criteria\[1\] is \"1,5\""),
        (json.dumps(row("t3", [True])), "no weight"),
        (json.dumps(row("t3", [float("nan")])), "no weight"),
        (json.dumps(row("t3", [-1])), "nothing to earn"),
        (json.dumps(row("t3", attachments=["a.txt"])), "`attachments`; did you mean `attachment_filenames`"),
        (json.dumps(row("t3", criteria=[])), "`criteria`; did you mean `score_criteria`"),
        (json.dumps(row("t3")).replace("description", "descripton"), "did you mean `description`"),
        (json.dumps(row("t3")).replace('"score"', '"scor"'), r"`scor` in score_criteria\[0\]; did you mean `score`"),
        (json.dumps(row("t3", zzz=1)), "`zzz`; remove it, or use question_id, title"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(tmp_path, line, cause):
    (tmp_path / "data.jsonl").write_text(f"{LINES}\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=rf"data\.jsonl, line 4: .*{cause}"):
        errands.load_suite(tmp_path)


def test_a_saved_suite_does_not_change_with_the_folder_that_it_came_from(tmp_path):
    suite = errands.load_suite(oneday_folder(tmp_path / "from", [row(attachment_filenames=["a.txt"])]))
    suite.save(tmp_path / "saved")
    (tmp_path / "from/Attachments/Questions/a.txt").write_text("edited")
    assert errands.load_suite(tmp_path / "saved").digest == suite.digest
