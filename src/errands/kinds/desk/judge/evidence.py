"""All that the judge is first shown of one episode: its files as read and drawn, and how they differ."""

from collections.abc import Mapping

import msgspec

from errands.core.codec import encode
from errands.core.errors import ToolError
from errands.core.extras import MissingExtraError
from errands.files.documents import Image
from errands.files.documents.differences import TABLES
from errands.files.workspace import FolderError, StoredFile
from errands.kinds.desk.browser import BrowserError
from errands.kinds.desk.grading import for_judge
from errands.kinds.desk.judge.fitting import EvidenceItem, Role, preview
from errands.kinds.desk.judge.prompting import phrase
from errands.kinds.desk.judge.tools import JudgeTools, Locate
from errands.kinds.desk.task import Criterion, DeskTask
from errands.kinds.desk.tools import pages
from errands.kinds.desk.tools.comparing import comparisons
from errands.runs.delivery import Delivery

MAX_FILES = 200  # Of one role. An agent may deliver a whole folder of libraries.
_MOST_PAGES = 5  # Of one role. The judge can open the others.
_PAGE_CHARACTERS = 20_000


class JudgeInput(msgspec.Struct, frozen=True, kw_only=True):
    """The request, the criteria and the evidence of one episode."""

    request: str
    criteria: tuple[Criterion, ...]  # Those that no code checks.
    background: tuple[EvidenceItem, ...]  # What the agent was given, and the reference.
    work: tuple[EvidenceItem, ...]  # What it handed over.
    unseen: tuple[str, ...] = ()  # A sentence for each thing that could not be read, or is shown in part.
    tools: JudgeTools | None = None


def read_material(task: DeskTask, delivery: Delivery, given: Locate, delivered: Locate) -> JudgeInput:
    tools = JudgeTools(task, delivery, given, delivered)
    criteria = tuple(task.criteria[index] for index in for_judge(task))
    reader = _EvidenceReader(tools, [criterion.content for criterion in criteria])
    described = task.reference.description.strip()
    background = (
        *reader.read("attachment", tools.attachments),
        *reader.read("draft", tools.drafts),
        *([EvidenceItem("reference", phrase("reference_name"), described)] if described else []),
        *reader.read("reference", tools.references),
    )
    listing = [*(f"{file.path} ({file.bytes:,} bytes)" for file in delivery.files), *delivery.problems]
    work = (
        EvidenceItem("listing", phrase("listing_name"), "\n".join(listing) or phrase("no_files")),
        *reader.read("deliverable", tools.deliverables),
        *(EvidenceItem("differences", title, text) for title, text in comparisons(tools.context)),
        EvidenceItem("answer", phrase("answer_name"), delivery.answer or phrase("no_answer")),
    )
    unseen = tuple(reader.unseen)
    return JudgeInput(
        request=task.briefing, criteria=criteria, background=background, work=work, unseen=unseen, tools=tools
    )


class _EvidenceReader:
    def __init__(self, tools: JudgeTools, wording: list[str]) -> None:
        self.unseen: list[str] = []
        self._tools, self._wording = tools, wording

    def read(self, role: Role, files: Mapping[str, StoredFile]) -> list[EvidenceItem]:
        """`files` are by their paths in the judge's workspace."""
        nearest = sorted(files, key=lambda path: path.count("/"))[:MAX_FILES]
        if len(files) > MAX_FILES:
            self.unseen.append(phrase("unread_files", count=len(files) - MAX_FILES, role=role))
        opened = [path for path in nearest if pages.is_page(path) or pages.can_open(path)][:_MOST_PAGES]
        return [self._file(role, path, files[path].path, is_opened=path in opened) for path in nearest]

    def _file(self, role: Role, path: str, name: str, *, is_opened: bool) -> EvidenceItem:
        """A file as evidence, even if it does not open."""
        try:
            document = self._tools.context.read(path, "all" if role == "deliverable" else "usual")
        except (ToolError, FolderError) as error:
            if isinstance(error.__cause__, MissingExtraError):
                raise error.__cause__ from None
            cause = str(error).removeprefix(f"{path}: ")
            self.unseen.append(f"{name}: {cause}")
            return EvidenceItem(role, path, phrase("unreadable", cause=cause))
        text, images, notes = document.text, document.images, list(document.notes)
        if document.kind in TABLES and self._tools.runs_code and len(short := preview(text, self._wording)) < len(text):
            notes.append(phrase("previewed", shown=f"{len(short):,}", total=f"{len(text):,}"))
            text = short
        if is_opened:
            try:
                shown, screenshots = self._in_browser(path)
                text, images = phrase("page", shown=shown, source=text), (*screenshots, *images)
                notes = [note for note in notes if "were not run" not in note and "were not fetched" not in note]
            except (BrowserError, FolderError) as error:
                notes.append(phrase("page_unchecked", cause=error))
        self.unseen += [f"{name}: {note}" for note in notes]
        return EvidenceItem(
            role, path, "\n".join([*(phrase("reader_note", note=note) for note in notes), text]), images
        )

    def _in_browser(self, path: str) -> tuple[str, list[Image]]:
        visit = pages.visit_page(self._tools.context, path)
        fields = pages.described(visit, _PAGE_CHARACTERS)
        lines = (
            f"{name}: {value if isinstance(value, str) else encode(value).decode()}" for name, value in fields.items()
        )
        return "\n".join(lines), pages.screenshots(visit)
