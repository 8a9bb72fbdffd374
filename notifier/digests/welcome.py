"""The welcome mail: what it says, and its waiting while its text names a card that readers cannot see."""

from sqlalchemy import exists, select

from notifier.core.editor_texts import WELCOME
from notifier.core.follows import Follows
from notifier.core.states import DeliveryState, ProblemKind
from notifier.digests import standing_texts
from notifier.digests.content import compose, published
from notifier.digests.content.compose import Content, DigestLink
from notifier.mail.mail_kinds import Kind
from notifier.store import problems
from notifier.store.models import Delivery
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx
from notifier.subscribers import following

_WAITING = (Delivery.state == DeliveryState.PAUSED) & (Delivery.kind == Kind.WELCOME)


def must_wait(tx: Tx) -> bool:
    """Returns whether the text needs an editor's confirmation before it goes."""
    return bool(standing_texts.concerns_of(tx, WELCOME))


def content(tx: Tx, follows: Follows, cadence: str) -> Content | None:
    """Returns the welcome for a reader with these choices, or None if it has no text."""
    text = standing_texts.body_of(tx, WELCOME)
    if not text:
        return None
    context = {
        "text": text,
        "follows": following.in_words(tx, follows, tx.site.words),
        "cadence": str(cadence),
        "latest": _latest(tx),
    }
    return Content(Kind.WELCOME, context)


def sweep_batch(tx: Tx) -> int:
    """Tells the editors while welcome mails wait, and then queues a batch of them again. Returns how many."""
    is_waiting = tx.scalar(select(exists().where(_WAITING)))
    if is_waiting and must_wait(tx):
        reason = standing_texts.read(tx, WELCOME).waits
        problems.report(tx, ProblemKind.WELCOME, f"{reason} Or else change it, under Texts on the desk.")
        return 0
    problems.clear(tx, ProblemKind.WELCOME)
    if not is_waiting:
        return 0
    return mail_queue.move_batch(tx, _WAITING, DeliveryState.WAITING)


def _latest(tx: Tx) -> DigestLink | None:
    if not tx.settings.newsletter.archive:
        return None
    edition = published.latest(tx)
    if edition is None:
        return None
    return DigestLink(subject=edition.subject, url=compose.page_url(tx.site, edition.id))
