"""The rule alone: these addresses are values, and nothing is looked up or connected to."""

from ipaddress import ip_address

import pytest

from errands.core.errors import ToolError
from errands.kinds.desk.web.addresses import is_public, written_address
from errands.kinds.desk.web.download import read_url

NOT_PUBLIC_V4 = [
    *("0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "100.127.255.255", "127.0.0.1", "127.255.0.9", "168.63.129.16"),
    *("169.254.0.1", "172.16.0.1", "172.31.255.255", "192.0.0.192", "192.0.2.1", "192.88.99.1", "192.168.1.1"),
    *("198.18.0.1", "203.0.113.1", "224.0.0.1", "239.1.1.1", "240.0.0.1", "255.255.255.255"),
]
NOT_PUBLIC_V6 = [
    *("::", "::1", "::127.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b:1::1", "100::1", "2001::1", "2001:db8::1"),
    *("2002:a00:1::", "3fff::1", "fc00::1", "fd00::254", "fe80::1", "fec0::1", "ff02::1", "ff0e::1", "2a00::1%eth0"),
]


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
