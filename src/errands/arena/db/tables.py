"""The tables. A change here needs a new file in `migrations/versions/`. Times are seconds since 1970."""

from typing import Any

import msgspec
from sqlalchemy import Dialect, Double, ForeignKey, Index, MetaData, String, Text, TypeDecorator, UniqueConstraint, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from errands.arena.admission.findings import AdmissionFinding
from errands.arena.rules import Conditions, Terms
from errands.arena.shapes import LeaseState, Phase, Role, RunProgress, Status
from errands.arena.standings import RunScores, Standings
from errands.core.codec import encode
from errands.runs.statistics import Interval

_HELD = text("state = 'held'")
_ACCEPTED = text("state = 'accepted'")


class Json(TypeDecorator[Any]):
    """A typed value, kept as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else encode(value).decode()

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else msgspec.json.decode(value, type=self.shape)


class Base(DeclarativeBase):
    # SQLite can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map = {float: Double(), str: Text()}  # noqa: RUF012 - SQLAlchemy declares it.


class ArenaRow(Base):
    """One row, which ties the database to its folder."""

    __tablename__ = "arena"
    id: Mapped[str] = mapped_column(primary_key=True)


class UserRow(Base):
    __tablename__ = "users"
    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[Role] = mapped_column(String(16))
    choice: Mapped[int | None]  # The version to race with, if not the newest.
    last_contact: Mapped[float | None]  # Of a validator.


class TokenRow(Base):
    __tablename__ = "tokens"
    digest: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(ForeignKey("users.name"), index=True)
    issued: Mapped[float]
    revoked: Mapped[float | None]


class SourceRow(Base):
    __tablename__ = "sources"
    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class VersionRow(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("owner", "digest"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(ForeignKey("users.name"))
    digest: Mapped[str] = mapped_column(ForeignKey("sources.digest"))
    submitted: Mapped[float]
    status: Mapped[Status] = mapped_column(String(16), index=True)
    note: Mapped[str | None]
    findings: Mapped[tuple[AdmissionFinding, ...]] = mapped_column(Json(tuple[AdmissionFinding, ...]))
    public: Mapped[Interval | None] = mapped_column(Json(Interval))


class RaceRow(Base):
    __tablename__ = "races"
    id: Mapped[int] = mapped_column(primary_key=True)
    phase: Mapped[Phase] = mapped_column(String(16))
    seed: Mapped[str]
    commitment: Mapped[str]
    terms: Mapped[Terms] = mapped_column(Json(Terms))
    opened: Mapped[float]
    closes: Mapped[float | None]  # When its entries close, if it needs no operator.
    frozen: Mapped[float | None]
    ended: Mapped[float | None]
    champion: Mapped[int | None] = mapped_column(ForeignKey("versions.id"))
    cohort: Mapped[str | None]
    note: Mapped[str | None]
    standings: Mapped[Standings | None] = mapped_column(Json(Standings))
    entries: Mapped[list["EntryRow"]] = relationship(order_by="EntryRow.version_id")

    @property
    def is_over(self) -> bool:
        return self.ended is not None


class EntryRow(Base):
    __tablename__ = "entries"
    race_id: Mapped[int] = mapped_column(ForeignKey("races.id"), primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    dropped: Mapped[str | None]  # Why.
    version: Mapped[VersionRow] = relationship(lazy="joined")


class LeaseRow(Base):
    """One validator's try at one run, in a race or, with none, on the public suite. It outlives the lease itself."""

    __tablename__ = "leases"
    __table_args__ = (
        Index("one_lease_each", "validator", unique=True, sqlite_where=_HELD, postgresql_where=_HELD),
        Index(
            "one_run_each",
            *("race_id", "version_id", "validator"),
            unique=True,
            sqlite_where=_ACCEPTED,
            postgresql_where=_ACCEPTED,
        ),
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    race_id: Mapped[int | None] = mapped_column(ForeignKey("races.id"), index=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), index=True)
    validator: Mapped[str] = mapped_column(ForeignKey("users.name"))
    suite: Mapped[str]
    conditions: Mapped[Conditions] = mapped_column(Json(Conditions))
    state: Mapped[LeaseState] = mapped_column(String(16), index=True)
    claimed: Mapped[float]
    until: Mapped[float]  # When it lapses, or when it ended.
    reason: Mapped[str | None]
    progress: Mapped[RunProgress | None] = mapped_column(Json(RunProgress))
    scores: Mapped[RunScores] = mapped_column(Json(RunScores), nullable=True, deferred=True)  # Once it is accepted.
    version: Mapped[VersionRow] = relationship()

    def state_at(self, now: float) -> LeaseState:
        """A lease that has lapsed is stored as held until the next claim."""
        return "expired" if self.state == "held" and self.until <= now else self.state


class EventRow(Base):
    __tablename__ = "events"
    id: Mapped[int] = mapped_column(primary_key=True)
    happened: Mapped[float]
    who: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    reason: Mapped[str | None]
