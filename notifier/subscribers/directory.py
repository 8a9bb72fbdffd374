"""Finding subscribers, and counting them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from sqlalchemy import ColumnElement, Select, func, select, true

from notifier.core import addresses
from notifier.core.errors import InvalidInput, NotFound
from notifier.core.follows import Follows
from notifier.core.states import SUBSCRIBED, Status
from notifier.core.text import fold, one_line
from notifier.store.models import Headcount, Signup, Subscriber
from notifier.store.transaction import Tx

PENDING = "pending"
# A statement takes only so many values.
_MOST_INTERNATIONAL = 10_000


def find(tx: Tx, key: str) -> Subscriber | None:
    """The subscriber with this address key, whatever their status."""
    return tx.scalar(select(Subscriber).where(Subscriber.key == key))


def claim(tx: Tx, key: str) -> Subscriber | None:
    """Like `find`, and nothing else changes this address until the transaction ends."""
    tx.lock("imports", shared=True)
    tx.lock(f"address {key}")
    found = select(Subscriber).where(Subscriber.key == key).with_for_update()
    return tx.scalar(found.execution_options(populate_existing=True))


def key_of(tx: Tx, email: str) -> str:
    """The keyed hash of an address as it was typed. Raises InvalidInput if it is no address."""
    return tx.site.keys.address_key(addresses.parse(email))


def require(tx: Tx, subscriber_id: int) -> Subscriber:
    """The subscriber with this id. Raises NotFound."""
    subscriber = tx.get(Subscriber, subscriber_id)
    if subscriber is None:
        raise NotFound("There is no such subscriber.", "They may have been erased.")
    return subscriber


def matching(tx: Tx, words: str = "", status: str = "") -> Select[Subscriber]:
    """A query for the subscribers with this address, or a part of one, and with this status."""
    found = select(Subscriber).where(Subscriber.status == status) if status else select(Subscriber)
    return found.where(_matches(tx, Subscriber, words))


def pending(tx: Tx, words: str = "") -> Select[Signup]:
    """A query for the open signups, of this address or a part of one, of those who are no subscribers."""
    return select(Signup).where(
        ~Signup.used,
        Signup.expires_at > tx.now,
        ~select(Subscriber).where(Subscriber.key == Signup.key).exists(),
        _matches(tx, Signup, words),
    )


def _matches(tx: Tx, model: type[Subscriber | Signup], words: str) -> ColumnElement[bool]:
    if not words:
        return true()
    part = one_line(words)
    keys = _international_keys(tx, model, fold(part))
    with suppress(InvalidInput):
        keys.append(key_of(tx, words))
    return model.email.icontains(part, autoescape=True) | model.key.in_(keys)


def _international_keys(tx: Tx, model: type[Subscriber | Signup], part: str) -> list[str]:
    """Their domains are stored in ASCII, in which a part of the name is no part of the text."""
    international = select(model.key, model.email).where(model.email.contains(addresses.PUNYCODE))
    keys = (key for key, email in tx.execute(international).all() if part in fold(addresses.shown(email)))
    return list(islice(keys, _MOST_INTERNATIONAL))


def public_status(subscriber: Subscriber) -> str:
    """The status as exports and the API give it.

    A pause is an active subscriber's choice, so it reads "active".
    """
    return Status.ACTIVE if subscriber.status == Status.PAUSED else subscriber.status


def by_status(tx: Tx) -> dict[str, int]:
    """Counts subscribers by status, and as "pending" the other addresses that have an open signup."""
    found = dict(tx.execute(select(Subscriber.status, func.count()).group_by(Subscriber.status)).all())
    waiting = tx.scalar(pending(tx).with_only_columns(func.count(Signup.key.distinct())))
    return {PENDING: waiting or 0, **{str(status): found.get(status, 0) for status in Status}}


def audiences(tx: Tx) -> Sequence[tuple[Follows, str, int]]:
    """Active subscribers, counted by follows and cadence."""
    groups = select(Subscriber.follows, Subscriber.cadence, func.count()).where(
        Subscriber.status == Status.ACTIVE
    )
    return [(f, c, n) for f, c, n in tx.execute(groups.group_by(Subscriber.follows, Subscriber.cadence))]


def note_headcount(tx: Tx) -> None:
    """Stores today's number of subscribers, over any that was stored earlier today."""
    day = tx.now.astimezone(tx.settings.newsletter.timezone).date()
    number = tx.scalar(select(func.count()).where(Subscriber.status.in_(SUBSCRIBED)))
    row = tx.upsert(Headcount).values(day=day, subscribers=number)
    tx.execute(row.on_conflict_do_update(index_elements=["day"], set_={"subscribers": number}))


def headcounts(tx: Tx, days: int) -> Sequence[Headcount]:
    """The stored numbers of the last `days`, oldest first."""
    since = tx.now.date() - timedelta(days=days)
    return tx.scalars(select(Headcount).where(Headcount.day >= since).order_by(Headcount.day)).all()
