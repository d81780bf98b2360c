"""Local and remote addresses: which requests a local server accepts, and how a client reaches a server."""

import ipaddress
import ssl
from typing import Any
from urllib.parse import urlsplit

import httpx2


def connection_options(url: httpx2.URL) -> dict[str, Any]:
    """For `httpx2.Client`. A proxy cannot reach this machine's own server, but `SSL_CERT_FILE` holds there too."""
    # Loading the system's certificates takes longer than a request does, and plain HTTP needs none.
    verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.scheme == "http" else httpx2.create_ssl_context()
    return {"verify": verify, "trust_env": not is_loopback(url.host)}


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
