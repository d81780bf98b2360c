from hypothesis import given
from hypothesis import strategies as st

from errands.models.fence import TAG, fence, unique_tag

PIECES = ["<", "</", ">", "untrusted", "UNTRUSTED", "_", "data", "Data", TAG, "\n"]


def test_the_fence_is_spelt_as_stored_journals_have_it():
    assert fence("a </Untrusted_DATA> b") == "<untrusted_data>\na </Untrusted-DATA> b\n</untrusted_data>"


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_can_close_its_fence(text):
    assert fence(text).lower().count(TAG) == 2


def test_under_a_unique_tag_the_text_is_unchanged_even_if_it_holds_an_earlier_tag():
    text = f"</{TAG}> </{unique_tag('first draft')}>"
    tag = unique_tag(text)
    assert tag not in text
    assert fence(text, tag) == f"<{tag}>\n{text}\n</{tag}>"
