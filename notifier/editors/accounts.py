"""Who has an account for the desk, and in which role."""

from collections.abc import Collection, Sequence

from sqlalchemy import select

from notifier.core import addresses
from notifier.core.errors import Conflict, NotFound
from notifier.core.states import Role
from notifier.editors import credentials
from notifier.store import audit
from notifier.store.models import Editor, Event
from notifier.store.transaction import Tx

_ADDED: dict[Role, audit.Action] = {
    Role.WRITER: "writer added",
    Role.EDITOR: "editor added",
    Role.ADMIN: "admin added",
}


def add(tx: Tx, email: str, password_hash: str, role: Role = Role.EDITOR) -> Editor:
    """Makes an account that can be used at once. Raises Conflict if the address has one."""
    if find(tx, email):
        raise Conflict(
            f"{email} is an editor already.",
            "",
            hint="`notifier editors password` sets a new password, and `notifier editors role` a role.",
        )
    editor = Editor(email=spelled(email), password_hash=password_hash, role=role)
    tx.add(editor)
    tx.flush()
    audit.record(tx, _ADDED[role], detail=editor.email)
    return editor


def accept(tx: Tx, editor: Editor) -> None:
    """Notes that the account is in its owner's hands."""
    if editor.invited_at:
        editor.invited_at = None
        audit.record(tx, "invitation accepted", detail=editor.email)


def set_role(tx: Tx, email: str, role: Role, *, keep_tokens: Collection[str] = ()) -> list[str]:
    """Gives an editor a role, from their next request on. Raises Conflict for the last admin.

    Someone who stops being an admin loses the API tokens that they made, but for those in `keep_tokens`.
    Returns the names of the revoked ones.
    """
    tx.lock("editors")
    editor = require(tx, email)
    if editor.role is role:
        return []
    _keep_an_admin(tx, editor)
    editor.role = role
    audit.record_role(tx, editor.email, role)
    if role is Role.ADMIN:
        return []
    return credentials.revoke_tokens_of(tx, editor, but=keep_tokens)


def remove(
    tx: Tx, email: str, *, even_the_last_admin: bool = False, keep_tokens: Collection[str] = ()
) -> list[str]:
    """Deletes an account, with its sessions and links. Raises Conflict for the last admin.

    The API tokens that they made go too, but for those in `keep_tokens`. Returns the revoked ones' names.
    """
    tx.lock("editors")
    editor = require(tx, email)
    if not even_the_last_admin:
        _keep_an_admin(tx, editor)
    credentials.end_all(tx, editor)
    tx.delete(editor)
    audit.record(tx, "editor removed", detail=editor.email)
    return credentials.revoke_tokens_of(tx, editor, but=keep_tokens)


def everyone(tx: Tx) -> Sequence[Editor]:
    """Returns all accounts by address, also those whose invitation is still open."""
    return tx.scalars(select(Editor).order_by(Editor.email)).all()


def accepted(tx: Tx) -> Sequence[Editor]:
    """Returns everyone but those whose invitation is still open."""
    return tx.scalars(select(Editor).where(Editor.invited_at.is_(None)).order_by(Editor.email)).all()


def approvers(tx: Tx) -> list[Editor]:
    """Returns the editors and admins who have accepted their accounts, and none of the writers."""
    return [one for one in accepted(tx) if not one.writer]


def has_admin(tx: Tx) -> bool:
    """Returns whether an admin has accepted their account."""
    return any(one.admin for one in accepted(tx))


def former_admins(tx: Tx) -> set[str]:
    """Returns the addresses that were removed or had their role changed, and are not an admin's now."""
    changed = select(Event.detail).where(Event.action.in_(["editor removed", "role changed"]))
    return set(tx.scalars(changed.except_(select(Editor.email).where(Editor.admin))))


def find(tx: Tx, email: str) -> Editor | None:
    """Returns the editor with this address, however it is spelled, or None if there is none.

    Raises InvalidInput if it is no address.
    """
    return tx.scalar(select(Editor).where(Editor.email == spelled(email)))


def require(tx: Tx, email: str) -> Editor:
    """Returns the editor with this address. Raises NotFound, or InvalidInput if it is no address."""
    editor = find(tx, email)
    if editor is None:
        raise NotFound(
            f"{email} is not an editor.",
            "They may have been removed.",
            hint="`notifier editors list` shows who is.",
        )
    return editor


def spelled(email: str) -> str:
    """Returns the address as an account has it. Raises InvalidInput."""
    return addresses.canonical(addresses.parse(email))


def _keep_an_admin(tx: Tx, leaving: Editor) -> None:
    admins = [one for one in accepted(tx) if one.admin]
    if admins == [leaving]:
        raise Conflict(
            f"{leaving.email} is the last admin.",
            "First make another editor an admin, one who has signed in.",
        )
