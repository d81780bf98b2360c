"""The table of formats."""

from errands.core.extras import needs_extra
from errands.files.documents.model import Source, damaged
from errands.files.documents.reading import Reading
from errands.files.encoding import evident_encoding, guess_encoding


def read_source(source: Source, reading: Reading) -> str:
    """Read a file into `reading`, and give its kind."""
    if not source.data:
        reading.fault("is empty")
    if not source.data.startswith(b"PK\x03\x04"):
        encoding = evident_encoding(source.data[:65536]) or guess_encoding([source.data])
        with reading.part("The text"):
            reading.write(source.data.decode(encoding, "replace"))
        return "csv" if source.suffix == "csv" else "text"
    import io

    with needs_extra("desk", "reading a workbook"):
        import openpyxl
    try:
        book = openpyxl.load_workbook(io.BytesIO(source.data))
    except Exception as error:
        raise damaged(str(error)) from error
    with reading.part("The workbook"):
        for sheet in book.worksheets:
            reading.heading(f"Sheet: {sheet.title}")
            for row in sheet.iter_rows():
                reading.write(" | ".join(f"{cell.coordinate}: {cell.value}" for cell in row if cell.value is not None))
    return "xlsx"
