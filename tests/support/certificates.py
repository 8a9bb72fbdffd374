import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def make_certificate(folder, address="127.0.0.1"):
    """A self-signed certificate with its key, in one PEM file."""
    key = ec.generate_private_key(ec.SECP256R1())
    return _issue(folder / "certificate.pem", key, "Test authority", key, _for_address(address))


def make_authority_and_certificate(folder):
    """An authority that states no key usage, as `openssl req -x509` makes it, and a certificate of its."""
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    is_authority = x509.BasicConstraints(ca=True, path_length=None)
    return (
        _issue(folder / "authority.pem", authority, "Test authority", authority, is_authority),
        _issue(folder / "certificate.pem", key, "Test server", authority, _for_address("127.0.0.1")),
    )


def server_context(path):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path)
    return context


def _for_address(address):
    return x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])


def _issue(path, key, name, signer, extension):
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={one}") for one in ("Test authority", name))
    now, day, pem = datetime.now(UTC), timedelta(days=1), serialization.Encoding.PEM
    builder = (
        x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        .add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(pem) + secret)
    return path
