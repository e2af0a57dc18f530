"""The self-signed certificate with which `asrcore app --class` serves HTTPS.

Browsers warn of it, since no authority has signed it, but they let the visitor go on. It keeps to
Apple's "Requirements for trusted certificates in iOS 13 and macOS 10.15": SHA-2, the addresses as
alternative names, the purpose of server authentication, and a life of at most 825 days.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from asrcore.files import write_whole
from asrcore.store import home

LIFE = timedelta(days=365)
_MARGIN = timedelta(days=1)  # for a phone whose clock is wrong, and for the length of a class


def certificate_for(hosts: Iterable[str]) -> Path:
    """Return a file with a key and a certificate for these addresses or names.

    An earlier one is used if it will do, because a browser warns again of a new one. Those for
    other addresses are kept until they expire, for a laptop that goes home and comes back.
    """
    names = {_alternative_name(host) for host in hosts}
    _folder().mkdir(parents=True, exist_ok=True)
    _folder().chmod(0o700)  # before a key is written into it
    now = datetime.now(UTC)
    for path in sorted(_folder().glob("class-*.pem")):
        certificate = _read_if_whole(path)
        if not certificate or certificate.not_valid_after_utc < now + _MARGIN:
            path.unlink()
        elif certificate.not_valid_before_utc < now and names <= set(_names_in(certificate)):
            return path

    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _sign(key, names, now - _MARGIN)
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path = _folder() / f"class-{now:%Y%m%d-%H%M%S-%f}.pem"
    write_whole(path, certificate.public_bytes(Encoding.PEM) + secret)
    path.chmod(0o600)
    return path


def is_self_made(path: str | None) -> bool:
    """Return whether this file came from `certificate_for`, and not from the user."""
    return path is not None and Path(path).parent == _folder()


def fingerprint(path: Path) -> str:
    """Return the certificate's SHA-256 fingerprint, which browsers show among its details."""
    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    return certificate.fingerprint(SHA256()).hex(":").upper()


def domain_names(path: Path) -> list[str]:
    """Return the names in a certificate that a visitor can type: no wildcard, and not localhost."""
    names = _names_in(x509.load_pem_x509_certificate(path.read_bytes()))
    domains = [name.value for name in names if isinstance(name, x509.DNSName)]
    return [name for name in domains if "*" not in name and name != "localhost"]


def _folder() -> Path:
    return home().absolute() / "certificates"


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _names_in(certificate: x509.Certificate) -> list[x509.GeneralName]:
    values = (extension.value for extension in certificate.extensions)
    return [name for v in values if isinstance(v, x509.SubjectAlternativeName) for name in v]


def _read_if_whole(path: Path) -> x509.Certificate | None:
    content = path.read_bytes()
    try:
        load_pem_private_key(content, password=None)
        return x509.load_pem_x509_certificate(content)
    except ValueError:
        return None


def _sign(
    key: ec.EllipticCurvePrivateKey, names: set[x509.GeneralName], start: datetime
) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "asrcore class")])
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        # Firefox refuses outright a number that it has seen from the same issuer.
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFE)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        # It is no authority, so a student who trusts it trusts it for no other site.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, SHA256())
    )
