"""One vote on one episode: as many requests as it takes for the judge to see the work and answer soundly."""

from collections.abc import Sequence
from typing import NamedTuple

from errands.core.codec import JsonObject, digest
from errands.core.errors import ErrandsError, ToolError
from errands.kinds.desk.judge.answers import read_marks, submit_scores
from errands.kinds.desk.judge.evidence import Case, Exhibit
from errands.kinds.desk.judge.excerpts import tokens
from errands.kinds.desk.judge.fitting import IMAGE_TOKENS, Fitted, Room, fit, in_parts
from errands.kinds.desk.judge.requests import messages, with_remark
from errands.kinds.desk.judge.wording import phrase, prompt
from errands.models.errors import ContextOverflow, RequestError
from errands.models.recorder import RecordedChat
from errands.runs.delivery import Mark

TEMPERATURE = 0.1
MAX_TOKENS = 65_536
MAX_ANSWERS = 3  # Tries at one request, while the answers cannot be used.
MAX_IMAGES = 20  # In one request.
MAX_PARTS = 24

_INPUT_SHARE = 0.75  # Of the context. The rest is for the answer.
_BACKGROUND_SHARE = 1 / 3  # Of the room, when the work could use all of it.
_LEAST_ROOM = 600


class NoAnswer(ErrandsError):
    """The judge is there, but gave nothing that can be used for this episode."""


class Heard(NamedTuple):
    marks: tuple[Mark, ...]
    cuts: tuple[str, ...]  # A sentence for each thing that the judge did not see whole.


class JudgeCall:
    def __init__(self, case: Case, window: int, notes: dict[str, tuple[Mark, ...]]) -> None:
        """`notes` are the answers so far on parts of the work, by the digest of their request. More are added."""
        self.notes = notes
        self._case = case
        self._wording = [criterion.content for criterion in case.criteria]
        self._whole = Room.needed_by([*case.background, *case.work])
        self._tokens = int(window * _INPUT_SHARE) - tokens(str([messages(case, (), ()), submit_scores().spec()]))
        self._images = MAX_IMAGES

    def vote(self, chat: RecordedChat) -> Heard:
        """No endpoint says what it can take until it refuses. Then the requests are made smaller."""
        while (room := self._room()).text >= _LEAST_ROOM:
            try:
                marks, cuts = self._vote_within(room, chat)
                return Heard(marks, (*self._case.unseen, *cuts))
            except ContextOverflow:
                self._tokens = min(self._tokens, self._whole.text + room.images * IMAGE_TOKENS) // 2
            except RequestError:
                if not room.images:
                    raise
                self._images = max(room.images // 4, int(room.images > 1))
        raise NoAnswer("the request and the rubric leave no room in the judge's context; use a judge with a larger one")

    def _room(self) -> Room:
        images = max(min(self._images, self._whole.images, self._tokens // 2 // IMAGE_TOKENS), 0)
        return Room(self._tokens - images * IMAGE_TOKENS, images)

    def _vote_within(self, room: Room, chat: RecordedChat) -> tuple[tuple[Mark, ...], list[str]]:
        case, needed = self._case, Room.needed_by(self._case.work)
        spare, least = room.less(needed), room.scaled(_BACKGROUND_SHARE)
        background = fit(case.background, Room(*map(max, spare, least)), self._wording)
        if spare.holds(Room(*map(min, least, Room.needed_by(case.background)))) and room.holds(needed):
            return self._ask(chat, messages(case, background.exhibits, case.work)), background.cuts
        room = room.less(Room.needed_by(background.exhibits))
        work = fit(case.work, room.scaled(MAX_PARTS * 0.8), self._wording)  # Parts are never packed full.
        if len(parts := in_parts(work.exhibits, room)) == 1:
            return self._ask(chat, messages(case, background.exhibits, parts[0])), background.cuts + work.cuts
        summary = self._read_in_parts(chat, background.exhibits, parts, room)
        request = messages(case, background.exhibits, summary.exhibits, prompt("summing_up", parts=len(parts)))
        cuts = [*background.cuts, phrase("in_parts", parts=len(parts)), *work.cuts, *summary.cuts]
        return self._ask(chat, request), cuts

    def _read_in_parts(
        self, chat: RecordedChat, background: Sequence[Exhibit], parts: Sequence[Sequence[Exhibit]], room: Room
    ) -> Fitted:
        """Excerpts of the work, and the judge's notes on all of it."""
        findings = []
        for number, part in enumerate(parts, 1):
            request = messages(self._case, background, part, prompt("part", part=number, parts=len(parts)))
            if (key := digest(request)) not in self.notes:
                self.notes[key] = self._ask(chat, request)
            name = phrase("findings_name", part=number, parts=len(parts))
            findings.append(Exhibit("findings", name, "\n".join(map(_finding, self.notes[key]))))
        notes = fit(findings, room.scaled(2 / 3), self._wording)
        excerpts = fit(self._case.work, room.less(Room.needed_by(notes.exhibits)), self._wording)
        return Fitted(excerpts.exhibits + notes.exhibits, notes.cuts)

    def _ask(self, chat: RecordedChat, request: list[JsonObject]) -> tuple[Mark, ...]:
        options = {"tools": [submit_scores().spec()], "temperature": TEMPERATURE, "max_tokens": MAX_TOKENS}
        asked, fault = request, ""
        for _ in range(MAX_ANSWERS):
            choice = chat.complete({"messages": asked, **options})["choices"][0]
            try:
                return read_marks(choice["message"], len(self._case.criteria))
            except ToolError as error:
                fault = phrase("cut_off") if choice["finish_reason"] == "length" else str(error)
                asked = with_remark(request, phrase("again", fault=fault))
        raise NoAnswer(f"the judge gave no usable answer in {MAX_ANSWERS} tries. {fault.rstrip('.')}")


def _finding(mark: Mark) -> str:
    found = phrase("found" if mark.satisfied else "not_found")
    return phrase("finding", index=mark.index, found=found, reasoning=" ".join(mark.reasoning.split()))
