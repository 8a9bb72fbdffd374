"""Desk sessions, one-time links and API tokens. Only a hash of each is stored."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, exists, or_, select

from notifier.core.errors import InvalidInput, NotFound
from notifier.core.links import random_token
from notifier.core.states import CredentialKind
from notifier.core.text import listing, one_line
from notifier.store import audit
from notifier.store.models import Credential, Editor
from notifier.store.transaction import Tx

SESSION_LIFETIME = timedelta(days=14)
_LINK_LIFETIME = timedelta(days=1)
# The name of a session that began with single sign-on.
_BY_OIDC = "oidc"

SCOPES = {
    "cards": "Read and change cards, and trigger a scan",
    "digests": "Read digests and edit the draft",
    "approve": "Approve the draft, which sends mail",
    "signup": "Request a signup",
    "subscribers": "Look up, unsubscribe and erase subscribers, and change their choices",
    "metrics": "Read /metrics",
}


def start_session(tx: Tx, editor: Editor, *, by_oidc: bool = False) -> str:
    """Signs an editor in, and returns the secret for their cookie."""
    name, detail = "", ""
    if by_oidc:
        name, detail = _BY_OIDC, "by single sign-on"
    audit.record(tx, "signed in", detail=detail)
    session = Credential(
        kind=CredentialKind.SESSION, editor_id=editor.id, name=name, expires_at=tx.now + SESSION_LIFETIME
    )
    return _issue(tx, session)


def continue_session(tx: Tx, held: str, new: str) -> str:
    """Returns the secret for the cookie of a browser that has just been given the session `new`.

    If it `held` a session of the same editor, the new one takes over that secret. The forms in the browser's
    other tabs rest on it, and so keep working.
    """
    earlier = find(tx, CredentialKind.SESSION, held)
    session = find(tx, CredentialKind.SESSION, new)
    if earlier is None or session is None:
        return new
    if earlier.editor_id != session.editor_id:
        return new
    # A session that began with a password must not come back to life once single sign-on is required.
    if editor_of(tx, CredentialKind.SESSION, held) is None:
        return new
    _use_up(tx, CredentialKind.SESSION, held)
    session.hash = _hash(held)
    return held


def end_session(tx: Tx, secret: str) -> None:
    """Signs out the session with this secret."""
    audit.record(tx, "signed out")
    _use_up(tx, CredentialKind.SESSION, secret)


def end_all(tx: Tx, editor: Editor, but: str = "") -> None:
    """Ends all of an editor's sessions and links, `but` the one with this secret."""
    tx.affected(delete(Credential).where(Credential.editor_id == editor.id, Credential.hash != _hash(but)))


def issue_link(tx: Tx, editor: Editor) -> str:
    """Returns a URL that signs the editor in once, within a day."""
    link = Credential(kind=CredentialKind.LINK, editor_id=editor.id, expires_at=tx.now + _LINK_LIFETIME)
    secret = _issue(tx, link)
    return tx.site.links.url(f"/desk/enter/{secret}")


def issue_password_link(tx: Tx, editor: Editor, lifetime: timedelta) -> str:
    """Returns the secret of a link by which the editor may choose a password."""
    link = Credential(kind=CredentialKind.PASSWORD_LINK, editor_id=editor.id, expires_at=tx.now + lifetime)
    return _issue(tx, link)


def has_password_link(tx: Tx, editor: Editor, until: datetime) -> bool:
    """Returns whether the editor has an unused password link that works beyond `until`."""
    theirs = exists().where(
        Credential.editor_id == editor.id, Credential.kind == CredentialKind.PASSWORD_LINK
    )
    return bool(tx.scalar(select(theirs.where(Credential.expires_at > until))))


def redeem(tx: Tx, kind: CredentialKind, secret: str) -> Editor | None:
    """Uses up a link, and returns its editor. Returns None if it is unknown, expired or used."""
    editor = editor_of(tx, kind, secret)
    if editor is None:
        return None
    if not _use_up(tx, kind, secret):  # another request was first
        return None
    return editor


