"""Correcting or withdrawing a released item, and mailing that to those who got it."""

from collections import Counter, defaultdict

from sqlalchemy import ColumnElement, exists, func, select

from notifier.cards import card_lookup, mentions
from notifier.core.card_facts import News
from notifier.core.editor_texts import LONGEST_NOTE, TextKey
from notifier.core.errors import Conflict, InvalidInput, NotFound
from notifier.core.language.words import ENGLISH
from notifier.core.states import DeliveryState
from notifier.digests import lifecycle, stored_images
from notifier.digests.content import approved_texts, frozen_items
from notifier.digests.content.approved_texts import Medium
from notifier.digests.content.compose import Content
from notifier.mail.entries import Entry, Notice
from notifier.mail.mail_kinds import CorrectionMail, Kind
from notifier.store import audit
from notifier.store.models import Card, Correction, Delivery, Digest, EditorText, Item, Mention, Subscriber
from notifier.store.outbox import mail_counts, mail_queue
from notifier.store.outbox.mail_queue import BulkMail
from notifier.store.transaction import Tx


def correct(
    tx: Tx,
    digest_id: int,
    card_id: str,
    note: str,
    *,
    withdraw: bool = False,
    mail: bool = False,
    answer: str | None = None,
) -> Correction:
    """Adds a dated note to a released item, which pages, feeds and unsent mail then show.

    With `withdraw` the item drops from unsent mail. With `mail`, the scheduler mails the note to those who
    got the item. Raises NeedsConfirmation as `ask_once` does, which explains `answer`.
    """
    tx.lock_editorial()
    digest = lifecycle.require(tx, digest_id)
    item = tx.scalar(select(Item).where(Item.digest_id == digest_id, Item.card_id == card_id))
    if item is None or digest.released_at is None:
        raise NotFound(
            f'Digest {digest_id} has no released item for the card "{card_id}".', "Check both ids."
        )
    key = TextKey.of_correction(card_id, 0, withdrawn=withdraw)  # it has no id until it is stored
    note = _checked_note(tx, key, note)
    for earlier in tx.scalars(select(Correction).where(Correction.item_id == item.id)):
        repeated = _repeats(earlier, note, withdraw=withdraw)
        if repeated and mail and not earlier.mailed:
            return mail_note(tx, digest_id, earlier.id)
        if earlier.withdrawn:
            raise Conflict("That item is withdrawn already.", "Nothing more is needed.")
        if repeated:
            raise Conflict("That item has this correction already.", "Nothing more is needed.")
    approved_texts.ask_once(tx, digest, {key: note}, answer)
    correction = Correction(item_id=item.id, withdrawn=withdraw, note=note, at=tx.now, mailed=False)
    publish(tx, digest, item, correction)
    event: audit.Action = "item withdrawn" if withdraw else "item corrected"
    audit.record(tx, event, digest, item.news.title)
    if mail:
        return mail_note(tx, digest_id, correction.id)
    return correction


def publish(tx: Tx, digest: Digest, item: Item, correction: Correction) -> None:
    """Stores a correction whose note is confirmed, and has pages and unsent mail follow it."""
    tx.add(correction)
    tx.flush()
    mentions.record_confirmed(tx, digest, {_key(item, correction): correction.note}, on_the_web=False)
    if correction.withdrawn:
        mentions.record_loss(tx, [item.card_id], EditorText.digest_id == digest.id)
    tx.content_moved()


def mail_note(tx: Tx, digest_id: int, correction_id: int) -> Correction:
    """Has the scheduler mail a note to those who got its item without it.

    It is safe to repeat, and that queues again what was stopped while a card was hidden.
    """
    tx.lock_editorial()
    digest = lifecycle.require(tx, digest_id)
    of_this_digest = select(Correction, Item).join(Item).where(Item.digest_id == digest_id)
    row = tx.execute(of_this_digest.where(Correction.id == correction_id)).first()
    if row is None:
        raise NotFound(f"Digest {digest_id} has no such note.", "Choose one on its page.")
    correction, item = row
    if refusal := _why_not_mailed(tx, digest, item, correction):
        raise refusal
    kept = tx.settings.database.keep_deliveries
    released_at = digest.released_at or tx.now
    if tx.now - released_at >= kept:
        raise Conflict(
            f"After {ENGLISH.duration(kept)} we no longer know who got it.",
            "Save the note without mailing it.",
        )
    if not correction.mailed:
        correction.mailed = True
        correction.cursor = 0
        audit.record(tx, "note mailed", digest, item.news.title)
    stopped = _mail_of(correction) & mail_queue.RETRYABLE & (Delivery.state == DeliveryState.CANCELLED)
    while mail_queue.move_batch(tx, stopped, DeliveryState.WAITING, cancel_reason=None):
        continue
    return correction


def of_digest(tx: Tx, digest_id: int) -> dict[str, list[tuple[Correction, Counter[str]]]]:
    """Returns the notes on a digest's items by card id, each with its mail counted by state."""
    found = defaultdict(list)
    notes = select(Item.card_id, Correction).join(Correction).where(Item.digest_id == digest_id)
    for card_id, note in tx.execute(notes.order_by(Correction.id)):
        mails = Counter[str]()
        if note.mailed:
            mails = mail_counts.by_state(tx, _mail_of(note))
        found[card_id].append((note, mails))
    return dict(found)


