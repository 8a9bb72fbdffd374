"""How an open invitation stands, so that an admin can tell why someone has not arrived."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select

from notifier.core.states import DeliveryState, Feedback, ProblemKind
from notifier.editors import accounts
from notifier.editors.password_links import INVITATION_LIFETIME
from notifier.mail.mail_kinds import Kind
from notifier.store import problems
from notifier.store.models import Bounce, Delivery, Editor
from notifier.store.state_keys import RESTORE_HOLD
from notifier.store.transaction import Tx

_AGAIN = "Invite them again."


@dataclass(frozen=True)
class Invitation:
    """What became of an invitation's mail. `detail` gives the reason, in the relay's words if it gave one."""

    state: Literal["waiting", "held", "refused", "sent", "bounced", "cancelled", "expired"]
    detail: str = ""


def open_invitations(tx: Tx) -> dict[str, Invitation]:
    """Returns the latest invitation of everyone who has not accepted yet, by their address."""
    return {editor.email: _invitation(tx, editor) for editor in accounts.everyone(tx) if editor.invited_at}


def _invitation(tx: Tx, editor: Editor) -> Invitation:
    """Returns how an editor's invitation stands, going by the latest mail about their account."""
    mail = _latest_mail(tx, editor)
    if mail is None:
        return Invitation("expired", f"Its mail is no longer on record. {_AGAIN}")
    if mail.state is DeliveryState.SENT:
        return _sent(tx, mail)
    if mail.state is DeliveryState.FAILED:
        return Invitation("refused", f"We have given up on it: {mail.refusal}")
    if _link_has_expired(tx, mail):
        return Invitation("expired", f"Its mail did not go in time. {_AGAIN}")
    if mail.state is DeliveryState.CANCELLED:
        return Invitation("cancelled", f"Its mail did not go. {_AGAIN}")
    return _unsent(tx, mail)


def _latest_mail(tx: Tx, editor: Editor) -> Delivery | None:
    key = tx.site.keys.address_key(editor.email)
    theirs = select(Delivery).where(Delivery.key == key, Delivery.kind == Kind.ACCOUNT)
    return tx.scalar(theirs.order_by(Delivery.id.desc()).limit(1))


def _sent(tx: Tx, mail: Delivery) -> Invitation:
    """Returns the state of a mail that the relay took, which may have come back since."""
    reports = select(Bounce).where(
        Bounce.key == mail.key, Bounce.kind.in_([Feedback.DEAD, Feedback.SOFT]), Bounce.at >= mail.queued_at
    )
    if bounce := tx.scalar(reports.order_by(Bounce.id.desc()).limit(1)):
        return Invitation("bounced", bounce.detail)
    # Single sign-on needs no link, so there an invitation stays good.
    if _link_has_expired(tx, mail) and tx.settings.oidc is None:
        return Invitation("expired", _AGAIN)
    return Invitation("sent")


def _unsent(tx: Tx, mail: Delivery) -> Invitation:
    """Returns the state of a mail that is still in the outbox, with what holds it up."""
    if tx.state(RESTORE_HOLD):
        return Invitation("held", f"{problems.TITLES[ProblemKind.RESTORED]}.")
    if relay_fault := problems.message(tx, ProblemKind.RELAY):
        return Invitation("held", relay_fault)
    if template_fault := problems.message(tx, ProblemKind.TEMPLATE, Kind.ACCOUNT):
        return Invitation("held", template_fault)
    if mail.refusal:
        return Invitation("refused", f"We will try again: {mail.refusal}")
    return Invitation("waiting", "Its mail is in the outbox.")


def _link_has_expired(tx: Tx, mail: Delivery) -> bool:
    return mail.queued_at + INVITATION_LIFETIME <= tx.now
