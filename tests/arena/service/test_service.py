"""Limits, bad requests, the docs and the metrics."""

import re

from prometheus_client.parser import text_string_to_metric_families

from errands.arena.admission import MAX_SOURCE_BYTES
from errands.arena.service.guard import RateLimit
from tests.support.arena import agent, plays, refused


def test_an_oversized_body_gets_413_whether_or_not_it_declares_its_size(new_venue):
    venue = new_venue(max_upload_mb=1)
    largest = agent().ljust(MAX_SOURCE_BYTES, b"#")
    assert venue["ann"].submit(largest).digest
    venue["bob"].submit(agent())
    lease = venue["v1"].claim()
    for method, path, name, body in (
        ("POST", "/versions", "ann", largest + b"#"),
        ("POST", "/users", "operator", b" " * 70_000),
        ("PUT", f"/leases/{lease.id}/run", "v1", b" " * 8 * 1024**2),
    ):
        for content in (body, iter([body[:500], body[500:]])):
            reply = venue.http(method, path, name, content=content)
            assert (reply.status_code, "larger than" in reply.json()["error"]) == (413, True)
    assert len(venue["ann"].versions()) == 1
    assert venue.deliver("v1", lease, plays(venue.suite(lease))).state == "accepted"


def test_a_burst_gets_429_and_costs_nobody_else_anything(new_venue):
    venue = new_venue(requests_per_minute=6, burst=5)
    for name in ("ann", None):
        replies = [venue.http("GET", "/arena", name) for _ in range(7)]
        assert [reply.status_code for reply in replies] == [200] * 5 + [429] * 2
        assert replies[-1].headers["retry-after"] == "10"
    assert venue.http("GET", "/me", headers={"Authorization": "Bearer a-guess"}).status_code == 429
    assert venue["v1"].claim() is None
    venue.now += 10
    assert [venue.http("GET", "/arena", "ann").status_code for _ in range(2)] == [200, 429]


def test_an_idle_caller_saves_up_no_more_than_one_burst():
    now = [0.0]
    limit = RateLimit(60, 3, lambda: now[0])
    limit.wait("ann")
    now[0] = 1000
    assert [limit.wait("ann") for _ in range(4)] == [0, 0, 0, 1]


def test_a_bad_request_gets_one_line_and_never_a_server_error(venue):
    bodies = [b"[", b"\xff", b"[" * 60_000, b'{"name": "\\ud800", "role": "validator"}', b'{"name": "a"}', b"null"]
    asked = [("POST", "/users", body) for body in bodies] + [
        ("POST", "/races", b'{"tasks": 0}'),
        ("POST", "/races", b'{"task": 5}'),
        ("POST", "/races/1/cancel", b'{"reason": " "}'),
        ("GET", f"/races/{10**30}", b""),
        ("GET", "/races/-1", b""),
        ("GET", "/runs/%00", b""),
        ("GET", "/suites/..%2Farena.db", b""),
        ("DELETE", "/users/%00/token", b""),
        ("DELETE", "/races", b""),
        ("GET", "/nowhere", b""),
    ]
    for method, path, body in asked:
        reply = venue.http(method, path, "operator", content=body)
        assert reply.status_code in (404, 405, 422), path
        assert re.fullmatch(r".{9,300}; .+", reply.json()["error"]), reply.text
    for source in (b"", b"\xff\xfe", b"\x00", b"def run(:"):
        assert venue["ann"].submit(source).status == "rejected"
    with refused(422):
        venue["ann"].choose(2**40)


def test_the_docs_describe_every_route_and_fetch_nothing_from_elsewhere(venue):
    document, page = venue.http("GET", "//openapi.json"), venue.http("GET", "//docs")
    schemas = document.json()["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(\w+)"', document.text)) == set(schemas)
    assert [path for path in document.json()["paths"] if path not in page.text] == []
    assert "default-src 'none'" in page.headers["content-security-policy"]
    for link in set(re.findall(r'(?:href|src)="([^"]*)"', page.text)) - {"/"}:
        assert f'id="{link[1:]}"' in page.text if link[0] == "#" else venue.http("GET", f"/{link}").is_success, link


def test_the_metrics_count_the_work_and_name_nobody(venue):
    venue.start_race(1, 3, ann=1)
    venue["v1"].claim()
    venue.http("GET", "/log", "ann")
    text = venue.http("GET", "//metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert found["arena_runs_due",] == 3
    assert found["arena_leases", "held"] == found["arena_versions", "qualified"] == found["arena_races", "running"] == 1
    assert found["arena_requests_total", "read_log", "403"] == 1
    assert not re.search(r"\bann\b|\bv1\b", text)
