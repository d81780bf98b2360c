"""The built-in catalog: synthetic listings, generated from a seed."""

from errands.catalog.sample.listings import DEFAULT_SIZE, sample_listings

SAMPLE_VERSION = 2  # Raise it whenever a size and seed give other listings than before: caches are keyed on it.

__all__ = ["DEFAULT_SIZE", "SAMPLE_VERSION", "sample_listings"]
