"""One vote on one episode: as many requests as it takes for the judge to see the work and give a valid answer."""

import base64
import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from errands.agents.messages import image_message
from errands.core.calls import make_call, unpack_tool_call
from errands.core.codec import JsonObject, digest, encode
from errands.core.errors import ErrandsError, ToolError
from errands.core.pictures import take_pictures
from errands.files.documents import Image
from errands.kinds.desk.judge.evidence import JudgeInput
from errands.kinds.desk.judge.fitting import (
    IMAGE_TOKENS,
    Capacity,
    EvidenceItem,
    Fitted,
    excerpt,
    fit,
    in_parts,
    tokens,
)
from errands.kinds.desk.judge.prompting import phrase, prompt, read_marks, submit_scores
from errands.kinds.desk.judge.tools import JudgeTools
from errands.models.errors import ContextOverflow, RequestError
from errands.models.fence import fence, unique_tag
from errands.models.recorder import RecordedChat
from errands.runs.delivery import Mark

TEMPERATURE = 0.1
MAX_TOKENS = 65_536
MAX_ANSWERS = 3  # Tries at one request, while the answers cannot be used.
MAX_IMAGES = 20  # In one request.
MAX_PARTS = 24
MAX_CALLS = 30  # Of its tools, for one vote.

_INPUT_SHARE = 0.75  # Of the context. The rest is for the answer.
_BACKGROUND_SHARE = 1 / 3  # Of the room, when the work could use all of it.
_LEAST_ROOM = 600
_RESULT_TOKENS = 3000
_MAX_ARGUMENT_BYTES = 1024 * 1024


class NoAnswer(ErrandsError):
    """The judge replied, but gave nothing that can be used for this episode."""


class JudgeAnswer(NamedTuple):
    marks: tuple[Mark, ...]
    cuts: tuple[str, ...]  # A sentence for each thing that the judge did not see whole.


