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
    """Returns the subscriber with this address key, whatever their status, or None if there is none."""
    return tx.scalar(select(Subscriber).where(Subscriber.key == key))


def has_consented(subscriber: Subscriber) -> bool:
    """Returns whether any consent is on record. Someone who was imported as having left may have none."""
    return subscriber.consented_at is not None or subscriber.consent_wording != ""


def claim(tx: Tx, key: str) -> Subscriber | None:
    """Locks the address until the transaction ends, and returns its subscriber, or None if it has none."""
    tx.lock("imports", shared=True)
    tx.lock(f"address {key}")
    found = select(Subscriber).where(Subscriber.key == key).with_for_update()
    return tx.scalar(found.execution_options(populate_existing=True))


def key_of(tx: Tx, email: str) -> str:
    """Returns the keyed hash of an address as it was typed. Raises InvalidInput if it is no address."""
    return tx.site.keys.address_key(addresses.parse(email))


def require(tx: Tx, subscriber_id: int) -> Subscriber:
    """Returns the subscriber with this id. Raises NotFound."""
    subscriber = tx.get(Subscriber, subscriber_id)
    if subscriber is None:
        raise NotFound("There is no such subscriber.", "They may have been erased.")
    return subscriber


def matching(tx: Tx, words: str = "", status: str = "") -> Select[Subscriber]:
    """Returns a query for the subscribers with this address, or a part of one, and with this status."""
    found = select(Subscriber)
    if status:
        found = found.where(Subscriber.status == status)
    return found.where(_matches(tx, Subscriber, words))


def pending(tx: Tx, words: str = "") -> Select[Signup]:
    """Returns a query for the open signups of non-subscribers, with this address or a part of one."""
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
    """Returns the keys of the addresses with an international domain that contain `part` as they are shown.

    The database cannot search these, since their domains are stored in Punycode.
    """
    international = select(model.key, model.email).where(model.email.contains(addresses.PUNYCODE))
    keys = (key for key, email in tx.execute(international).all() if part in fold(addresses.shown(email)))
    return list(islice(keys, _MOST_INTERNATIONAL))


def public_status(subscriber: Subscriber) -> str:
    """Returns the status as exports and the API give it.

    A pause is an active subscriber's choice, so it reads "active".
    """
    if subscriber.status == Status.PAUSED:
        return Status.ACTIVE
    return subscriber.status


def by_status(tx: Tx) -> dict[str, int]:
    """Counts subscribers by status, and as "pending" the other addresses that have an open signup."""
    found = dict(tx.execute(select(Subscriber.status, func.count()).group_by(Subscriber.status)).all())
    waiting = tx.scalar(pending(tx).with_only_columns(func.count(Signup.key.distinct())))
    counts = {PENDING: waiting or 0}
    for status in Status:
        counts[str(status)] = found.get(status, 0)
    return counts


def audiences(tx: Tx) -> Sequence[tuple[Follows, str, int]]:
    """Returns how many active subscribers have each combination of follows and cadence."""
    groups = (
        select(Subscriber.follows, Subscriber.cadence, func.count())
        .where(Subscriber.status == Status.ACTIVE)
        .group_by(Subscriber.follows, Subscriber.cadence)
    )
    return [(follows, cadence, number) for follows, cadence, number in tx.execute(groups)]


def note_headcount(tx: Tx) -> None:
    """Stores today's number of subscribers, over any that was stored earlier today."""
    day = tx.now.astimezone(tx.settings.newsletter.timezone).date()
    number = tx.scalar(select(func.count()).where(Subscriber.status.in_(SUBSCRIBED)))
    row = tx.upsert(Headcount).values(day=day, subscribers=number)
    tx.execute(row.on_conflict_do_update(index_elements=["day"], set_={"subscribers": number}))


def headcounts(tx: Tx, days: int) -> Sequence[Headcount]:
    """Returns the stored numbers of the last `days`, oldest first."""
    since = tx.now.date() - timedelta(days=days)
    return tx.scalars(select(Headcount).where(Headcount.day >= since).order_by(Headcount.day)).all()
