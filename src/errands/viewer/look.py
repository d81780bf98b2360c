"""What all of Errands' pages share: the templates, the stylesheet and script, and the headers that confine them."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import MutableHeaders
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.core.version import VERSION
from errands.viewer.figures import FILTERS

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


def install_look(app: FastAPI, *template_folders: Path) -> Pages:
    """Serve `/static/`, and put the security headers on every response that does not set its own."""
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(_Confined)
    return Pages(*template_folders)


class _Confined:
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
