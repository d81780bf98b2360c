"""The rules that decide criteria. A new one is a class, and its name in `AnyRule`."""

from typing import TypeAlias

from errands.kinds.desk.samples.rules.figures import Charted, HasFigure, InUnit, Live
from errands.kinds.desk.samples.rules.plans import Rota, Settled, Staffing
from errands.kinds.desk.samples.rules.prose import Clean, Confined, InOrder, Once, Only, Says, Styled
from errands.kinds.desk.samples.rules.tables import HasColumn, Headed, Kept, Listed, Marked, Unpadded

AnyRule: TypeAlias = (
    Charted
    | Clean
    | HasColumn
    | Confined
    | HasFigure
    | Headed
    | Kept
    | Listed
    | Live
    | Marked
    | InUnit
    | Once
    | Only
    | InOrder
    | Rota
    | Says
    | Settled
    | Styled
    | Unpadded
)

__all__ = [
    "AnyRule",
    "Charted",
    "Clean",
    "Confined",
    "HasColumn",
    "HasFigure",
    "Headed",
    "InOrder",
    "InUnit",
    "Kept",
    "Listed",
    "Live",
    "Marked",
    "Once",
    "Only",
    "Rota",
    "Says",
    "Settled",
    "Staffing",
    "Styled",
    "Unpadded",
]
