"""Writing, editing and listing files."""

import io

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.desk.tools.context import ToolContext

MAX_EDITED_BYTES = 16 * 1024 * 1024
MAX_LISTED = 1000


def write_file(bench: ToolContext, path: str, content: str) -> JsonObject:
    data = content.encode()
    bench.workspace.write(path, io.BytesIO(data))
    return {"path": path, "bytes": len(data)}


def edit_file(bench: ToolContext, path: str, old: str, new: str) -> JsonObject:
    with bench.workspace.open(path) as file:
        data = file.read(MAX_EDITED_BYTES + 1)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text or len(data) > MAX_EDITED_BYTES:
        raise ToolError(f"{path} is not UTF-8 text of at most 16 MB. Change it with run_python.")
    if old not in text and "\r\n" in text:  # A model sees no difference between the two kinds of line end.
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    if not old or old not in text:
        raise ToolError(f"`old` does not occur in {path}. Copy it from the file exactly, spaces included.")
    if (times := text.count(old)) > 1:
        raise ToolError(f"`old` occurs {times} times in {path}. Include more of the text around it.")
    return write_file(bench, path, text.replace(old, new))


def list_files(bench: ToolContext, path: str = "") -> JsonObject:
    listing = bench.workspace.scan(path)
    files = [{"path": name, "bytes": entry.st_size} for name, entry in listing.files.items()]
    notes = [f"{name} {why}." for name, why in listing.strays.items()][:MAX_LISTED]
    if len(files) > MAX_LISTED:
        notes.append(f"{len(files) - MAX_LISTED:,} more files are not shown. List one folder at a time.")
    return {"files": files[:MAX_LISTED]} | ({"notes": notes} if notes else {})
