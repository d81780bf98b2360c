import pytest
from hypothesis import given
from hypothesis import strategies as st

from errands.core.codec import encode
from errands.models.track import Packer, unpack

SYSTEM = {"content": "rules " * 100}
NUDGE = {"content": "Go on."}


def turns(count, name=""):
    return [turn for index in range(count) for turn in ({"content": f"{name}{index} " * 20}, NUDGE)]


SHAPES = {
    "growing": lambda step: [SYSTEM, *turns(step)],
    "interleaved": lambda step: [SYSTEM, *turns(step // 5, "abcde"[step % 5])],
    "older half trimmed": lambda step: [SYSTEM, *turns(step)[step // 2 * 2 :]],
    "old turns masked": lambda step: [SYSTEM, *[{"content": "gone"}] * step, *turns(step)[-4:]],
    "clock in the prompt": lambda step: [{"content": f"It is {step}. {SYSTEM}"}, *turns(step)],
    "history in one message": lambda step: [SYSTEM, {"content": f"So far: {str(turns(step))[:-1]} What next?"}],
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_each_call_adds_about_as_much_as_the_one_before(shape):
    packer = Packer()
    sizes = [len(encode(packer.pack(shape(step)))) for step in range(150)]
    assert sum(sizes[100:]) < 1.25 * sum(sizes[50:100])
    assert max(sizes[50:]) < 600


TEXTS = st.lists(st.sampled_from(["a" * 150, "é" * 150, "b", ""]), max_size=4).map("".join)
ITEMS = st.fixed_dictionaries({}, optional={"role": st.sampled_from("xy"), "content": TEXTS | st.none()})


@given(st.lists(st.tuples(st.lists(ITEMS, max_size=4), st.lists(ITEMS, max_size=1)), max_size=6))
def test_any_series_of_lists_comes_back_exactly(series):
    packer, earlier = Packer(), []
    for items, also in series:
        assert unpack(packer.pack(items, also), earlier) == items
        earlier.append(items + also)
