"""The arena's web pages. They call the same operations as the API, as the same user, so they reveal no more."""

from errands.arena.pages.routes import add_pages

__all__ = ["add_pages"]
