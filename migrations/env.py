"""Run by `notifier init`, which supplies the connection and owns the transaction."""

from alembic import context

from notifier.store.models import Base
from notifier.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
