"""What a restore keeps from the database that it replaces: whoever has left since stays out."""

from collections.abc import Callable

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from notifier.domain.links import Keys
from notifier.domain.states import SUBSCRIBED, CredentialKind
from notifier.site import Site, Tx
from notifier.store.models import Bounce, Credential, Editor, Erased, Event, Subscriber
from notifier.store.state_keys import SECRET
from notifier.subscribers import consent, directory, feedback, leaving


def carry_over(replaced: Site, tx: Tx) -> bool:
    """Applies the replaced database's departures to the restored one. Returns whether all could be read."""
    steps: tuple[Callable[[Tx, Tx], None], ...] = (_leavers, _erased, _reports, _access)
    whole = True
    for step in steps:
        try:
            with replaced.read() as old:
                # Keyed hashes and accounts mean nothing in another installation.
                if step is _leavers or old.state(SECRET) == tx.state(SECRET):
                    step(old, tx)
        except DBAPIError:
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
    last = old.scalar(select(func.max(Event.at)).where(Event.action == "erased"))
    for key in old.scalars(select(Erased.key)):
        now = directory.find(tx, key)
        came_back = now and now.link_salt and now.consented_at and (last is None or now.consented_at > last)
        if not came_back:
            leaving.erase(tx, key)


def _reports(old: Tx, tx: Tx) -> None:
    """For someone who never confirmed, these are the only record."""
    final = select(Bounce).where(feedback.FINAL)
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
            editor.password_hash, editor.admin = later.password_hash, later.admin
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
