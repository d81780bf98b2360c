"""The tools that reach beyond this machine. They run here, since the sandbox has no network."""

import io
import mimetypes
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from errands.core.codec import JsonObject, digest
from errands.core.errors import ToolError
from errands.kinds.desk.tools.context import ToolContext
from errands.kinds.desk.tools.files import PAGE_CHARACTERS

DOWNLOADS = "downloads"
_PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".gif": "GIF"}


def web_search(context: ToolContext, query: str) -> JsonObject:
    from errands.kinds.desk import web

    return {"results": web.web_search(query, searxng_url=context.settings.searxng)}


def search_papers(context: ToolContext, query: str) -> JsonObject:
    from errands.kinds.desk import web

    return {"results": web.search_papers(query)}


def fetch_page(context: ToolContext, url: str) -> JsonObject:
    from errands.kinds.desk import web

    fetched = web.fetch_page(url)
    path = _download_path(fetched.url, fetched.media_type if fetched.data else "text/plain")
    context.workspace.write(path, io.BytesIO(fetched.data or fetched.text.encode()))
    seen = {"url": fetched.url, "title": fetched.title, "path": path}
    if fetched.data or len(fetched.text) > PAGE_CHARACTERS:
        seen["note"] = f"All of it is in {path}, which read_file pages through."
    return seen | {"text": fetched.text[:PAGE_CHARACTERS]}


def generate_image(context: ToolContext, prompt: str, path: str) -> JsonObject:
    from errands.kinds.desk import web

    assert context.settings.image_model
    context.workspace.write(path, io.BytesIO())  # A wrong path is found before the picture is paid for.
    data = _as_named(
        web.generate_image(context.settings.image_model, prompt, account=context.settings.image_account), path
    )
    context.workspace.write(path, io.BytesIO(data))
    return {"path": path, "bytes": len(data)}


def _as_named(picture: bytes, path: str) -> bytes:
    """The model chooses the format, and the agent the file's name."""
    from PIL import Image

    wanted = _PICTURE_FORMATS.get(PurePosixPath(path).suffix.lower())
    try:
        with Image.open(io.BytesIO(picture)) as image:
            if wanted in (None, image.format):
                return picture
            image.convert("RGB" if wanted == "JPEG" else "RGBA").save(converted := io.BytesIO(), wanted)
    except (OSError, ValueError, Image.DecompressionBombError):
        raise ToolError("The image model's picture does not open. Try again, or draw it with code.") from None
    return converted.getvalue()


def _download_path(url: str, media_type: str | None) -> str:
    """The same address always gets the same name, and a stranger has no say in the folder."""
    parts = urlsplit(url)
    name = PurePosixPath(re.sub(r"[^\w./]+", "-", unquote(parts.path), flags=re.ASCII))
    suffix = mimetypes.guess_extension(media_type or "")
    suffix = name.suffix[:10] if suffix in (None, ".bin") else suffix
    return f"{DOWNLOADS}/{name.stem[:60].strip('.-') or 'page'}-{digest(url)[:8]}{suffix}"
