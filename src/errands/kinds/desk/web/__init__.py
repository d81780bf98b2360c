"""The desk's ways out to the web. Each is a plain function that raises ToolError with words that a model can act on."""

from errands.kinds.desk.web.images import generate_image
from errands.kinds.desk.web.pages import Fetched, fetch_page
from errands.kinds.desk.web.search import search_papers, web_search

__all__ = ["Fetched", "fetch_page", "generate_image", "search_papers", "web_search"]
