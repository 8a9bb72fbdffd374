"""Hashing, checking and replacing an editor's password."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from notifier.core.errors import InvalidInput
from notifier.core.links import random_token
from notifier.editors import accounts, credentials
from notifier.store import audit
from notifier.store.models import Editor
from notifier.store.transaction import Tx

SHORTEST = 8
_HASHER = PasswordHasher()
# Each hash takes 64 MB.
_HASHING = threading.BoundedSemaphore(2)


def hash_of(password: str) -> str:
    """Returns the hash that is stored. Raises InvalidInput if the password is too short.

    It is slow, so call it outside a transaction.
    """
    if len(password) < SHORTEST:
        raise InvalidInput("That password is too short.", f"Use at least {SHORTEST} characters.", "password")
    with _HASHING:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


def replace(tx: Tx, editor: Editor, password_hash: str, *, keep_session: str = "") -> None:
    """Sets an editor's password, and ends their links and sessions, but for the one with this secret."""
    editor.password_hash = password_hash
    accounts.accept(tx, editor)
    credentials.end_all(tx, editor, but=keep_session)
    audit.record(tx, "password changed", detail=editor.email)


def matches(password_hash: str, password: str) -> bool:
    """Returns whether this is the password. It takes as long for a blank hash, which nothing matches."""
    try:
        with_decoy = password_hash or _decoy()
        with _HASHING:
            return _HASHER.verify(with_decoy, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return hash_of(random_token())
