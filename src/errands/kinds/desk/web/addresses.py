"""Which addresses an agent may fetch from. Nothing here touches the network."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TypeAlias

from errands.core.errors import ToolError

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
