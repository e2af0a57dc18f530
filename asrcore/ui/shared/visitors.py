"""Tell the person at the server's own machine, the host, from the rest of the class."""

import os
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.session_manager import SessionClient
from streamlit.web.server.starlette.starlette_websocket import StarletteSessionClient

from asrcore.server.addresses import LOOPBACK, proxy_url
from asrcore.server.hosts import is_local, is_own_program
from asrcore.store import ROOT, home

_verdicts: WeakKeyDictionary[SessionClient, bool] = WeakKeyDictionary()  # for each connection


def is_host() -> bool:
    """Return whether this visitor may name server paths, start training and trigger downloads."""
    connection = _connection()
    if connection is None or proxy_url():
        return False
    looks_local = is_local(st.context.ip_address, st.context.headers)
    # Once a connection has closed, Streamlit gives no address and no headers, which looks local.
    return looks_local and _connection() is connection and _is_own_program(connection)


def _connection() -> SessionClient | None:
    run = get_script_run_ctx(suppress_warning=True)
    return Runtime.instance().get_client(run.session_id) if run else None


def _is_own_program(connection: SessionClient) -> bool:
    if not isinstance(connection, StarletteSessionClient):  # the page is run without a web server
        return True
    if connection not in _verdicts:
        ends = connection._websocket.scope
        _verdicts[connection] = is_own_program(ends["client"][1], ends["server"][1])
    return _verdicts[connection]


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
