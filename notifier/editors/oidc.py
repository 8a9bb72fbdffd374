"""Single sign-on by OpenID Connect: the code flow, with PKCE, state and nonce. It never makes an account."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from notifier.config.setting_types import is_private_channel
from notifier.config.settings import Oidc
from notifier.core.errors import InvalidInput, NotifierError
from notifier.core.links import random_token
from notifier.core.text import shorten
from notifier.core.tls import certificate_fix, tls_context
from notifier.editors import accounts, credentials
from notifier.site import Site
from notifier.store.transaction import Tx

CALLBACK = "/desk/sso/callback"
# The claims that vouch for an address. Microsoft Entra ID has only the second, and only if it is asked for.
VERIFIED = ("email_verified", "xms_edov")
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
# Never "none", nor one that the client's own secret could sign.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_CLOCK_SKEW = 120


class ProviderFailed(NotifierError):
    """The identity provider cannot be reached, or its answer is not valid."""


class NotLetIn(NotifierError):
    """The provider knows the person, but that does not make them an editor."""


@dataclass(frozen=True)
class SignInAttempt:
    """The secrets of one sign-in. The browser keeps them, sealed, while it is at the provider."""

    state: str = field(default_factory=random_token)
    nonce: str = field(default_factory=random_token)
    verifier: str = field(default_factory=lambda: random_token() + random_token())


class IdentityProvider:
    """The provider in `[oidc]`. Every method may raise ProviderFailed."""

    def __init__(self, site: Site, settings: Oidc) -> None:
        self._site = site
        self._settings = settings

    def metadata(self) -> dict[str, Any]:
        """Returns the provider's discovery document, which is fetched at most once an hour."""
        hour = self._site.clock().replace(minute=0, second=0, microsecond=0)
        fetched_in, found = self._site.remembered.get("oidc", (None, {}))
        if fetched_in != hour:
            found = self._discover()
            self._site.remembered["oidc"] = hour, found
        return dict(found)

    def address_for(self, attempt: SignInAttempt) -> str:
        """Returns the provider's address to which the browser is sent to sign in."""
        endpoint = self.metadata()["authorization_endpoint"]
        with self._client() as client:
            url, _ = client.create_authorization_url(
                endpoint, attempt.state, code_verifier=attempt.verifier, nonce=attempt.nonce
            )
        return str(url)

    def verified_email(self, attempt: SignInAttempt, code: str) -> str:
        """Exchanges the code that the browser brought back, and returns who it is.

        Raises NotLetIn unless the provider has verified the address.
        """
        claims = self._claims(attempt, code)
        email = claims.get("email")
        if not (isinstance(email, str) and _is_verified(claims)):
            raise NotLetIn(
                "Your identity provider did not vouch for an email address.",
                "Verify yours there, or ask its operator to send the claims email and email_verified.",
            )
        return email

    def _discover(self) -> dict[str, Any]:
        """Fetches the discovery document, and returns it once its issuer and endpoints are checked."""
        issuer = self._settings.issuer.rstrip("/")
        with self._client() as client:
            found = dict(_get(client, f"{issuer}/.well-known/openid-configuration"))
            if found["issuer"].rstrip("/") != issuer:
                raise ProviderFailed(
                    f"The identity provider calls itself {found['issuer']}.", "Set oidc.issuer to that."
                )
            endpoints = list(_ENDPOINTS)
            if "userinfo_endpoint" in found:
                endpoints.append("userinfo_endpoint")
            for name in endpoints:
                if not is_private_channel(found.get(name) or ""):
                    raise ProviderFailed(
                        f"The identity provider's {name} is missing or not https.", "Correct that there."
                    )
        return found

    def _claims(self, attempt: SignInAttempt, code: str) -> dict[str, Any]:
        """Exchanges the code for an ID token, validates that, and returns its claims.

        If the token lacks the address or a flag that could vouch for it, this returns the claims of the
        provider's userinfo endpoint, where it has one. They are empty if they are about someone else.
        """
        metadata = self.metadata()
        with self._client(_auth_method(metadata)) as client:
            token = client.fetch_token(
                metadata["token_endpoint"],
                grant_type="authorization_code",
                code=code,
                code_verifier=attempt.verifier,
            )
            keys = KeySet.import_key_set(_get(client, metadata["jwks_uri"]))
            signed = jwt.decode(token["id_token"], keys, algorithms=_ALGORITHMS)
            expected = {
                "nonce": attempt.nonce,
                "client_id": self._settings.client_id,
                "access_token": token["access_token"],
            }
            issuer: dict[str, Any] = {"iss": {"essential": True, "value": metadata["issuer"]}}
            CodeIDToken(signed.claims, signed.header, issuer, expected).validate(leeway=_CLOCK_SKEW)
            if "email" in signed.claims and signed.claims.keys() & VERIFIED:
                return signed.claims
            if "userinfo_endpoint" not in metadata:
                return signed.claims
            userinfo = dict(client.get(metadata["userinfo_endpoint"]).raise_for_status().json())
            if userinfo.get("sub") != signed.claims["sub"]:
                return {}
            return userinfo

    @contextmanager
    def _client(self, method: str = "client_secret_basic") -> Iterator[OAuth2Client]:
        """Yields a client for the provider. What goes wrong in using it is raised as ProviderFailed."""
        settings = self._settings
        secret = settings.client_secret.get_secret_value()
        if not secret:
            method = "none"
        try:
            with OAuth2Client(
                settings.client_id,
                secret or None,
                token_endpoint_auth_method=method,
                scope="openid email",
                redirect_uri=self._site.links.url(CALLBACK),
                code_challenge_method="S256",
                verify=tls_context(settings.ca_file, "oidc.ca_file"),
                trust_env=settings.issuer.startswith("https:"),
                timeout=10,
            ) as client:
                yield client
        except (AuthlibBaseError, JoseError, httpx2.HTTPError, httpx2.InvalidURL) as error:
            first_line = str(error).partition("\n")[0]
            why = shorten(first_line, 200).rstrip(".")
            raise _failure(why or type(error).__name__) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _failure("its answer is not one of OpenID Connect") from None


