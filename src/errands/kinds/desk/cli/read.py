"""`errands read`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from errands.cli import options


def read(
    file: Annotated[Path, Argument(metavar="FILE", help="A workbook, document, deck, PDF, page, archive or image.")],
    json: options.Json = False,
) -> None:
    """Show a file as the agent, the verifier and the judge read it.

    \b
    Example:
      errands read budget.xlsx
    """
    from errands.cli.terminal import print_json
    from errands.files.documents import read_document
    from errands.kinds.desk.office import find_office

    document = read_document(file, find_office())
    if json:
        print_json(document)
        return
    remarks = [f"[image: {image.label} ({image.media_type}, {len(image.data):,} bytes)]" for image in document.images]
    remarks += [f"[note: {note}]" for note in document.notes]
    text = "\n\n".join(filter(None, [document.text.rstrip("\n"), "\n".join(remarks)]))
    sys.stdout.buffer.write(f"{text}\n".encode())  # The locale's encoding would turn other scripts into "?".
