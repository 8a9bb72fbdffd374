"""`Newsletter.sessions`: the ways into the desk. Each acts in the name of the editor who has proved it."""

from notifier.core.states import CredentialKind
from notifier.editors import credentials, oidc, password_links, password_sign_in, passwords
from notifier.newsletter.groups.editor_group import Account, account_of
from notifier.newsletter.groups.method_group import MethodGroup
from notifier.newsletter.own_errors import with_own_errors


@with_own_errors
class SessionGroup(MethodGroup):
    """A `session` is the secret in an editor's cookie. `client` is who asks, for rate limits."""

    def account(self, secret: str, kind: CredentialKind = CredentialKind.SESSION) -> Account | None:
        """Returns whose session or link this is, or None if it no longer works."""
        with self._reading() as tx:
            editor = credentials.editor_of(tx, kind, secret)
        if editor is None:
            return None
        return account_of(editor)

    def sign_in(self, email: str, password: str, client: str) -> str:
        """Returns a new session. Raises InvalidInput for a wrong address or password, and TooMany."""
        return password_sign_in.sign_in(self._site, email, password, client)

    def sign_in_by_link(self, token: str) -> str | None:
        """Uses up a sign-in link and returns a new session, or None if the link is closed."""
        with self._writing() as tx:
            editor = credentials.redeem(tx, CredentialKind.LINK, token)
            if editor is None:
                return None
            tx.actor = editor.email
            return credentials.start_session(tx, editor)

    def sign_in_by_provider(
        self, provider: oidc.IdentityProvider, attempt: oidc.SignInAttempt, code: str
    ) -> str:
        """Exchanges the code that a browser brought back for a session. Raises NotLetIn or ProviderFailed."""
        email = provider.verified_email(attempt, code)
        with self._writing() as tx:
            return oidc.let_in(tx, email)

    def carry_on(self, *, held: str, new: str) -> str:
        """Returns the session for a browser that has signed in again, so that its other tabs keep working."""
        with self._writing() as tx:
            return credentials.continue_session(tx, held=held, new=new)

    def sign_out(self, session: str) -> None:
        with self._writing() as tx:
            if editor := credentials.editor_of(tx, CredentialKind.SESSION, session):
                tx.actor = editor.email
                credentials.end_session(tx, session)

    def change_password(self, email: str, *, old: str, new: str, client: str, session: str) -> None:
        """Replaces an editor's own password, and ends their other sessions. Raises as `sign_in` does."""
        password_sign_in.change(self._site, email, old=old, new=new, client=client, session=session)

    def request_reset(self, email: str) -> None:
        """Queues a link to choose a password, if the address is an editor's. No caller can tell."""
        with self._writing() as tx:
            password_links.request_reset(tx, email)

    def choose_password(self, token: str, password: str) -> str | None:
        """Uses up a link to set a password, and returns a new session, or None if the link is closed."""
        # Asked first, since hashing is dear.
        if self.account(token, CredentialKind.PASSWORD_LINK) is None:
            return None
        password_hash = passwords.hash_of(password)
        with self._writing() as tx:
            return password_links.use(tx, token, password_hash)
