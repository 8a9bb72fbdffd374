"""Run by `notifier init`, which supplies the connection and owns the transaction."""

from alembic import context

from notifier.store.models import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
