"""Keeping one stage's conversation within the window: cutting, then summarising, then pruning."""

from errands.agents.harness.model import BudgetedModel
from errands.agents.harness.prompting import Brief, phrase, prompt, shorten
from errands.agents.harness.tokens import IMAGE_TOKENS, count, count_messages, count_tools, fair_share
from errands.agents.loop import wording
from errands.agents.messages import count_images, image_message, prune, said, split_rounds, without_images
from errands.core.calls import Call, unpack_tool_call
from errands.core.codec import JsonObject
from errands.models.errors import ContextOverflow, RequestError
from errands.models.fence import fence
from errands.models.memo import Memo

WRAPPING_TOKENS = 130  # The fence around a cut result, and the note that says so.
_SUMMARISE_AT, _PRUNE_AT = 0.90, 0.95
_ROUNDS_KEPT = 3
_ROUNDS_THAT_FIT = 6  # Twice those that are kept, so that a summary buys several turns.
_LEAST_ROOM = 1500
_MOST_SUMMARY = 4000
_MOST_IMAGES = 12  # Providers also limit a request's bytes and its number of pictures.
_OPENING = 2  # The system prompt, and a user message with the request, the brief and the summary.


class Observations:
    """Shows tool results to the model as JSON, and cuts the middle out of long ones."""

    def text(self, content: str) -> str:
        return content

    def shown(self, text: str, tokens: int, page_tokens: int) -> str:
        """The text within `tokens`. A page of what is cut must be within `page_tokens`."""
        if count(text) <= tokens:
            return text
        return f"{phrase('cut')}\n{fence(shorten(text, tokens - WRAPPING_TOKENS))}"

    def page(self, call: Call) -> JsonObject | None:
        """The answer to a call that asks for more of a result that was cut. None for any other call."""
        return None


