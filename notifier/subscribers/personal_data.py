"""Everything that we store about one subscriber, in words."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import select

from notifier.cards import card_lookup
from notifier.core import addresses
from notifier.core.errors import NotFound
from notifier.core.follows import MAX_FOLLOWS, Follows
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


def deliveries(tx: Tx, key: str, subscriber: Subscriber | None) -> list[Delivery]:
    """Returns the mail to this address that is still on record, newest first."""
    theirs = select(Delivery).where(addressed_to(key, subscriber.id if subscriber else None))
    return list(tx.scalars(theirs.order_by(Delivery.id.desc())))


def describe(tx: Tx, key: str, *, for_reader: bool = False) -> list[tuple[str, str]]:
    """Returns all that is stored about an address, as (label, value) pairs.

    With `for_reader`, our codes are put into plain words. Raises NotFound if nothing is stored.
    """
    subscriber = directory.find(tx, key)
    requests = tx.scalars(select(Signup).where(Signup.key == key).order_by(Signup.requested_at)).all()
    if subscriber is None and not requests:
        raise NotFound(
            "That address is not a subscriber.",
            "Check its spelling.",
            hint="`notifier subscribers export` lists them.",
        )
    describer = _Describer(tx, for_reader=for_reader)
    if subscriber is None:
        pairs = list(describer.stranger(requests[0]))
    else:
        pairs = list(describer.subscriber(subscriber))
    pairs += describer.history(key, subscriber, requests)
    return [(label, value) for label, value in pairs if value]


class _Describer:
    """Puts stored rows into (label, value) pairs: in the reader's language, or in English and our codes."""

    def __init__(self, tx: Tx, *, for_reader: bool) -> None:
        self._tx = tx
        self._for_reader = for_reader
        self._words = tx.site.words if for_reader else ENGLISH

    def subscriber(self, subscriber: Subscriber) -> Iterator[tuple[str, str]]:
        """Yields a subscriber's address, choices and consent."""
        _ = self._words.gettext
        yield _("Address"), addresses.shown(subscriber.email)
        yield _("Status"), self._code(subscriber.status)
        yield _("Follows"), self._follows(subscriber.follows)
        cadence_label = _("How often") if self._for_reader else "Cadence"
        yield cadence_label, self._code(subscriber.cadence)
        yield _("Paused until"), self._time(subscriber.paused_until)
        yield _("Consented"), self._time(subscriber.consented_at)
        if directory.has_consented(subscriber):
            yield _("Consent came by"), self._code(subscriber.consent_source)
        yield _("Consent wording"), subscriber.consent_wording
        yield _("Left"), self._time(subscriber.left_at)
        yield _("An imported list had it as"), self._code(subscriber.imported_as)

    def stranger(self, signup: Signup) -> Iterator[tuple[str, str]]:
        """Yields the address and status of someone who has only signed up."""
        _ = self._words.gettext
        yield _("Address"), addresses.shown(signup.email)
        yield _("Status"), self._code(directory.PENDING)

    def history(
        self, key: str, subscriber: Subscriber | None, requests: Sequence[Signup]
    ) -> Iterator[tuple[str, str]]:
        """Yields an address's signups, events, mail and reports."""
        _ = self._words.gettext
        with_choices = self._for_reader or subscriber is None
        for signup in requests:
            yield _("Signup"), self._signup(signup, with_choices=with_choices)
        if subscriber:
            for event in audit.history(self._tx, subscriber, limit=1000):
                yield _("Event"), f"{self._time(event.at)}, {self._code(event.action)}"
        for delivery in deliveries(self._tx, key, subscriber):
            yield _("Mail"), self._mail(delivery)
        for report in suppression.reports(self._tx, key):
            yield _("Report"), f"{self._time(report.at)}, {self._code(report.kind)} {report.status}"

    def _signup(self, signup: Signup, *, with_choices: bool) -> str:
        state = "confirmed" if signup.used else "open"
        summary = f"{self._time(signup.requested_at)}, {self._code(state)}"
        if not with_choices:
            return summary
        return f"{summary}: {self._follows(signup.follows)}, {self._code(signup.cadence)}"

    def _mail(self, delivery: Delivery) -> str:
        queued_at = self._time(delivery.queued_at)
        state = "waiting" if delivery.state in OPEN else delivery.state
        if not self._for_reader:
            return f"{queued_at}, {delivery.kind}, {state}"
        kind = self._words.gettext(_MAILS[delivery.kind])
        return f"{queued_at}, {kind}, {self._code(state)}{_items_in(self._tx, delivery)}"

    def _follows(self, follows: Follows) -> str:
        return following.in_words(self._tx, follows, self._words, limit=MAX_FOLLOWS)

    def _time(self, moment: datetime | None) -> str:
        if moment is None:
            return ""
        return self._words.moment(moment, self._tx.settings.newsletter.timezone)

    def _code(self, code: str | None) -> str:
        if code is None:
            return ""
        if self._for_reader and code in _PLAIN:
            return self._words.gettext(_PLAIN[code])
        return code


def sample(words: Words) -> list[tuple[str, str]]:
    """Returns the start of a made-up reader's record, for a preview."""
    _ = words.gettext
    return [
        (_("Address"), "reader@example.org"),
        (_("Status"), _(_PLAIN["active"])),
        (_("Follows"), _("everything")),
    ]


def _items_in(tx: Tx, delivery: Delivery) -> str:
    """Returns ", about" and the titles that a mail carried, or a blank. Hidden cards are only counted."""
    if not delivery.carried:
        return ""
    found = select(Item.card_id, Item.news).where(Item.id.in_(delivery.carried.items)).order_by(Item.id)
    titles = {card_id: news.title for card_id, news in tx.execute(found)}
    public = card_lookup.listed_titles(tx, titles)
    words = tx.site.words
    names = [title for card_id, title in titles.items() if card_id in public]
    if hidden := len(titles) - len(public):
        names.append(
            words.ngettext("%(num)s %(card)s no longer public", "%(num)s %(cards)s no longer public", hidden)
        )
    return ", " + words.gettext("about %(titles)s", titles=words.listing(names, len(names)))
