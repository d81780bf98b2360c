"""Small files that would unpack or expand to fill memory are refused by a process that has little of it."""

import gzip
import subprocess
import sys

import pytest

from tests.support.exports import PLAIN, feed, parquet, rezipped, xlsx

MB = 2**20
IMPORT_EACH = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({400 * MB}, {400 * MB}))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from pathlib import Path
from errands.core.errors import InputError
from errands.catalog.importers.formats import read_files
for name in sys.argv[1:]:
    try:
        print(len(list(read_files([Path(name)]).listings())), "listings")
    except InputError as error:
        print(error)
try:
    bytearray({400 * MB})
except MemoryError:
    print("capped")
"""
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
DOCTYPE = f'<!DOCTYPE rss [<!ENTITY e0 "ha">{LAUGHS}]>'


def gzip_bomb(head, piece):
    return gzip.compress(head) + gzip.compress(piece * (4 * MB // len(piece))) * 500


def in_sheet(old, new):
    return rezipped(xlsx(PLAIN), lambda name, part: part.replace(old, new, 1) if "sheet1.xml" in name else part)


def repeated(text, rows):
    import pyarrow

    column = pyarrow.DictionaryArray.from_arrays(pyarrow.repeat(0, rows), [text])
    return parquet(pyarrow.table({"name": column, "price": pyarrow.repeat(5, rows)}), store_schema=False)


def bombs(secret):
    item = feed([{"id": "1", "title": "TITLE", "price": "5"}]).partition("\n")[2]
    huge = "x" * (20 * MB)
    yield "entities", DOCTYPE + item.replace("TITLE", "&e9;")
    yield "entities", f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{secret.as_uri()}">]>' + item.replace("TITLE", "&e;")
    yield "entities", in_sheet(b"<worksheet", DOCTYPE.encode() + b"<worksheet")
    yield "compression bomb", gzip_bomb(b"name,price\n", b"Hat,5\n")
    yield "compression bomb", gzip_bomb(b"PAR1", b"\0")
    yield "compression bomb", in_sheet(b"</row>", b"<c/>" * (5 * MB) + b"</row>")
    yield "compression bomb", parquet([{"name": huge, "price": 5}], compression="zstd")
    yield "compression bomb", repeated("Hat", 2_000_000)
    yield "compression bomb", repeated("x" * MB, 1000)
    yield "over 1 MB", f"name,price\n{huge},5\n"
    yield "over 1 MB", f'[{{"name": "{huge}", "price": 5}}]'
    yield "over 1 MB", f'{{"name": "{huge[: 2 * MB]}", "price": 5}}'
    yield "over 1 MB", item.replace("TITLE", huge)
    yield "over 1 MB", item.replace("TITLE", huge[: 2 * MB])
    yield "over 1 MB", parquet([{"name": huge[: 2 * MB], "price": 5}])
    yield "over 1 MB", in_sheet(b"Cap", huge[: 2 * MB].encode())
    yield "levels deep", '[{"name": ' + "[" * 100_000
    yield "levels deep", item.replace("TITLE", "<b>" * 100_000)
    yield "2 listings", parquet(PLAIN)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_bombs_and_oversized_fields_are_refused_under_a_memory_cap(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("not for the catalog")
    causes = {}
    for number, (cause, content) in enumerate(bombs(secret)):
        causes[path := tmp_path / str(number)] = cause
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    done = subprocess.run([sys.executable, "-c", IMPORT_EACH, *causes], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    for cause, line in zip([*causes.values(), "capped"], done.stdout.splitlines(), strict=True):
        assert cause in line
