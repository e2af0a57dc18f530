"""The names that the server answers to, and which visitors sit at its own machine."""

from collections.abc import Mapping
from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "::1")  # .streamlit/config.toml allows the same names
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Return whether a request came straight from this machine. Its `address` is then None.

    A proxy or tunnel on this machine has no address either, so the visitor must also have asked
    for localhost by name, and nobody may have forwarded the request.
    """
    sent = {name.lower(): value for name, value in headers.items()}
    if address is not None or any(name in sent for name in _PROXY_HEADERS):
        return False
    asked_for = ("//" + sent.get("host", "localhost"), sent.get("origin", "//localhost"))
    try:
        return all(urlsplit(url).hostname in LOOPBACK for url in asked_for)
    except ValueError:
        return False
