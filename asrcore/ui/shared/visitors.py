"""Tell the person at the server's own machine from the rest of the class."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from asrcore.store import ROOT, home

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_host() -> bool:
    """Whether this visitor may name server paths, start training and trigger downloads."""
    return is_local(st.context.ip_address, st.context.headers)


def has_microphone() -> bool:
    """Browsers give it only to localhost or HTTPS."""
    address = urlsplit(st.context.url or "//localhost")
    return address.scheme == "https" or address.hostname in LOOPBACK


def without_server_paths(message: str) -> str:
    """For a visitor, a file of ours goes by its place within asrcore's own folders."""
    if os.sep not in message or is_host():
        return message
    for folder in (home().absolute(), ROOT):
        message = message.replace(f"{folder}{os.sep}", "")
    return message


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
        return all(urlsplit(url).hostname in LOOPBACK for url in asked_for)
    except ValueError:
        return False
