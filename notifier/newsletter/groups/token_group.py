"""`Newsletter.tokens`: who may use the HTTP API."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from notifier.core.states import CredentialKind
from notifier.editors import credentials
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.own_errors import with_own_errors
from notifier.store.models import Credential


@dataclass(frozen=True)
class Token:
    """A token without its secret, which is not stored. Its fields are the keys of `tokens list --json`."""

    name: str
    scopes: list[str]
    created_at: datetime
    created_by: str


@with_own_errors
class TokenGroup(MethodGroup):
    """The tokens for the API and /metrics."""

    def add(self, name: str, scopes: Iterable[str]) -> str:
        """Makes a token, and returns its secret this once. Raises InvalidInput."""
        with self._writing() as tx:
            return credentials.create_token(tx, name, names(scopes))

    def all(self) -> list[Token]:
        """Returns every token, in the order of their names."""
        with self._reading() as tx:
            return [_plain(token) for token in credentials.tokens(tx)]

    def find(self, secret: str) -> Token | None:
        """Returns the token that has this secret, or None."""
        with self._reading() as tx:
            token = credentials.find(tx, CredentialKind.API, secret)
        if token is None:
            return None
        return _plain(token)

    def revoke(self, name: str) -> None:
        """Ends a token at once. Raises NotFound."""
        with self._writing() as tx:
            credentials.revoke_token(tx, name)


def _plain(token: Credential) -> Token:
    return Token(
        name=token.name, scopes=list(token.scopes), created_at=token.created_at, created_by=token.created_by
    )
