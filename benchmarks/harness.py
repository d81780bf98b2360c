"""What the benchmarks share: measuring a command, installing a peer, and holding a ratio against its target.

A benchmark is a script that ends with `report(row, ...)`. `table.py` runs them all.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[1]
ERRANDS = Path(sys.executable).with_name("errands")
PEER_SCRIPTS = Path(os.environ.get("ERRANDS_PEERS") or ROOT.parent / "shared" / "peers")
PEER_PACKAGES = {
    "oro": "oro-env-runtime==3.3.0",
    "inspect": "inspect-ai",
    "openenv": "openenv==0.10.0",
    "0.1": f"errands[all] @ git+{ROOT.as_uri()}@825d5d3",  # Our own first release, from this repository's history.
}
_SAMPLING = 0.1  # Seconds.


class Cost(NamedTuple):
    """What a command took, with all the processes that it started."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str


def cost_of(*argv: object, **options: Any) -> Cost:
    """Run a command, which must succeed. `options` are those of `subprocess.Popen`."""
    done, samples = threading.Event(), [0]
    with tempfile.TemporaryFile("w+") as stdout:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in argv], stdout=stdout, **options)
        threading.Thread(target=_sample_memory, args=(process.pid, done, samples), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        done.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        stdout.seek(0)
        # The kernel knows the largest single process exactly, and sampling finds the peak of their sum. The kernel's
        # figure starts from our own size, so it counts only when it is above that.
        largest = usage.ru_maxrss if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss else 0
        peak = max(largest * (1 if sys.platform == "darwin" else 1024), *samples)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6, stdout.read())


def cost_of_run(suite: Path, *flags: object) -> tuple[Cost, dict[str, Any]]:
    """The whole `errands run` command, and its report. It fails unless every episode is scored."""
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(ERRANDS, "run", suite, *flags, "--out", Path(folder, "run"), "--json")
    return cost, json.loads(cost.stdout)


def _sample_memory(pid: int, done: threading.Event, samples: list[int]) -> None:
    while not done.wait(_SAMPLING):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            samples.append(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))


def peer_bin(name: str) -> Path:
    """The `bin` folder of a peer's own environment, on the same Python as ours. It is installed on first use."""
    folder = Path(sys.prefix, "peers", name)
    if not (ready := folder / ".ready").exists():
        uv = [sys.executable, "-m", "uv", "-q"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", folder, PEER_PACKAGES[name]]
        subprocess.run([*uv, *install], check=True)
        ready.touch()
    return folder / "bin"


def peer_result(name: str, script: str, *arguments: object) -> dict[str, Any] | None:
    """What the script that times a peer prints, or None if that script is not here."""
    if not (path := PEER_SCRIPTS / script).is_file():
        print(f"{path} is missing, so {name} is not timed; set ERRANDS_PEERS to its folder", file=sys.stderr)
        return None
    return json.loads(cost_of(peer_bin(name) / "python", "-B", path, *arguments).stdout.splitlines()[-1])


def take_turns(rounds: int, *sides: Callable[[], T]) -> list[list[T]]:
    """Each side's results. They go turn by turn, so that all meet the same load on the machine."""
    results = [[side() for side in sides] for _ in range(rounds)]
    return [list(column) for column in zip(*results, strict=True)]


@dataclass(frozen=True)
class Row:
    """One figure for each round, ours and what it is held against. The target is for ours over theirs."""

    work: str
    unit: str
    ours: Sequence[float]
    against: str
    theirs: Sequence[float]  # Empty if the peer could not be timed.
    at_least: float | None = None
    at_most: float | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        ratios = [one / other for one, other in zip(self.ours, self.theirs, strict=bool(self.theirs))]
        figures = {"ours": _spread(self.ours), "theirs": _spread(self.theirs), "ratio": _spread(ratios)}
        return asdict(self) | figures | {"met": self._meets(statistics.median(ratios)) if ratios else None}

    def _meets(self, ratio: float) -> bool:
        return (self.at_least is None or ratio >= self.at_least) and (self.at_most is None or ratio <= self.at_most)


def _spread(values: Sequence[float]) -> dict[str, float] | None:
    return {"median": statistics.median(values), "min": min(values), "max": max(values)} if values else None


def report(*rows: Row) -> None:
    """Print a benchmark's one JSON document."""
    print(json.dumps([row.summary() for row in rows], indent=1))
