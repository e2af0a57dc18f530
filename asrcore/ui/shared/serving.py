"""How the running server is reached, and what a class must be told in order to join it."""

from functools import lru_cache
from pathlib import Path

import streamlit as st
from streamlit import net_util

from asrcore.server.addresses import LOOPBACK, proxy_url, reachable_hosts
from asrcore.server.certificate import domain_names, fingerprint, is_self_made

WARNING_EXPECTED = (
    "Your browser will warn that the connection is not private, because this machine made its own "
    "certificate. To go on:"
)
WAYS_PAST_THE_WARNING = {
    "Chrome, Edge": "Advanced, then Proceed or Continue",
    "Firefox": "Advanced, then Accept the Risk and Continue",
    "Safari": "Show Details, then visit this website",
}
NO_NETWORK = "This machine is on no network. Join the one that the class uses."
NO_MICROPHONE = (
    "Browsers give the microphone only to localhost or HTTPS, so visitors can upload but not "
    "record. `asrcore app --class` serves HTTPS."
)


def serves_others() -> bool:
    """Return whether the server was started for a class, or for any other machine."""
    is_on_network = st.get_option("server.address") not in LOOPBACK
    return is_on_network or bool(proxy_url() or own_fingerprint())


def class_urls() -> list[str]:
    """Return the front page's addresses for other machines, the likeliest first."""
    if url := proxy_url():
        return [f"{url.rstrip('/')}/"]
    hosts = reachable_hosts(st.get_option("server.address") or "::")
    certificate = st.get_option("server.sslCertFile")
    if certificate and not is_self_made(certificate):  # any other name would bring a warning
        hosts = [*domain_names(Path(certificate)), *hosts]
    return [url_at(host) for host in dict.fromkeys(hosts)]


def url_at(host: str) -> str:
    """Return the front page's address by this name of the machine. It ends in a slash."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    name = f"[{host}]" if ":" in host else host
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{name}:{st.get_option('server.port')}/{path}".rstrip("/") + "/"


def own_fingerprint() -> str | None:
    """Return the fingerprint of the certificate, if it is one that browsers will warn of."""
    return _fingerprint(st.get_option("server.sslCertFile"))


@lru_cache
def _fingerprint(path: str) -> str | None:
    return fingerprint(Path(path)) if is_self_made(path) else None


def ask_no_other_host() -> None:
    """Stop Streamlit from asking public servers for this machine's address.

    It does so whenever a connection comes from a page at an address that it does not know.
    """
    net_util.get_internal_ip = net_util.get_external_ip = lambda: None  # type: ignore[assignment]
