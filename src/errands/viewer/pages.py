"""What the viewer's templates can call, beyond what every page of Errands can."""

import shlex
from pathlib import Path

import msgspec
from jinja2 import ChoiceLoader, FunctionLoader

from errands.core.data import load_data
from errands.core.registry import kind_for_reading
from errands.viewer.addresses import address
from errands.viewer.kind_pages import pages_of
from errands.viewer.look import Pages
from errands.viewer.prose import brief, clip, prose
from errands.viewer.timeline import fields_of, gist_of


class StatusLabel(msgspec.Struct, frozen=True):
    label: str
    tone: str = ""


def equip(pages: Pages) -> Pages:
    environment = pages.environment
    assert environment.loader
    environment.loader = ChoiceLoader([environment.loader, FunctionLoader(_kind_template)])
    environment.filters.update(brief=brief, clip=clip, fields=fields_of, gist=gist_of, prose=prose, shell=shlex.quote)
    statuses = load_data(__file__, "statuses.toml", dict[str, StatusLabel])
    environment.globals.update(address=address, pages_of=pages_of, statuses=statuses)
    return pages


def _kind_template(name: str) -> str | None:
    """`shop/episode.html` is the file `episode.html` in the folder of that kind's pages."""
    kind, _, file = name.partition("/")
    folder = pages_of(kind_for_reading(kind)).folder
    path = folder and folder / Path(file).name
    return path.read_text(encoding="utf-8") if path and path.is_file() else None
