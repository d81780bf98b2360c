"""Alembic's entry. `Database.migrate` hands it a connection whose transaction has begun."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True, transactional_ddl=True)
context.run_migrations()
