"""The options that name a catalog, and say how to read an export."""

from pathlib import Path
from typing import Annotated, Any

from errands.core.errors import InputError
from errands.core.kind import ComposeOptions
from errands.core.options import Option, given, option_fields
from errands.models.endpoints import Endpoint

_MAP = (
    "An export's column for a field, such as price=Retail. "
    "ignore=COLUMN keeps one from agents, and show=COLUMN makes one a fact. Repeatable."
)
_LIKE = "Carry this suite or run's tasks over to --catalog: keep each that still holds, and replace the rest."
READING = ("currency", "category", "decimal", "map")


class CatalogOptions(ComposeOptions, frozen=True, kw_only=True):
    """For a kind that is set in a store. From Python, a catalog or a suite may be given as itself."""

    catalog: Annotated[
        Path | object | None, Option("A catalog folder or a store's export. Default: the built-in catalog.", "PATH")
    ] = None
    currency: Annotated[str | None, Option("The currency of an export's prices, such as EUR.", "CODE")] = None
    category: Annotated[str | None, Option("The category of an export's listings that have none.", "NAME")] = None
    decimal: Annotated[str | None, Option("What marks the decimals in an export's prices.", "point|comma")] = None
    map: Annotated[tuple[str, ...], Option(_MAP, "FIELD=COLUMN")] = ()
    disjoint_from: Annotated[
        tuple[Path | object, ...], Option("Share no task's request or answers with this suite. Repeatable.", "SUITE")
    ] = ()
    like: Annotated[Path | object | None, Option(_LIKE, "SUITE")] = None
    tasks: Annotated[Path | None, Option("Seal hand-written tasks instead of composing.", "FILE")] = None
    writer: Annotated[Endpoint | None, Option("A model that rewords the customer's lines.", "MODEL")] = None

    def refuse_composing(self, cause: str, *own: str) -> None:
        """Refuse the options that only composing uses: the usual ones, and these of the kind's."""
        fields = (
            option_fields(type(self))[name] for name in ("n", "seed", *own, "families", "writer", "disjoint_from")
        )
        if flags := [field.flag for field in fields if getattr(self, field.keyword) != field.default]:
            raise InputError(f"{cause}; leave out {', '.join(flags)}")

    def refuse_with_tasks(self, *own: str) -> None:
        self.refuse_composing("--tasks seals tasks as they are written", *own)

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords that say how to read an export."""
        return given(currency=self.currency, category=self.category, decimal=self.decimal, columns=self.map or None)
