"""What stays out of a run, an export and a shared page. The models are scripted."""

import json

import pytest

import errands
from errands.core.verdict import Verdict
from tests.support.archives import all_text
from tests.support.command import errands as command
from tests.support.desk import harness_model
from tests.support.endpoint import ScriptedEndpoint, call, error
from tests.support.judge import delivering, oneday_folder, row, scores, task_in
from tests.support.viewer import imported

KEY = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"
PATIENT = "Okonkwo"
ENVIRONMENT = {
    "DB_PASSWORD": ("hunter2", "hunter2"),
    "PGPASSWORD": ("tr0ub4dor&3", "tr0ub4dor&3"),
    "MYSQL_PWD": ("open-sesame", "open-sesame"),
    "SECRET_KEY_BASE": ("correct horse battery", "correct horse battery"),
    "SHOP_TOKEN": ("t0k3n-9z", "t0k3n-9z"),
    "DATABASE_URL": ("postgres://me:p%40ss-phrase@db.example/x", "p@ss-phrase"),
    "OPENAI_CUSTOM_HEADERS": ("X-Team: blue\nProxy-Auth: Bearer gateway-pass", "gateway-pass"),
}
SECRETS = [secret for _, secret in ENVIRONMENT.values()]


def found(folder, secrets):
    text = all_text(folder)
    return [each for each in secrets if each in text]


def test_the_environments_secrets_are_not_stored(small_suite, tmp_path, monkeypatch):
    for name, (value, _) in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    for name, value in {"SORT_KEY": "price", "POSTGRES_PASSWORD": "postgres", "PASSWORD_FILE": "notes-1.txt"}.items():
        monkeypatch.setenv(name, value)

    def agent(episode):
        episode.call("search", query=f"price postgres notes-1.txt blue {' '.join(SECRETS)}")

    run = errands.run(small_suite, agent, out=tmp_path / "run")
    assert found(run.path, SECRETS) == []
    assert "price postgres notes-1.txt blue [key]" in (run.path / "ledgers.jsonl").read_text()


@pytest.mark.parametrize("password", ["pässwörd-zq9", "tr0ub4dor&zq9", "a/b-é-zq9", 'a"b\\c-zq9', 'it\'s "zq9"'])
def test_a_password_is_not_stored_in_a_quoted_string(small_suite, tmp_path, monkeypatch, password):
    monkeypatch.setenv("DB_PASSWORD", password)
    python, go = json.dumps(password), json.dumps(password, ensure_ascii=False).replace("&", "\\u0026")
    quoted = [python, go, python.replace("/", "\\/"), json.dumps(python), repr(password), repr(python)]
    run = errands.run(small_suite, lambda episode: episode.call("search", query=" ".join(quoted)), out=tmp_path / "r")
    (query,) = {run.attempt(result).ledger[0].args["query"] for result in run.results().values()}
    assert (query.count("[key]"), "zq9" in query) == (len(quoted), False)


def test_a_password_that_is_a_number_leaves_the_runs_numbers_whole(small_suite, tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "12345678")
    run = errands.run(small_suite, lambda episode: episode.call("search", query="mug", k=912345678), out=tmp_path / "r")
    assert {run.attempt(result).ledger[0].args["k"] for result in run.results().values()} == {912345678}


def test_a_page_loses_all_that_an_export_loses(tmp_path):
    secrets = [*SECRETS, "swordfish", "plain-looking-value", "/far/ana"]
    failed = {"verdict": Verdict.of_error("agent_error"), "error": f"refused {' '.join(secrets)}/notes"}
    run = imported(tmp_path, "a", "generic", failed)
    variables = {name: value for name, (value, _) in ENVIRONMENT.items()}
    variables |= {"SMTP_PASS": "swordfish", "OPENAI_API_KEY": "plain-looking-value", "HOME": "/far/ana"}
    command("report", run, "--html", tmp_path / "page/report.html", **variables)
    command("export", run, "--format", "harbor", "--out", tmp_path / "jobs", **variables)
    for folder in (tmp_path / "page", tmp_path / "jobs"):
        assert found(folder, ["refused [key]", *secrets]) == ["refused [key]"]


