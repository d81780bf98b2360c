"""The judge's tools: the desk's own, on copies of an episode's files, which none of them can change."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from errands.core.calls import Call
from errands.core.codec import JsonObject, file_digest
from errands.core.errors import InfrastructureError, InputError, ToolError
from errands.files.workspace import INPUTS, OUTPUT, ConfinedFolder, FolderError, StoredFile, TrackedFolder
from errands.kinds.desk.judge.prompting import phrase
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.task import DeskTask
from errands.kinds.desk.tools import TOOLS, ToolContext, described_tools
from errands.kinds.desk.tools.context import EARLIER, REFERENCE
from errands.kinds.desk.tools.deliverables import recalculated
from errands.runs.delivery import Delivery
from errands.sandbox import require_sandbox

Locate: TypeAlias = Callable[[StoredFile], Path]

_NAMES = ("run_python", "read_file", "view_image", "open_page", "compare_files")
_SETTINGS = DeskSettings(code_seconds=120)


class JudgeTools:
    """A workspace with `inputs/`, `earlier/`, `reference/` and `output/`. Close it when the episode is judged."""

    def __init__(self, task: DeskTask, delivery: Delivery, given: Locate, delivered: Locate) -> None:
        """A file that the run has lost raises InfrastructureError."""
        self.context = ToolContext(TrackedFolder(), _SETTINGS)
        self._folder = ConfinedFolder(self.context.workspace.root)
        self.attachments = self._copy(INPUTS, task.attachments, given)
        self.drafts = self._copy(EARLIER, task.drafts, given, without=OUTPUT)
        self.references = self._copy(REFERENCE, task.reference.files, given)
        self.deliverables = self._copy(OUTPUT, delivery.files, delivered, without=OUTPUT)
        self.runs_code = _has_sandbox()  # A stranger's files may sway the judge, so its code never runs unconfined.
        names = [name for name in _NAMES if TOOLS[name].needs(_SETTINGS) and (self.runs_code or name != "run_python")]
        self._tools = {name: described_tools()[name] for name in names}
        if self.runs_code:
            self._tools["run_python"] = replace(self._tools["run_python"], description=phrase("python"))
        self._is_recalculated = False

    @property
    def specs(self) -> list[JsonObject]:
        return [tool.spec() for tool in self._tools.values()]

    def offers(self, name: object) -> bool:
        return isinstance(name, str) and name in self._tools

    def run(self, call: Call) -> JsonObject:
        """The observation of one call. A bad call gets an `error`."""
        try:
            if call.fault or not self.offers(call.name):
                raise ToolError(call.fault or phrase("no_tool", tools=", ".join(self._tools)))
            args = self._tools[call.name].check(call.args)
            if call.name == "run_python":
                self._recalculate()
                args["read_only"] = True
            seen = TOOLS[call.name].run(self.context, **args)
        except (ToolError, FolderError) as error:
            return {"error": str(error)}
        assert isinstance(seen, dict)
        return seen

    def close(self) -> None:
        self.context.workspace.close()

    def _copy(
        self, folder: str, files: Sequence[StoredFile], locate: Locate, without: str = ""
    ) -> dict[str, StoredFile]:
        paths = {f"{folder}/{file.path.removeprefix(f'{without}/')}": file for file in files}
        for path, file in paths.items():
            if not (stored := locate(file)).is_file() or file_digest(stored) != file.sha256:
                raise InfrastructureError(f"{stored}, which holds {file.path}, is missing or has changed; restore it")
            try:
                with stored.open("rb") as content:
                    self._folder.write(path, content)
            except (FolderError, OSError) as error:
                raise InfrastructureError(f"{file.path} could not be copied for the judge: {error}") from error
        return paths

    def _recalculate(self) -> None:
        """Code would otherwise find no result beside a formula that other code wrote."""
        if not self._is_recalculated:
            self._is_recalculated = True
            for path, data in recalculated(self.context, [*self.deliverables, *self.references, *self.attachments]):
                self._folder.write(path, io.BytesIO(data))


def _has_sandbox() -> bool:
    try:
        require_sandbox()
    except InputError:
        return False
    return True
