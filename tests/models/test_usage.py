import pytest

from errands.models.endpoints import PROVIDERS, Endpoint
from errands.models.usage import Usage, bill, has_price

LOCAL = "http://127.0.0.1:8080/v1"
MILLIONS = {"prompt_tokens": 2_000_000, "completion_tokens": 1_000_000}


def billed(usage, model="unheard-of", url=LOCAL, request=None):
    return bill(Endpoint(model, url), request or {}, {"choices": [{"message": {"content": "x" * 400}}], "usage": usage})


@pytest.mark.parametrize("url", [PROVIDERS["openai"].base_url, LOCAL])
def test_a_known_model_costs_its_list_price_and_cached_tokens_cost_less(url):
    assert billed(MILLIONS, "gpt-4o-mini", url).cost == pytest.approx(2 * 0.15 + 0.60)
    cached = MILLIONS | {"prompt_tokens_details": {"cached_tokens": 1_000_000}}
    assert billed(cached, "gpt-4o-mini", url).cost == pytest.approx(0.15 + 0.075 + 0.60)


@pytest.mark.parametrize(("model", "url"), [("unheard-of", LOCAL), ("gpt-oss-20b", PROVIDERS["ollama"].base_url)])
def test_a_model_with_no_known_price_is_never_free(model, url):
    usage = billed(MILLIONS, model, url)
    assert (usage.cost, usage.unpriced_calls, has_price(Endpoint(model, url))) == (None, 1, False)


def test_the_providers_own_cost_comes_first():
    assert billed(MILLIONS | {"cost": 0.25}, "gpt-4o-mini").cost == 0.25
    assert billed(MILLIONS | {"cost": 0}).cost == 0
    assert (
        billed(MILLIONS | {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}).cost == 5.25
    )
    assert has_price(Endpoint("unheard-of", PROVIDERS["openrouter"].base_url))


@pytest.mark.parametrize(
    "reported",
    [
        {"prompt_tokens": 10, "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 30}},
        {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 60},
    ],
    ids=["within the completion", "only in the total"],
)
def test_reasoning_tokens_count_as_output(reported):
    usage = billed(reported)
    assert (usage.input_tokens, usage.output_tokens, usage.reasoning_tokens) == (10, 50, 30)


@pytest.mark.parametrize("reported", [None, [], {"prompt_tokens": "many", "completion_tokens": -1, "cost": True}])
def test_missing_counts_are_estimated_from_the_text_and_marked(reported):
    usage = billed(reported, request={"messages": ["x" * 4000, "data:image/png;base64," + "A" * 100_000]})
    assert (usage.estimated_calls, usage.cost) == (1, None)
    assert 1000 <= usage.input_tokens < 1100 and 100 <= usage.output_tokens < 120


def test_usage_adds_up_and_keeps_count_of_what_has_no_price():
    priced = Usage(calls=1, input_tokens=4, output_tokens=3, reasoning_tokens=2, cached_tokens=1, cost=0.1)
    unpriced = Usage(calls=1, unpriced_calls=1, estimated_calls=1)
    assert (unpriced + unpriced).cost is None
    assert sum([priced, unpriced, priced, priced], Usage()) == Usage(
        calls=4,
        input_tokens=12,
        output_tokens=9,
        reasoning_tokens=6,
        cached_tokens=3,
        cost=0.3,
        unpriced_calls=1,
        estimated_calls=1,
    )
