"""Decide whether a connection comes from the host: the user's own browser on this machine.

A reverse proxy on this machine also connects from the loopback address, and whoever uses it can
write any headers. So we also ask the system who is at the other end of the connection.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from asrcore.server.addresses import LOOPBACK

_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_PROXY_PROGRAMS = ("nginx", "openresty", "httpd", "apache2", "lighttpd", "caddy", "haproxy")
_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))  # Linux has them
_ESTABLISHED = "01"
_ROOT = 0


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Return whether a request says that it came straight from this machine.

    Its `address` is then None, it names localhost, its page came from the very address that it
    names, and nobody has marked it as forwarded.
    """
    sent = {name.lower(): value for name, value in headers.items()}
    if address is not None or any(name.startswith(_PROXY_HEADERS) for name in sent):
        return False
    host = sent.get("host", "localhost")
    try:
        page_from = urlsplit(sent.get("origin", f"//{host}"))
        return page_from.netloc == host and page_from.hostname in LOOPBACK
    except ValueError:
        return False


def is_own_program(client_port: int, server_port: int) -> bool:
    """Return whether this loopback connection was opened by a program that can be the host's."""
    # In this order, so that a connection cannot pass by closing between the two.
    return not _is_from_proxy(client_port) and _is_from_own_account(client_port, server_port)


def _is_from_proxy(client_port: int) -> bool:
    """Return whether a well-known web server holds the port, among the programs we may inspect."""
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").lower().startswith(_PROXY_PROGRAMS):
            with suppress(psutil.Error):
                if any(link.laddr[1:2] == (client_port,) for link in process.net_connections()):
                    return True
    return False


def _is_from_own_account(client_port: int, server_port: int) -> bool:
    """Return False if Linux says that the connection is another user's, or has been closed."""
    rows = [
        line.split()
        for table in _SOCKET_TABLES
        if table.exists()
        for line in table.read_text().splitlines()[1:]
    ]
    if not rows:
        return True
    owners = [
        (_port(local), _port(remote), int(user))
        for _, local, remote, state, _, _, _, user, *_ in rows
        if state == _ESTABLISHED
    ]
    is_open = (server_port, client_port, os.geteuid()) in owners
    # Under WSL the other end is root's relay, or is in Windows and so not listed.
    clients = {user for *ports, user in owners if ports == [client_port, server_port]}
    return is_open and clients <= {os.geteuid(), _ROOT}


def _port(address: str) -> int:
    return int(address.rpartition(":")[2], 16)
