"""The arena's web pages. They ask the host what the API asks it, in the same caller's name, so they show no more."""

from errands.arena.pages.routes import add_pages

__all__ = ["add_pages"]
