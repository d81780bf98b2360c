"""The HTTP APIs that models are served on.

Inside Errands every request and reply has the form of Chat Completions. Each module here translates one API to that
form and back: for the client, which writes requests, and for the gateway, which reads them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from errands.core.codec import JsonObject
from errands.models.apis import chat, messages, responses
from errands.models.memo import Memo

ApiName: TypeAlias = Literal["chat", "responses", "messages", "embeddings"]
PATHS: dict[ApiName, str] = {
    "chat": "/chat/completions",
    "responses": "/responses",
    "messages": "/messages",
    "embeddings": "/embeddings",
}
# What a translation raises on JSON of another shape than its API's.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class ModelApi(Protocol):
    """`body` is in the API's own form, and `request` and `response` are in that of Chat Completions."""

    def write_options(self, options: JsonObject, /) -> JsonObject:
        """A request's parameters under the API's names. Those that are not known stay as they are."""

    def write_request(self, request: JsonObject, memo: Memo, /) -> JsonObject: ...

    def read_response(self, body: JsonObject, /) -> JsonObject: ...

    def read_request(self, body: JsonObject, /) -> JsonObject: ...

    def write_response(self, response: JsonObject, asked: JsonObject, /) -> JsonObject: ...

    def stream(self, body: JsonObject, asked: JsonObject, /) -> Iterator[bytes]:
        """A finished response as server-sent events."""


APIS: dict[ApiName, ModelApi] = {"chat": chat, "responses": responses, "messages": messages}


@dataclass
class ApiCall:
    """A request as an agent's own SDK wrote it."""

    api: ApiName
    body: JsonObject
    headers: Mapping[str, str] = field(default_factory=dict)
    response: JsonObject | None = None  # Set by the client, if the provider answered in this API.
