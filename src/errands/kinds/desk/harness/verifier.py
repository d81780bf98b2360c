"""The verifier's stage at the desk: it is shown the deliverables, and its code cannot change them."""

from collections.abc import Iterable, Sequence

from errands.agents.harness.endings import SUBMIT_REVIEW, VerifierReview
from errands.agents.harness.prompting import phrases_beside
from errands.agents.harness.stage import HarnessStage, StageContext
from errands.agents.messages import image_message
from errands.core.agent import AgentEpisode
from errands.core.calls import make_call, unpack_tool_call
from errands.core.codec import JsonObject, encode
from errands.core.pictures import take_pictures
from errands.models.errors import RequestError

_TOOLS = ("read_file", "list_files", "view_image", "run_python", "open_page", "compare_files")
_WEB_TOOLS = ("web_search", "search_papers", "fetch_page")
_VISUAL = "xlsx xlsm xls ods docx doc odt rtf pptx ppt odp pdf html htm svg png jpg jpeg gif webp"
_OPTIONAL_TOOLS, _WINDOW_FOR_THEM = ("open_page", "compare_files"), 6000
_MOST_PICTURES = 10
_WINDOW_FOR_A_PICTURE = 12_000
_MAX_ARGUMENT_BYTES = 4 * 1024 * 1024

_phrase = phrases_beside(__file__)


class VerifierStage(HarnessStage[VerifierReview]):
    def __init__(self, context: StageContext, deliverables: Iterable[str]) -> None:
        super().__init__(context, affordable(_TOOLS + _WEB_TOOLS, context.model.limit), SUBMIT_REVIEW)
        self.tools = [_as_read_only(tool) for tool in self.tools]
        most = min(context.model.window // _WINDOW_FOR_A_PICTURE, _MOST_PICTURES)
        self._pictures = _first_looks(context.episode, deliverables, most)
        self.labels = [f"{number}. {each['label']}" for number, each in enumerate(self._pictures, 1)]
        self.is_blind = False  # The model refused the pictures.

    def ask(self, messages: list[JsonObject]) -> JsonObject:
        """The first request has the pictures, so that no deliverable passes unseen."""
        pictures, self._pictures = self._pictures, []
        if pictures:
            messages.append(shown := image_message(pictures, _phrase("pictures")))
            try:
                return super().ask(messages)
            except RequestError:
                messages[:] = [message for message in messages if message is not shown]
                self.is_blind = True
        return super().ask(messages)

    def _pass_on(self, tool_calls: list[JsonObject]) -> list[JsonObject]:
        return super()._pass_on([_on_read_only_files(each) for each in tool_calls])


def affordable(tools: Iterable[str], window: int) -> list[str]:
    """The tools to offer. In the smallest windows, the descriptions of all would leave no room for a result."""
    return [name for name in tools if window >= _WINDOW_FOR_THEM or name not in _OPTIONAL_TOOLS]


def _first_looks(episode: AgentEpisode, deliverables: Iterable[str], most: int) -> list[JsonObject]:
    """The first picture of each deliverable, then the second of each, and so on."""
    visual = [path for path in deliverables if path.rpartition(".")[2].lower() in _VISUAL.split()]
    looks: list[tuple[int, int, JsonObject]] = []
    for order, path in enumerate(visual[:most]):
        pictures: Sequence[JsonObject] = take_pictures(episode.call("view_image", path=path))[1]
        looks += [(rank, order, each | {"label": f"{path}: {each['label']}"}) for rank, each in enumerate(pictures)]
    chosen = sorted(looks, key=lambda look: look[:2])[:most]
    return [picture for _, _, picture in sorted(chosen, key=lambda look: (look[1], look[0]))]


def _as_read_only(tool: JsonObject) -> JsonObject:
    if tool["function"]["name"] != "run_python":
        return tool
    return tool | {"function": tool["function"] | {"description": _phrase("read_only_python")}}


def _on_read_only_files(tool_call: JsonObject) -> JsonObject:
    call_id, name, arguments = unpack_tool_call(tool_call)
    call = make_call(name, arguments, _MAX_ARGUMENT_BYTES)
    if call.name != "run_python" or call.fault:
        return tool_call
    function = {"name": call.name, "arguments": encode(call.args | {"read_only": True}).decode()}
    return {"id": call_id, "type": "function", "function": function}
