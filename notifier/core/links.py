"""Every URL that we hand out, and the tokens in them."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

from notifier.core.addresses import canonical

LinkPurpose = Literal["unsubscribe", "manage", "confirm"]

KEY_LENGTH = 22
# Stands in for a reader's token in previews and test mails. It belongs to nobody.
SAMPLE_TOKEN = "sample"
SAMPLE_TOKENS = {"unsubscribe": SAMPLE_TOKEN, "manage": SAMPLE_TOKEN}


def random_token() -> str:
    """192 random bits, as text that fits in a URL."""
    return secrets.token_urlsafe(24)


class Keys:
    """Keyed hashes under the installation's secret. Links in sent mail depend on every byte of this."""

    def __init__(self, secret: str) -> None:
        # Copying a keyed hash costs less than keying a new one.
        self._keyed = hmac.new(bytes.fromhex(secret), digestmod="sha256")

    def mac(self, purpose: str, value: str) -> bytes:
        """The HMAC of `value`. `purpose` keeps a hash that was made for one use from serving another."""
        mac = self._keyed.copy()
        mac.update(f"{purpose}\0{value}".encode(errors="replace"))
        return mac.digest()

    def sign(self, purpose: str, value: str) -> str:
        """`mac`, cut to 22 characters that fit in a URL."""
        return urlsafe_b64encode(self.mac(purpose, value))[:KEY_LENGTH].decode()

    def verify(self, purpose: str, value: str, signature: str) -> bool:
        """Whether `sign` made this signature."""
        return same_secret(self.sign(purpose, value), signature)

    def address_key(self, address: str) -> str:
        """The keyed hash that identifies an address. It is all that remains of an erased subscriber."""
        return self.sign("address", canonical(address))

    def reader_token(self, purpose: LinkPurpose, key: str, salt: str | None = None) -> str:
        """The token in a reader's unsubscribe or manage link. It is the same in every mail.

        `salt` is the subscriber's `link_salt`. An unsubscribe link does without, since it must never die.
        """
        return key + self.sign(purpose, key + (salt or "") * (purpose == "manage"))

    def reader_key(self, purpose: LinkPurpose, token: str, salt: str | None = None) -> str | None:
        """The address key in a `reader_token`, or None if we did not make that token for this purpose."""
        key = token[:KEY_LENGTH]
        return key if same_secret(self.reader_token(purpose, key, salt), token) else None

    def seal(self, text: str, purpose: str = "") -> str:
        """Encrypts text, as for a URL, which browsers and proxies remember."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(12)
        return (nonce + AESGCM(self.mac("seal", purpose)).encrypt(nonce, text.encode(), None)).hex()

    def unseal(self, sealed: str, purpose: str = "") -> str:
        """Undoes `seal`. What we did not seal for this purpose reads as ""."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            data = bytes.fromhex(sealed)
            return AESGCM(self.mac("seal", purpose)).decrypt(data[:12], data[12:], None).decode()
        except (ValueError, InvalidTag):
            return ""

    def return_tag(self, delivery_token: str) -> str:
        """The signed part of a return path: lower-case, since relays may fold its case."""
        return delivery_token + self.mac("return", delivery_token).hex()[:12]


def same_secret(expected: str, given: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(expected.encode(errors="replace"), given.encode(errors="replace"))


class Links:
    """Makes addresses below `newsletter.base_url`."""

    def __init__(self, base_url: str) -> None:
        self.base = base_url
        self.prefix = urlsplit(base_url).path

    def url(self, route: str = "/", **query: str) -> str:
        """The absolute URL of a route, for mail and feeds."""
        return self.base + _with_query(route, query)

    def path(self, route: str = "/", **query: object) -> str:
        """The path of a route, for pages, which then work under whichever host name served them."""
        return self.prefix + _with_query(route, {name: str(value) for name, value in query.items() if value})


def card_route(card_id: str, below: str = "/cards") -> str:
    """The route of a card's page."""
    # Browsers resolve dot segments and proxies merge slashes, so such ids travel as one segment.
    plain = {"", ".", ".."}.isdisjoint(card_id.split("/"))
    return f"{below}/{quote(card_id, safe='/' if plain else '')}"


def _with_query(route: str, query: dict[str, str]) -> str:
    return f"{route}?{urlencode(query)}" if query else route
