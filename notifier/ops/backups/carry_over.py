"""What a restore keeps from the database that it replaces: whoever has left since stays out."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from notifier.core.links import Keys
from notifier.core.states import SUBSCRIBED, CredentialKind
from notifier.ops.backups import carry_over_cards, carry_over_texts
from notifier.site import Site
from notifier.store.engine import is_disk_error
from notifier.store.models import Bounce, Credential, Editor, Erased, Event, Subscriber
from notifier.store.state_keys import SECRET
from notifier.store.transaction import Tx
from notifier.subscribers import consent, directory, leaving, suppression


def carry_over(replaced: Site, tx: Tx) -> bool:
    """Applies what has left the replaced database, or was taken down in it, to the restored one.

    Returns whether all of that could be read.
    """
    steps: tuple[Callable[[Tx, Tx], None], ...] = (
        _leavers,
        _erased,
        _reports,
        _access,
        carry_over_cards.hidden_cards,
        carry_over_texts.later_corrections,
        carry_over_texts.later_edits,
    )
    whole = True
    for step in steps:
        try:
            with replaced.read() as old:
                # Keyed hashes, accounts and cards mean nothing in another installation.
                if step is _leavers or old.state(SECRET) == tx.state(SECRET):
                    step(old, tx)
        except DBAPIError as error:
            if is_disk_error(error):
                raise
            whole = False
    return whole


def _leavers(old: Tx, tx: Tx) -> None:
    keys = Keys(tx.state(SECRET))
    changed = select(Subscriber).where(
        Subscriber.status.not_in(SUBSCRIBED) | Subscriber.link_salt.is_not(None)
    )
    for was in old.scalars(changed.execution_options(yield_per=1000)):
        key = keys.address_key(was.email)
        now = directory.find(tx, key)
        if now and was.link_salt:
            now.link_salt = was.link_salt
        # The backup may be the newer of the two.
        came_back = now and now.consented_at and was.left_at and now.consented_at > was.left_at
        if was.status in SUBSCRIBED or came_back:
            continue
        if now:
            leaving.stop(tx, key, was.status, was.left_at)
        elif tx.get(Erased, key) is None:
            consent.void_signups(tx, key)
            kept = {"status": was.status, "left_at": was.left_at, "imported_as": was.imported_as}
            tx.add(Subscriber(key=key, email=was.email, cursor=0, slot_after=tx.now, **kept))


def _erased(old: Tx, tx: Tx) -> None:
    """Erases those too who unsubscribed while `old` did not know them, since the rows look alike."""
    # The rows have no time of their own, so each is taken to be as recent as the last of them.
    of_a_stranger = (Event.action == "unsubscribed") & Event.target_kind.is_(None)
    last = old.scalar(select(func.max(Event.at)).where((Event.action == "erased") | of_a_stranger))
    for key in old.scalars(select(Erased.key)):
        if not _came_back(directory.find(tx, key), after=last):
            leaving.erase(tx, key)


def _came_back(subscriber: Subscriber | None, *, after: datetime | None) -> bool:
    """Returns whether an erased address has confirmed a new signup since, as it may in a newer backup."""
    if subscriber is None or subscriber.link_salt is None or subscriber.consented_at is None:
        return False
    return after is None or subscriber.consented_at > after


def _reports(old: Tx, tx: Tx) -> None:
    """For someone who never confirmed, these are the only record."""
    final = select(Bounce).where(suppression.FINAL)
    for report in old.scalars(final.execution_options(yield_per=1000)):
        kept = {
            name: getattr(report, name)
            for name in ("event", "key", "kind", "status", "detail", "source", "at")
        }
        tx.execute(tx.upsert(Bounce).values(counts=True, **kept).on_conflict_do_nothing())


def _access(old: Tx, tx: Tx) -> None:
    def ended(action: str) -> set[str]:
        return set(old.scalars(select(Event.detail).where(Event.action == action)))

    editors, removed = {one.email: one for one in old.scalars(select(Editor))}, ended("editor removed")
    changed = ended("password changed") | ended("role changed") | ended("invitation accepted") | removed
    for editor in tx.scalars(select(Editor).where(Editor.email.in_(changed))).all():
        if later := editors.get(editor.email):
            editor.password_hash = later.password_hash
            editor.role = later.role
            editor.invited_at = later.invited_at
        else:
            tx.delete(editor)
    live = set(old.scalars(select(Credential.hash)))
    revoked = select(Credential).where(
        Credential.kind == CredentialKind.API, Credential.name.in_(ended("token revoked"))
    )
    for token in tx.scalars(revoked).all():
        if token.hash not in live:
            tx.delete(token)
