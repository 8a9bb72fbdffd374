"""Everything that we store about one subscriber, in words."""

from datetime import datetime

from sqlalchemy import select

from notifier.common.errors import NotFound
from notifier.common.text import count, listing
from notifier.common.times import say_moment
from notifier.domain.follows import MAX_FOLLOWS
from notifier.domain.states import OPEN
from notifier.ledger import catalogue
from notifier.mail.kinds import Kind
from notifier.outbox.queue import addressed_to
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Delivery, Item, Signup, Subscriber
from notifier.subscribers import directory, feedback, following

_PLAIN = {
    "active": "subscribed",
    "each": "with each digest",
    "daily": "once a day",
    "weekly": "once a week",
    "form": "our signup form",
    "api": "a signup on our site",
    "import": "our earlier mailing list",
    "reconfirmation": "your answer to our request to confirm",
    "cancelled": "not sent",
    "failed": "could not be delivered",
    "dead": "the address was refused",
    "soft": "a mail could not be delivered",
    "complaint": "a mail was marked as spam",
    "left": "unsubscribed through our mail provider",
    "other": "a notice from a mail server",
}
_MAILS = {
    Kind.CONFIRM: "request to confirm",
    Kind.MANAGE: "link to your settings",
    Kind.DATA: "copy of your data",
    Kind.ALERT: "notice to an editor",
}


def deliveries(tx: Tx, key: str, subscriber: Subscriber | None) -> list[Delivery]:
    """The mail to this address that is still on record, newest first."""
    theirs = select(Delivery).where(addressed_to(key, subscriber.id if subscriber else None))
    return list(tx.scalars(theirs.order_by(Delivery.id.desc())))


def describe(tx: Tx, key: str, *, for_reader: bool = False) -> list[tuple[str, str]]:
    """All that is stored about an address, as (label, value) pairs. Raises NotFound if there is nothing.

    With `for_reader`, our codes are put into plain words.
    """
    subscriber = directory.find(tx, key)
    requests = tx.scalars(select(Signup).where(Signup.key == key).order_by(Signup.requested_at)).all()
    if subscriber is None and not requests:
        raise NotFound("That address is not a subscriber.", "`notifier subscribers export` lists them.")

    def at(moment: datetime | None) -> str:
        return say_moment(moment, tx.settings.newsletter.timezone) if moment else ""

    def say(code: str | None) -> str:
        return _PLAIN.get(code or "", code or "") if for_reader else code or ""

    def signup(row: Signup) -> str:
        wishes = f": {following.in_words(tx, row.follows, limit=MAX_FOLLOWS)}, {say(row.cadence)}"
        return f"{at(row.requested_at)}, {'confirmed' if row.used else 'open'}" + wishes * (
            for_reader or not subscriber
        )

    def mail(row: Delivery) -> str:
        kind = _MAILS.get(row.kind, row.kind) if for_reader else row.kind
        items = _items_in(tx, row) if for_reader else ""
        return f"{at(row.queued_at)}, {kind}, {say('waiting' if row.state in OPEN else row.state)}{items}"

    if subscriber:
        pairs = [
            ("Address", subscriber.email),
            ("Status", say(subscriber.status)),
            ("Follows", following.in_words(tx, subscriber.follows, limit=MAX_FOLLOWS)),
            ("How often" if for_reader else "Cadence", say(subscriber.cadence)),
            ("Paused until", at(subscriber.paused_until)),
            ("Consented", at(subscriber.consented_at)),
            ("Consent came by", say(subscriber.consent_source)),
            ("Consent wording", subscriber.consent_wording),
            ("Left", at(subscriber.left_at)),
            ("An imported list had it as", say(subscriber.imported_as)),
        ]
    else:
        pairs = [("Address", requests[0].email), ("Status", directory.PENDING)]
    events = audit.history(tx, subscriber, limit=1000) if subscriber else ()
    pairs += [
        *(("Signup", signup(row)) for row in requests),
        *(("Event", f"{at(event.at)}, {say(event.action)}") for event in events),
        *(("Mail", mail(row)) for row in deliveries(tx, key, subscriber)),
        *(("Report", f"{at(row.at)}, {say(row.kind)} {row.status}") for row in feedback.reports(tx, key)),
    ]
    return [(label, value) for label, value in pairs if value]


def _items_in(tx: Tx, delivery: Delivery) -> str:
    if not delivery.carried:
        return ""
    found = select(Item.card_id, Item.news).where(Item.id.in_(delivery.carried.items)).order_by(Item.id)
    titles = {card_id: news.title for card_id, news in tx.execute(found)}
    public = catalogue.public_titles(tx, titles)
    hidden = len(titles) - len(public)
    names = [titles[one] for one in titles if one in public] + [
        f"{count(hidden, 'card')} no longer public"
    ] * bool(hidden)
    return f", about {listing(names, len(names))}"
