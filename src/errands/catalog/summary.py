"""A catalog in figures."""

from errands.catalog.catalog import Catalog
from errands.core.codec import JsonObject, plain


def summary(catalog: Catalog) -> JsonObject:
    """What an import prints."""
    fields: JsonObject = plain(catalog.manifest)
    return {name: value for name, value in fields.items() if name not in ("format_version", "categories")}
