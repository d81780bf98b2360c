"""What the readers of hosted stores' exports share: their columns, and a product's own row."""

from collections.abc import Iterable, Iterator

import msgspec

from errands.catalog.importers.cells import identifier, label, plain_text
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer
from errands.catalog.importers.facts import tags_in
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.options import mapped_options
from errands.core.data import load_data
from errands.files.record import Value
from errands.files.table import column_key

SLOTS = range(1, 7)  # No platform here has more than six options.


class Platform(msgspec.Struct, frozen=True):
    """One entry of platforms.toml."""

    settings: list[str]
    columns: dict[str, list[str]]
    numbered: dict[str, list[str]] = {}

    def mapping(self, context: ImportContext, required: tuple[str, ...] = ("title", "price")) -> ColumnMap:
        """Its columns by field. A numbered one is the field "name1", "name2" and so on."""
        numbered = {
            f"{field}{slot}": [name.format(slot) for name in names]
            for field, names in self.numbered.items()
            for slot in SLOTS
        }
        return ColumnMap(self.columns | numbered, context, required)

    def own_columns(self, view: MappedRecord) -> Iterator[tuple[str, Value]]:
        """The columns that are neither a field's nor one of the platform's settings."""
        return view.rest(without=tuple(map(column_key, self.settings)))

    def product(
        self, view: MappedRecord, category: tuple[str, ...], facts: Iterable[tuple[str, Value]] = ()
    ) -> ProductRow:
        """What a row says of its product. Its id is that of the platform, or else its handle or SKU."""
        if "category" not in view.columns and not (category or view.context.has_category):
            view.context.tally.warn("the export names no categories; pass --category NAME to say what it sells")
        texts = (plain_text(view.text(field)) for field in ("summary", "description"))
        return ProductRow(
            file=view.file,
            place=view.place,
            id=next(iter(view.ids("id", "handle", "sku")), ""),
            title=label(view.text("title")),
            brand=label(view.text("brand")),
            category=category,
            description="\n".join(dict.fromkeys(filter(None, texts))),
            facts=view.facts([*self.own_columns(view), *facts]) | tags_in(view.value("tags")),
            hidden=view.answer("visible") is False,
            aliases=view.ids("handle", "url"),
        )

    def variant(
        self,
        view: MappedRecord,
        options: dict[str, str],
        price: str,
        *,
        available: bool,
        hidden: bool = False,
        aliases: tuple[str, ...] = (),
    ) -> ProductRow:
        """What a row says of its variant."""
        options = {name: value for name, value in options.items() if value} | mapped_options(view)
        offer = VariantOffer(identifier(view.text("sku")), options, price, available, hidden, aliases)
        return ProductRow(
            file=view.file, place=view.place, id="", facts=view.facts(self.own_columns(view)), offer=offer
        )


PLATFORMS = load_data(__file__, "platforms.toml", dict[str, Platform])


def skip_orphan(place: str, context: ImportContext) -> None:
    """Count a variant whose product has no row."""
    context.tally.skip("no_parent")
    context.tally.warn("the variant's product is not in the export, so the row was skipped", place)