class StageMemory:
    """Builds a stage's requests so that they fit the context window.

    The "room" is what 90% of the window has left after the tools, the system prompt and the request.
    """

    def __init__(
        self,
        model: BudgetedModel,
        observations: Observations,
        system: str,
        request: str,
        brief: Brief,
        tools: list[JsonObject],
    ) -> None:
        self._model, self._observations, self._tools = model, observations, tools
        self._system, self._request, self._brief = system, request, brief
        self._summary = ""
        self._memo = Memo()
        self._fixed = count_tools(tools) + count_messages(_opening(system, request, brief.render(0)))
        self._brief_share = 0.35 if len(tools) > 1 else 0.9  # With nothing to look up, the brief is all that it gets.
        self._rendered_brief = self._render_brief()

    def opening(self) -> list[JsonObject]:
        notes = [prompt("notes", summary=fence(self._summary))] if self._summary else []
        return _opening(self._system, self._request, self._rendered_brief, *notes)

    def ask(self, messages: list[JsonObject]) -> JsonObject:
        if sum(self._memo.each(count_images, messages)) > _MOST_IMAGES:
            _drop_old_images(messages)
        if self._used(messages) >= self._room:
            self._make_room(messages)
        while True:  # Each round makes the request smaller, so this ends.
            try:
                return self._model.ask(messages, self._tools)
            except ContextOverflow:
                refused = self._used(messages)
                self._prune_to(min(self._room, refused * 2 // 3), messages)
                if self._used(messages) >= refused:
                    raise

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        free = self._room - count(self._rendered_brief)
        budget = max(free // _ROUNDS_THAT_FIT, _LEAST_ROOM // 4)
        texts = [self._observations.text(result["content"]) for result in results]
        sizes = [count(fence(text[: budget * 3])) for text in texts]  # Any more is over the budget for certain.
        limit = max(fair_share(sizes, budget), _LEAST_ROOM // 6)
        shown = [
            {**result, "content": self._observations.shown(text, limit, budget)}
            for result, text in zip(results, texts, strict=True)
        ]
        if not images:
            return shown
        most = min(max(free // 2 // IMAGE_TOKENS, 1), _MOST_IMAGES)
        caption = wording().images + (" " + phrase("fewer_images", shown=most) if len(images) > most else "")
        return [*shown, image_message(images[:most], caption)]

    @property
    def _room(self) -> int:
        aimed, allowed = (int(size * _SUMMARISE_AT) - self._fixed for size in (self._model.window, self._model.limit))
        return max(aimed, min(allowed, _LEAST_ROOM), 0)

    def _used(self, messages: list[JsonObject]) -> int:
        return self._model.size(messages, self._tools) - self._fixed

    def _render_brief(self, room: int | None = None) -> str:
        return self._brief.render(int((self._room if room is None else room) * self._brief_share))

    def _make_room(self, messages: list[JsonObject]) -> None:
        if not self._summarise(messages):
            self._prune_to(self._room, messages)
        if self._used(messages) >= self._room + self._model.window * (_PRUNE_AT - _SUMMARISE_AT):
            self._prune_to(self._room, messages)

    def _summarise(self, messages: list[JsonObject]) -> bool:
        """Put a summary in place of all but the last rounds. False if the model gave none."""
        rounds = split_rounds(messages[_OPENING:])
        old = [turn for round_ in rounds[:-_ROUNDS_KEPT] for turn in round_]
        size = min(self._room // 7, _MOST_SUMMARY)
        if count_messages(old) < size // 2:  # Not worth a call. If it grows to 95%, it is pruned.
            return True
        try:
            summary = said(self._model.ask(self._summary_request(old, size)))
        except RequestError:
            return False
        if summary:
            self._summary = shorten(summary, size)
            messages[:] = [*self.opening(), *messages[_OPENING + len(old) :]]
        return bool(summary)

    def _summary_request(self, old: list[JsonObject], size: int) -> list[JsonObject]:
        system = prompt("summarise_system", words=size // 3)
        brief = Brief(
            "summarise",
            data={
                "brief": [self._rendered_brief],
                "summary": [self._summary],
                "turns": [_transcribed(turn) for turn in old],
            },
        )
        fixed = count_messages(_opening(system, self._request, brief.render(0))) + 3 * count(fence(""))
        return _opening(system, self._request, brief.render(self._fixed + self._room - size - fixed))

    def _prune_to(self, tokens: int, messages: list[JsonObject]) -> None:
        """Old turns go first. Then the brief and the summary are cut, and last of all the latest round goes."""
        while self._used(messages) > tokens:
            if (shorter := prune(messages[_OPENING:], wording().pruned, wording().clipped)) is None:
                break
            messages[_OPENING:] = shorter
        if self._used(messages) > tokens:
            self._rendered_brief, self._summary = self._render_brief(tokens), shorten(self._summary, tokens // 7)
            messages[:_OPENING] = self.opening()
        if self._used(messages) > tokens and len(messages) > _OPENING:
            messages[_OPENING:] = [{"role": "user", "content": wording().pruned}]


def _opening(system: str, request: str, *sections: str) -> list[JsonObject]:
    """One user message, since some chat templates refuse two in a row."""
    text = "\n\n".join([prompt("request", request=request), *sections])
    return [{"role": "system", "content": system}, {"role": "user", "content": text}]


def _drop_old_images(messages: list[JsonObject]) -> None:
    kept = 0
    for index in reversed(range(len(messages))):
        kept += count_images(messages[index])
        if kept > _MOST_IMAGES:
            messages[: index + 1] = without_images(messages[: index + 1], phrase("old_images"))
            return


def _transcribed(turn: JsonObject) -> str:
    calls = [unpack_tool_call(call) for call in turn.get("tool_calls") or ()]
    lines = [said(turn), *(f"{name}({arguments})" for _, name, arguments in calls)]
    return f"[{turn['role']}] " + "\n".join(filter(None, lines))
