"""The episodes of published races, in the viewer's own pages."""

from pathlib import Path

from fastapi import FastAPI
from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader

from errands.arena.host.arena import PUBLIC_RUNS, Arena
from errands.viewer.app import add_run_pages
from errands.viewer.kind_pages import add_viewer_helpers
from errands.viewer.library import Library
from errands.viewer.rendering import Pages


def add_episode_pages(app: FastAPI, arena: Arena) -> None:
    """The viewer is given only the folder of public copies, so no address can lead it to a race that is under way."""
    (folder := arena.folder.path / PUBLIC_RUNS).mkdir(exist_ok=True)
    pages = add_viewer_helpers(Pages())
    own = pages.environment.loader
    assert own
    frame = FileSystemLoader(Path(__file__).with_name("templates") / "episodes")
    pages.environment.loader = ChoiceLoader([frame, PrefixLoader({"unframed": own}), own])
    pages.environment.globals.update(arena=arena.manifest.name)
    add_run_pages(app, Library(folder), pages)
