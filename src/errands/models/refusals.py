"""Deciding whether a request that a provider refused counts against the agent that made it.

Each rule returns the error to raise: the refusal itself, for the agent to handle, or an InfrastructureError, which
leaves the episode unscored.
"""

from collections.abc import Callable
from typing import TypeAlias

from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError, InfrastructureError
from errands.models.errors import RequestError
from errands.models.faults import says

# The last argument asks the endpoint for a reply to a plain greeting, and tells whether it gave one.
RefusalRule: TypeAlias = Callable[[RequestError, JsonObject, Callable[[], bool]], ErrandsError]


def for_built_in_agent(refusal: RequestError, request: JsonObject, _is_serving: Callable[[], bool]) -> ErrandsError:
    """Errands wrote the request, so only what the model itself put into it can be the agent's doing.

    A request with pictures is the agent's to send again without them.
    """
    if says("model_wrote", refusal.said) or _has_pictures(request):
        return refusal
    return InfrastructureError(f"{refusal}; check the model, its account and its support for tools")


def for_own_agent(refusal: RequestError, _request: JsonObject, is_serving: Callable[[], bool]) -> ErrandsError:
    """The user's agent wrote the request, and answers for it unless the endpoint refuses a plain one too."""
    if says("names_request", refusal.said) or is_serving():
        return refusal
    return InfrastructureError(f"{refusal}; it refuses a plain greeting too, so check the model and its account")


def _has_pictures(request: JsonObject) -> bool:
    contents = (message["content"] for message in request["messages"] if isinstance(message.get("content"), list))
    return any(part.get("type") == "image_url" for content in contents for part in content)
