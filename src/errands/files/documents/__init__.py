"""Reads a document of any supported format as text and images, for the agent, the checker and the judge."""

from errands.files.documents.model import Document, DocumentCheck, Image, Office, OfficeError
from errands.files.documents.reader import check_document, read_document

__all__ = ["Document", "DocumentCheck", "Image", "Office", "OfficeError", "check_document", "read_document"]
