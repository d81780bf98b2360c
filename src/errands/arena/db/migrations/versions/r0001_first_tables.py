"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _table("arena", ["id"], _needed("id", sa.Text()))
    _table(
        "users", ["name"], _needed("name", sa.Text()), _needed("role", sa.String(16)), sa.Column("choice", sa.Integer())
    )
    _table(
        "tokens",
        ["digest"],
        _needed("digest", sa.Text()),
        _needed("owner", sa.Text(), sa.ForeignKey("users.name", name="fk_tokens_owner")),
        _needed("issued", sa.Double()),
        sa.Column("revoked", sa.Double()),
    )
    _table("sources", ["digest"], _needed("digest", sa.Text()), _needed("content", sa.LargeBinary()))
    _table(
        "versions",
        ["id"],
        _needed("id", sa.Integer()),
        _needed("owner", sa.Text(), sa.ForeignKey("users.name", name="fk_versions_owner")),
        _needed("digest", sa.Text(), sa.ForeignKey("sources.digest", name="fk_versions_digest")),
        _needed("submitted", sa.Double()),
        _needed("status", sa.String(16)),
        sa.Column("note", sa.Text()),
        _needed("findings", sa.Text()),
        sa.Column("public", sa.Text()),
        sa.UniqueConstraint("owner", "digest", name="uq_versions_owner"),
    )
    _table(
        "races",
        ["id"],
        _needed("id", sa.Integer()),
        _needed("phase", sa.String(16)),
        _needed("seed", sa.Text()),
        _needed("commitment", sa.Text()),
        _needed("terms", sa.Text()),
        _needed("opened", sa.Double()),
        sa.Column("frozen", sa.Double()),
        sa.Column("ended", sa.Double()),
        sa.Column("champion", sa.Integer(), sa.ForeignKey("versions.id", name="fk_races_champion")),
        sa.Column("cohort", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("standings", sa.Text()),
    )
    _table(
        "entries",
        ["race_id", "version_id"],
        _needed("race_id", sa.Integer(), sa.ForeignKey("races.id", name="fk_entries_race_id")),
        _needed("version_id", sa.Integer(), sa.ForeignKey("versions.id", name="fk_entries_version_id")),
        sa.Column("dropped", sa.Text()),
    )
    _table(
        "leases",
        ["id"],
        _needed("id", sa.Text()),
        sa.Column("race_id", sa.Integer(), sa.ForeignKey("races.id", name="fk_leases_race_id")),
        _needed("version_id", sa.Integer(), sa.ForeignKey("versions.id", name="fk_leases_version_id")),
        _needed("validator", sa.Text(), sa.ForeignKey("users.name", name="fk_leases_validator")),
        _needed("suite", sa.Text()),
        _needed("conditions", sa.Text()),
        _needed("state", sa.String(16)),
        _needed("claimed", sa.Double()),
        _needed("until", sa.Double()),
        sa.Column("reason", sa.Text()),
        sa.Column("scores", sa.Text()),
    )
    _table(
        "events",
        ["id"],
        _needed("id", sa.Integer()),
        _needed("happened", sa.Double()),
        _needed("who", sa.Text()),
        _needed("action", sa.Text()),
        _needed("subject", sa.Text()),
        sa.Column("reason", sa.Text()),
    )
    op.create_index("ix_tokens_owner", "tokens", ["owner"])
    op.create_index("ix_versions_status", "versions", ["status"])
    for column in ("race_id", "version_id", "state"):
        op.create_index(f"ix_leases_{column}", "leases", [column])
    for name, state, columns in (
        ("one_lease_each", "held", ["validator"]),
        ("one_run_each", "accepted", ["race_id", "version_id", "validator"]),
    ):
        where = sa.text(f"state = '{state}'")
        op.create_index(name, "leases", columns, unique=True, sqlite_where=where, postgresql_where=where)


def _table(name: str, key: list[str], *parts: Any) -> None:
    op.create_table(name, *parts, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"))


def _needed(name: str, *parts: Any) -> sa.Column[Any]:
    return sa.Column(name, *parts, nullable=False)
