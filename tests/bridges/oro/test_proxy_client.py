import subprocess
import sys

import pytest

INSTALL = "from errands.bridges.oro import proxy_client as ours; ours.install(); ours.install()\n"
IMPORT = "from src.agent.proxy_client import ProxyClient\n"


def output_of(code, folder, files=()):
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    done = subprocess.run([sys.executable, "-c", INSTALL + code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    "code",
    [
        IMPORT,
        "from src.agent import proxy_client; ProxyClient = proxy_client.ProxyClient\n",
        "import src.agent.proxy_client; ProxyClient = src.agent.proxy_client.ProxyClient\n",
    ],
)
def test_every_form_of_import_gives_the_client(tmp_path, code):
    assert output_of(code + "print(ProxyClient is ours.ProxyClient)", tmp_path) == "True"


@pytest.mark.parametrize(
    ("module", "files"),
    [
        ("src.own", {"src/own.py": "X = 1"}),
        ("src", {"src/__init__.py": "X = 1"}),
        ("src.agent", {"src/agent.py": IMPORT + "from .own import X", "src/own.py": "X = 1"}),
        ("src.agent.own", {"src/agent/own.py": "X = 1", "src/agent/proxy_client.py": "raise SystemExit(9)"}),
        ("src.agent", {"src/__init__.py": "", "src/agent/__init__.py": IMPORT + "X = 1"}),
    ],
)
def test_a_users_own_src_stays_importable(tmp_path, module, files):
    code = f"{IMPORT}from {module} import X; print(ProxyClient is ours.ProxyClient, X)"
    assert output_of(code, tmp_path, files) == "True 1"


def test_installing_loads_nothing_heavy(tmp_path):
    loaded = output_of("import sys; print(*sys.modules)", tmp_path).split()
    assert not {"msgspec", "http.client", "errands.core.episode", "src"} & set(loaded)


def test_the_client_has_the_address_headers_and_async_post_of_oros(tmp_path):
    code = """
import asyncio, http.server, os, threading
class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200), self.end_headers(), self.wfile.write(self.headers["X-Try"].encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Echo)
threading.Thread(target=server.handle_request).start()
os.environ["SANDBOX_PROXY_URL"] = url = f"http://127.0.0.1:{server.server_port}"
client = ProxyClient(None, 5)
client.headers["X-Try"] = "7"
print(client.proxy_url == url, client.timeout, asyncio.run(client.post_verbose_async("/a", json_data={})).data)
"""
    assert output_of(IMPORT + code, tmp_path) == "True 5 7"
