"""Invitations and forgotten passwords: a mailed link by which an editor chooses a password, once."""

from datetime import timedelta

from notifier.core.errors import Conflict, TooMany
from notifier.core.language.words import ENGLISH
from notifier.core.states import CredentialKind, Role
from notifier.editors import accounts, credentials, passwords
from notifier.mail.mail_kinds import AccountMail
from notifier.store import audit, rate_limits
from notifier.store.models import Editor
from notifier.store.outbox import mail_queue
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx

INVITATION_LIFETIME = timedelta(days=2)
RESET_LIFETIME = timedelta(hours=1)
# A link that expires sooner than this is no reason to withhold another.
_TIME_TO_USE_A_LINK = timedelta(minutes=10)
_DAY = timedelta(days=1)
_INVITED: dict[Role, audit.Action] = {
    Role.WRITER: "writer invited",
    Role.EDITOR: "editor invited",
    Role.ADMIN: "admin invited",
}


def invite(tx: Tx, email: str, role: Role | None) -> int:
    """Makes an account without a password, queues its invitation, and returns that delivery's id.

    Inviting again voids the last link. Without a `role`, a new account is an editor's and another keeps
    its role. Raises Conflict if the account is in use, and TooMany after five invitations in a day.
    """
    tx.lock("editors")
    editor = accounts.find(tx, email)
    if editor is None:
        editor = Editor(email=accounts.spelled(email), password_hash="", role=role or Role.EDITOR)
    elif not editor.invited_at:
        raise Conflict(
            f"{editor.email} is an editor already.", "The sign-in page helps with a forgotten password."
        )
    limit = Limit(f"invitation {tx.site.keys.address_key(editor.email)}", 5, _DAY)
    if not rate_limits.take(tx, limit):
        raise TooMany(
            f"{editor.email} has been invited five times within a day.", "Check the address, or wait."
        )
    editor.invited_at = tx.now
    tx.add(editor)
    tx.flush()
    if role:
        accounts.set_role(tx, editor.email, role)
    credentials.end_all(tx, editor)
    audit.record(tx, _INVITED[editor.role], detail=editor.email)
    return _mail(tx, editor, INVITATION_LIFETIME)


def request_reset(tx: Tx, email: str) -> None:
    """Queues a link if the address is an editor's. It returns nothing, so that no caller can tell.

    Strangers can neither fill the inbox nor use up the editor's turn: a request over the limits is dropped,
    but only while an earlier link still works.
    """
    editor = accounts.find(tx, email)
    if editor is None or editor.invited_at:
        return
    name = f"reset {tx.site.keys.address_key(editor.email)}"
    limits = Limit(name, 1, timedelta(minutes=5)), Limit(name, 3, _DAY)
    within_limits = rate_limits.take(tx, *limits)
    if within_limits or not credentials.has_password_link(tx, editor, until=tx.now + _TIME_TO_USE_A_LINK):
        _mail(tx, editor, RESET_LIFETIME)


def editor_of(tx: Tx, secret: str) -> Editor | None:
    """Returns the editor whose link this is, or None if it no longer works."""
    return credentials.editor_of(tx, CredentialKind.PASSWORD_LINK, secret)


def use(tx: Tx, secret: str, password_hash: str) -> str | None:
    """Sets the password, ends all other links and sessions, and returns a new session's secret.

    Returns None if the link is unknown, expired or used.
    """
    editor = credentials.redeem(tx, CredentialKind.PASSWORD_LINK, secret)
    if editor is None:
        return None
    tx.actor = editor.email
    passwords.replace(tx, editor, password_hash)
    return credentials.start_session(tx, editor)


def context(tx: Tx, mail: AccountMail) -> dict[str, object] | None:
    """Returns the variables of the mail's templates, or None if its link would no longer work."""
    secret = tx.site.keys.unseal(mail.link, "password link")
    editor = editor_of(tx, secret)
    if editor is None:
        return None
    invited = editor.invited_at is not None
    with_password = tx.settings.allows_passwords
    if with_password:
        route = f"/desk/password/{secret}"
    elif invited:  # with single sign-on required, they only need to be told where to sign in
        route = "/desk/sign-in"
    else:
        return None
    return {
        "invited": invited,
        "admin": editor.admin,
        "writer": editor.writer,
        "with_password": with_password,
        "link_url": tx.site.links.url(route),
        "lifetime": ENGLISH.duration(INVITATION_LIFETIME if invited else RESET_LIFETIME),
    }


def _mail(tx: Tx, editor: Editor, lifetime: timedelta) -> int:
    """Queues a mail with a new link, and returns its delivery's id."""
    secret = credentials.issue_password_link(tx, editor, lifetime)
    return mail_queue.add(tx, AccountMail(link=tx.site.keys.seal(secret, "password link")), editor.email)
