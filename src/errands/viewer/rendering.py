"""Rendering HTML for the viewer and the arena: templates, filters for numbers, static files and security headers."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import jinja2
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, FileSystemBytecodeCache
from starlette.datastructures import MutableHeaders
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.core.cache import cache_root
from errands.core.text import count
from errands.core.version import VERSION
from errands.sandbox.rules import size_text

_NONE = "\u2013"
STATIC = Path(__file__).with_name("static")
_TEMPLATES = Path(__file__).with_name("templates")
# No inline script, and no inline style either: a chart is SVG, and is drawn with attributes.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def number(value: float | None, digits: int = 0) -> str:
    return _NONE if value is None else f"{value:,.{digits}f}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return _NONE
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def dollars(cost: float | None) -> str:
    """A cost, with at least two digits that are not 0."""
    if cost is None:
        return _NONE
    return f"${cost:,.{2 if cost <= 0 else min(max(2, 1 - math.floor(math.log10(cost))), 8)}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return _NONE
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def moment(when: datetime | str | float | None) -> str:
    """A time in UTC, from a datetime, ISO 8601 text or seconds since 1970. Other text is left as it is."""
    if not when:
        return _NONE
    try:
        if isinstance(when, str):
            when = datetime.fromisoformat(when)
        time = when if isinstance(when, datetime) else datetime.fromtimestamp(when, UTC)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError, OSError):
        return str(when)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def along(value: float, low: float = 0.0, high: float = 1.0) -> str:
    """Where a value lies on an axis, as an SVG length."""
    return f"{min(max((value - low) / ((high - low) or 1), 0.0), 1.0):.2%}"


FILTERS: dict[str, Callable[..., Any]] = {
    "along": along,
    "counted": count,
    "dollars": dollars,
    "duration": duration,
    "moment": moment,
    "number": number,
    "percent": percent,
    "size": size_text,
}


class Pages:
    """Renders templates. Those in `folders` can extend `base.html` and import `macros.html`."""

    def __init__(self, *folders: Path) -> None:
        self.environment = Environment(
            loader=FileSystemLoader([*folders, _TEMPLATES]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.environment.filters.update(FILTERS)
        self.environment.globals.update(version=VERSION)

    def html(self, template: str, /, **context: object) -> str:
        text = self.environment.get_template(template).render(context)
        return text.encode(errors="replace").decode()  # A file's name may hold bytes that are no character.

    def response(self, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
        return HTMLResponse(self.html(template, **context), status)

    def problem(self, status: int, heading: str, message: str) -> HTMLResponse:
        return self.response("problem.html", status, heading=heading, message=message)


def install_pages(app: FastAPI, *template_folders: Path) -> Pages:
    """Serve `/static/`, and put the security headers on every response that does not set its own."""
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(_SecurityHeaders)
    return Pages(*template_folders)


class CompiledTemplates(FileSystemBytecodeCache):
    """Templates are compiled once, into the user's cache. Compiling takes longer than drawing any page."""

    def __init__(self) -> None:
        super().__init__(str(cache_root() / f"templates-{VERSION}-{jinja2.__version__}"))

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, ValueError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # The cache may be deleted at any time.
            Path(self.directory).mkdir(0o700, exist_ok=True)
            super().dump_bytecode(bucket)


class _SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, with_headers)
