"""Which columns become facts, under the rules and `--map show` and `--map ignore`, and the list of both kinds."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from decimal import Decimal

from errands.catalog.importers.cells import shown
from errands.catalog.importers.fact_names import heading
from errands.catalog.importers.facts import Fact, raw_facts
from errands.catalog.importers.privacy import ColumnProfile, is_never_zero, is_private, is_zero
from errands.catalog.terms import attribute_key
from errands.core.errors import InputError
from errands.files.record import Value
from errands.files.table import column_key

_MAX_COLUMNS = 2000  # JSON may bring new names in every record.


class NamedColumns:
    """The columns or facts that one kind of `--map` names, and which of them have been met."""

    def __init__(self, field: str, names: Sequence[str]) -> None:
        self.names = names
        self._field = field
        self._unmet = {column_key(name): name for name in names}
        self._keys = frozenset(self._unmet)

    def column(self, name: str) -> bool:
        """Whether a column is one of them."""
        if not self._keys or (key := column_key(name.removeprefix("g:"))) not in self._keys:
            return False
        self._unmet.pop(key, None)
        return True

    def fact(self, name: str) -> bool:
        """Whether a fact is one of them, under its column's name or its own."""
        return bool(self._keys) and (self.column(name) or self.column(heading(name).name))

    def include(self, name: str) -> None:
        """Add the name that one of the columns gives its fact."""
        self._keys |= {column_key(name)}

    def without(self, fields: Mapping[str, Value], prefix: str = "") -> dict[str, Value]:
        """A record without them. "a.b" is b inside a."""
        return {
            name: self.without(value, f"{prefix}{name}.") if isinstance(value, dict) else value
            for name, value in fields.items()
            if not self.column(prefix + name)
        }

    def merge(self, later: "NamedColumns") -> None:
        """Count those as met that a copy has met."""
        self._unmet = {key: name for key, name in self._unmet.items() if key in later._unmet}

    def check(self, files: str) -> None:
        """Refuse a name that was never met, since a slip in it would leave a private column in view."""
        for name in self._unmet.values():
            raise InputError(f"{files}: has no column or fact {shown(name)} for --map {self._field}; correct the name")

    def __bool__(self) -> bool:
        return bool(self._keys)


class FactPolicy:
    """Decides which facts shoppers may see. It observes every row, and is settled, before it is asked."""

    def __init__(self, ignore: Sequence[str], show: Sequence[str]) -> None:
        self.ignored = NamedColumns("ignore", ignore)
        self.requested = NamedColumns("show", show)
        self._profiles: dict[str, ColumnProfile] = {}
        self._met: dict[str, None] = {}
        self._on_page: dict[str, None] = {}
        self._used: set[str] = set()
        self._unobserved: list[tuple[Mapping[str, Fact], Decimal, str | None]] | None = None  # In a worker's copy.
        self._blank_at_zero: set[str] = set()
        self.suspects: dict[str, str] = {}  # The columns that are kept out for their values, and what those look like.

    def blank(self) -> "FactPolicy":
        """A copy to be pickled for a worker. It only keeps rows for `merge` to observe, since their order counts."""
        blank = copy(self)
        blank._profiles, blank._met, blank._on_page, blank._used, blank._unobserved = {}, {}, {}, set(), []
        return blank

    def can_merge(self, later: "FactPolicy") -> bool:
        """False if the limit on columns falls among the copy's."""
        pairs = ((self._met, later._met), (self._on_page, later._on_page), (self._used, later._used))
        return all(len(ours) >= _MAX_COLUMNS or len({*ours, *theirs}) < _MAX_COLUMNS for ours, theirs in pairs)

    def merge(self, later: "FactPolicy") -> None:
        """Take over what a copy has noted."""
        self.ignored.merge(later.ignored)
        self.requested.merge(later.requested)
        self.note_columns(later._met)
        self.note_columns(later._on_page, on_page=True)
        for column in later._used:
            self.note_used(column)
        for row in later._unobserved or ():
            self.observe(*row)

    def collect(self, columns: Iterable[tuple[str, Value]], *, are_columns: bool = True) -> dict[str, Fact]:
        """The facts in some columns, or in tags and descriptions, less those whose names are private."""
        facts = raw_facts(columns, self._is_hidden, self.note_used)
        self.note_columns(facts if are_columns else ())
        return facts

    def collect_requested(self, record: Mapping[str, Value]) -> dict[str, Fact]:
        """The facts that `--map show` asks for, out of all of a record's columns."""
        if not self.requested:
            return {}
        return self.collect((name, value) for name, value in record.items() if self.requested.fact(name))

    def note_columns(self, names: Iterable[str], *, on_page: bool = False) -> None:
        """Remember columns that hold something. `on_page` is for a title, a price or the like."""
        if len(known := self._on_page if on_page else self._met) < _MAX_COLUMNS:
            known.update(dict.fromkeys(names))

    def note_used(self, column: str) -> None:
        """Remember a column that is read for stock, or for options or facts under names of their own."""
        if len(self._used) < _MAX_COLUMNS:
            self._used.add(column)

    def observe(self, facts: Mapping[str, Fact], price: Decimal, decimal: str | None) -> None:
        """Take one row as evidence of what its columns hold."""
        if self._unobserved is not None:
            self._unobserved.append((facts, price, decimal))
            return
        for name, cell in facts.items():
            if isinstance(cell, str):
                if name not in self._profiles and len(self._profiles) < _MAX_COLUMNS:
                    self._profiles[name] = ColumnProfile(name)
                if name in self._profiles:
                    self._profiles[name].observe(cell, price, decimal)

    def public(self, facts: Mapping[str, Fact]) -> dict[str, Fact]:
        """The facts that are not ignored, private by their values, or a 0 that was never filled in."""
        ignored, requested, suspects = self.ignored, self.requested, self.suspects
        if ignored:
            facts = {name: fact for name, fact in facts.items() if not ignored.fact(name)}
        asked = {name for name in facts if requested.fact(name)} if requested else ()
        return {
            name: fact
            for name, fact in facts.items()
            if name in asked or not (name in suspects or (fact[:1] == "0" and self._is_unfilled(name, fact)))
        }

    def settle(self) -> None:
        """Judge each column by the rows that have been observed."""
        unsettled = (
            name for name in sorted(self._profiles) if not (self.ignored.fact(name) or self.requested.fact(name))
        )
        self.suspects = {name: look for name in unsettled if (look := self._profiles[name].looks_like())}
        self._blank_at_zero = {name for name, profile in self._profiles.items() if profile.zero_is_blank()}

    def report(self, attributes: Iterable[str]) -> tuple[list[str], list[str]]:
        """The columns that pages show and those that they do not, given the names of all facts and options."""
        unlisted = {attribute_key(name): name for name in attributes}
        keys = frozenset(unlisted)
        on_page, kept_out = list(self._on_page), []
        for name in dict.fromkeys([*self._met, *self.ignored.names]):
            key = attribute_key(heading(name).name)
            if key not in keys and name not in self._on_page and name not in self._used:
                kept_out.append(name)
            elif unlisted.pop(key, None):
                on_page.append(name)
        return list(dict.fromkeys([*on_page, *sorted(unlisted.values())])), kept_out

    def _is_hidden(self, name: str) -> bool:
        if not is_private(name) or self.requested.fact(name):
            return False
        if name not in self._met:
            self.note_columns([str(name)])  # It may be a `Number`, which cannot be encoded.
        return True

    def _is_unfilled(self, name: str, fact: Fact) -> bool:
        if not (isinstance(fact, str) and is_zero(fact)):
            return False
        return is_never_zero(name) or name in self._blank_at_zero
