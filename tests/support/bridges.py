"""What the tests of every bridge share: a small real suite, and clients for real sockets."""

from functools import cache

import httpx2

import errands

SEARCH = {"name": "search", "args": {"query": "jacket"}}
CART = {"name": "inspect_cart", "args": {}}


@cache
def small_suite():
    return errands.compose(3, seed=1, families=["clarify", "revise", "market"])


def played_directly(task):
    """The episode that a bridge must give for the task's solution."""
    episode = small_suite().start(task.id)
    for call in task.solution:
        episode.call(call["name"], **call["args"])
    return episode


def observations(episode):
    return [entry.observed() for entry in episode.ledger]


def break_saving(episode):
    """Make each call fail as it would on a full disk."""

    def fail(entry):
        raise OSError("no space left in /secret/run")

    episode.on_entry = fail


def http_client(url, socket_path=None):
    transport = httpx2.HTTPTransport(uds=socket_path and str(socket_path), verify=False)
    return httpx2.Client(base_url=url, transport=transport, trust_env=False, timeout=30)
