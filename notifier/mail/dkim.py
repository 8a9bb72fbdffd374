"""DKIM signatures (RFC 6376): rsa-sha256, relaxed headers, simple body."""

import hashlib
import re
import textwrap
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from notifier.mail.mime import Header

# A provider's own control headers are left out, since it removes them on the way.
_SIGNED = {
    "from", "to", "reply-to", "subject", "date", "message-id", "mime-version", "content-type",
    "list-id", "list-unsubscribe", "list-unsubscribe-post",
}  # fmt: skip
# Named once more than they occur, so that nobody can add a second.
_SEALED = ("from", "to", "subject", "reply-to")
_SPACE = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class Signer:
    """Signs mail for one domain with one key."""

    domain: str
    selector: str
    key: rsa.RSAPrivateKey

    @property
    def record_name(self) -> str:
        return f"{self.selector}._domainkey.{self.domain}"

    @property
    def public_key(self) -> str:
        der = self.key.public_key().public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        return b64encode(der).decode()

    @property
    def record(self) -> str:
        return f"v=DKIM1; k=rsa; p={self.public_key}"

    def sign(self, headers: Sequence[Header], body: bytes, now: datetime) -> Header:
        """Returns the DKIM-Signature header.

        `body` must end in exactly one CRLF and not be dot-stuffed, which makes it canonical as it is.
        """
        signed = [(name.lower(), value) for name, value in headers if name.lower() in _SIGNED]
        names = [name for name, _ in signed]
        body_hash = b64encode(hashlib.sha256(body).digest()).decode()
        tags = (
            f"v=1; a=rsa-sha256; c=relaxed/simple; d={self.domain}; s={self.selector};\r\n"
            f" t={int(now.timestamp())}; bh={body_hash};\r\n"
            f" h={':'.join([*names, *_SEALED])};\r\n b="
        )
        canonical = _relaxed([*signed, ("dkim-signature", tags)])
        signature = b64encode(self.key.sign(canonical, padding.PKCS1v15(), hashes.SHA256())).decode()
        lines = [signature[at : at + 72] for at in range(0, len(signature), 72)]
        return "DKIM-Signature", tags + "\r\n ".join(lines)


def _relaxed(headers: Sequence[Header]) -> bytes:
    """Returns headers, whose names are in lower case already, in the form that is signed."""
    lines = [f"{name}:{_SPACE.sub(' ', value).strip()}" for name, value in headers]
    return "\r\n".join(lines).encode()


def zone_line(signer: Signer) -> str:
    """Returns the signer's record as a line of a zone file."""
    # A DNS string holds 255 characters, so the record is given in pieces.
    pieces = textwrap.wrap(signer.record, 250, drop_whitespace=False, break_on_hyphens=False)
    quoted = " ".join(f'"{piece}"' for piece in pieces)
    return f"{signer.record_name}. IN TXT ( {quoted} )"
