"""What the viewer shows of desk runs: a rubric's score, and an episode's files."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Header, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from errands.core.text import count
from errands.kinds.desk.breakdowns import HEADINGS
from errands.kinds.desk.pages.episode_files import files_of, kept_file
from errands.kinds.desk.pages.frames import framed
from errands.kinds.desk.pages.previews import preview_of
from errands.kinds.desk.pages.view import desk_view
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import KindPages
from errands.viewer.record import Record
from errands.viewer.summary import Group, Headline, Summary

# The policy holds even if the address is opened outside its frame.
_FRAME_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; "
    "font-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
    "X-DNS-Prefetch-Control": "off",
}


class RubricSummary(Summary):
    failures_unit = "Score lost"

    @property
    def measures(self) -> list[Headline]:
        return [Headline("Score", self.report["score"], 3)] if self.report["has_rubric"] else []

    def losses(self) -> list[tuple[str, int, float | None]]:
        return [(name, loss["episodes"], loss["cost"]) for name, loss in self.report["losses"].items()]

    def groups(self) -> dict[str, list[Group]]:
        headings, sizes = HEADINGS, self.report["groups"]
        tags = {
            headings.get(name, name): [
                Group(value, "", count(sizes[name][value]["tasks"], "task"), score, {"group": f"{name}:{value}"})
                for value, score in groups.items()
            ]
            for name, groups in self.report["by"].items()
        }
        families = [Group(name, "", "", score, {"family": name}) for name, score in self.report["families"].items()]
        return tags | {headings["family"]: families}


class DeskPages(KindPages):
    folder = Path(__file__).with_name("templates")
    template = "desk/episode.html"
    summary = RubricSummary

    def episode(self, record: Record, step: int | None) -> dict[str, object]:
        return desk_view(record, step)

    def add_routes(self, app: FastAPI, find: Callable[..., Record], page: Callable[..., Response]) -> None:
        @app.get("/runs/{key}/file")
        def file(record: Annotated[Record, Depends(find)], path: str) -> Response:
            kept, place = kept_file(record, path)
            return page("desk/file.html", record, Selection(), kept=kept, preview=preview_of(place, kept.name))

        @app.get("/runs/{key}/download")
        def download(record: Annotated[Record, Depends(find)], path: str) -> Response:
            kept, place = kept_file(record, path)
            return FileResponse(place, 200, _FRAME_HEADERS, "application/octet-stream", filename=kept.name or "file")

        @app.get("/runs/{key}/frame")
        def frame(
            record: Annotated[Record, Depends(find)], path: str, sec_fetch_dest: Annotated[str, Header()] = ""
        ) -> Response:
            kept, place = kept_file(record, path)
            if sec_fetch_dest == "document":  # With a window to itself it could pass for a page of ours.
                return RedirectResponse(record.at("file", path=path))
            return HTMLResponse(framed(kept, place, files_of(record)), headers=_FRAME_HEADERS)
