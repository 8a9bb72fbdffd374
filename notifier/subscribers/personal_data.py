"""Everything that we store about one subscriber, in words."""

from datetime import datetime

from sqlalchemy import select

from notifier.cards import card_lookup
from notifier.core import addresses
from notifier.core.errors import NotFound
from notifier.core.follows import MAX_FOLLOWS
from notifier.core.language.words import ENGLISH, Words
from notifier.core.states import OPEN
from notifier.core.text import translatable
from notifier.mail.mail_kinds import Kind
from notifier.store import audit
from notifier.store.models import Delivery, Item, Signup, Subscriber
from notifier.store.outbox.mail_queue import addressed_to
from notifier.store.transaction import Tx
from notifier.subscribers import directory, following, suppression

_PLAIN = {
    "active": translatable("subscribed"),
    "paused": translatable("paused"),
    "unsubscribed": translatable("unsubscribed"),
    "bounced": translatable("stopped, since mail could not be delivered"),
    "complained": translatable("stopped, since a mail was marked as spam"),
    "pending": translatable("not yet confirmed"),
    "open": translatable("not yet confirmed"),
    "confirmed": translatable("confirmed"),
    "signup requested": translatable("signup requested"),
    "follows added": translatable("follows added"),
    "choices changed": translatable("choices changed"),
    "pause ended": translatable("pause ended"),
    "unsubscribe undone": translatable("subscribed again"),
    "bounce undone": translatable("subscribed again"),
    "erased": translatable("erased"),
    "waiting": translatable("waiting"),
    "sent": translatable("sent"),
    "each": translatable("with each digest"),
    "daily": translatable("once a day"),
    "weekly": translatable("once a week"),
    "form": translatable("our signup form"),
    "api": translatable("a signup on our site"),
    "import": translatable("our earlier mailing list"),
    "reconfirmation": translatable("your answer to our request to confirm"),
    "cancelled": translatable("not sent"),
    "failed": translatable("could not be delivered"),
    "dead": translatable("the address was refused"),
    "soft": translatable("a mail could not be delivered"),
    "complaint": translatable("a mail was marked as spam"),
    "left": translatable("unsubscribed through our mail provider"),
    "other": translatable("a notice from a mail server"),
}
_MAILS = {
    Kind.DIGEST: translatable("digest"),
    Kind.ROUNDUP: translatable("roundup"),
    Kind.CORRECTION: translatable("correction"),
    Kind.WELCOME: translatable("welcome"),
    Kind.TEST: translatable("test"),
    Kind.CONFIRM: translatable("request to confirm"),
    Kind.MANAGE: translatable("link to your settings"),
    Kind.DATA: translatable("copy of your data"),
    Kind.ALERT: translatable("notice to an editor"),
    Kind.ACCOUNT: translatable("notice to an editor"),
}


def has_consented(subscriber: Subscriber) -> bool:
    """Whether any consent is on record. Someone whom a list brought in as having left may have none."""
    return subscriber.consented_at is not None or subscriber.consent_wording != ""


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
        raise NotFound(
            "That address is not a subscriber.",
            "Check its spelling.",
            hint="`notifier subscribers export` lists them.",
        )

    words = tx.site.words if for_reader else ENGLISH
    _ = words.gettext

    def at(moment: datetime | None) -> str:
        return words.moment(moment, tx.settings.newsletter.timezone) if moment else ""

    def say(code: str | None) -> str:
        return _(_PLAIN[code]) if for_reader and code in _PLAIN else code or ""

    def signup(row: Signup) -> str:
        wishes = f": {following.in_words(tx, row.follows, words, MAX_FOLLOWS)}, {say(row.cadence)}"
        return f"{at(row.requested_at)}, {say('confirmed' if row.used else 'open')}" + wishes * (
            for_reader or not subscriber
        )

    def mail(row: Delivery) -> str:
        kind = _(_MAILS[row.kind]) if for_reader else row.kind
        items = _items_in(tx, row) if for_reader else ""
        return f"{at(row.queued_at)}, {kind}, {say('waiting' if row.state in OPEN else row.state)}{items}"

    if subscriber:
        consent_source = subscriber.consent_source if has_consented(subscriber) else ""
        pairs = [
            (_("Address"), addresses.shown(subscriber.email)),
            (_("Status"), say(subscriber.status)),
            (_("Follows"), following.in_words(tx, subscriber.follows, words, MAX_FOLLOWS)),
            (_("How often") if for_reader else "Cadence", say(subscriber.cadence)),
            (_("Paused until"), at(subscriber.paused_until)),
            (_("Consented"), at(subscriber.consented_at)),
            (_("Consent came by"), say(consent_source)),
            (_("Consent wording"), subscriber.consent_wording),
            (_("Left"), at(subscriber.left_at)),
            (_("An imported list had it as"), say(subscriber.imported_as)),
        ]
    else:
        pairs = [(_("Address"), addresses.shown(requests[0].email)), (_("Status"), say(directory.PENDING))]
    events = audit.history(tx, subscriber, limit=1000) if subscriber else ()
    pairs += [
        *((_("Signup"), signup(row)) for row in requests),
        *((_("Event"), f"{at(event.at)}, {say(event.action)}") for event in events),
        *((_("Mail"), mail(row)) for row in deliveries(tx, key, subscriber)),
        *(
            (_("Report"), f"{at(row.at)}, {say(row.kind)} {row.status}")
            for row in suppression.reports(tx, key)
        ),
    ]
    return [(label, value) for label, value in pairs if value]


def sample(words: Words) -> list[tuple[str, str]]:
    """The start of a made-up reader's record, for a preview."""
    _ = words.gettext
    return [
        (_("Address"), "reader@example.org"),
        (_("Status"), _(_PLAIN["active"])),
        (_("Follows"), _("everything")),
    ]


def _items_in(tx: Tx, delivery: Delivery) -> str:
    if not delivery.carried:
        return ""
    found = select(Item.card_id, Item.news).where(Item.id.in_(delivery.carried.items)).order_by(Item.id)
    titles = {card_id: news.title for card_id, news in tx.execute(found)}
    public = card_lookup.listed_titles(tx, titles)
    words, names = tx.site.words, [titles[one] for one in titles if one in public]
    if hidden := len(titles) - len(public):
        names.append(
            words.ngettext("%(num)s %(card)s no longer public", "%(num)s %(cards)s no longer public", hidden)
        )
    return ", " + words.gettext("about %(titles)s", titles=words.listing(names, len(names)))
