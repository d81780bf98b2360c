"""A suite's episodes over HTTP."""

from errands.bridges.http.app import create_app, serve
from errands.bridges.http.routes import EpisodeHost
from errands.bridges.serving import listen

__all__ = ["EpisodeHost", "create_app", "listen", "serve"]
