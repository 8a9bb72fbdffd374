"""Everything that we store about one subscriber, in words."""

from datetime import datetime

from sqlalchemy import select

from notifier.common.errors import NotFound
from notifier.common.times import say_moment
from notifier.domain.follows import MAX_FOLLOWS
from notifier.domain.states import OPEN
from notifier.outbox.queue import addressed_to
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Delivery, Signup, Subscriber
from notifier.subscribers import directory, feedback, following


def deliveries(tx: Tx, subscriber: Subscriber) -> list[Delivery]:
    """The mail to this subscriber that is still on record, newest first."""
    theirs = select(Delivery).where(addressed_to(subscriber.key, subscriber.id))
    return list(tx.scalars(theirs.order_by(Delivery.id.desc())))


def describe(tx: Tx, key: str) -> list[tuple[str, str]]:
    """All that is stored about a subscriber, as (label, value) pairs. Raises NotFound if there is none."""
    subscriber = directory.find(tx, key)
    if subscriber is None:
        raise NotFound("That address is not a subscriber.", "`notifier subscribers export` lists them.")

    def at(moment: datetime | None) -> str:
        return say_moment(moment, tx.settings.newsletter.timezone) if moment else ""

    requests = tx.scalars(select(Signup).where(Signup.key == subscriber.key))
    events = audit.history(tx, subscriber, limit=1000)
    pairs = [
        ("Address", subscriber.email),
        ("Status", subscriber.status),
        ("Follows", following.in_words(tx, subscriber.follows, limit=MAX_FOLLOWS)),
        ("Cadence", subscriber.cadence),
        ("Paused until", at(subscriber.paused_until)),
        ("Consented", at(subscriber.consented_at)),
        ("Consent came by", subscriber.consent_source),
        ("Consent wording", subscriber.consent_wording),
        ("Left", at(subscriber.left_at)),
        ("An imported list had it as", subscriber.imported_as or ""),
        *(("Signup", f"{at(row.requested_at)}, {'confirmed' if row.used else 'open'}") for row in requests),
        *(("Event", f"{at(event.at)}, {event.action}") for event in events),
        *(
            ("Mail", f"{at(row.queued_at)}, {row.kind}, {'waiting' if row.state in OPEN else row.state}")
            for row in deliveries(tx, subscriber)
        ),
        *(
            ("Report", f"{at(row.at)}, {row.kind} {row.status}")
            for row in feedback.reports(tx, subscriber.key)
        ),
    ]
    return [(label, value) for label, value in pairs if value]
