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
    key = TextKey.of_correction(card_id, 0, withdrawn=withdraw)
    note = key.tidy(note)
    if not 0 < len(note) <= LONGEST_NOTE:
        raise InvalidInput(
            "The note is empty or too long.", f"Keep it to {LONGEST_NOTE:,} characters.", "note"
        )
    stored_images.check_text(tx, key, note, field="note")
    for earlier in tx.scalars(select(Correction).where(Correction.item_id == item.id)):
        repeated = earlier.note == note and (earlier.withdrawn or not withdraw)
        if repeated and mail and not earlier.mailed:
            return mail_note(tx, digest_id, earlier.id)
        if earlier.withdrawn:
            raise Conflict("That item is withdrawn already.", "Nothing more is needed.")
        if repeated:
            raise Conflict("That item has this correction already.", "Nothing more is needed.")
    approved_texts.ask_once(tx, digest, {key: note}, answer)
    correction = Correction(item_id=item.id, withdrawn=withdraw, note=note, at=tx.now, mailed=False)
    publish(tx, digest, item, correction)
    audit.record(tx, "item withdrawn" if withdraw else "item corrected", digest, item.news.title)
    return mail_note(tx, digest_id, correction.id) if mail else correction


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
    found = (
        select(Correction, Item).join(Item).where(Correction.id == correction_id, Item.digest_id == digest_id)
    )
    if (row := tx.execute(found).first()) is None:
        raise NotFound(f"Digest {digest_id} has no such note.", "Choose one on its page.")
    correction, item = row
    if refusal := _why_not_mailed(tx, digest, item, correction):
        raise refusal
    kept = tx.settings.database.keep_deliveries
    if tx.now - (digest.released_at or tx.now) >= kept:
        raise Conflict(
            f"After {ENGLISH.duration(kept)} we no longer know who got it.",
            "Save the note without mailing it.",
        )
    if not correction.mailed:
        correction.mailed, correction.cursor = True, 0
        audit.record(tx, "note mailed", digest, item.news.title)
    stopped = _mail_of(correction) & mail_queue.RETRYABLE & (Delivery.state == DeliveryState.CANCELLED)
    while mail_queue.move_batch(tx, stopped, DeliveryState.WAITING, cancel_reason=None):
        continue
    return correction


def of_digest(tx: Tx, digest_id: int) -> dict[str, list[tuple[Correction, Counter[str]]]]:
    """Card id -> the notes on its item, each with its mail counted by state."""
    found = defaultdict(list)
    notes = select(Item.card_id, Correction).join(Correction).where(Item.digest_id == digest_id)
    for card_id, note in tx.execute(notes.order_by(Correction.id)):
        told = mail_counts.by_state(tx, _mail_of(note)) if note.mailed else Counter[str]()
        found[card_id].append((note, told))
    return dict(found)


def in_doubt(tx: Tx, correction_id: int) -> bool:
    """Whether a correction's mail must wait until we know that its card, or one that it names, is public."""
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
    release = select(Digest.release).join(Item).where(Item.id == correction.item_id).scalar_subquery()
    spanning = select(Subscriber.email, Subscriber.id, Delivery.carried).where(
        theirs,
        Subscriber.id == Delivery.subscriber_id,
        release.between(Delivery.first_release, Delivery.last_release),
    )
    readers = {
        reader: email
        for email, reader, carried in tx.execute(spanning)
        if carried and correction.item_id in carried.items and correction.id not in carried.corrections
    }
    about = CorrectionMail(correction=correction.id).model_dump()
    mail_queue.add_bulk(
        tx, [BulkMail(Kind.CORRECTION, email, reader, about=about) for reader, email in readers.items()]
    )
    correction.cursor = end if end < (tx.scalar(select(func.max(Subscriber.id))) or 0) else None
    return 1


def content(tx: Tx, correction_id: int) -> Content | None:
    """The content of a correction's own mail, or None if it may not go now.

    A withdrawal holds only the title that its readers have had already, so it goes for a hidden card too.
    """
    correction = tx.get_one(Correction, correction_id)
    item = tx.get_one(Item, correction.item_id)
    digest = tx.get_one(Digest, item.digest_id)
    if _why_not_mailed(tx, digest, item, correction):
        return None
    note = _note_in_mail(tx, digest, item, correction)
    notice = Notice(correction.id, correction.at, note, correction.withdrawn)
    if correction.withdrawn:
        bare = News("", item.news.kind, item.news.title, ())
        entry = Entry.of(bare, tx.site.links.url(), tx.site.words, notices=(notice,))
    else:
        [stored] = frozen_items.read(tx, [digest], frozen_items.in_order(Item.id == item.id), Medium.MAIL)
        entry = stored.brief.entry()
    return Content(Kind.CORRECTION, {"item": entry, "notice": notice})


def _key(item: Item, correction: Correction) -> TextKey:
    return TextKey.of_correction(item.card_id, correction.id, withdrawn=correction.withdrawn)


def _mail_of(correction: Correction) -> ColumnElement[bool]:
    about: ColumnElement[bool] = Delivery.about["correction"].as_integer() == correction.id
    return Delivery.digest_id.is_(None) & (Delivery.kind == Kind.CORRECTION) & about


def _note_in_mail(tx: Tx, digest: Digest, item: Item, correction: Correction) -> str:
    return approved_texts.shown(tx, [digest], Medium.MAIL)[digest.id].text(
        _key(item, correction), correction.note
    )


def _why_not_mailed(tx: Tx, digest: Digest, item: Item, correction: Correction) -> Conflict | None:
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
