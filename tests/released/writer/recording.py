"""What each release's writer does alike, in the folder that becomes its archive. It must run under release 0.1 too."""

import lzma
import tarfile
import zipfile
from pathlib import Path

import errands
from tests.support import command
from tests.support.endpoint import call, say
from tests.support.harness import kind_of


def interrupt(server, requests, suite, out, *flags):
    """Kill a run while it waits for the answer to this request."""
    flags = "--model", "scripted", "--base-url", server.url, "--jobs", 1, "--out", out, *flags
    with command.launch("run", suite, *flags) as process:
        command.wait_until(lambda: len(server.requests) >= requests, process)
        process.kill()


def harness_model(body):
    stage = kind_of(body)
    if stage == "planning":
        return call("submit_plan", requirements=["The total is given."], subtasks=[{"title": "Sum", "goal": "Add up."}])
    if stage == "verify":
        return call("submit_verdict", completed=True, reason="Read.", missing_items=[], suggestions=[])
    if stage != "work":
        return say("Here it is.")
    if any(message["role"] == "tool" for message in body["messages"]):
        return call("finish", summary="Added up.", files=["output/sum.md"])
    return call("write_file", path="output/sum.md", content="The total is 42.")


def exported(*exports):
    """Each is a name, a run, a format and options. It is imported again, if its format can be."""
    for name, run, format, options in exports:
        errands.export_runs(run, f"exports/{name}", format=format, **options)
        if format != "chat":
            errands.import_runs(f"exports/{name}", f"imported/{name}")
    return {name: {"run": run, "format": format} for name, run, format, _ in exports}


def described_suite(path):
    suite = errands.load_suite(path)
    episodes = {task.id: suite.start(task.id) for task in suite.tasks}
    shown = {name: {"request": episode.request, "tools": episode.tools} for name, episode in episodes.items()}
    for episode in episodes.values():
        episode.verdict()
    return {"digest": suite.digest, "shown": shown}


def described_run(path):
    run = errands.load_run(path)
    verdicts = {f"{task}/{repeat}": verdict.to_dict() for (task, repeat), verdict in run.verdicts().items()}
    return {"report": run.report(), "verdicts": verdicts}


def described():
    """What this release says of every suite, run and catalog."""
    runs = [path for folder in ("runs", "unfinished", "imported") for path in sorted(Path(folder).iterdir())]
    catalogs = sorted(Path("catalogs").iterdir())
    return {
        "suites": {str(path): described_suite(path) for path in sorted(Path("suites").iterdir())},
        "runs": {str(path): described_run(path) for path in runs},
        "catalogs": {str(path): command.errands_json("catalog", "info", path) for path in catalogs},
    }


def inflate(path):
    """Office files have most of their parts in common, and xz finds that only where they are not compressed."""
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(path, "w") as plain:
        for name, content in parts.items():
            plain.writestr(zipfile.ZipInfo(name), content)


def pack(archive):
    def unowned(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    filters = [{"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "dict_size": 2**25}]
    with lzma.open(archive, "wb", filters=filters) as file, tarfile.open(fileobj=file, mode="w") as packed:
        for path in sorted(Path().iterdir()):
            packed.add(path, filter=unowned)
