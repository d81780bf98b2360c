"""The viewer as an application. It only reads, and only answers this machine's own browser."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from errands.bridges.serving import LocalOnly
from errands.core.errors import ErrandsError
from errands.viewer.episode_routes import add_episode_routes
from errands.viewer.library import Library, NotFound
from errands.viewer.look import install_look
from errands.viewer.pages import equip
from errands.viewer.run_routes import add_run_routes


def create_app(path: Path) -> FastAPI:
    """`path` is a run, an archive, or a folder of either."""
    library = Library(path)
    app = FastAPI(openapi_url=None)
    app.add_middleware(LocalOnly)
    pages = equip(install_look(app))
    add_run_routes(app, library, pages)
    add_episode_routes(app, library, pages)

    def explain(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return pages.problem(error.status_code, "There is no such page", "Check the address.")
        if isinstance(error, RequestValidationError):
            faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            return pages.problem(400, "This address is not valid", f"{faults}.")
        if isinstance(error, NotFound):
            return pages.problem(404, "That is not here", f"{error}.")
        return pages.problem(422, "This cannot be shown", f"{error}.")

    for kind in (HTTPException, RequestValidationError, ErrandsError, OSError, RecursionError):
        app.add_exception_handler(kind, explain)
    return app
