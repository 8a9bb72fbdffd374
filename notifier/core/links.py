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
    """Returns 192 random bits, as text that fits in a URL."""
    return secrets.token_urlsafe(24)


class Keys:
    """Keyed hashes under the installation's secret. Links in sent mail depend on every byte of this."""

    def __init__(self, secret: str) -> None:
        # Copying a keyed hash costs less than keying a new one.
        self._keyed = hmac.new(bytes.fromhex(secret), digestmod="sha256")

    def mac(self, purpose: str, value: str) -> bytes:
        """Returns the HMAC of `value`. `purpose` keeps a hash made for one use from serving another."""
        mac = self._keyed.copy()
        mac.update(f"{purpose}\0{value}".encode(errors="replace"))
        return mac.digest()

    def sign(self, purpose: str, value: str) -> str:
        """Returns the HMAC of `value`, cut to 22 characters that fit in a URL."""
        return urlsafe_b64encode(self.mac(purpose, value))[:KEY_LENGTH].decode()

    def verify(self, purpose: str, value: str, signature: str) -> bool:
        """Returns whether `sign` made this signature."""
        return same_secret(self.sign(purpose, value), signature)

    def address_key(self, address: str) -> str:
        """Returns the keyed hash that identifies an address. Of an erased subscriber only this remains."""
        return self.sign("address", canonical(address))

    def reader_token(self, purpose: LinkPurpose, key: str, salt: str | None = None) -> str:
        """Returns the token in a reader's unsubscribe or manage link. It is the same in every mail.

        `key` is the `address_key`. `salt` is the subscriber's `link_salt`, and a new one kills their earlier
        manage links. An unsubscribe link does without, since it must never die.
        """
        if purpose == "manage" and salt:
            return key + self.sign(purpose, key + salt)
        return key + self.sign(purpose, key)

    def reader_key(self, purpose: LinkPurpose, token: str, salt: str | None = None) -> str | None:
        """Returns the address key in a `reader_token`, or None if we did not make it for this purpose."""
        key = token[:KEY_LENGTH]
        if not same_secret(self.reader_token(purpose, key, salt), token):
            return None
        return key

    def seal(self, text: str, purpose: str = "") -> str:
        """Returns the text encrypted, as for a URL, which browsers and proxies remember."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(12)
        encrypted = AESGCM(self.mac("seal", purpose)).encrypt(nonce, text.encode(), None)
        return (nonce + encrypted).hex()

    def unseal(self, sealed: str, purpose: str = "") -> str:
        """Returns the text that `seal` encrypted, or "" if we did not seal this for this purpose."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            data = bytes.fromhex(sealed)
            nonce, encrypted = data[:12], data[12:]
            return AESGCM(self.mac("seal", purpose)).decrypt(nonce, encrypted, None).decode()
        except (ValueError, InvalidTag):
            return ""

    def return_tag(self, delivery_token: str) -> str:
        """Returns the signed part of a return path. It is in lower case, since relays may fold its case."""
        return delivery_token + self.mac("return", delivery_token).hex()[:12]


def same_secret(expected: str, given: str) -> bool:
    """Returns whether the two are equal, comparing in constant time."""
    return hmac.compare_digest(expected.encode(errors="replace"), given.encode(errors="replace"))


class Links:
    """Makes addresses below `newsletter.base_url`."""

    def __init__(self, base_url: str) -> None:
        self.base = base_url
        self.prefix = urlsplit(base_url).path

    def url(self, route: str = "/", **query: str) -> str:
        """Returns the absolute URL of a route, for mail and feeds."""
        return self.base + _with_query(route, query)

    def path(self, route: str = "/", **query: object) -> str:
        """Returns a route's path, for pages, which then work under whichever host name served them.

        Blank values are left out of its query.
        """
        given = {name: str(value) for name, value in query.items() if value}
        return self.prefix + _with_query(route, given)


def card_route(card_id: str, below: str = "/cards") -> str:
    """Returns the route of a card's page."""
    # Browsers resolve dot segments and proxies merge slashes, so such ids travel as one segment.
    if {"", ".", ".."}.isdisjoint(card_id.split("/")):
        return f"{below}/{quote(card_id, safe='/')}"
    return f"{below}/{quote(card_id, safe='')}"


def _with_query(route: str, query: dict[str, str]) -> str:
    if not query:
        return route
    return f"{route}?{urlencode(query)}"
