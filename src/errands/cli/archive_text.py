"""An export or an import, for a person to read."""

from errands.cli.terminal import Styled, count, line, shell_word, table
from errands.core.codec import JsonObject

_RUNS_SHOWN = 20


def show_export(document: JsonObject) -> None:
    out, written = document["out"], document["written"]
    episodes = count(written.get("chats", document["episodes"]), "episode")
    line((f"Exported {episodes} of {count(len(document['runs']), 'run')} to {out}.", "bold"))
    if left_out := written.get("left_out"):
        line(f"Left out {left_out:,} that did not complete, made no call or earned too little.")
    if "seed" in (sampling := document["sampling"]):
        line(
            f"Kept {len(sampling['kept']):,} of {count(len(sampling['candidates']), 'agent version')}, ",
            f"and left out {count(sampling['incomplete_runs'], 'incomplete run')}.",
        )
    removed = [f"{kind.replace('_', ' ').replace('url', 'URL')}: {n:,}" for kind, n in document["removed"].items() if n]
    line(f"Removed {', '.join(removed)}." if removed else "Found no key, password, storage address or local path.")
    if withheld := document["withheld_episodes"]:
        line(
            (f"Withheld the content of {count(withheld, 'episode')} on your own attachments:", "yellow"),
            " the calls' arguments and results, model calls, answers, deliverables, errors, rubrics and reasons.",
            " Requests, the attachments' names and scores are kept. To keep it all, add --with-attachment-content.",
        )
    if document["answers"]:
        line(("Publishing this discloses its tasks.", "yellow"), " Compose fresh ones to test with.")
    else:
        line("Grading material is left out.")
    if document["format"] != "chat":
        command = "harbor view {} --jobs" if document["format"] == "harbor" else "errands view {}"
        line("See it: ", (command.format(shell_word(out)), "cyan"))


def show_import(document: JsonObject) -> None:
    runs = document["runs"]
    line((f"Imported {count(document['episodes'], 'episode')} of {count(len(runs), 'run')}.", "bold"))
    rows: list[list[Styled]] = [
        [
            run["run"],
            run["agent"],
            count(run["episodes"], "episode"),
            count(run["steps"], "step") if run["steps"] else "",
            count(run["tool_calls"], "tool call"),
        ]
        for run in runs[:_RUNS_SHOWN]
    ]
    table(rows, right=(2, 3, 4))
    if len(runs) > _RUNS_SHOWN:
        line(f"and {len(runs) - _RUNS_SHOWN:,} more", indent=2)
    line("See it: ", (f"errands view {shell_word(document['out'])}", "cyan"))
