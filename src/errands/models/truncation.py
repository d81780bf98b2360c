"""Noticing that Ollama has dropped part of a request.

It fits a conversation to its context, 4,096 tokens by default, by leaving out the oldest messages, and answers as if
all were well. The oldest is the task. A low count of tokens proves nothing, since templates differ. So the request is
sent again with its first message made longer: if the count does not rise, the model never saw that message whole.
"""

from collections.abc import Callable

from errands.core.codec import JsonObject
from errands.models.usage import size_in_bytes

_PORT = ":11434/"
_DEFAULT_CONTEXTS = (2048, 4096)
_FEWEST_BYTES_PER_TOKEN = 3
_PADDING = " one two three four five six seven eight"


def is_ollama(base_url: str) -> bool:
    return _PORT in f"{base_url}/"


class TruncationCheck:
    """Watches the responses of one endpoint."""

    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._known_to_fit = min(_DEFAULT_CONTEXTS)  # Tokens.

    def tokens_read(self, sent: JsonObject, response: JsonObject, post: Callable[[JsonObject], object]) -> int | None:
        """How many tokens the model was given, if that was less than the request. `post` sends one more."""
        counted = _counted(response)
        is_known = response.get("system_fingerprint") == "fp_ollama" or is_ollama(self._base_url)
        if not counted or not (is_known or any(0 <= size - counted <= 1 for size in _DEFAULT_CONTEXTS)):
            return None
        self._known_to_fit = max(self._known_to_fit, counted)
        if size_in_bytes(sent) // _FEWEST_BYTES_PER_TOKEN <= self._known_to_fit:
            return None
        return counted if 0 < _counted(post(_padded(sent))) <= counted else None


def _counted(response: object) -> int:
    match response:
        case {"usage": {"prompt_tokens": int(count)}}:
            return count
    return 0


def _padded(request: JsonObject) -> JsonObject:
    messages = list(request["messages"])
    place = next(place for place, message in enumerate(messages) if message["role"] == "user")
    content = messages[place]["content"]
    longer = content + _PADDING if isinstance(content, str) else [*content, {"type": "text", "text": _PADDING}]
    messages[place] = {**messages[place], "content": longer}
    return {name: value for name, value in request.items() if name != "max_completion_tokens"} | {
        "messages": messages,
        "max_tokens": 1,
    }
