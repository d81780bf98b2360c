import json

from hypothesis import given
from hypothesis import strategies as st

from errands.agents.messages import prune
from errands.core.codec import encode

NOTE, MARK = "Some turns were removed.", " [cut]"


def conversation(rounds):
    """Each round is the lengths of its results. One with none is a plain reply and its nudge."""
    turns = []
    for number, lengths in enumerate(rounds):
        ids = [f"{number}.{index}" for index in range(len(lengths))]
        turns.append({"role": "assistant", "content": None, "tool_calls": [{"id": id_} for id_ in ids]})
        results = [
            {"role": "tool", "tool_call_id": id_, "content": "x" * length}
            for id_, length in zip(ids, lengths, strict=True)
        ]
        turns += results or [{"role": "user", "content": "Go on."}]
    return turns


def test_long_old_results_are_clipped_before_any_turn_is_lost():
    pruned = prune(conversation([[80], [9000], [3000]]), NOTE, MARK)
    assert [turn["content"] for turn in pruned[1::2]] == ["x" * 80, "x" * 400 + MARK, "x" * 3000]


def test_the_oldest_rounds_go_first_and_a_note_says_so():
    turns = conversation([[100]] * 10)
    pruned = prune(turns, NOTE, MARK)
    assert pruned == [{"role": "user", "content": NOTE}, *turns[-10:]]


@given(st.lists(st.lists(st.sampled_from([0, 50, 410, 5000]), max_size=3), max_size=8))
def test_pruning_always_shortens_comes_to_an_end_and_parts_no_call_from_its_result(rounds):
    turns = conversation(rounds)
    for _ in range(20):
        pruned = prune(turns, NOTE, MARK)
        if pruned is None:
            break
        assert len(encode(pruned)) < len(encode(turns))
        asked = [call["id"] for turn in pruned for call in turn.get("tool_calls", ())]
        assert asked == [turn["tool_call_id"] for turn in pruned if turn["role"] == "tool"]
        assert pruned[-1].get("tool_call_id") == turns[-1].get("tool_call_id")
        turns = pruned
    assert pruned is None


def test_clipping_leaves_arguments_as_json_and_a_fence_closed():
    call = {"id": "1", "function": {"name": "write", "arguments": json.dumps({"path": "a", "text": "x" * 9000})}}
    result = {"role": "tool", "tool_call_id": "1", "content": f"<data>\n{'y' * 9000}\n</data>"}
    asked, seen, *_ = prune([{"role": "assistant", "tool_calls": [call]}, result, *conversation([[9]])], NOTE, MARK)
    assert json.loads(asked["tool_calls"][0]["function"]["arguments"]) == {"path": "a", "text": "x" * 400 + MARK}
    assert seen["content"].endswith(f"y{MARK}\n</data>")