def test_keys_in_a_request_are_nowhere_in_the_run(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("DB_PASSWORD", "hunter2")
    request = f"Use {KEY}, hunter2 and https://me:opensesame@shop.example on /home/ana/sales."
    done = errands.do(request, agent=delivering(a_txt="Done."), sandbox=False, out=tmp_path / "run")
    assert found(done.run.path, [KEY, "hunter2", "opensesame"]) == []
    kept = "Use [key], [key] and https://me:[password]@shop.example on /home/ana/sales."
    assert done.run.suite.tasks[0].request == kept
    assert "holds a key or password" in caplog.text


def test_a_file_of_tasks_loses_its_keys_and_keeps_its_story(tmp_path):
    tasks = oneday_folder(tmp_path / "tasks", [row(description=f"The wifi password is guest2024. Use {KEY}")])
    assert errands.load_suite(tasks).tasks[0].request == "The wifi password is guest2024. Use [key]"


@pytest.fixture(scope="module")
def private_run(private_cache, tmp_path_factory):
    """The agent reads a name in an attachment, and it and the judges repeat it wherever they can."""
    folder = tmp_path_factory.mktemp("private")
    rubric = [{"content": f"Names {PATIENT}", "score": 1}, {"content": "Is short", "score": 1}]
    rows = [row(name, attachment_filenames=["patients.csv"], score_criteria=rubric) for name in ("t1", "t2")]
    work = (
        call("read_file", path="inputs/patients.csv"),
        call(PATIENT, **{PATIENT: 1}),
        call("write_file", path=f"output/{PATIENT}.md", content=f"Dear {PATIENT}"),
        call("finish", summary=f"Wrote to {PATIENT}.", files=[f"output/{PATIENT}.md", f"output/{PATIENT}.pdf"]),
    )
    findings = {"t1": scores(True, False, reasoning=f"It names {PATIENT}"), "t2": error(400, f"Not {PATIENT}.")}
    with (
        ScriptedEndpoint(harness_model(work, work)) as model,
        ScriptedEndpoint(lambda body: findings[task_in(body)]) as judge,
    ):
        tasks = oneday_folder(folder / "tasks", rows, {"Questions/patients.csv": f"name\n{PATIENT}\n"})
        models = {"model": f"scripted@{model.url}", "judge": f"judge@{judge.url}"}
        return errands.run(tasks, "harness", **models, sandbox=False, out=folder / "run")


@pytest.mark.parametrize("form", ["harbor", "parquet", "oneday"])
def test_an_export_withholds_own_attachments_and_keeps_the_scores(private_run, form, tmp_path):
    exported = errands.export_runs(private_run, tmp_path / "out", format=form, with_harbor=form == "parquet")
    assert found(tmp_path, [PATIENT, "Do task t1.", "read_file"]) == ["Do task t1.", "read_file"]
    assert not list(tmp_path.rglob(f"*{PATIENT}*"))
    assert exported["withheld_episodes"] == 2
    report, original = errands.report(tmp_path / "out"), private_run.report()
    assert original["score"]["mean"] == 0.5
    for name in ("score", "usage", "unscored", "losses"):
        assert report[name] == original[name]
    assert [each["stages"] for each in report["deliveries"]] == [each["stages"] for each in original["deliveries"]]


@pytest.mark.parametrize("words", ["export {run} --format harbor --out {out}", "report {run} --html {out}/page.html"])
def test_the_command_says_what_it_withheld_and_keeps_it_if_asked(private_run, words, tmp_path):
    def typed(out):
        return [word.format(run=private_run.path, out=tmp_path / out) for word in words.split()]

    done = command(*typed("closed"))
    assert found(tmp_path / "closed", [PATIENT]) == []
    assert "on your own attachments" in done.stdout + done.stderr
    command(*typed("open"), "--with-attachment-content")
    assert found(tmp_path / "open", [PATIENT]) == [PATIENT]


def test_a_refined_request_withholds_the_earlier_answer_and_the_agents_errors(tmp_path):
    def agent(episode):
        episode.call("write_file", path=f"output/{PATIENT}.md", content=PATIENT)
        episode.call("finish", summary=PATIENT)

    def crashing(episode):
        raise ValueError(PATIENT)

    (attachment := tmp_path / "patients.csv").write_text(PATIENT)
    first = errands.do("Write to them.", attachment, agent=agent, sandbox=False, out=tmp_path / "runs/first")
    errands.do("Shorter.", from_run=first, agent=crashing, sandbox=False, out=tmp_path / "runs/second")
    errands.export_runs(tmp_path / "runs", tmp_path / "out/jobs", format="harbor")
    command("report", tmp_path / "runs", "--html", tmp_path / "out/page.html")
    assert found(tmp_path / "out", [PATIENT, "Shorter."]) == ["Shorter."]


def test_the_built_in_suites_files_are_not_private(tmp_path):
    run = errands.run(errands.compose(kind="desk", n=1), delivering(a_txt="Kept."), sandbox=False, out=tmp_path / "run")
    assert errands.export_runs(run, tmp_path / "out", format="harbor")["withheld_episodes"] == 0
    assert found(tmp_path / "out", ["Kept."]) == ["Kept."]
