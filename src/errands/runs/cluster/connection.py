"""Joining a Ray cluster, or starting a private one."""

import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import ray

from errands.core.errors import InputError
from errands.runs.cluster import Cluster

_PATIENCE = 5.0  # Seconds. Ray itself tries a dead address for many minutes.


@contextmanager
def connected(address: str | None) -> Iterator[Cluster]:
    """The cluster that this program has joined, else the one at `address` or `RAY_ADDRESS`, else a private one."""
    with ExitStack() as stack:
        environ = {}
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if address := address or os.environ.get("RAY_ADDRESS"):
                _join(address)
            else:
                _start_private(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="errands-"))))
                environ = {"HOME": str(Path.home())}
        yield Cluster(max(1, int(ray.cluster_resources().get("CPU", 0))), environ)  # type: ignore[no-untyped-call]


def _join(address: str) -> None:
    try:
        if address != "auto":
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("it has no host and port")
            socket.create_connection((parts.hostname, parts.port), _PATIENCE).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"cannot join Ray at {address!r}: {cause}; give --address the HOST:PORT that `ray start --head` printed"
        ) from error


def _start_private(home: Path) -> None:
    """Ray asks cloud metadata services where it runs, even with statistics off, unless this file is in its home."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    quiet = {
        "HOME": str(home),
        "PYTHONUSERBASE": os.environ.get("PYTHONUSERBASE") or str(Path.home() / ".local"),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    before = {name: os.environ[name] for name in quiet if name in os.environ}
    os.environ.update(quiet)
    try:
        ray.init(
            "local",
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
        )
    finally:
        for name in quiet:
            del os.environ[name]
        os.environ.update(before)
