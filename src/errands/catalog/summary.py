"""A catalog in figures."""

from errands.catalog.catalog import Catalog
from errands.catalog.sources import imported_columns
from errands.core.codec import JsonObject, plain


def summary(catalog: Catalog) -> JsonObject:
    """What an import prints."""
    fields: JsonObject = plain(catalog.manifest)
    kept = {name: value for name, value in fields.items() if name not in ("format_version", "categories")}
    return kept | imported_columns(catalog)
