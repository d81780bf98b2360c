"""`errands export`: writes runs in one format, with a card (README.md), a record of provenance and checksums."""

import copy
import logging
import math
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import cast

from jinja2 import Environment, StrictUndefined
from msgspec.structs import replace

from errands.core.codec import JsonObject, file_digest, pretty
from errands.core.errors import InputError, unknown
from errands.core.limits import require_counts
from errands.core.progress import progress
from errands.core.registry import installed_kinds
from errands.core.storage import PathLike, new_folder, write_file
from errands.core.text import count
from errands.core.version import VERSION
from errands.formats.checksums import write_checksums
from errands.formats.evidence import PublishedRun
from errands.formats.finding import content_digest, files_under
from errands.formats.publisher import Publisher, published_id, sample
from errands.formats.writer import ExportWriter, Format, Options
from errands.runs.records import JUDGEMENTS, LEDGERS, MANIFEST, VERDICTS
from errands.runs.report import headline
from errands.runs.run import Run
from errands.runs.statistics import Interval

FORMATS = {
    "harbor": "errands.formats.harbor.writing",
    "parquet": "errands.formats.parquet.writing",
    "chat": "errands.formats.chat",
}
_ZIP = "harbor/recorded-jobs.zip"

log = logging.getLogger(__name__)


def export_runs(
    runs: Sequence[Run],
    out: PathLike,
    *,
    format: str,
    answers: bool = True,
    with_attachment_content: bool = False,
    with_harbor: bool = False,
    min_reward: float | None = None,
    sample_agents: int | None = None,
    seed: int = 0,
    source_split: str = "local",
    extra: Callable[[Path], object] | None = None,
) -> JsonObject:
    """Returns what `errands export --json` prints. `extra` adds files to the folder before it is checksummed."""
    _check(format, with_harbor, min_reward, sample_agents, seed)
    kept, sampling = sample(_exportable(runs, format, Path(out)), sample_agents, seed)
    options = Options(runs=len(kept), min_reward=min_reward, source_split=source_split)
    with new_folder(Path(out)) as folder:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch, ExitStack() as stack:
            files_at, jobs = Path(scratch, "files"), Path(scratch, "jobs")
            publisher = Publisher(kept, files_at, answers=answers, attachment_content=with_attachment_content)
            places = {format: folder, **({"harbor": jobs} if with_harbor else {})}
            writers = [stack.enter_context(_format(name).writing(place, options)) for name, place in places.items()]
            rows = [_publish(run, publisher, writers) for run in kept]
            counts, *_ = [writer.finish() for writer in writers]
            if with_harbor:
                _zip(jobs, folder / _ZIP)
        answers, withheld = publisher.has_disclosed, publisher.withheld_episodes
        review, episodes = publisher.scrubber.review(), sum(row["episodes"] for row in rows)
        write_card(
            folder,
            format=format,
            summary=f"{count(episodes, 'episode')} of {count(len(rows), 'run')}",
            runs=rows,
            counts=counts,
            content_digest=content_digest(folder / "data") if format == "parquet" else None,
            answers=answers,
            withheld=withheld,
            with_harbor=with_harbor,
            min_reward=min_reward,
            sampling=sampling,
            review=review,
        )
        provenance = {
            "source_hashes": {row["run_id"]: row.pop("sha256") for row in rows},
            "sampling": sampling,
            "validation": {"written": counts, "read_back": _READ_BACK if format == "parquet" else []},
            "security_review": {**review, "answers": answers, "withheld_episodes": withheld},
        }
        write_provenance(folder, provenance, as_folder=format == "parquet")
        if extra:
            extra(folder)
        files = write_checksums(folder)
    return {
        "format": format,
        "out": str(out),
        "runs": rows,
        "episodes": episodes,
        "written": counts,
        "files": files,
        "answers": answers,
        "withheld_episodes": withheld,
        "removed": review["removed"],
        "sampling": sampling,
    }


_READ_BACK = ["Each file has the rows that were written.", "Each episode joins a task, a run and an agent version."]


def _formats() -> dict[str, str]:
    return FORMATS | {name: home for kind in installed_kinds().values() for name, home in kind.export_formats.items()}


def _format(name: str) -> Format:
    return cast(Format, import_module(_formats()[name]))


def _check(format: str, with_harbor: bool, min_reward: float | None, sample_agents: int | None, seed: int) -> None:
    if seed and sample_agents is None:
        raise InputError("--seed chooses among agents; give it with --sample-agents")
    if format not in _formats():
        raise unknown("--format", format, _formats())
    if with_harbor and format != "parquet":
        raise InputError("--with-harbor adds Harbor jobs to a dataset; give it with --format parquet")
    if min_reward is not None and format != "chat":
        raise InputError("--min-reward chooses training data; give it with --format chat. Other formats keep failures")
    if min_reward is not None and not math.isfinite(min_reward):
        raise InputError(f"--min-reward must be a number, not {min_reward}")
    if sample_agents is not None:
        require_counts(sample_agents=sample_agents)


