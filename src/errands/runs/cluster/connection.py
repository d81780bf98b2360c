"""Joining a Ray cluster, or starting a private one."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants

from errands.core.errors import ErrandsError, InputError

_PATIENCE = 5.0  # Seconds. Ray itself tries a dead address for many minutes.


class Cluster(NamedTuple):
    cores: int
    environ: Mapping[str, str]  # What its workers must have put back in their environment.


@contextmanager
def connected(address: str | None) -> Iterator[Cluster]:
    """The cluster that this program has joined, else the one at `address` or `RAY_ADDRESS`, else a private one."""
    with ExitStack() as stack:
        environ = {}
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints there when a node dies, which would spoil --json.
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if address := address or os.environ.get("RAY_ADDRESS"):
                _join(address)
            else:
                _start_private(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="errands-"))))
                environ = {"HOME": str(Path.home())}
        yield Cluster(max(1, int(ray.cluster_resources().get("CPU", 0))), environ)


def _join(address: str) -> None:
    try:
        if address != "auto":
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("it has no host and port")
            socket.create_connection((parts.hostname, parts.port), _PATIENCE).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"cannot join Ray at {address!r}: {_cause(error)}; "
            "give --address the HOST:PORT that `ray start --head` printed"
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
    # Ray read the last variable when it was imported. Left on, it would listen on the network with no password.
    is_open, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        ray.init("local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ErrandsError(f"cannot start Ray here: {_cause(error)}; join a cluster with --address") from error
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = is_open
        for name in quiet:
            del os.environ[name]
        os.environ.update(before)


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
