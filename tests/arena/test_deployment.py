"""An arena as it is deployed: on PostgreSQL, behind a TLS proxy, on a schedule, and with agents that call a model."""

import http.client
import ssl
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx2

import errands
from errands.arena.archive.verifying import verify
from errands.arena.client import Client
from errands.arena.demo.race import Processes
from errands.arena.host.arena import moment
from errands.arena.host.founding import create_arena
from errands.arena.rules import Conditions, Rules
from errands.arena.shapes import NewRace
from errands.arena.validator import ValidatorOptions, validate
from errands.runs.suites import load_suite
from tests.support.arena import UNHURRIED
from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.web import self_signed

LOOP = b"""
def run(episode):
    messages = [{"role": "system", "content": "%b"}, {"role": "user", "content": episode.request}]
    while not episode.done and (calls := (reply := episode.chat(messages, tools=episode.tools)).get("tool_calls")):
        messages += [reply, *episode.step(calls)]
"""
PROMPTS = {"ann": b"Serve the customer.", "bob": b"Think it over."}


@contextmanager
def tls_proxy(upstream, tls):
    """It passes on what the manual says that a proxy must."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            connection = http.client.HTTPConnection(urlsplit(upstream).netloc)
            headers = {**self.headers, "X-Forwarded-Proto": "https", "X-Forwarded-For": self.client_address[0]}
            if headers.pop("Transfer-Encoding", None):
                body = b"".join(iter(self.chunk, b""))
            else:
                body = self.rfile.read(int(headers.get("Content-Length", 0)))
            connection.request(self.command, self.path, body, headers)
            with connection.getresponse() as response:
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())
            connection.close()

        def chunk(self):
            return self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]

        do_GET = do_POST = do_PUT = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def model_for(arena):
    """It knows each task's solution, and gives it only to an agent with Ann's prompt."""

    def answer(body):
        system, request, *rest = body["messages"]
        if system["content"].encode() != PROMPTS["ann"]:
            return say("I cannot help.")
        tasks = (task for folder in (arena / "suites").iterdir() for task in suite_in(folder).tasks)
        solution = next(task.solution for task in tasks if task.request in request["content"])
        steps = [call(step["name"], **step["args"]) for step in solution] + [say("Done.")]
        return steps[sum(message["role"] == "assistant" for message in rest)]

    suite_in = cache(load_suite)
    return answer


def test_a_race_on_postgresql_behind_tls_with_a_model(new_database, public_suite, can_sandbox, tmp_path, monkeypatch):
    folder, options = tmp_path / "arena", {"level": [8]}  # Twins, which share a request, stop at level 4.
    public = errands.compose(1, kind="retail", catalog=public_suite.catalog.folder, **options)
    rules = Rules(conditions=Conditions(models=("scripted",)), **UNHURRIED)
    token = create_arena(folder, lambda: public, rules, db=new_database(), options=options).token
    tls, certificate = self_signed(tmp_path, "IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with ExitStack() as stack:
        processes = stack.enter_context(Processes(tmp_path / "cache"))
        url = stack.enter_context(tls_proxy(processes.serve(folder), tls))
        model = stack.enter_context(ScriptedEndpoint(model_for(folder)))
        operator = stack.enter_context(Client(url, token))
        validator = stack.enter_context(Client(url, operator.add_user("north", "validator").token))

        def work():
            delivered = validate(validator, ValidatorOptions([model.endpoint], jobs=1), poll=0.05, until_idle=True)
            return [each.state for each in delivered]

        for name, prompt in PROMPTS.items():
            stack.enter_context(Client(url, operator.add_user(name, "participant").token)).submit(LOOP % prompt)
        assert work() == ["accepted"] * 2
        opened = operator.open_race(NewRace(2, 1, closes=moment(time.time() + 3)))
        processes.wait_for(lambda: operator.race().phase == "running", "the freeze")
        assert work() == ["accepted"] * 2
        standings = processes.wait_for(lambda: operator.race().standings, "the close")
        assert [(row.name, row.pass_rate["mean"]) for row in standings.leaderboard] == [("ann", 1), ("bob", 0)]

        trusting = ssl.create_default_context(cafile=certificate)
        visitor = stack.enter_context(httpx2.Client(base_url=url, verify=trusting, trust_env=False, timeout=60))
        assert f"ERRANDS_ARENA_URL={url}\n" in visitor.get("/").text
        run = visitor.get(f"/races/1/runs/{operator.race().entries[0].deliveries[0].id}", follow_redirects=True)
        task = load_suite(folder / "suites" / operator.race().cohort).tasks[0]
        pages = [run, *(visitor.get(f"{run.url}/{view}", params={"task": task.id}) for view in ("episode", "calls"))]
        assert [(each.status_code, PROMPTS["ann"] in each.content) for each in pages] == [(200, False)] * 3
        assert "Secure" in visitor.post("/sign-in", data={"token": token}).headers["set-cookie"]
        (tmp_path / "race.zip").write_bytes(visitor.get("/api/v1/races/1/archive").content)
    assert verify(tmp_path / "race.zip", opened.commitment).standings == standings
    assert not (folder / "arena.db").exists()
