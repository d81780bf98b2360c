"""A race's closing time, a validator's last contact, and a lease's progress."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("races", sa.Column("closes", sa.Double()))
    op.add_column("users", sa.Column("last_contact", sa.Double()))
    op.add_column("leases", sa.Column("progress", sa.Text()))
    op.execute("UPDATE users SET last_contact = (SELECT max(claimed) FROM leases WHERE validator = users.name)")
