"""Writes every subscriber as CSV, in the layout that the importer reads back."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from sqlalchemy import select, text

from notifier.core.files.safe_cells import defuse
from notifier.store.models import Signup, Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers.directory import PENDING, pending, public_status

COLUMNS = (
    "email", "status", "cadence", "topics", "cards",
    "consented_at", "consent_source", "consent_wording", "left_at", "paused_until",
)  # fmt: skip


def export(tx: Tx) -> Iterator[str]:
    """Yields the file in pieces, so that a large list never sits in memory. Open signups come last."""
    if tx.on_postgresql:  # whoever takes the pieces may be slow
        tx.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
    yield _csv([COLUMNS])
    everyone = select(Subscriber).order_by(Subscriber.email).execution_options(yield_per=1000)
    for batch in tx.scalars(everyone).partitions():
        yield _csv(map(_subscriber_row, batch))
    for signup in _latest_signups(tx):
        yield _csv([_signup_row(signup)])


def _latest_signups(tx: Tx) -> Iterator[Signup]:
    """Yields the latest open signup of each address that is no subscriber."""
    signups = pending(tx).order_by(Signup.key, Signup.requested_at.desc())
    previous_key = None
    for signup in tx.scalars(signups.execution_options(yield_per=1000)):
        if signup.key != previous_key:
            yield signup
        previous_key = signup.key


def _signup_row(signup: Signup) -> tuple[str, ...]:
    known = (
        signup.email,
        PENDING,
        signup.cadence,
        _names(signup.follows.topics),
        _names(signup.follows.cards),
    )
    blanks = ("",) * (len(COLUMNS) - len(known))
    return known + blanks


def _subscriber_row(subscriber: Subscriber) -> tuple[str, ...]:
    return (
        subscriber.email,
        public_status(subscriber),
        subscriber.cadence,
        _names(subscriber.follows.topics),
        _names(subscriber.follows.cards),
        _time(subscriber.consented_at),
        subscriber.consent_source,
        subscriber.consent_wording,
        _time(subscriber.left_at),
        _time(subscriber.paused_until),
    )


def _names(names: Collection[str]) -> str:
    if not names:
        return ""
    # Where a spreadsheet splits on semicolons, one in a name could start a cell of the visitor's making.
    return json.dumps(sorted(names), ensure_ascii=False).replace(";", "\\u003b")


def _time(moment: datetime | None) -> str:
    if moment is None:
        return ""
    return moment.isoformat()


def _csv(rows: Iterable[Iterable[str]]) -> str:
    written = io.StringIO()
    writer = csv.writer(written, lineterminator="\n")
    writer.writerows(map(defuse, row) for row in rows)
    return written.getvalue()