class JudgeCall:
    """Asks the judge about one episode, in parts if the work does not fit its context."""

    def __init__(self, material: JudgeInput, window: int, notes: dict[str, tuple[Mark, ...]]) -> None:
        """`notes` are the answers so far on parts of the work, by the digest of their request. More are added."""
        self.notes = notes
        self._material = material
        self._wording = [criterion.content for criterion in material.criteria]
        self._whole = Capacity.needed_by([*material.background, *material.work])
        self._specs = [*(material.tools.specs if material.tools else ()), submit_scores().spec()]
        self._tokens = int(window * _INPUT_SHARE) - tokens(str([messages(material, (), ()), self._specs]))
        self._result_tokens = min(_RESULT_TOKENS, window // 16)
        self._images = MAX_IMAGES
        self._has_looked = False  # A tool's pictures have been sent in this try.

    def vote(self, chat: RecordedChat) -> JudgeAnswer:
        """Get one vote. When the endpoint refuses a request as too large, it is made smaller."""
        while (room := self._room()).text >= _LEAST_ROOM:
            self._has_looked = False
            try:
                marks, cuts = self._vote_within(room, chat)
                return JudgeAnswer(marks, (*self._material.unseen, *cuts))
            except ContextOverflow:
                self._tokens = min(self._tokens, self._whole.text + room.images * IMAGE_TOKENS) // 2
            except RequestError:
                if not (room.images or self._has_looked):
                    raise
                self._images = max(room.images // 4, int(room.images > 1))
        raise NoAnswer("the request and the rubric leave no room in the judge's context; use a judge with a larger one")

    def close(self) -> None:
        """Remove the judge's copies of the files."""
        if self._material.tools:
            self._material.tools.close()

    def _room(self) -> Capacity:
        images = max(min(self._images, self._whole.images, self._tokens // 2 // IMAGE_TOKENS), 0)
        return Capacity(self._tokens - images * IMAGE_TOKENS, images)

    def _vote_within(self, room: Capacity, chat: RecordedChat) -> tuple[tuple[Mark, ...], list[str]]:
        material, needed = self._material, Capacity.needed_by(self._material.work)
        spare, least = room.less(needed), room.scaled(_BACKGROUND_SHARE)
        background = fit(material.background, Capacity(*map(max, spare, least)), self._wording)
        if spare.holds(Capacity(*map(min, least, Capacity.needed_by(material.background)))) and room.holds(needed):
            return self._ask(chat, messages(material, background.items, material.work)), background.cuts
        room = room.less(Capacity.needed_by(background.items))
        work = fit(material.work, room.scaled(MAX_PARTS * 0.8), self._wording)  # Parts are never packed full.
        if len(parts := in_parts(work.items, room)) == 1:
            return self._ask(chat, messages(material, background.items, parts[0])), background.cuts + work.cuts
        summary = self._read_in_parts(chat, background.items, parts, room)
        request = messages(material, background.items, summary.items, prompt("summing_up", parts=len(parts)))
        cuts = [*background.cuts, phrase("in_parts", parts=len(parts)), *work.cuts, *summary.cuts]
        return self._ask(chat, request), cuts

    def _read_in_parts(
        self,
        chat: RecordedChat,
        background: Sequence[EvidenceItem],
        parts: Sequence[Sequence[EvidenceItem]],
        room: Capacity,
    ) -> Fitted:
        """Excerpts of the work, and the judge's notes on all of it."""
        findings = []
        for number, part in enumerate(parts, 1):
            request = messages(self._material, background, part, prompt("part", part=number, parts=len(parts)))
            if (key := digest(request)) not in self.notes:
                self.notes[key] = self._ask(chat, request, with_tools=False)
            name = phrase("findings_name", part=number, parts=len(parts))
            findings.append(EvidenceItem("findings", name, "\n".join(map(_finding, self.notes[key]))))
        notes = fit(findings, room.scaled(2 / 3), self._wording)
        excerpts = fit(self._material.work, room.less(Capacity.needed_by(notes.items)), self._wording)
        return Fitted(excerpts.items + notes.items, notes.cuts)

    def _ask(self, chat: RecordedChat, request: list[JsonObject], *, with_tools: bool = True) -> tuple[Mark, ...]:
        """Carry out the judge's calls until it submits its scores. The track of its requests records each of them."""
        tools = self._material.tools if with_tools else None
        specs = self._specs if tools else self._specs[-1:]
        options = {"tools": specs, "temperature": TEMPERATURE, "max_tokens": MAX_TOKENS}
        asked, fault, tries, calls = request, "", 0, 0
        while tries < MAX_ANSWERS:
            choice = chat.complete({"messages": asked, **options})["choices"][0]
            made = choice["message"].get("tool_calls") or []
            if tools and calls < MAX_CALLS and any(tools.offers(unpack_tool_call(each)[1]) for each in made):
                asked = request = [*request, choice["message"], *self._results(tools, made, MAX_CALLS - calls)]
                calls += len(made)
                if calls >= MAX_CALLS:
                    asked = request = with_remark(request, phrase("no_more_calls"))
                continue
            try:
                return read_marks(choice["message"], len(self._material.criteria))
            except ToolError as error:
                fault = phrase("cut_off") if choice["finish_reason"] == "length" else str(error)
                asked, tries = with_remark(request, phrase("again", fault=fault)), tries + 1
        raise NoAnswer(f"the judge gave no usable answer in {MAX_ANSWERS} tries. {fault.rstrip('.')}")

    def _results(self, tools: JudgeTools, made: Sequence[JsonObject], allowed: int) -> list[JsonObject]:
        """A message for each call, and one with their pictures."""
        results, pictures = [], list[JsonObject]()
        for number, (call_id, name, arguments) in enumerate(map(unpack_tool_call, made)):
            if name == submit_scores().name or number >= allowed:
                content = phrase("no_more_calls" if number >= allowed else "scores_too_early")
            else:
                seen, images = take_pictures(tools.run(make_call(name, arguments, _MAX_ARGUMENT_BYTES)))
                lines = (
                    f"{key}: {each if isinstance(each, str) else encode(each).decode()}" for key, each in seen.items()
                )
                content = fence(excerpt("\n".join(lines), self._result_tokens, self._wording)[0])
                content += f"\n{phrase('no_pictures')}" if images and not self._images else ""
                pictures += images
            results.append({"role": "tool", "tool_call_id": str(call_id or ""), "content": content})
        if pictures := pictures[: self._images]:
            self._has_looked = True
            results.append(image_message(pictures, phrase("tool_pictures")))
        return results


def _finding(mark: Mark) -> str:
    found = phrase("found" if mark.satisfied else "not_found")
    return phrase("finding", index=mark.index, found=found, reasoning=" ".join(mark.reasoning.split()))


def messages(
    material: JudgeInput, background: Sequence[EvidenceItem], work: Sequence[EvidenceItem], advice: str = ""
) -> list[JsonObject]:
    """One request to the judge. Each file, and the task, is fenced as data with its text unchanged."""
    items = [*background, *work]
    fenced = [(each.name, each.text, [image.label for image in each.images]) for each in items]
    tag, numbers = unique_tag([material.request, fenced]), count(1)

    def block(item: EvidenceItem) -> str:
        numbered = [(next(numbers), image.label) for image in item.images]
        labels = [phrase("picture", number=number, label=label) for number, label in numbered]
        lines = [f"{item.role}: {' '.join(item.name.split())}", "", item.text.strip(), *labels]
        return "\n".join([fence("\n".join(lines), tag), *(f"<{tag}:{number}>" for number, _ in numbered)])

    text = prompt(
        "case",
        request=fence(f"request\n\n{material.request}", tag),
        background="\n\n".join(map(block, background)) or phrase("no_background"),
        work="\n\n".join(map(block, work)),
        rubric="\n".join(
            phrase("penalty" if criterion.weight < 0 else "requirement", index=index, content=criterion.content)
            for index, criterion in enumerate(material.criteria)
        ),
        instruction=f"{advice}\n\n{phrase('whole', last=len(material.criteria) - 1)}".strip(),
    )
    images = [image for item in items for image in item.images]
    content = _with_pictures(re.split(rf"<{tag}:\d+>", text), images) if images else text
    system = prompt("system", tag=tag, tools=prompt("tools") if material.tools else "")
    return [{"role": "system", "content": system}, {"role": "user", "content": content}]


def with_remark(request: Sequence[JsonObject], remark: str) -> list[JsonObject]:
    """The request with a remark added to its last message. Some models take no two user messages in a row."""
    content = request[-1]["content"]
    longer = f"{content}\n\n{remark}" if isinstance(content, str) else [*content, {"type": "text", "text": remark}]
    return [*request[:-1], {**request[-1], "content": longer}]


def _with_pictures(texts: Sequence[str], images: Sequence[Image]) -> list[JsonObject]:
    """Each picture comes right after the block of its file."""
    parts: list[JsonObject] = []
    for number, (before, image) in enumerate(zip(texts, images, strict=False), 1):
        url = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
        parts.append({"type": "text", "text": before + phrase("picture_caption", number=number)})
        parts.append({"type": "image_url", "image_url": {"url": url}})
    return [*parts, {"type": "text", "text": texts[-1]}]
