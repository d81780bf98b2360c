"""Time and memory to read a sheet of seven rows, alone and with a million empty ones.

python benchmarks/read_workbooks.py [MORE.xlsx ...]
"""

import io
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

import openpyxl

LAST_ROW = 1_048_576
RUNS = 5
# A fresh process for each reading. Linux counts its peak memory from the moment that it starts this program.
MEASURE = """
import pathlib, re, sys, time
import errands.files.documents.ooxml.xlsx
from errands.files.documents import read_document
began = time.perf_counter()
read_document(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - began, re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def write(path: Path, more_rows: Iterable[str]) -> Path:
    book, plain = openpyxl.Workbook(), io.BytesIO()
    for n in range(7):
        book.active.append([n, "real", n / 7])
    book.save(plain)
    end = "".join([*more_rows, "</sheetData>"]).encode()
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", end))
    return path


def measure(path: Path) -> tuple[float, float]:
    """The median milliseconds, and the process's peak megabytes."""
    runs = [subprocess.check_output([sys.executable, "-c", MEASURE, path], text=True).split() for _ in range(RUNS)]
    return statistics.median(float(seconds) for seconds, _ in runs) * 1000, max(int(kb) for _, kb in runs) / 1024


def main() -> None:
    empty = range(8, LAST_ROW + 1)
    cases = {
        "seven rows": [],
        "and a blank cell in the last row": [f'<row r="{LAST_ROW}"><c r="A{LAST_ROW}" s="0"/></row>'],
        "and a million empty rows, each written out": (f'<row r="{n}" ht="15"/>' for n in empty),
        "and a million blank cells, each written out": (f'<row r="{n}"><c r="A{n}" s="0"/></row>' for n in empty),
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: write(Path(folder, f"{n}.xlsx"), rows) for n, (name, rows) in enumerate(cases.items())}
        for name, path in (paths | {Path(given).name: Path(given) for given in sys.argv[1:]}).items():
            milliseconds, megabytes = measure(path)
            print(f"{name:45} {milliseconds:6.0f} ms {megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
