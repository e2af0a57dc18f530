"""The certificate for a class, checked by OpenSSL and against the browsers' published rules."""

import os
import ssl
from contextlib import suppress
from datetime import timedelta

import pytest
from cryptography import x509

from asrcore.server import certificate
from asrcore.server.certificate import certificate_for
from asrcore.ui.shared import serving

HALL, HOME = ["192.0.2.7", "localhost", "::1"], ["198.51.100.7", "localhost", "::1"]


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "home"))


def shake_hands(path, name):
    """Run a TLS handshake in memory, with a client that trusts the certificate."""
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(path, path)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    server = serving.wrap_bio(up, down, server_side=True)
    client = ssl.create_default_context(cafile=path).wrap_bio(down, up, server_hostname=name)
    for end in (client, server):
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    client.do_handshake()


def test_it_is_valid_for_its_addresses_and_no_others():
    path = certificate_for(HALL)
    for name in HALL:
        shake_hands(path, name)
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        shake_hands(path, HOME[0])


def test_it_keeps_to_the_rules_of_apple_and_firefox():
    made, other = (
        x509.load_pem_x509_certificate(certificate_for(hosts).read_bytes())
        for hosts in (HALL, HOME)
    )
    extension = made.extensions.get_extension_for_class
    assert made.signature_hash_algorithm.name == "sha256"
    assert made.not_valid_after_utc - made.not_valid_before_utc <= timedelta(days=825)
    assert x509.ExtendedKeyUsageOID.SERVER_AUTH in extension(x509.ExtendedKeyUsage).value
    assert not extension(x509.BasicConstraints).value.ca
    assert made.serial_number != other.serial_number


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_key():
    path = certificate_for(HALL)
    assert path.stat().st_mode & 0o077 == path.parent.stat().st_mode & 0o077 == 0


def test_it_is_reused_even_after_a_day_on_another_network():
    first = certificate_for(HALL).read_bytes()
    assert certificate_for(HOME).read_bytes() != first
    assert certificate_for(HALL).read_bytes() == first


def test_it_is_remade_when_it_is_about_to_expire_or_is_damaged(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(certificate, "LIFE", timedelta(days=1, hours=1))
        old = certificate_for(HALL)
    new = certificate_for(HALL)
    assert list(new.parent.iterdir()) == [new] != [old]
    new.write_bytes(new.read_bytes()[:-60])
    shake_hands(certificate_for(HALL), HALL[0])


def test_a_class_is_given_the_name_in_the_users_own_certificate(tmp_path, monkeypatch):
    own = certificate_for(["*.class.example", "class.example", "localhost"]).rename(
        tmp_path / "own"
    )
    options = {"address": "192.0.2.7", "port": 8501, "baseUrlPath": "", "sslCertFile": str(own)}
    monkeypatch.setattr("streamlit.get_option", lambda name: options[name.removeprefix("server.")])
    assert serving.class_urls() == ["https://class.example:8501/", "https://192.0.2.7:8501/"]
    assert serving.own_fingerprint() is None
