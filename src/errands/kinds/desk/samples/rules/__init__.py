"""The rules that decide criteria. A new one is a class, and its name in `AnyRule`."""

from typing import TypeAlias

from errands.kinds.desk.samples.rules.figures import Charted, Figure
from errands.kinds.desk.samples.rules.live import Live
from errands.kinds.desk.samples.rules.plans import Rota, Settled, Staffing
from errands.kinds.desk.samples.rules.prose import Clean, Confined, Once, Only, Ordered, Says, Styled
from errands.kinds.desk.samples.rules.rows import Listed, Unpadded
from errands.kinds.desk.samples.rules.tables import Column, Headed, Kept, Marked
from errands.kinds.desk.samples.rules.units import Measured

AnyRule: TypeAlias = (
    Charted
    | Clean
    | Column
    | Confined
    | Figure
    | Headed
    | Kept
    | Listed
    | Live
    | Marked
    | Measured
    | Once
    | Only
    | Ordered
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
    "Column",
    "Confined",
    "Figure",
    "Headed",
    "Kept",
    "Listed",
    "Live",
    "Marked",
    "Measured",
    "Once",
    "Only",
    "Ordered",
    "Rota",
    "Says",
    "Settled",
    "Staffing",
    "Styled",
    "Unpadded",
]
