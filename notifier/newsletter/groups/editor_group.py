"""`Newsletter.editors`: the accounts for the desk."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from notifier.core.states import Role
from notifier.editors import accounts, invitations, password_links, passwords
from notifier.editors.invitations import Invitation
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.groups.single_mail import send_single_mail
from notifier.newsletter.own_errors import with_own_errors
from notifier.store.models import Editor
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class Account:
    """An editor. `invited_at` is set until they have accepted their invitation."""

    id: int
    email: str
    admin: bool
    # A writer edits drafts, and can change nothing that readers see.
    writer: bool
    has_password: bool
    invited_at: datetime | None

    @property
    def role(self) -> Role:
        return Role.of(admin=self.admin, writer=self.writer)


def account_of(editor: Editor) -> Account:
    return Account(
        id=editor.id,
        email=editor.email,
        admin=editor.admin,
        writer=editor.writer,
        has_password=bool(editor.password_hash),
        invited_at=editor.invited_at,
    )


@with_own_errors
class EditorGroup(MethodGroup):
    """The team. A method that names someone who is no editor raises NotFound."""

    def get(self, email: str) -> Account:
        with self._reading() as tx:
            return account_of(accounts.require(tx, email))

    def all(self) -> list[Account]:
        """Returns everyone, in the order of their addresses."""
        with self._reading() as tx:
            return [account_of(editor) for editor in accounts.everyone(tx)]

    def invitations(self) -> dict[str, Invitation]:
        """Returns what became of each invitation that is still open, by its address."""
        with self._reading() as tx:
            return invitations.open_invitations(tx)

    def has_admin(self) -> bool:
        """Returns whether some admin can sign in."""
        with self._reading() as tx:
            return accounts.has_admin(tx)

    def invite(
        self, email: str, *, admin: bool = False, writer: bool = False, send_now: bool = False
    ) -> Account:
        """Queues a link by which they choose a password.

        With neither role, one who is invited again keeps theirs. With `send_now` it mails that itself, and
        raises NotifierError if the mail does not go.
        """
        role = None
        if admin or writer:
            role = Role.of(admin=admin, writer=writer)

        def queue(tx: Tx) -> int:
            return password_links.invite(tx, email, role)

        if send_now:
            send_single_mail(self._site, self._actor, name="invitation", queue=queue)
        else:
            with self._writing() as tx:
                queue(tx)
        return self.get(email)

    def add(self, email: str, password: str | None, *, admin: bool = False, writer: bool = False) -> Account:
        """Makes an account and mails nothing. Without a password, only single sign-on opens it."""
        password_hash = ""
        if password is not None:
            password_hash = passwords.hash_of(password)
        with self._writing() as tx:
            role = Role.of(admin=admin, writer=writer)
            return account_of(accounts.add(tx, email, password_hash, role))

    def set_password(self, email: str, password: str) -> None:
        """Replaces an editor's password, which ends their sessions."""
        password_hash = passwords.hash_of(password)
        with self._writing() as tx:
            passwords.replace(tx, accounts.require(tx, email), password_hash)

    def set_role(
        self, email: str, *, admin: bool = False, writer: bool = False, keep_tokens: Collection[str] = ()
    ) -> list[str]:
        """Makes someone an admin, a writer, or with neither an editor. Raises Conflict for the last admin.

        A former admin's tokens are revoked, but for those named in `keep_tokens`. Returns the revoked names.
        """
        with self._writing() as tx:
            role = Role.of(admin=admin, writer=writer)
            return accounts.set_role(tx, email, role, keep_tokens=names(keep_tokens))

    def remove(
        self, email: str, *, keep_tokens: Collection[str] = (), even_the_last_admin: bool = False
    ) -> list[str]:
        """Deletes an account, revokes its tokens but for `keep_tokens`, and returns the revoked names.

        Raises Conflict for the last admin, unless `even_the_last_admin` is set.
        """
        with self._writing() as tx:
            return accounts.remove(
                tx, email, even_the_last_admin=even_the_last_admin, keep_tokens=names(keep_tokens)
            )
