"""The one document reader, for agent, verifier and judge. A format's libraries are imported when a file needs them."""

from errands.files.documents.model import Document, DocumentCheck, Image, Office, OfficeError
from errands.files.documents.reader import check_document, read_document

__all__ = ["Document", "DocumentCheck", "Image", "Office", "OfficeError", "check_document", "read_document"]
