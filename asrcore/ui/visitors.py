"""Tell the person at the server's own machine from the rest of the class."""

from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_host() -> bool:
    """Whether this visitor may name server paths, start training and trigger downloads."""
    return is_local(st.context.ip_address, st.context.headers)


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Streamlit gives no address for a loopback peer.

    A proxy or tunnel on this machine is such a peer too, so the visitor must also have asked for
    localhost by name, and nobody may have forwarded the request.
    """
    sent = {name.lower(): value for name, value in headers.items()}
    if address is not None or any(name in sent for name in _PROXY_HEADERS):
        return False
    asked_for = ("//" + sent.get("host", "localhost"), sent.get("origin", "//localhost"))
    try:
        return all(urlsplit(url).hostname in _LOOPBACK for url in asked_for)
    except ValueError:
        return False
