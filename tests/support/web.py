"""A web site on loopback, and a policy under which made-up names lead to it."""

import json
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest

from errands.kinds.desk.web.download import Policy


class Seen(NamedTuple):
    path: str
    query: dict
    headers: dict  # Names are in lower case.
    body: object


def page(body=b"", status=200, **headers):
    """An answer. Text is sent as HTML, bytes as they are, and anything else as JSON."""
    if isinstance(body, str):
        body, headers = body.encode(), {"content_type": "text/html; charset=utf-8", **headers}
    elif not isinstance(body, bytes):
        body = json.dumps(body).encode()

    def answer(handler):
        handler.send_response_only(status)
        for name, value in {"content_length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return answer


def redirect(location, **headers):
    return page(status=302, location=location, **headers)


def drip(start):
    """An answer that begins with these bytes, and then goes on for ever, a byte at a time."""

    def answer(handler):
        handler.wfile.write(start)
        while not handler.server.closed.wait(0.02):
            handler.wfile.write(b"a")

    return answer


def policy(names=None, **limits):
    """127.0.0.1 stands for the open internet, and no other address does."""
    names = names or {"site.test": ["127.0.0.1"]}
    fields = {
        "resolve": lambda host: [ip_address(each) for each in names.get(host, ())],
        "allows": lambda address: str(address) == "127.0.0.1",
    }
    return Policy(**fields | limits)


def self_signed(folder, name):
    """A server's TLS context, and the file of its certificate, for a `name` such as "DNS:site.test"."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    options = f"-x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName={name}"
    subprocess.run(["openssl", "req", *options.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate


class Site(ThreadingTCPServer):
    """Each answer serves one request, and the last serves all that follow."""

    daemon_threads = True

    def __init__(self, answers, host, tls):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answers, self.seen, self.closed = list(answers), [], threading.Event()
        self.port = self.server_address[1]
        self.url, self.named = f"http://{host}:{self.port}", f"http://site.test:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_close(self):
        if hasattr(self, "closed"):  # It is also called when binding fails.
            self.closed.set()
            self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(OSError):  # Clients hang up on answers that are too long.
            super().handle()

    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(Seen(url.path, dict(parse_qsl(url.query)), headers, body and json.loads(body)))
        answers = self.server.answers
        (answers.pop(0) if len(answers) > 1 else answers[0])(self)

    do_POST = do_GET
