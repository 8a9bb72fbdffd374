"""The DKIM key's file."""

import os

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from notifier.config.settings import Dkim
from notifier.core.errors import ConfigError
from notifier.mail.dkim import Signer


def load_signer(settings: Dkim) -> Signer:
    """Returns a signer with the key. Raises ConfigError if that is unreadable, not RSA, or too short."""
    try:
        key = serialization.load_pem_private_key(settings.key_file.read_bytes(), password=None)
    except OSError as error:
        fix = "Run `notifier dkim keygen`, or correct the path and its rights."
        raise ConfigError(f"Cannot read dkim.key_file, {settings.key_file}: {error.strerror}.", fix) from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, rsa.RSAPrivateKey) or key.key_size < 1024:
        raise ConfigError(
            f"{settings.key_file} is not an RSA private key in PEM form, without a password.", "Replace it."
        )
    return Signer(settings.domain, settings.selector, key)


def create_key(settings: Dkim) -> bool:
    """Writes a new RSA key that only its owner can read, and returns True.

    If there is a key already it returns False: a key is never replaced, since DNS may publish it.
    """
    if settings.key_file.exists():
        return False
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    descriptor = os.open(settings.key_file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(pem)
    return True
