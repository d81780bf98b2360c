"""What model calls used: reading the tokens from a response, and putting a price on them."""

import re
from functools import cache

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, encode
from errands.models.endpoints import PROVIDERS, Endpoint


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    """The use of one call or of many. Add them with `+`, or with `sum(usages, Usage())`."""

    calls: int = 0  # Replies that a provider would bill, so not its errors.
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0  # Part of the output tokens.
    cached_tokens: int = 0  # Part of the input tokens.
    cost: float | None = None  # US dollars, for the calls that have a price. None if none has.
    unpriced_calls: int = 0
    estimated_calls: int = 0  # The endpoint gave no token counts, so they were worked out from the text's length.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            # Rounding keeps a total from depending on the order in which episodes finish.
            cost=round(sum(costs), 12) if costs else None,
            unpriced_calls=self.unpriced_calls + other.unpriced_calls,
            estimated_calls=self.estimated_calls + other.estimated_calls,
        )


_BYTES_PER_TOKEN = 4
_INPUT_PARTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# Where providers and proxies put each count.
_CACHE_READS = ("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_CACHE_WRITES = (
    "prompt_tokens_details.cache_write_tokens",
    "prompt_tokens_details.cache_creation_tokens",
    "prompt_tokens_details.cache_creation_input_tokens",
    "cache_creation_input_tokens",
)
_HOUR_CACHE_WRITES = (
    "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
    "cache_creation.ephemeral_1h_input_tokens",
)
_INLINE_FILE = re.compile(rb";base64,[\w+/=]+")


def bill(endpoint: Endpoint, request: JsonObject, response: JsonObject) -> Usage:
    """What one response used. The provider's own figure for the cost comes before the list price."""
    reported = response.get("usage")
    usage = _counted(reported) or _estimated(request, response)
    cost = _reported_cost(reported)
    if cost is None:
        cost = _list_price(endpoint, usage, **_dearer_tokens(reported, usage))
    return replace(usage, cost=cost, unpriced_calls=int(cost is None))


def bill_image(endpoint: Endpoint, response: object) -> Usage:
    """What one reply of the images API used. With no count of its tokens, a picture has no price."""
    reported = response.get("usage") if isinstance(response, dict) else None
    usage, cost = _counted(reported), _reported_cost(reported)
    if usage and cost is None:
        drawn = _number(reported, "output_tokens_details", "image_tokens") or usage.output_tokens
        cost = _list_price(endpoint, usage, output_image_tokens=min(int(drawn), usage.output_tokens))
    return replace(usage or Usage(calls=1), cost=cost, unpriced_calls=int(cost is None))


def has_price(endpoint: Endpoint) -> bool:
    """Whether calls to this endpoint will have a cost. OpenRouter reports one with each response."""
    return endpoint.base_url == PROVIDERS["openrouter"].base_url or _priced_by(endpoint) is not None


def size_in_bytes(part: object) -> int:
    """The length of a request or a reply as JSON, without its inline files."""
    return len(_INLINE_FILE.sub(b"", encode(part)))


def estimated_tokens(part: object) -> int:
    return size_in_bytes(part) // _BYTES_PER_TOKEN


def _counted(reported: object) -> Usage | None:
    cached = _first(reported, _CACHE_READS)
    given = int(_number(reported, "prompt_tokens") or 0)
    if not given:  # Anthropic's own form leaves out of `input_tokens` what was read from the cache or written to it.
        given = sum(int(_number(reported, name) or 0) for name in _INPUT_PARTS)
    written = int(_number(reported, "completion_tokens") or _number(reported, "output_tokens") or 0)
    # Gemini leaves its thinking out of the completion tokens, and counts it only in the total.
    unlisted = max(0, int(_number(reported, "total_tokens") or 0) - given - written) if given else 0
    reasoning = _number(reported, "completion_tokens_details", "reasoning_tokens") or unlisted
    if not given and not written:
        return None
    return Usage(
        calls=1,
        input_tokens=given,
        output_tokens=written + unlisted,
        reasoning_tokens=int(reasoning),
        cached_tokens=min(cached, given),
    )


def _dearer_tokens(reported: object, usage: Usage) -> dict[str, int]:
    """The tokens that cost more than plain input or output, under genai-prices' names."""
    written = min(_first(reported, _CACHE_WRITES), usage.input_tokens - usage.cached_tokens)
    drawn = int(_number(reported, "completion_tokens_details", "image_tokens") or 0)
    counts = {
        "cache_write_tokens": written,
        "cache_write_1h_tokens": min(_first(reported, _HOUR_CACHE_WRITES), written),
        "output_image_tokens": min(drawn, usage.output_tokens),
    }
    return {name: count for name, count in counts.items() if count}


def _first(reported: object, places: tuple[str, ...]) -> int:
    return int(next(filter(None, (_number(reported, *place.split(".")) for place in places)), 0))


def _estimated(request: JsonObject, response: JsonObject) -> Usage:
    """A guess, so that the caps still bind on an endpoint that counts nothing."""
    given, written = estimated_tokens(request), estimated_tokens(response.get("choices"))
    return Usage(calls=1, input_tokens=given, output_tokens=written, estimated_calls=1)


def _reported_cost(reported: object) -> float | None:
    cost = _number(reported, "cost")
    if cost is not None and isinstance(reported, dict) and reported.get("is_byok"):
        # With the user's own key behind OpenRouter, `cost` is only its fee.
        return cost + (_number(reported, "cost_details", "upstream_inference_cost") or 0)
    return cost


def _number(value: object, *path: str) -> float | None:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return (
        float(value) if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12 else None
    )


def _list_price(endpoint: Endpoint, usage: Usage, **parts: int) -> float | None:
    provider = _priced_by(endpoint)
    if provider is None:
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        **parts,
    )
    return float(genai_prices.calc_price(tokens, endpoint.model, provider_id=provider).total_price)


@cache
def _priced_by(endpoint: Endpoint) -> str | None:
    """Whose price list applies: that of the address's owner, or behind an unknown address, the model's maker's."""
    if endpoint.base_url == PROVIDERS["ollama"].base_url:
        return None
    from genai_prices import Usage as Tokens
    from genai_prices import calc_price
    from genai_prices.data_snapshot import get_snapshot

    known = any(re.match(provider.api_pattern, endpoint.base_url) for provider in get_snapshot().providers)
    probe = Tokens(input_tokens=1000, output_tokens=1000)
    try:
        price = calc_price(probe, endpoint.model, provider_api_url=endpoint.base_url if known else None)
    except LookupError:
        return None
    # The list also names models for which it has no price for tokens, and those come out as 0.
    return price.provider.id if price.total_price else None
