"""What `--map ignore=COLUMN` leaves out: a column, or a fact by the name that the catalog would give it."""

from collections.abc import Mapping, Sequence

from errands.catalog.importers.cells import shown
from errands.catalog.importers.fact_names import heading
from errands.core.errors import InputError
from errands.files.record import Value
from errands.files.table import column_key


class Ignored:
    """The names to leave out, and which of them have been met."""

    def __init__(self, names: Sequence[str]) -> None:
        self._unmet = {column_key(name): name for name in names}
        self._keys = frozenset(self._unmet)

    def column(self, name: str) -> bool:
        """Whether a column is left out."""
        if not self._keys or (key := column_key(name.removeprefix("g:"))) not in self._keys:
            return False
        self._unmet.pop(key, None)
        return True

    def fact(self, name: str) -> bool:
        """Whether a fact is left out, under its column's name or its own."""
        return bool(self._keys) and (self.column(name) or self.column(heading(name).name))

    def without(self, fields: Mapping[str, Value], prefix: str = "") -> dict[str, Value]:
        """A record less what is left out. "a.b" is b inside a."""
        return {
            name: self.without(value, f"{prefix}{name}.") if isinstance(value, dict) else value
            for name, value in fields.items()
            if not self.column(prefix + name)
        }

    def check(self, files: str) -> None:
        """Refuse a name that was never met, since a slip in it would leave a private column in view."""
        for name in self._unmet.values():
            raise InputError(f"{files}: has no column or fact {shown(name)} for --map ignore; correct the name")

    def __bool__(self) -> bool:
        return bool(self._keys)
