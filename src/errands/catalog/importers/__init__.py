"""Reading a store's own export as listings."""

from errands.catalog.importers.formats import IMPORT_VERSION, Import, read_files

__all__ = ["IMPORT_VERSION", "Import", "read_files"]
