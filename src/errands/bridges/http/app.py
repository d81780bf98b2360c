"""The application: routes, errors and documentation."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from errands.bridges.host import EpisodeHost
from errands.bridges.http.docs import docs_page
from errands.bridges.http.guard import Guard, problem
from errands.bridges.http.routes import routes
from errands.bridges.oro.wire import Refusal
from errands.core.errors import ErrandsError, InfrastructureError
from errands.core.version import VERSION

_SUMMARY = "Start an episode, call its tools until it is done, then end it to get the verdict."
_NOTHING_FETCHED = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

log = logging.getLogger(__name__)


def create_app(host: EpisodeHost) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(title="Errands", version=VERSION, description=_SUMMARY, docs_url=None, redoc_url=None)
    app.include_router(routes(host))
    app.add_middleware(Guard)
    for kind in (ErrandsError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return HTMLResponse(docs_page(app.openapi()), headers=_NOTHING_FETCHED)

    @app.get("/", include_in_schema=False)
    def home() -> Response:
        return RedirectResponse("docs")

    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error.__cause__, InfrastructureError):  # The cause is for whoever runs the server, not the agent.
        log.warning("An episode was broken off: %s", error.__cause__)
    match error:
        case Refusal():
            return problem(error.status, str(error))
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))[:100]
            return problem(422, f"{place}: {first['msg']}; /docs shows what to send")
        case HTTPException():
            response = problem(error.status_code, f"{error.detail.lower()}; /docs lists the routes")
            response.headers.update(error.headers or {})
            return response
        case ErrandsError():
            return problem(500, str(error))
    return problem(500, "the server failed; its standard error says why")
