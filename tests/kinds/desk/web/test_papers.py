import pytest

from errands.core.errors import ToolError
from errands.kinds.desk.web import search_papers
from tests.support.web import page

KEY = "made-up-key-0123456789"
WORK = {
    "id": "https://openalex.test/W1",
    "doi": "https://doi.test/10.1/tides",
    "display_name": "On tides",
    "publication_year": 2020,
    "cited_by_count": 0,
    "is_retracted": True,
    "authorships": [{"author": {"display_name": "A. Moon"}}, {"author": None, "raw_author_name": "B. Sea"}],
    "primary_location": {"source": {"display_name": "Coastal Letters"}},
    "best_oa_location": {"pdf_url": "https://a.test/tides.pdf"},
    "abstract_inverted_index": {"the": [0, 3], "sea": [4], "moon": [1], "pulls": [2]},
}


def test_a_paper_is_described_with_its_abstract_in_order(serve):
    site = serve(page({"results": [WORK, dict.fromkeys(WORK) | {"id": "https://openalex.test/W2"}]}))
    assert search_papers("Why tides?", server=site.url) == [
        {
            "title": "On tides",
            "authors": ["A. Moon", "B. Sea"],
            "year": 2020,
            "venue": "Coastal Letters",
            "citations": 0,
            "retracted": True,
            "doi": "https://doi.test/10.1/tides",
            "url": "https://doi.test/10.1/tides",
            "open_access_url": "https://a.test/tides.pdf",
            "abstract": "the moon pulls the sea",
        },
        {"url": "https://openalex.test/W2"},
    ]
    assert site.seen[0][:2] == ("/works", {"search": "Why tides", "per_page": "10", "select": ",".join(WORK)})


def test_the_key_is_sent_and_never_shown(serve, monkeypatch):
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)
    site = serve(page({"error": f"{KEY} is not valid"}, 401))
    with pytest.raises(ToolError, match="check the key in OPENALEX_API_KEY") as raised:
        search_papers("tides", server=site.url)
    assert site.seen[0].query["api_key"] == KEY
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("answer", "words"),
    [(page(status=429), "set OPENALEX_API_KEY"), (page(status=400), "plain words"), (page("<p>"), "could not be read")],
)
def test_a_failure_is_told_in_words(serve, answer, words):
    with pytest.raises(ToolError, match=words):
        search_papers("tides", server=serve(answer).url)


def test_a_403_means_slow_down(serve):
    waits = []
    assert search_papers("tides", server=serve(page(status=403), page({"results": []})).url, sleep=waits.append) == []
    with pytest.raises(ToolError, match="Slow down"):
        search_papers("tides", server=serve(page(status=403)).url, sleep=waits.append)
    assert waits == [1, 1, 2, 4]
