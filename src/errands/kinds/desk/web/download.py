"""Downloading from an address that an agent chose. Only addresses on the open internet are allowed."""

import queue
import re
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TypeAlias

import httpx2
import msgspec

from errands.core.errors import ToolError
from errands.kinds.desk.web.transfer import MEGABYTE, Reply, one_line, read_body, request_headers, time_limit

_MAX_ADDRESSES = 4

Address: TypeAlias = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # Mapped, and NAT64.
# Blocks that `is_global` lets through, in some releases of Python or in all.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's host agent, which only its own machines reach.
    ip_network("192.0.0.0/24"),  # Protocol assignments.
    ip_network("192.88.99.0/24"),  # 6to4 relays.
    ip_network("2001::/23"),  # Protocol assignments, with Teredo.
    ip_network("2002::/16"),  # 6to4, a tunnel to any IPv4 address.
    ip_network("3fff::/20"),  # Documentation.
)
_ENDS_IN_A_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.?$", re.IGNORECASE)


def is_public(address: Address) -> bool:
    """Whether the address is that of one machine on the open internet."""
    if any(address in block for block in _CARRY_IPV4):
        return is_public(IPv4Address(address.packed[-4:]))
    if isinstance(address, IPv6Address) and (address.scope_id or address not in _GLOBAL_UNICAST):
        return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _SPECIAL)


def written_address(host: str) -> Address | None:
    """The address that a host spells out, or None if it is a name.

    Systems disagree on what `0177.1` or `2130706433` means, so such spellings are refused and never interpreted.
    """
    try:
        return ip_address(host)
    except ValueError:
        if ":" in host or _ENDS_IN_A_NUMBER.search(host):
            raise ToolError(f"`{host}` is neither a name nor a plainly written address. Use the site's name.") from None
        return None


def resolve_name(host: str) -> list[Address]:
    """A name's addresses, in the order that the system prefers."""
    return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    """Where a download may go, and what it may take. The limits are for all its redirects together."""

    resolve: Callable[[str], Sequence[Address]] = resolve_name
    allows: Callable[[Address], bool] = is_public
    seconds: float = 30.0
    max_redirects: int = 10
    max_bytes: int = 25 * MEGABYTE


PUBLIC_WEB = Policy()


def download(url: str, policy: Policy) -> Reply:
    """The successful reply at the end of the redirects. Each of them is checked as the first address is."""
    deadline = time.monotonic() + policy.seconds
    cookies = httpx2.Cookies()  # Publishers set one in a redirect, and send whoever lacks it round in circles.
    target = read_url(url.strip())
    for _ in range(policy.max_redirects + 1):
        request = httpx2.Request("GET", target, headers=request_headers(), cookies=cookies)
        try:
            reply = _get(request, _checked_addresses(target, policy, deadline), policy, deadline)
        except (httpx2.TimeoutException, queue.Empty):
            raise ToolError(f"{target.host} did not answer in time. Try again, or use another source.") from None
        except httpx2.HTTPError as error:
            raise ToolError(f"Could not fetch from {target.host}: {one_line(error)}. Use another source.") from None
        if reply.response.is_success:
            return reply
        if not reply.response.has_redirect_location:
            raise ToolError(f"{target.host} answered HTTP {reply.response.status_code}. {_advice(reply.response)}")
        if reply.response.headers.get("set-cookie", "").isascii():  # httpx2 cannot send any other back.
            cookies.extract_cookies(reply.response)
        target = read_url(reply.response.headers["location"], target)
    raise ToolError(f"The address redirects more than {policy.max_redirects} times. Use another source.")


def read_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """An http or https address with a host and no password. `base` is the address that redirects to it."""
    what = f"The page redirects to `{one_line(text)}`, which" if base else f"`{one_line(text)}`"
    try:
        url = base.join(text) if base else httpx2.URL(text)
        is_sound = url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 2**16)
    except (httpx2.InvalidURL, ValueError):
        is_sound = False
    if not is_sound:
        raise ToolError(f"{what} is not a web address. Give one like https://example.org/page.")
    if url.userinfo:
        raise ToolError("An address with a user name or password is not fetched. Use a page that is open to all.")
    return url


def _checked_addresses(url: httpx2.URL, policy: Policy, deadline: float) -> Sequence[Address]:
    host = url.raw_host.decode()
    written = written_address(host)
    addresses = [written] if written else _look_up(host, policy, deadline)
    if not addresses:
        raise ToolError(f"No site is named {url.host}. Check the spelling, or search for the page.")
    if not all(map(policy.allows, addresses)):
        raise ToolError(f"{url.host} is not on the public internet, so it is not fetched. Use a public source.")
    return list(dict.fromkeys(addresses))[:_MAX_ADDRESSES]


def _look_up(host: str, policy: Policy, deadline: float) -> Sequence[Address]:
    """The system's resolver has no time limit, so it gets a thread that can be left behind."""
    answers: queue.SimpleQueue[Sequence[Address]] = queue.SimpleQueue()

    def ask() -> None:
        try:
            answers.put(policy.resolve(host))
        except (OSError, ValueError):
            answers.put(())

    threading.Thread(target=ask, daemon=True).start()
    return answers.get(timeout=_time_left(deadline))


def _get(request: httpx2.Request, addresses: Sequence[Address], policy: Policy, deadline: float) -> Reply:
    for address in addresses[:-1]:
        try:
            return _get_from(address, request, policy, deadline)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            continue
    return _get_from(addresses[-1], request, policy, deadline)


def _get_from(address: Address, request: httpx2.Request, policy: Policy, deadline: float) -> Reply:
    """Connect to the very address that was checked: asked again, a name server could give another.

    The name still goes into the Host header, and the certificate must be valid for it. A bare transport, unlike a
    client, knows nothing of proxy variables.
    """
    with httpx2.HTTPTransport() as transport, time_limit(_time_left(deadline)) as extensions:
        extensions["sni_hostname"] = request.url.raw_host.decode().removesuffix(".")
        url = request.url.copy_with(host=str(address))
        pinned = httpx2.Request("GET", url, headers=request.headers.raw, extensions=extensions)
        with closing(transport.handle_request(pinned)) as response:
            response.request = request
            return Reply(response, read_body(response, policy.max_bytes) if response.is_success else b"")


def _time_left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise httpx2.ReadTimeout("no time is left")
    return seconds


def _advice(response: httpx2.Response) -> str:
    if response.status_code in (404, 410):
        return "There is no such page. Check the address, or search for it."
    if response.status_code == 429 or response.is_server_error:
        return "Try again later, or use another source."
    return "The site does not give this page out. Use another source."
