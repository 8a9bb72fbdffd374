"""Approving the draft, and returning an approved digest to it."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import insert, select

from notifier.common.errors import Conflict, InvalidInput, NotFound
from notifier.common.text import count
from notifier.common.times import say_moment
from notifier.digests import compose, editions
from notifier.domain.states import DigestState
from notifier.drafts import draft as drafts
from notifier.site import NEEDS_AN_EDITOR, Tx
from notifier.store import audit, problems
from notifier.store.models import CardReview, Digest, Item
from notifier.store.problems import Cause

# A time is chosen to the minute, and a little before it is sent in.
_JUST_NOW = timedelta(minutes=2)


class StaleApproval(Conflict):
    """The draft is no longer what the editor saw."""


class AlreadyApproved(Conflict):
    def __init__(self, digest_id: int) -> None:
        super().__init__(f"That draft is already approved, as digest {digest_id}.", "It goes out once.")
        self.digest_id = digest_id


def approve(tx: Tx, fingerprint: str, at: datetime | None = None, *, automatic: bool = False) -> Digest:
    """Freeze the draft, if it is still the one with this fingerprint, and open the next."""
    tx.lock_editorial()
    draft = drafts.load(tx)
    if draft.fingerprint != fingerprint or draft.empty:
        raise _refusal(tx, fingerprint, draft)
    if not draft.subject:
        raise draft.text_left_out or InvalidInput("A letter needs a subject.", "Write one.", "subject")
    if at and at < tx.now - _JUST_NOW:
        zone = tx.settings.newsletter.timezone
        raise InvalidInput(f"{say_moment(at, zone)} is in the past.", "Pick a later time.", "at")
    # A mail that cannot be made is refused now, while someone is looking.
    compose.preview(tx, editions.of_draft(tx, draft))
    digest = drafts.row(tx)
    digest.state, digest.fingerprint, digest.automatic = DigestState.APPROVED, fingerprint, automatic
    digest.approved_at, digest.approved_by, digest.due_at = tx.now, tx.actor, at or tx.now
    tx.flush()
    frozen = [
        {
            "digest_id": digest.id,
            "position": position,
            "card_id": item.news.card_id,
            "news": item.news.dump(),
            "values": item.values,
            "text_hash": item.text_hash,
            "uid": secrets.token_hex(16),
        }
        for position, item in enumerate(draft.items)
    ]
    if frozen:
        tx.execute(insert(Item), frozen)
    tx.add(Digest())
    tx.set_state(NEEDS_AN_EDITOR, False)
    for cause in (Cause.DRAFT, Cause.AUTO, Cause.SENT_BACK):
        problems.clear(tx, cause)
    audit.record(tx, "approved", f"digest {digest.id}", count(len(frozen), "item"))
    return digest


def hasten(tx: Tx, digest_id: int) -> None:
    """Make an approved digest due at once."""
    digest = require(tx, digest_id, lock=True)
    if digest.state == DigestState.APPROVED:
        digest.due_at = tx.now
        audit.record(tx, "brought forward", f"digest {digest_id}")


def take_back(tx: Tx, digest_id: int) -> None:
    digest = require(tx, digest_id, lock=True)
    if digest.release:
        raise Conflict(
            f"Digest {digest_id} is already released.", "You can still pause or cancel what is unsent."
        )
    if digest.state != DigestState.APPROVED:
        raise Conflict(f"Digest {digest_id} is not waiting for release.", "Nothing needs taking back.")
    return_to_draft(tx, digest, f"Taken back by {tx.actor}.", needs_editor=True)
    audit.record(tx, "taken back", f"digest {digest_id}")


def return_to_draft(tx: Tx, digest: Digest, reason: str, *, needs_editor: bool) -> None:
    """Its cards are news again by themselves, with their notes. Only the subject and intro must move."""
    draft = drafts.row(tx)
    # Where both have a subject, the draft's is kept as a line of the intro rather than lost.
    displaced = draft.subject if digest.subject not in ("", draft.subject) else ""
    draft.subject = digest.subject or draft.subject
    draft.intro = "\n\n".join(dict.fromkeys(filter(None, [digest.intro, displaced, draft.intro])))
    cards = tx.scalars(select(Item.card_id).where(Item.digest_id == digest.id)).all()
    if digest.subject or digest.intro:
        draft.written_about = sorted({*draft.written_about, *digest.written_about, *cards})
    if needs_editor and cards:
        flag = tx.upsert(CardReview).on_conflict_do_update(
            index_elements=["card_id"], set_={"taken_back": True}
        )
        tx.connection().execute(flag, [{"card_id": card_id, "taken_back": True} for card_id in cards])
    draft.edited_at = tx.now
    digest.state, digest.reason = DigestState.RETURNED, reason


def require(tx: Tx, digest_id: int, *, lock: bool = False) -> Digest:
    if lock:
        tx.lock_editorial()
    digest = tx.get(Digest, digest_id, populate_existing=True) if 0 < digest_id < 2**31 else None
    if digest is None:
        raise NotFound(f"There is no digest {digest_id}.", "`notifier digest list` shows them.")
    return digest


def _refusal(tx: Tx, fingerprint: str, draft: drafts.Draft) -> Conflict:
    if fingerprint.isalnum():
        same = select(Digest.id).where(
            Digest.fingerprint == fingerprint, Digest.state != DigestState.RETURNED
        )
        if approved := tx.scalar(same):
            return AlreadyApproved(approved)
    if draft.empty:
        return StaleApproval("The draft is empty, so there is nothing to approve.", "Wait for news.")
    return StaleApproval(
        "The draft has changed since you saw it, so nothing was approved.", "Look at it again."
    )
