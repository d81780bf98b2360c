"""A suite's episodes over HTTP."""

from errands.bridges.host import EpisodeHost
from errands.bridges.http.app import create_app
from errands.bridges.http.server import listen, serve

__all__ = ["EpisodeHost", "create_app", "listen", "serve"]
