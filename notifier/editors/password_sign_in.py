"""What an editor may do by giving their password, within limits on guessing."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from notifier.config import Settings
from notifier.core.errors import Conflict, InvalidInput, TooMany
from notifier.editors import accounts, credentials, passwords
from notifier.site import Site
from notifier.store import rate_limits
from notifier.store.models import Editor
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx
from notifier.store.write_access import writing

_WINDOW = timedelta(minutes=15)


def change(site: Site, email: str, *, old: str, new: str, client: str, session: str) -> None:
    """Changes an editor's own password, and ends their other sessions. Raises as `sign_in` does."""
    password_hash = passwords.hash_of(new)
    with _proven(site, email, password=old, client=client, field="current") as (tx, editor):
        passwords.replace(tx, editor, password_hash, keep_session=session)


def sign_in(site: Site, email: str, password: str, client: str) -> str:
    """Checks a password, and returns a new session's secret.

    Raises InvalidInput for an unknown address and a wrong password alike, and TooMany over a limit.
    """
    with _proven(site, email, password=password, client=client, field="password") as (tx, editor):
        return credentials.start_session(tx, editor)


@contextmanager
def _proven(site: Site, email: str, *, password: str, client: str, field: str) -> Iterator[tuple[Tx, Editor]]:
    """Yields a transaction in the name of the editor whose password this is, and that editor.

    Raises InvalidInput, for the form's `field`, if it is not their password.
    """
    _require_allowed(site.settings)
    email = accounts.spelled(email)
    with writing(site) as tx:
        known = accounts.find(tx, email)
        password_hash = known.password_hash if known else ""
        attempts = _attempts(site, email, password_hash, client)
        if not rate_limits.take(tx, *attempts):
            raise TooMany(
                "Too many attempts.", "Wait 15 minutes, or have a link mailed to choose a new password."
            )
    mismatch = InvalidInput("That address and password do not match.", "Try again.", field)
    # An unknown address is hashed too, so that the time taken does not give it away.
    is_right = passwords.matches(password_hash, password)
    if known is None or not is_right:
        raise mismatch
    with writing(site, email) as tx:
        editor = tx.get(Editor, known.id, with_for_update=True)
        # The password may have changed while we were hashing.
        if editor is None or editor.password_hash != password_hash:
            raise mismatch
        rate_limits.reset(tx, attempts[0])
        yield tx, editor


def _attempts(site: Site, email: str, password_hash: str, client: str) -> tuple[Limit, ...]:
    """Returns the limits on guessing, first the one that a right password resets."""
    # Guesses count against one password, so a new one starts afresh.
    who = site.keys.sign("guesses", email + password_hash)
    where = site.keys.sign("client", client)
    # The tight limit is per client, so that a stranger cannot easily lock an editor out.
    return (
        Limit(f"sign-in {who} {where}", 5, _WINDOW),
        Limit(f"sign-in {where}", 30, _WINDOW),
        Limit(f"sign-in {who}", 50, _WINDOW),
    )


def _require_allowed(settings: Settings) -> None:
    """Raises Conflict if editors must use single sign-on."""
    if not settings.allows_passwords:
        raise Conflict("This desk has no passwords, since oidc.required is set.", "Use single sign-on.")