def in_doubt(tx: Tx, correction_id: int) -> bool:
    """Returns whether a correction's mail must wait, since its card or one that it names is in doubt."""
    its_card = (
        select(Item.card_id).join(Correction).where(Correction.id == correction_id, ~Correction.withdrawn)
    )
    named = (
        select(Mention.card_id)
        .join(EditorText)
        .where(
            EditorText.correction_id == correction_id,
            ~EditorText.on_the_web,
            Mention.card_id != EditorText.card_id,
        )
    )
    doubtful = exists().where(Card.doubt.is_not(None), Card.id.in_(its_card.union(named)))
    return bool(tx.scalar(select(doubtful)))


def queue_batch(tx: Tx) -> int:
    """Queues a correction's mail for the next batch of subscribers who got its item without it.

    Returns 1, or 0 when there is nothing to do for now.
    """
    unfinished = select(Correction).where(Correction.cursor.is_not(None)).order_by(Correction.id)
    correction = tx.scalar(unfinished.limit(1).with_for_update())
    if correction is None:
        return 0
    start = correction.cursor or 0
    end = start + mail_queue.BATCH
    theirs = Delivery.subscriber_id.between(start + 1, end)
    # A mail on its way out may hold the uncorrected item. Wait until we know.
    if tx.scalar(select(exists().where(theirs, Delivery.state == DeliveryState.LEASED))):
        return 0
    readers = _readers_without(tx, correction, theirs)
    about = CorrectionMail(correction=correction.id).model_dump()
    mails = [BulkMail(Kind.CORRECTION, email, reader, about=about) for reader, email in readers.items()]
    mail_queue.add_bulk(tx, mails)
    last_subscriber = tx.scalar(select(func.max(Subscriber.id))) or 0
    if end < last_subscriber:
        correction.cursor = end
    else:
        correction.cursor = None
    return 1


def content(tx: Tx, correction_id: int) -> Content | None:
    """Returns the content of a correction's own mail, or None if it may not go now.

    A withdrawal holds only the title that its readers have had already, so it goes for a hidden card too.
    """
    correction = tx.get_one(Correction, correction_id)
    item = tx.get_one(Item, correction.item_id)
    digest = tx.get_one(Digest, item.digest_id)
    if _why_not_mailed(tx, digest, item, correction):
        return None
    note = _note_in_mail(tx, digest, item, correction)
    notice = Notice(id=correction.id, at=correction.at, note=note, withdrawn=correction.withdrawn)
    if correction.withdrawn:
        bare = News(card_id="", kind=item.news.kind, title=item.news.title, changes=())
        entry = Entry.of(bare, tx.site.links.url(), tx.site.words, notices=(notice,))
    else:
        [stored] = frozen_items.read(tx, [digest], frozen_items.in_order(Item.id == item.id), Medium.MAIL)
        entry = stored.brief.entry()
    return Content(Kind.CORRECTION, {"item": entry, "notice": notice})


def _checked_note(tx: Tx, key: TextKey, typed: str) -> str:
    """Returns the note as it is stored. Raises InvalidInput if it is empty, too long or has a bad image."""
    note = key.tidy(typed)
    if not 0 < len(note) <= LONGEST_NOTE:
        raise InvalidInput(
            "The note is empty or too long.", f"Keep it to {LONGEST_NOTE:,} characters.", "note"
        )
    stored_images.check_text(tx, key, note, field="note")
    return note


def _repeats(earlier: Correction, note: str, *, withdraw: bool) -> bool:
    """Returns whether a new note adds nothing to an earlier one. A first withdrawal always adds something."""
    if withdraw and not earlier.withdrawn:
        return False
    return earlier.note == note


def _readers_without(tx: Tx, correction: Correction, deliveries: ColumnElement[bool]) -> dict[int, str]:
    """Returns the addresses, by subscriber id, to which these deliveries took the item uncorrected."""
    release = select(Digest.release).join(Item).where(Item.id == correction.item_id).scalar_subquery()
    spanning = select(Subscriber.email, Subscriber.id, Delivery.carried).where(
        deliveries,
        Subscriber.id == Delivery.subscriber_id,
        release.between(Delivery.first_release, Delivery.last_release),
    )
    readers = {}
    for email, subscriber_id, carried in tx.execute(spanning):
        if not carried:
            continue
        if correction.item_id in carried.items and correction.id not in carried.corrections:
            readers[subscriber_id] = email
    return readers


def _key(item: Item, correction: Correction) -> TextKey:
    return TextKey.of_correction(item.card_id, correction.id, withdrawn=correction.withdrawn)


def _mail_of(correction: Correction) -> ColumnElement[bool]:
    about: ColumnElement[bool] = Delivery.about["correction"].as_integer() == correction.id
    return Delivery.digest_id.is_(None) & (Delivery.kind == Kind.CORRECTION) & about


def _note_in_mail(tx: Tx, digest: Digest, item: Item, correction: Correction) -> str:
    """Returns the correction's note, or "" if it is kept from readers now."""
    shown = approved_texts.shown(tx, [digest], Medium.MAIL)[digest.id]
    return shown.text(_key(item, correction), correction.note)


def _why_not_mailed(tx: Tx, digest: Digest, item: Item, correction: Correction) -> Conflict | None:
    """Returns the refusal to mail this correction now, or None if it may go."""
    # A withdrawal says what matters even if it has lost its note.
    if correction.withdrawn:
        return None
    if tx.scalar(frozen_items.withdrawn_in(digest).where(Item.id == item.id)):
        return Conflict("That item has been withdrawn since.", "Mail its withdrawal instead.")
    if not card_lookup.listed_card(tx, item.card_id):
        return Conflict(
            "That card is not public now, so only its withdrawal may be mailed.",
            "Withdraw it, or save the note without mailing it.",
        )
    if not _note_in_mail(tx, digest, item, correction):
        return Conflict(
            "That note names a card which has been hidden or withdrawn since.",
            "Make that public again, or write another correction.",
        )
    return None
