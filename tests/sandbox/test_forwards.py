"""The network inside the sandbox: nothing but the forwarded ports."""

import hashlib
import json
import socket
import socketserver
import sys
import tempfile
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

from errands.core.errors import InputError
from errands.sandbox import Confinement, StartError
from tests.support.sandbox import begin, confined, eventually, needs_sandbox, output_of, python, run

ASK = """
import socket, sys
def ask(port, data=b""):
    with socket.create_connection(("localhost", port)) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile().read()
"""


class Digest(socketserver.StreamRequestHandler):
    """Replies only once the request has ended, so it needs each direction to close by itself."""

    def handle(self):
        self.wfile.write(hashlib.sha256(self.rfile.read()).hexdigest().encode())


class Greeting(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"hello")
        self.rfile.read()


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": f"I am {request['model']}"}}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Start a server on a Unix socket in a private folder, whose name is short enough for one."""
    needs_sandbox()
    with ExitStack() as stack:

        def started(handler):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "socket")
            server = stack.enter_context(socketserver.ThreadingUnixStreamServer(str(path), handler))
            threading.Thread(target=server.serve_forever, args=[0.005]).start()
            stack.callback(server.shutdown)
            return path

        yield started


def test_a_loopback_server_outside_cannot_be_reached(serve):
    with socket.create_server(("127.0.0.1", 0)) as server:
        probe = python(f"import socket; socket.create_connection({server.getsockname()})")
        assert run(probe)[0].ok
        assert "ConnectionRefusedError" in run(probe, confined())[1]
        assert "ConnectionRefusedError" in run(probe, confined(forwards={8000: serve(Greeting)}))[1]


def test_an_abstract_socket_outside_cannot_be_reached():
    confinement = confined()
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("")
        server.listen()
        probe = python(f"import socket; socket.socket(socket.AF_UNIX).connect({server.getsockname()})")
        assert run(probe)[0].ok
        assert "ConnectionRefusedError" in run(probe, confinement)[1]


def test_the_only_route_is_loopback():
    assert output_of(["tail", "-n", "+2", "/proc/net/route"], confined()) == ""
    assert output_of(python("import socket; print(socket.if_nameindex()[0][1])"), confined()) == "lo\n"


def test_each_port_leads_to_its_own_socket_and_carries_a_large_request(serve):
    confinement = confined(forwards={8000: serve(Greeting), 8001: serve(Digest)})
    output = output_of(python(ASK + "print(ask(8000), ask(8001, b'ab' * 2_000_000))"), confinement)
    assert output.split() == ["hello", hashlib.sha256(b"ab" * 2_000_000).hexdigest()]


def test_the_openai_sdk_works_through_a_forward(serve):
    code = "import openai; print(openai.OpenAI().chat.completions.create(model='m', messages=[]).choices[0].message)"
    env = {"OPENAI_BASE_URL": "http://127.0.0.1:8000/v1", "OPENAI_API_KEY": "none"}
    assert "content='I am m'" in output_of(python(code), confined(forwards={8000: serve(Model)}), env=env)


def test_two_sandboxes_use_one_port_and_the_machine_sees_neither(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with begin(["sleep", "60"], confined(forwards={port: serve(Digest)})):
            assert (
                output_of(python(ASK + f"print(ask({port}))"), confined(forwards={port: serve(Greeting)})) == "hello\n"
            )


def test_connections_past_the_cap_wait_their_turn(serve, monkeypatch):
    monkeypatch.setattr("errands.sandbox.forwards.MOST_CONNECTIONS", 2)
    code = """
import select, socket
first, second, third = (socket.create_connection(("127.0.0.1", 8000)) for _ in range(3))
print(first.recv(5), second.recv(5), select.select([third], [], [], 0.05)[0])
first.close()
print(third.recv(5))
"""
    assert output_of(python(code), confined(forwards={8000: serve(Greeting)})) == "b'hello' b'hello' []\nb'hello'\n"


def test_a_forward_to_nothing_closes_the_connection(tmp_path):
    code = "import socket; print(socket.create_connection(('127.0.0.1', 8000)).recv(1))"
    assert output_of(python(code), confined(forwards={8000: tmp_path / "absent"})) == "b''\n"


def test_open_connections_and_their_threads_end_with_the_child(serve):
    confinement = confined(forwards={8000: serve(Greeting)})
    before = psutil.Process().num_fds(), threading.active_count()
    code = "import socket, time; c = socket.create_connection(('127.0.0.1', 8000)); print(c.recv(5), flush=True)"
    with begin(python(code + "; time.sleep(60)"), confinement) as child:
        eventually(lambda: "hello" in child.output())
    assert eventually(lambda: psutil.Process().num_fds() <= before[0] and threading.active_count() <= before[1])


@pytest.mark.parametrize("flags", [[], ["-u", "-P"], ["-X", "utf8"]])
def test_a_module_runs_the_same_with_forwards_as_without(serve, tmp_path, flags):
    report = "print(__name__, __spec__.name, sys.argv, sys.path, sys.flags, sorted(os.environ))"
    (tmp_path / "agent.py").write_text(f"import os, sys; {report}; sys.exit(5)")
    argv, options = [sys.executable, *flags, "-m", "agent", "-m", "b"], {"env": {"PYTHONPATH": "."}, "cwd": tmp_path}
    plain = run(argv, confined(read_only=[tmp_path]), **options)
    assert plain[0].status == 5
    assert run(argv, confined(read_only=[tmp_path], forwards={8000: serve(Greeting)}), **options) == plain


def test_a_module_opens_its_ports_without_a_second_interpreter(serve, tmp_path):
    (tmp_path / "agent.py").write_text(ASK + "print(ask(8000), open('/proc/loadavg').read().split()[-1])")
    confinement = confined(read_only=[tmp_path], forwards={8000: serve(Greeting)})
    greeting, newest_pid = output_of([sys.executable, "-m", "agent"], confinement, cwd=tmp_path).split()
    assert (greeting, newest_pid) == ("hello", "2")


def test_ports_that_cannot_be_opened_are_the_sandboxs_failure(serve):
    with pytest.raises(StartError, match="the sandbox cannot start"):
        begin(["true"], confined(forwards={8000: serve(Greeting)}, hidden=[Path(sys.executable)]))


@pytest.mark.parametrize("port", [0, 80, 70000, "8000"])
def test_a_port_that_cannot_be_used_is_refused(port):
    with pytest.raises(InputError, match="cannot forward port"):
        Confinement(forwards={port: Path("socket")})