def let_in(tx: Tx, email: str) -> str:
    """Returns a new session's secret for a verified address. Raises NotLetIn unless it is an editor's."""
    editor = None
    with suppress(InvalidInput):
        editor = accounts.find(tx, email)
    if editor is None or _is_a_lookalike(email, of=editor.email):
        raise NotLetIn(f"{email} is not an editor.", "Ask an admin to invite that address.")
    tx.actor = editor.email
    accounts.accept(tx, editor)
    return credentials.start_session(tx, editor, by_oidc=True)


def _is_a_lookalike(email: str, *, of: str) -> bool:
    """Returns whether `email` may be another person's, although it is normalised to an editor's address.

    Normalising turns a Kelvin sign into K, for instance.
    """
    local_part = email.rpartition("@")[0]
    return of.isascii() and not local_part.isascii()


def _auth_method(metadata: dict[str, Any]) -> str:
    """Returns how the client's secret is sent to the token endpoint."""
    supported = metadata.get("token_endpoint_auth_methods_supported")
    if not supported or "client_secret_basic" in supported:
        return "client_secret_basic"
    return "client_secret_post"


def _is_verified(claims: dict[str, Any]) -> bool:
    """Returns whether the claims vouch for the address. The first flag that is present decides."""
    for name in VERIFIED:
        if name in claims:
            # Some providers give the flag as text.
            return str(claims[name]).lower() in ("true", "1")
    return False


def _get(client: OAuth2Client, url: str) -> Any:
    return client.request("GET", url, withhold_token=True).raise_for_status().json()


def _failure(why: str) -> ProviderFailed:
    return ProviderFailed(
        f"Single sign-on failed: {why}.",
        certificate_fix(why) or "Try again. If it stays so, check the [oidc] settings.",
    )
