"""What all the episodes of a suite share: its catalog, its reviews, and the search indexes of its tasks' layers."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import msgspec

from errands.catalog.catalog import Catalog
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.records import Records, help_entry, note_entry, offer_entry, order_entry

_TASKS_KEPT = 64


class ProductReview(msgspec.Struct, frozen=True, omit_defaults=True):
    rating: float | None = None  # Out of 5.
    title: str = ""
    text: str = ""


class _Indexes:
    def __init__(self, task: RetailTask) -> None:
        self.task = task

    @cached_property
    def history(self) -> Records:
        account = self.task.layer.account
        return Records([*map(note_entry, account.notes), *map(order_entry, account.orders)])

    @cached_property
    def help_centre(self) -> Records:
        return Records([*map(help_entry, self.task.layer.pages), *map(offer_entry, self.task.layer.offers)])


class Storefront:
    def __init__(self, catalog: Catalog, reviews: Mapping[str, Sequence[ProductReview]] | None = None) -> None:
        self.catalog, self.all_reviews = catalog, reviews or {}
        self._kept: dict[int, _Indexes] = {}  # By the identity of the task, which each keeps alive.

    def reviews(self, product_id: str) -> Sequence[ProductReview]:
        return self.all_reviews.get(product_id, ())

    def history(self, task: RetailTask) -> Records:
        return self._indexes(task).history

    def help_centre(self, task: RetailTask) -> Records:
        return self._indexes(task).help_centre

    def _indexes(self, task: RetailTask) -> _Indexes:
        if not (indexes := self._kept.get(id(task))):
            if len(self._kept) >= _TASKS_KEPT:
                self._kept = {}
            indexes = self._kept[id(task)] = _Indexes(task)
        return indexes