def _exportable(runs: Sequence[Run], format: str, out: Path) -> list[Run]:
    """Each run once."""
    holds, distinct = _format(format).holds, dict[str, Run]()
    if not runs:
        raise InputError("there is nothing to export; give a run")
    for run in runs:
        if not holds(run.kind):
            raise InputError(
                f"{run.label} is a {run.manifest.kind} run, which --format {format} cannot hold; "
                "choose harbor or parquet"
            )
        if out.resolve().is_relative_to((run.path / "suite").resolve()):
            raise InputError(f"{out} lies inside the suite of {run.label}, which is sealed; choose another --out")
        if (first := distinct.get(published_id(run.manifest))) and _only_shares_its_id(run, first):
            run = copy.copy(run)
            run.manifest = replace(
                run.manifest, origin=run.manifest.origin and replace(run.manifest.origin, run_id=None)
            )
        first = distinct.setdefault(published_id(run.manifest), run)
        if Path(first.label).resolve() != Path(run.label).resolve():
            raise InputError(f"{first.label} and {run.label} are copies of one run; give only one")
    played = [run for run in distinct.values() if next(run.history(), None)]
    for run in distinct.values():
        if not played:
            raise InputError(f"{run.label} has no episode yet; play some with `errands resume`")
        if run not in played:
            log.warning(f"{run.label} has no episode yet, and is left out")
    return played


def _only_shares_its_id(run: Run, first: Run) -> bool:
    """Other people's archives may each have a run called `1`."""
    is_foreign = run.manifest.origin is not None and run.manifest.agent.kind == "external"
    return is_foreign and file_digest(run.path / VERDICTS) != file_digest(first.path / VERDICTS)


def _publish(run: Run, publisher: Publisher, writers: list[ExportWriter]) -> JsonObject:
    heading, report = publisher.heading(run), run.scoring.totals()
    if report["unscored"]:
        log.warning(f"{run.label} has {count(report['unscored'], 'unscored episode')}; the card says so")
    if run.manifest.agent.privileged and not publisher.answers:
        log.warning(f"{run.label} was played from the answers, so its calls show them in spite of --no-answers")
    row, episodes = _row(run, heading, report), 0
    with progress(f"Exporting {heading.name}", report["episodes"]) as advance:
        for episode in publisher.episodes(run, heading):
            for writer in writers:
                writer.add(episode)
            episodes += 1
            advance()
    for writer in writers:
        writer.end_run()
    return row | {"episodes": episodes}


def _row(run: Run, heading: PublishedRun, report: JsonObject) -> JsonObject:
    manifest = heading.manifest
    sources = (run.path / name for name in (MANIFEST, LEDGERS, VERDICTS, JUDGEMENTS))
    return {
        "name": heading.name,
        "run_id": heading.id,
        "agent_version_id": heading.agent_version_id,
        "kind": manifest.kind,
        "agent": manifest.agent.name,
        "model": manifest.settings.model.model if manifest.settings.model else None,
        "privileged": manifest.agent.privileged,
        "unscored": report["unscored"],
        "score": headline(report),
        "reward": report["score" if "score" in report else "reward"],
        "sha256": {
            "suite": manifest.suite.digest,
            "agent": manifest.agent.digest,
            **{path.name: file_digest(path) for path in sources if path.is_file()},
        },
    }


def _zip(folder: Path, target: Path) -> None:
    """With no dates, so that the same runs give the same bytes."""
    target.parent.mkdir()
    with zipfile.ZipFile(target, "w") as packed:
        for path in files_under(folder):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
            with path.open("rb") as source, packed.open(member, "w") as sink:
                shutil.copyfileobj(source, sink)


def write_card(folder: Path, **facts: object) -> None:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters |= {"cell": _cell, "interval": _interval, "first_upper": lambda text: text[0].upper() + text[1:]}
    template = templates.from_string(Path(__file__).with_name("card.md").read_text(encoding="utf-8"))
    (folder / "README.md").write_text(template.render(version=VERSION, **facts), encoding="utf-8")


def write_provenance(folder: Path, parts: dict[str, JsonObject], *, as_folder: bool) -> None:
    """Harbor would take a folder for a job, so only a dataset gets one."""
    if not as_folder:
        write_file(folder / "provenance.json", pretty(parts))
        return
    (folder / "provenance").mkdir()
    for name, content in parts.items():
        write_file(folder / "provenance" / f"{name.replace('_', '-')}.json", pretty(content))


def _cell(text: str | None) -> str:
    """A name stays text in a Markdown table."""
    return re.sub(r"[\\`*_|<>\[\]&!#]", r"\\\g<0>", " ".join((text or "").split()))


def _interval(score: Interval) -> str:
    return "none" if score["mean"] is None else "{mean:.3f} ({low:.3f} to {high:.3f})".format_map(score)
