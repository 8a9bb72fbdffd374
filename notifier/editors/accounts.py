"""Editors' accounts and passwords."""

import threading
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import select

from notifier.common.errors import Conflict, InvalidInput, NotFound, TooMany
from notifier.domain import addresses
from notifier.domain.links import random_token
from notifier.editors import credentials
from notifier.site import Site, Tx
from notifier.store import audit, rate_limits
from notifier.store.models import Editor
from notifier.store.rate_limits import Limit

SHORTEST_PASSWORD = 8
_HASHER = PasswordHasher()
# Each hash takes 64 MB.
_HASHING = threading.BoundedSemaphore(2)
_WINDOW = timedelta(minutes=15)


def add(tx: Tx, email: str, password: str, *, admin: bool = False) -> Editor:
    """Makes an account. Raises Conflict if the address has one, and InvalidInput for a short password."""
    if find(tx, email):
        raise Conflict(f"{email} is an editor already.", "`notifier editors password` sets a new password.")
    editor = Editor(email=_spelled(email), password_hash=_hash(password), admin=admin)
    tx.add(editor)
    tx.flush()
    audit.record(tx, "admin added" if admin else "editor added", detail=editor.email)
    return editor


def set_password(tx: Tx, email: str, password: str) -> None:
    """Replaces an editor's password, and ends all their sessions."""
    editor = require(tx, email)
    editor.password_hash = _hash(password)
    credentials.end_all(tx, editor)
    audit.record(tx, "password changed", detail=editor.email)


def remove(tx: Tx, email: str) -> None:
    """Deletes an account, and ends all its sessions."""
    editor = require(tx, email)
    credentials.end_all(tx, editor)
    tx.delete(editor)
    audit.record(tx, "editor removed", detail=editor.email)


def everyone(tx: Tx) -> Sequence[Editor]:
    return tx.scalars(select(Editor).order_by(Editor.email)).all()


def find(tx: Tx, email: str) -> Editor | None:
    """The editor with this address, however it is spelled. Raises InvalidInput if it is no address."""
    return tx.scalar(select(Editor).where(Editor.email == _spelled(email)))


def require(tx: Tx, email: str) -> Editor:
    """Like `find`, but raises NotFound."""
    editor = find(tx, email)
    if editor is None:
        raise NotFound(f"{email} is not an editor.", "`notifier editors list` shows who is.")
    return editor


def sign_in(site: Site, email: str, password: str, client: str) -> str:
    """Checks a password, and returns a new session's secret.

    An unknown address cannot be told from a wrong password: both raise InvalidInput. Raises TooMany after too
    many attempts.
    """
    email = _spelled(email)
    who, where = site.keys.address_key(email), site.keys.sign("client", client)
    # The tight limit is per client, so that a stranger cannot easily lock an editor out.
    attempts = (
        Limit(f"sign-in {who} {where}", 5, _WINDOW),
        Limit(f"sign-in {where}", 30, _WINDOW),
        Limit(f"sign-in {who}", 50, _WINDOW),
    )
    with site.write() as tx:
        if not rate_limits.take(tx, *attempts):
            raise TooMany("Too many attempts.", "Wait 15 minutes and try again.")
        known = find(tx, email)
    if _verify(known.password_hash if known else _decoy(), password) and known:
        with site.write(email) as tx:
            editor = tx.get(Editor, known.id, with_for_update=True)
            # The password may have changed while we were hashing.
            if editor and editor.password_hash == known.password_hash:
                rate_limits.reset(tx, attempts[0])
                return credentials.start_session(tx, editor)
    raise InvalidInput("That address and password do not match.", "Try again.", "password")


def _spelled(email: str) -> str:
    return addresses.canonical(addresses.parse(email))


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InvalidInput("That is too short.", f"Use at least {SHORTEST_PASSWORD} characters.", "password")
    with _HASHING:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


def _verify(password_hash: str, password: str) -> bool:
    try:
        with _HASHING:
            return _HASHER.verify(password_hash, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return _hash(random_token())
