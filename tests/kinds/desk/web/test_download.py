import gzip
import threading
import tracemalloc
from ipaddress import ip_address

import pytest

from errands.core.errors import ToolError
from errands.kinds.desk.web.download import Policy, download, is_public, read_url, written_address
from errands.kinds.desk.web.transfer import MEGABYTE
from tests.support.web import drip, page, policy, redirect, self_signed

INSIDE = "127.0.0.2"
NAMES = {"site.test": ["127.0.0.1"], "inside.test": [INSIDE], "both.test": ["127.0.0.1", INSIDE]}

NOT_PUBLIC_V4 = [
    *("0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "100.127.255.255", "127.0.0.1", "127.255.0.9", "168.63.129.16"),
    *("169.254.0.1", "172.16.0.1", "172.31.255.255", "192.0.0.192", "192.0.2.1", "192.88.99.1", "192.168.1.1"),
    *("198.18.0.1", "203.0.113.1", "224.0.0.1", "239.1.1.1", "240.0.0.1", "255.255.255.255"),
]
NOT_PUBLIC_V6 = [
    *("::", "::1", "::127.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b:1::1", "100::1", "2001::1", "2001:db8::1"),
    *("2002:a00:1::", "3fff::1", "fc00::1", "fd00::254", "fe80::1", "fec0::1", "ff02::1", "ff0e::1", "2a00::1%eth0"),
]


@pytest.mark.parametrize("host", ["site.test", "127.0.0.1", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1", "0177.0.0.1"])
def test_the_real_rule_keeps_a_loopback_server_from_being_asked(serve, host):
    site = serve(page("secret"))
    with pytest.raises(ToolError, match=r"not on the public internet|plainly written|not a web address"):
        download(f"http://{host}:{site.port}/", Policy(resolve=lambda _: [ip_address("127.0.0.1")]))
    assert site.seen == []


@pytest.mark.parametrize("host", [INSIDE, "inside.test", "both.test"])
def test_a_redirect_is_checked_as_the_first_address_is(serve, host):
    inside = serve(page("secret"), host=INSIDE)
    site = serve(redirect(f"http://{host}:{inside.port}/"))
    with pytest.raises(ToolError, match="not on the public internet"):
        download(site.named, policy(NAMES))
    assert (len(site.seen), inside.seen) == (1, [])


def test_a_redirect_cannot_leave_http(serve, tmp_path):
    with pytest.raises(ToolError, match=r"redirects to `file:.*not a web address"):
        download(serve(redirect(tmp_path.as_uri())).named, policy())


def test_the_connection_goes_to_the_address_that_was_checked(serve):
    site, answers = serve(page("hello")), ["127.0.0.1", INSIDE]
    assert download(site.named, policy(resolve=lambda _: [ip_address(answers.pop(0))])).data == b"hello"
    assert answers == [INSIDE]
    assert site.seen[0].headers["host"] == f"site.test:{site.port}"


def test_a_name_that_changes_its_address_between_redirects_is_refused(serve):
    site, answers = serve(redirect("/next"), page("secret")), ["127.0.0.1", INSIDE]
    with pytest.raises(ToolError, match="not on the public internet"):
        download(site.named, policy(resolve=lambda _: [ip_address(answers.pop(0))]))
    assert len(site.seen) == 1


def test_proxy_variables_are_ignored(serve, monkeypatch):
    site, proxy = serve(page("direct")), serve(page("proxied"))
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert download(site.named, policy()).data == b"direct"


def test_a_certificate_must_be_valid_for_the_name(serve, tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path, "DNS:site.test")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    site, names = serve(page("sealed"), tls=tls), {"site.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]}
    assert download(f"https://site.test:{site.port}/", policy(names)).data == b"sealed"
    with pytest.raises(ToolError, match="certificate"):
        download(f"https://other.test:{site.port}/", policy(names))


def test_a_cookie_follows_redirects_on_its_own_site_alone(serve):
    other = serve(page("done"))
    site = serve(redirect("/b", set_cookie="visit=1"), redirect(f"http://other.test:{other.port}/c"))
    reply = download(site.named, policy({"site.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]}))
    assert [seen.headers.get("cookie") for seen in site.seen + other.seen] == [None, "visit=1", None]
    assert reply.response.url == f"http://other.test:{other.port}/c"


def test_a_cookie_that_cannot_be_sent_back_is_dropped(serve):
    assert download(serve(redirect("/b", set_cookie="name=é"), page("done")).named, policy()).data == b"done"


def test_redirects_are_counted(serve):
    site = serve(redirect("/again"))
    with pytest.raises(ToolError, match="more than 3 times"):
        download(site.named, policy(max_redirects=3))
    assert len(site.seen) == 4


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_server_that_drips_is_cut_off(serve, start):
    with pytest.raises(ToolError, match="in time"):
        download(serve(drip(start)).named, policy(seconds=0.4))


def test_a_resolver_that_hangs_is_left_behind():
    released = threading.Event()
    with pytest.raises(ToolError, match="in time"):
        download("http://site.test/", policy(resolve=lambda _: released.wait() and [], seconds=0.05))
    released.set()


def test_size_counts_after_decompression_and_the_rest_is_never_unpacked(serve):
    bomb = page(gzip.compress(bytes(64 * MEGABYTE)), content_encoding="gzip")
    site = serve(page(gzip.compress(b"small"), content_encoding="gzip"), bomb)
    assert download(site.named, policy()).data == b"small"
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="larger than 1 MB"):
            download(site.named, policy(max_bytes=MEGABYTE))
        assert tracemalloc.get_traced_memory()[1] < 16 * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (page(status=404), "HTTP 404. There is no such page"),
        (page(status=503), "HTTP 503. Try again later"),
        (page(status=302), "HTTP 302"),
        (page(b"half", content_length=100), "Could not fetch"),
        (page(b"not gzip", content_encoding="gzip"), "Could not fetch"),
        (page(gzip.compress(gzip.compress(b"a")), content_encoding="gzip, gzip"), "more than once"),
        (lambda handler: None, "Could not fetch"),
    ],
)
def test_a_failure_is_told_in_words(serve, answer, words):
    with pytest.raises(ToolError, match=words):
        download(serve(answer).named, policy())


def test_an_unknown_name_is_told_in_words():
    with pytest.raises(ToolError, match=r"No site is named missing\.test"):
        download("http://missing.test/", policy())


@pytest.mark.parametrize("text", NOT_PUBLIC_V4)
def test_an_ipv4_address_that_is_not_public_stays_so_inside_an_ipv6_one(text):
    assert not any(is_public(ip_address(prefix + text)) for prefix in ("", "::ffff:", "64:ff9b::"))


@pytest.mark.parametrize("text", NOT_PUBLIC_V6)
def test_ipv6_is_public_only_as_plain_global_unicast(text):
    assert not is_public(ip_address(text))


@pytest.mark.parametrize("text", ["11.0.0.1", "100.128.0.1", "172.32.0.1", "2a00::1", "64:ff9b::11.0.0.1"])
def test_the_neighbours_of_private_blocks_are_public(text):
    assert is_public(ip_address(text))


@pytest.mark.parametrize(
    "host", ["2130706433", "0x7f000001", "0X7F.1", "0177.0.0.1", "127.1", "0", "127.0.0.1.", "1.2.3.4.5", "::1%"]
)
def test_an_odd_numeric_spelling_is_refused(host):
    with pytest.raises(ToolError, match="plainly written"):
        written_address(host)


@pytest.mark.parametrize("host", ["163.test", "0x.test", "web3", "10.0.0.1.test"])
def test_a_name_may_hold_digits(host):
    assert written_address(host) is None


@pytest.mark.parametrize(
    "url",
    [
        *("", "site.test", "//site.test", "file:///notes.txt", "ftp://site.test/", "data:text/plain,a", "http://"),
        *("http://[::1", "http://site.test:99999/", "http://site.test:0/", "http://a\n.test/"),
        "http://user:secret@site.test/",
    ],
)
def test_only_plain_http_addresses_are_read(url):
    with pytest.raises(ToolError):
        read_url(url)
