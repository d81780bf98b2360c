"""The default reader: offline, deterministic, and made from the catalog's own words."""

from errands.shop.shopper.offline.reader import OfflineReader

__all__ = ["OfflineReader"]
