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
    """Repeats in the restored database what was taken down, and who has left, in the replaced one.

    Returns False if a part of it could not be read. The other parts are still carried over, and a disk error
    is raised. From another installation's database, only the leavers are taken.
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
    """Keeps out everyone who has left in `old`, and keeps dead the manage links that died there."""
    keys = Keys(tx.state(SECRET))
    changed = select(Subscriber).where(
        Subscriber.status.not_in(SUBSCRIBED) | Subscriber.link_salt.is_not(None)
    )
    for replaced in old.scalars(changed.execution_options(yield_per=1000)):
        key = keys.address_key(replaced.email)
        restored = directory.find(tx, key)
        if restored is None:
            _add_if_left(tx, key, replaced)
            continue
        if replaced.link_salt:
            restored.link_salt = replaced.link_salt
        _stop_if_left(tx, restored, replaced)


def _add_if_left(tx: Tx, key: str, replaced: Subscriber) -> None:
    """Stores a leaver whom the backup does not know, unless it has them as erased."""
    if replaced.status in SUBSCRIBED:
        return
    if tx.get(Erased, key) is not None:
        return
    consent.void_signups(tx, key)
    leaver = Subscriber(
        key=key,
        email=replaced.email,
        status=replaced.status,
        left_at=replaced.left_at,
        imported_as=replaced.imported_as,
        cursor=0,
        slot_after=tx.now,
    )
    tx.add(leaver)


def _stop_if_left(tx: Tx, restored: Subscriber, replaced: Subscriber) -> None:
    if replaced.status in SUBSCRIBED:
        return
    # The backup may be the newer of the two.
    if _confirmed_after(restored, replaced.left_at):
        return
    leaving.stop(tx, restored.key, replaced.status, at=replaced.left_at)


def _confirmed_after(subscriber: Subscriber, moment: datetime | None) -> bool:
    """Returns whether their consent is later than `moment`, and False if either time is unknown."""
    if subscriber.consented_at is None or moment is None:
        return False
    return subscriber.consented_at > moment


def _erased(old: Tx, tx: Tx) -> None:
    """Erases everyone whom `old` has as erased.

    That includes those who unsubscribed while `old` did not know them, since their rows look the same.
    """
    # The rows have no time of their own, so each is taken to be as recent as the last of them.
    of_a_stranger = (Event.action == "unsubscribed") & Event.target_kind.is_(None)
    last = old.scalar(select(func.max(Event.at)).where((Event.action == "erased") | of_a_stranger))
    for key in old.scalars(select(Erased.key)):
        if not _came_back(directory.find(tx, key), after=last):
            leaving.erase(tx, key)


def _came_back(subscriber: Subscriber | None, *, after: datetime | None) -> bool:
    """Returns whether an erased address has confirmed a new signup since, as it may in a newer backup."""
    if subscriber is None:
        return False
    # Only an address that was erased and signed up again has a salt.
    if subscriber.link_salt is None or subscriber.consented_at is None:
        return False
    return after is None or subscriber.consented_at > after


def _reports(old: Tx, tx: Tx) -> None:
    """Copies the reports that suppress an address.

    For someone who never confirmed, they are the only record.
    """
    final = select(Bounce).where(suppression.FINAL)
    for report in old.scalars(final.execution_options(yield_per=1000)):
        row = tx.upsert(Bounce).values(
            event=report.event,
            key=report.key,
            kind=report.kind,
            status=report.status,
            detail=report.detail,
            source=report.source,
            at=report.at,
            counts=True,
        )
        tx.execute(row.on_conflict_do_nothing())


def _access(old: Tx, tx: Tx) -> None:
    """Keeps the backup from giving back access that has ended since."""
    _changed_editors(old, tx)
    _revoked_tokens(old, tx)


def _changed_editors(old: Tx, tx: Tx) -> None:
    """Removes the editors who were removed in `old`, and gives changed ones their later password and role."""
    later_editors = {editor.email: editor for editor in old.scalars(select(Editor))}
    changed = _details_of(old, ["editor removed", "password changed", "role changed", "invitation accepted"])
    for editor in tx.scalars(select(Editor).where(Editor.email.in_(changed))).all():
        later = later_editors.get(editor.email)
        if later is None:
            tx.delete(editor)
            continue
        editor.password_hash = later.password_hash
        editor.role = later.role
        editor.invited_at = later.invited_at


def _revoked_tokens(old: Tx, tx: Tx) -> None:
    live = set(old.scalars(select(Credential.hash)))
    names = _details_of(old, ["token revoked"])
    revoked = select(Credential).where(Credential.kind == CredentialKind.API, Credential.name.in_(names))
    for token in tx.scalars(revoked).all():
        if token.hash not in live:
            tx.delete(token)


def _details_of(old: Tx, actions: list[str]) -> set[str]:
    """Returns the details of the events with these actions, such as an editor's address or a token's name."""
    return set(old.scalars(select(Event.detail).where(Event.action.in_(actions))))
