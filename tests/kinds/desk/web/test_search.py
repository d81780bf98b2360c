import pytest
from ddgs.exceptions import DDGSException, TimeoutException

from errands.core.errors import ToolError
from errands.kinds.desk.web import search_papers, web_search
from tests.support.web import page, redirect, self_signed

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


def stand_in(outcome):
    """In place of ddgs's client, which would call real search engines."""

    class Client:
        def text(self, query, max_results):
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

    return Client


def test_ddgs_results_are_tidied_and_given_once():
    row = {"title": "Tides\n\x1b today", "href": "https://a.test/", "body": "High at six."}
    found = web_search("tides", ddgs=stand_in([row, row, {**row, "href": "javascript:void(0)"}]))
    assert found == [{"title": "Tides today", "url": "https://a.test/", "snippet": "High at six."}]


def test_finding_nothing_differs_from_failing():
    assert web_search("tides", ddgs=stand_in(DDGSException("No results found."))) == []
    with pytest.raises(ToolError, match="The search failed: timed out"):
        web_search("tides", ddgs=stand_in(TimeoutException("timed out")))


def test_an_empty_query_is_refused():
    with pytest.raises(ToolError, match="empty"):
        web_search("  ", ddgs=stand_in([]))


@pytest.mark.parametrize("path", ["/searx", "/searx/", "/searx/search"])
def test_searxng_is_asked_for_json_with_no_bangs(serve, path):
    hits = [{"url": f"https://a.test/{n}", "title": "Tides", "content": None, "score": 1.0} for n in range(25)]
    site = serve(page({"results": hits, "unresponsive_engines": [["bing", "timeout"]]}))
    found = web_search("!!g tides & moon", searxng_url=site.url + path, ddgs=None)
    assert found == [{"title": "Tides", "url": f"https://a.test/{n}", "snippet": ""} for n in range(10)]
    assert site.seen[0][:2] == ("/searx/search", {"q": "g tides & moon", "format": "json"})


def test_searxng_on_this_machine_may_have_a_certificate_of_its_own(serve, tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path, "IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    site = serve(page({"results": [{"url": "https://a.test/", "title": "Tides"}]}), tls=tls)
    assert web_search("tides", searxng_url=f"https://127.0.0.1:{site.port}", ddgs=None)[0]["title"] == "Tides"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (page(status=403), "search.formats"),
        (redirect("/elsewhere"), "HTTP 302"),
        (page("<html>Welcome</html>"), "not SearXNG's JSON"),
        (page({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "CAPTCHA"),
        (lambda handler: None, "cannot be reached"),
    ],
)
def test_a_searxng_failure_is_told_in_words(serve, answer, words):
    with pytest.raises(ToolError, match=words):
        web_search("tides", searxng_url=serve(answer).url, ddgs=None)


def test_no_word_of_a_query_is_a_command_to_searxng(serve):
    site = serve(page({"results": []}))
    web_search("laptop <500 :de !images :!x a<5 <b>", searxng_url=site.url, ddgs=None)
    assert site.seen[0][1]["q"] == "laptop < 500 de images x a<5 <b>"


def test_a_request_names_its_languages_and_the_contact(serve, monkeypatch):
    monkeypatch.setenv("ERRANDS_CONTACT", "ops@shop.test\r\n(é)")
    site = serve(page({"results": []}))
    web_search("tides", searxng_url=site.url, ddgs=None)
    assert site.seen[0].headers["accept-language"].startswith("en")
    assert site.seen[0].headers["user-agent"].endswith("; ops@shop.test %28%C3%A9%29)")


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