def editor_of(tx: Tx, kind: CredentialKind, secret: str) -> Editor | None:
    """Returns the editor whose session or link has this secret, or None if no such one works now."""
    credential = find(tx, kind, secret)
    if credential is None:
        return None
    # Once single sign-on is required, what began with a password or a link is over.
    outlasts_passwords = credential.name == _BY_OIDC or kind is CredentialKind.PASSWORD_LINK
    if not tx.settings.allows_passwords and not outlasts_passwords:
        return None
    return tx.get(Editor, credential.editor_id)


def create_token(tx: Tx, name: str, scopes: Collection[str]) -> str:
    """Makes an API token and returns its secret, which cannot be looked up again. Raises InvalidInput."""
    name = one_line(name)
    if not 0 < len(name) <= 60:
        raise InvalidInput(
            "The name is empty or over 60 characters.", "Name what will use the token.", "name"
        )
    if any(token.name == name for token in tokens(tx)):
        raise InvalidInput(f'There is a token named "{name}" already.', "Choose another name.", "name")
    if not scopes or not set(scopes) <= SCOPES.keys():
        raise InvalidInput("That names no known scope.", f"Choose from {listing(list(SCOPES), 10)}.", "scope")
    audit.record(tx, "token created", detail=f"{name}: {', '.join(sorted(scopes))}")
    token = Credential(kind=CredentialKind.API, name=name, scopes=sorted(set(scopes)), created_by=tx.actor)
    return _issue(tx, token, prefix="pack_")


def revoke_token(tx: Tx, name: str) -> None:
    """Deletes an API token. Raises NotFound."""
    revoke = delete(Credential).where(Credential.kind == CredentialKind.API, Credential.name == name)
    if not tx.affected(revoke):
        raise NotFound(
            f'There is no token named "{name}".',
            "It may have been revoked already.",
            hint="`notifier tokens list` shows them.",
        )
    audit.record(tx, "token revoked", detail=name)


def revoke_tokens_of(tx: Tx, editor: Editor, but: Collection[str] = ()) -> list[str]:
    """Revokes the API tokens that an editor made, `but` those named. Returns the revoked ones' names."""
    names = [token.name for token in tokens_of(tx, editor) if token.name not in but]
    for name in names:
        revoke_token(tx, name)
    return names


def tokens_of(tx: Tx, editor: Editor) -> list[Credential]:
    """Returns the API tokens that an editor made on the desk."""
    return [token for token in tokens(tx) if token.created_by == editor.email]


def tokens(tx: Tx) -> Sequence[Credential]:
    """Returns all API tokens, by name."""
    found = select(Credential).where(Credential.kind == CredentialKind.API)
    return tx.scalars(found.order_by(Credential.name)).all()


def find(tx: Tx, kind: CredentialKind, secret: str) -> Credential | None:
    """Returns the credential with this secret, or None if there is none or it has expired."""
    alive = or_(Credential.expires_at.is_(None), Credential.expires_at > tx.now)
    return tx.scalar(
        select(Credential).where(Credential.hash == _hash(secret), Credential.kind == kind, alive)
    )


def forget_expired(tx: Tx) -> None:
    """Deletes sessions and links that have expired."""
    tx.affected(delete(Credential).where(Credential.expires_at <= tx.now))


def _issue(tx: Tx, credential: Credential, prefix: str = "") -> str:
    """Stores a credential under a new secret, and returns that secret."""
    secret = prefix + random_token()
    credential.hash = _hash(secret)
    credential.created_at = tx.now
    tx.add(credential)
    return secret


def _use_up(tx: Tx, kind: CredentialKind, secret: str) -> bool:
    """Deletes the credential with this secret, and returns whether it was still there."""
    deleted = tx.affected(delete(Credential).where(Credential.hash == _hash(secret), Credential.kind == kind))
    return bool(deleted)


def _hash(secret: str) -> str:
    # These are long and random, so a quick hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
