"""Creating a newsletter's database, or upgrading it."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from notifier.config import Settings
from notifier.site import Site
from notifier.store import schema, scratch_folders


@dataclass(frozen=True)
class Initialised:
    """What was done to the database."""

    outcome: Literal["created", "upgraded", "up to date"]
    # Its URL, without a password.
    database: str
    schema: str
    # The copy from before an upgrade, which only SQLite has.
    copy: Path | None


def initialise(settings: Settings) -> Initialised:
    """Brings the database to the current schema, in one transaction."""
    with closing(Site(settings)) as site:
        scratch_folders.clear(site.folder)
        before = schema.revision(site.engine)
        copy = schema.upgrade(site.engine, settings.ledger)
    database = str(site.engine.url)
    if before is None:
        return Initialised("created", database, schema.HEAD, copy=None)
    if before == schema.HEAD:
        return Initialised("up to date", database, schema.HEAD, copy=None)
    return Initialised("upgraded", database, schema.HEAD, copy=copy)
