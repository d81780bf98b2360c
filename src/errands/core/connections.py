"""How an HTTP client reaches an address that the user named."""

import ssl
from typing import Any

import httpx2

from errands.core.origins import is_loopback


def connection_options(url: httpx2.URL) -> dict[str, Any]:
    """For `httpx2.Client`. A proxy cannot reach this machine's own server, but `SSL_CERT_FILE` holds there too."""
    # Loading the system's certificates takes longer than a request does, and plain HTTP needs none.
    verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.scheme == "http" else httpx2.create_ssl_context()
    return {"verify": verify, "trust_env": not is_loopback(url.host)}
