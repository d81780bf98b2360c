from hypothesis import given
from hypothesis import strategies as st

from errands.agents.pruning import prune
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
