"""The server's own Errands as a wheel, since entrants and validators need the very release that it runs."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from errands.core.version import VERSION
from errands.formats.checksums import names_under

WHEEL_NAME = f"errands-{VERSION}-py3-none-any.whl"
_PACKAGES = ("errands", "errands_taskset")
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")  # The rest tells where it was installed.


@cache
def wheel() -> bytes:
    """Packed from the installed files, which needs neither the source tree nor a build tool."""
    installed = distribution("errands")
    info = f"errands-{VERSION}.dist-info"
    files = dict(_package_files())
    files |= {f"{info}/{name}": text.encode() for name in _METADATA if (text := installed.read_text(name))}
    # An editable install's metadata is as old as the install.
    was, now = (f"\nVersion: {each}\n".encode() for each in (installed.version, VERSION))
    files[f"{info}/METADATA"] = files[f"{info}/METADATA"].replace(was, now, 1)
    record, packed = io.StringIO(), io.BytesIO()
    rows = [(name, _hash(data), len(data)) for name, data in files.items()]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in (files | {f"{info}/RECORD": record.getvalue().encode()}).items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _package_files() -> Iterator[tuple[str, bytes]]:
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec
        folder = Path(spec.origin or "").parent
        for name in names_under(folder):
            if not any(part.startswith(".") or part == "__pycache__" for part in name.split("/")):
                yield f"{package}/{name}", (folder / name).read_bytes()


def _hash(data: bytes) -> str:
    return f"sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b'=').decode()}"
