"""A real PostgreSQL server of the tests' own, which listens only on a Unix socket."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.command import wait_until

NOBODY = 65534


def _programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("needs PostgreSQL's server programs, initdb and postgres")
    return found[-1].resolve().parent


@contextmanager
def postgres_server():
    """Yields a function that makes an empty database and returns its URL."""
    programs = _programs()
    with tempfile.TemporaryDirectory(prefix="errands-pg-") as folder:  # A socket's path must be short.
        user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            os.chown(folder, NOBODY, NOBODY)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        create = [programs / "initdb", "-D", "data", "-U", "arena", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(create, check=True, **options)
        start = [programs / "postgres", "-D", "data", "-k", folder, "-h", "", "-p", "5432", "-F"]
        address = f"host={folder}&port=5432"

        def run(statement):
            with psycopg.connect(f"postgresql://arena@/postgres?{address}", autocommit=True) as connection:
                connection.execute(statement)

        def is_up():
            try:
                run("SELECT 1")
            except psycopg.OperationalError:
                return False
            return True

        def new_database():
            name = f"arena_{uuid.uuid4().hex}"
            run(f"CREATE SCHEMA {name}")  # As good as a database, and far quicker to make and remove.
            return f"postgresql://arena@/postgres?{address}&options=-csearch_path%3D{name}"

        with subprocess.Popen(start, **options) as server:
            try:
                wait_until(is_up, server)
                yield new_database
            finally:
                server.send_signal(signal.SIGQUIT)
