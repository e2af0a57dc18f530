"""Tell the person at the server's own machine, the host, from the rest of the class."""

import os
from urllib.parse import urlsplit

import streamlit as st

from asrcore.server.hosts import LOOPBACK, is_local
from asrcore.store import ROOT, home


def is_host() -> bool:
    """Return whether this visitor may name server paths, start training and trigger downloads."""
    return is_local(st.context.ip_address, st.context.headers)


def has_microphone() -> bool:
    """Return whether the browser will allow recording, which it does on localhost or HTTPS."""
    address = urlsplit(st.context.url or "//localhost")
    return address.scheme == "https" or address.hostname in LOOPBACK


def without_server_paths(message: str) -> str:
    """Return the message with paths relative to asrcore's folders, unless the host reads it."""
    if os.sep not in message or is_host():
        return message
    for folder in (home().absolute(), ROOT):
        message = message.replace(f"{folder}{os.sep}", "")
    return message
