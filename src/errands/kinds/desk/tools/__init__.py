"""The desk's tools. Each is a function, a line in this table, and its description in `tools.toml`."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import msgspec

from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.tools import Tool
from errands.kinds.desk.browser import find_browser
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.tools import code, comparing, deliverables, files, online, pages
from errands.kinds.desk.tools.context import ToolContext

__all__ = ["TOOLS", "ToolContext", "described_tools"]


class DeskTool(NamedTuple):
    run: Callable[..., object]  # Given a ToolContext and the checked arguments, it returns the observation.
    writes: bool = False  # It may change the workspace.
    listed: bool = True
    needs: Callable[[DeskSettings], object] = lambda settings: True
    runs_code: bool = False  # It changes files by other means than the workspace's own.


TOOLS = {
    "run_python": DeskTool(code.run_python, writes=True, runs_code=True),
    "run_shell": DeskTool(code.run_shell, writes=True, runs_code=True),
    "read_file": DeskTool(files.read_file),
    "write_file": DeskTool(files.write_file, writes=True),
    "edit_file": DeskTool(files.edit_file, writes=True),
    "list_files": DeskTool(files.list_files),
    "view_image": DeskTool(files.view_image),
    "open_page": DeskTool(pages.open_page, needs=lambda settings: find_browser()),
    "compare_files": DeskTool(comparing.compare_files),
    "web_search": DeskTool(online.web_search, needs=lambda settings: settings.web),
    "search_papers": DeskTool(online.search_papers, needs=lambda settings: settings.web),
    "fetch_page": DeskTool(online.fetch_page, writes=True, needs=lambda settings: settings.web),
    "generate_image": DeskTool(online.generate_image, writes=True, needs=lambda settings: settings.image_model),
    "finish": DeskTool(deliverables.finish, writes=True),
    "check_files": DeskTool(deliverables.check_files, writes=True, listed=False),
    "list_changes": DeskTool(comparing.list_changes, listed=False),
    "save_snapshot": DeskTool(deliverables.save_snapshot, listed=False),
    "restore_snapshot": DeskTool(deliverables.restore_snapshot, writes=True, listed=False),
    "report_stage": DeskTool(deliverables.report_stage, listed=False),
    "report_note": DeskTool(deliverables.report_note, listed=False),
}


class _Description(msgspec.Struct):
    description: str
    properties: JsonObject = {}
    required: list[str] = []
    unlisted: tuple[str, ...] = ()


@cache
def described_tools() -> dict[str, Tool]:
    return {
        name: Tool(
            name,
            each.description,
            {"type": "object", "properties": each.properties, "required": each.required, "additionalProperties": False},
            listed=TOOLS[name].listed,
            unlisted_arguments=each.unlisted,
        )
        for name, each in load_data(__file__, "tools.toml", dict[str, _Description]).items()
    }
