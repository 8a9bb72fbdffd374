"""Asking a colleague to review a draft, and sending one back with a message."""

from sqlalchemy import select

from notifier.core.errors import Conflict, InvalidInput
from notifier.core.reviews import Review
from notifier.core.states import ProblemKind
from notifier.core.text import many_lines
from notifier.digests.drafts import draft as drafts
from notifier.mail.mail_kinds import AlertMail
from notifier.store import audit, problems
from notifier.store.models import Digest, Editor
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx

_LONGEST_MESSAGE = 2000


def ask(tx: Tx, message: str, draft_id: int | None = None) -> None:
    """Has the editors told that a draft waits for them. Raises Conflict if it is empty."""
    draft = drafts.open_for_editing(tx, draft_id)
    if draft.empty:
        raise Conflict("The draft is empty, so there is nothing to review.", "Write something first.")
    digest = drafts.row(tx, draft.id)
    digest.review = Review(state="requested", by=tx.actor, at=tx.now, message=_tidied(message))
    # Anew, so that a second request is mailed too.
    problems.clear(tx, ProblemKind.REVIEW, digest.id)
    subject = draft.subject or "a letter"
    request = f'{tx.actor} asks you to review "{subject}". {digest.review.message}'
    problems.report(tx, ProblemKind.REVIEW, request.strip(), digest.id)
    audit.record(tx, "review requested", digest, digest.review.message)


def send_back(tx: Tx, message: str, draft_id: int | None = None) -> None:
    """Answers a request for review, and mails the message to whoever asked. Raises Conflict if nobody has."""
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    request = digest.review
    if request is None or request.state != "requested":
        raise Conflict("Nobody is waiting for a review of this draft.", "Look at it again.")
    message = _tidied(message)
    if not message:
        raise InvalidInput("There is no message yet.", "Say what should change.", "message")
    close(tx, digest)
    digest.review = Review(state="sent-back", by=tx.actor, at=tx.now, message=message)
    audit.record(tx, "changes requested", digest, message)
    if tx.scalar(select(Editor.id).where(Editor.email == request.by)):
        answer = f"{tx.actor} writes: {message}"
        mail = AlertMail(problem=ProblemKind.REVIEWED, about=str(digest.id), message=answer, reminder=False)
        mail_queue.add(tx, mail, request.by)


def close(tx: Tx, digest: Digest) -> None:
    """Ends the review of a digest, if there is one."""
    digest.review = None
    problems.clear(tx, ProblemKind.REVIEW, digest.id)


def _tidied(message: str) -> str:
    message = many_lines(message)
    if len(message) > _LONGEST_MESSAGE:
        cause = f"The message has {len(message):,} characters."
        raise InvalidInput(cause, f"Keep it to {_LONGEST_MESSAGE:,}.", "message")
    return message
