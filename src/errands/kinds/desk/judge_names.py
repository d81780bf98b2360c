"""Keeping apart the votes of judges that have one model name and different addresses."""

from msgspec import UNSET
from msgspec.structs import replace

from errands.core.codec import pretty
from errands.core.storage import parse
from errands.runs.judgements import Judgements
from errands.runs.options import RunOptions
from errands.runs.rewrite import replace_file
from errands.runs.writer import RunWriter

JUDGES = "judges.json"  # The address of each judge, by the name that its votes are kept under.


def with_judge_named(writer: RunWriter, settings: RunOptions) -> RunOptions:
    """The first judge to answer goes by its model's name, and one at another address by NAME@URL."""
    path, before, judge = writer.run.path / JUDGES, writer.run.manifest.settings, settings.judge
    if not judge or judge == before.judge:
        return replace(settings, judge_alias=before.judge_alias)
    addresses = parse(path.read_bytes(), dict[str, str], str(path)) if path.exists() else {}
    if before.judge:
        addresses[before.judge_name] = before.judge.base_url
    alias = f"{judge.model}@{judge.base_url}"
    is_taken = addresses.get(judge.model) != judge.base_url and Judgements(writer.run.path).has_answered(judge.model)
    settings = replace(settings, judge_alias=alias if is_taken or alias in addresses else UNSET)
    with writer.writing():
        replace_file(path, [pretty(addresses | {settings.judge_name: judge.base_url})])
    return settings
