"""Telling a local client from a web page, which can send requests to loopback too."""

import ipaddress
from urllib.parse import urlsplit


def is_loopback(name: str) -> bool:
    """Whether a host name or an address can only mean this machine."""
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def why_foreign(host: str, origin: str | None, *, on_loopback: bool = True) -> str | None:
    """Why a request with these Host and Origin headers is refused, if it is."""
    if on_loopback and not is_loopback(_name_in(host)):  # A site can point its own name at 127.0.0.1.
        return "the Host header names another machine; use 127.0.0.1 or localhost"
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        return "requests from a web page of another origin are refused; call from a program"
    return None


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
